"""Secrets that show in what surrounds them: a name, a flag, a header, a URL or a sentence."""

import re

from .rules import (
    FUNCTION_WORDS,
    KEY,
    MORE_PROSE,
    PASSWORD,
    STATE,
    VALUE,
    WORD,
    Rule,
    is_literal,
    is_no_word,
    is_quoted,
    redactor,
)

# These words also name ordinary things (a parser's token, a map's key), so the value must look the part.
_AMBIGUOUS = (
    r"token|key|auth|[a-z]{0,12}pass|pwd|pw|psk|credentials?|sig|signature|sessionid|session_id|cookie"
)
_ASSIGN = (
    r"""(?:\\?["'])?\]?[ \t]{0,40}+(?::[ ]?str[ ]?=|:=|=>|[=:：](?![=:]))[ \t]{0,40}+(?:[bru](?=["']))?"""
)
_STRING = r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')"""

_MIXED = re.compile(r"(?=.*[A-Za-z])(?=.*\d)(?!.*(?:/|\.[a-z]{2,4}$|^[a-z]+_[a-z_]*\d$))")
_SETTING_NAME = re.compile(r"(?:[A-Z0-9]_(?:TOKEN|PASS|PWD|PW)|[a-z][_.]pass)$")


def _is_assigned(value: str, match: re.Match[str]) -> bool:
    """`Wrong password: try again` is a sentence, and `password: swordfish` is a setting."""
    is_sentence = (
        match.string[match.start() : match.start("value")].rstrip().endswith((":", "："))
        and not is_quoted(match)
        and WORD.fullmatch(value)
        and MORE_PROSE.match(match.string, match.end())
    )
    return not is_sentence and is_literal(value, match)


def _is_mixed(value: str, match: re.Match[str]) -> bool:
    """Letters and digits together, and not as in a file's name or a version."""
    return bool(_MIXED.match(value)) and is_literal(value, match)


def _is_told(value: str, match: re.Match[str]) -> bool:
    is_set_apart = match["value"][0] in "\"'" or value.count("-") >= 2
    if is_set_apart or (is_quoted(match) and value.islower()):
        return is_literal(value, match)
    return is_no_word(value.rstrip(".:!?"), match)


def _looks_generated(value: str, match: re.Match[str]) -> bool:
    if _SETTING_NAME.search(match.string[max(0, match.start() - 2) : match.end("name")]):
        return _is_assigned(value, match)
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_path_or_phrase = re.search(r"\s|^/|://|\.[a-z]{2,4}$|[({\[<$]", value)
    shortest = 16 if match["name"].lower() == "key" else 8
    return len(value) >= shortest and bool(has_both) and not is_path_or_phrase


_NAME_CUE = "pass|key|token|secret|contraseña|пароль|密|パスワード|비밀번호"
redact_credentials = redactor(
    # scheme://user:password@host, where the password may itself hold @ or /.
    Rule("://", r"://[^\s:/\[]{0,128}+:(?!\d{1,5}/)(?P<value>[^\s\"'`]{1,256})@(?=[\w\[<$-])"),
    Rule("://", r"://(?P<value>[\w-]{20,256}+)@"),
    Rule(
        "authorization",
        r"authorization\\?[\"']?\]?[ ]?[:=,][ ]?\\?[\"']?(?:(?:bearer|basic|token|bot|apikey|negotiate) )?+"
        r"(?P<value>[^\s\"'`\\,]++)",
        is_no_word,
    ),
    Rule("bearer", r"\bbearer (?P<value>[\w.~+/=-]{8,}+)", is_no_word),
    Rule("cookie", r"cookie[\"']?: ?[\"']?(?P<value>[\w.-]{1,100}+=[^\n\"'`]++)"),
    # A YAML passphrase of several words.
    Rule("pass", rf"^[ \t]{{1,40}}+\w{{0,40}}(?:{PASSWORD}): (?P<value>[a-z]++(?: [a-z]++){{1,11}})$"),
    Rule(_NAME_CUE, rf"(?<!/)(?<!NO)(?:{PASSWORD}|{KEY})\d?{_ASSIGN}{VALUE}", _is_assigned),
    Rule(
        "token|key|auth|pass|pw|psk|credential|sig|session|cookie",
        rf"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?P<name>{_AMBIGUOUS}){_ASSIGN}{VALUE}",
        _looks_generated,
    ),
    Rule(_NAME_CUE, rf"<(?P<tag>\w{{0,30}}(?:{PASSWORD}|{KEY}|token))>(?P<value>[^<\n]++)</(?P=tag)>"),
    Rule(
        f"{_NAME_CUE}|-pw",
        rf"(?<![\w-])--?(?!no-|ask-)(?:[a-z]{{1,20}}[_-]){{0,3}}"
        rf"(?:[a-z]{{0,12}}(?:{PASSWORD}|(?:store|key|require)pass)|{KEY}|secret-string|token|pass|pwd?)\]?"
        rf"[ ](?![-<>|\[]){VALUE}",
        lambda value, match: _is_assigned(value, match) and value not in FUNCTION_WORDS,
    ),
    # Connection strings without a scheme: Go's for MySQL, and Oracle's.
    Rule("@tcp|@unix", r"\w:(?P<value>[^\s:\"'`]{1,256})@(?:tcp|unix)\\?\("),
    Rule("sqlplus", r"\bsqlplus (?:-\w{1,9} ){0,3}\w{1,64}+/(?P<value>[^\s@]++)"),
    # SQL, whose quotes may be escaped from the shell's.
    Rule(
        "identified|password|pragma",
        r"\b(?:identified (?:with \w{1,40} )?by |password |password for \S{1,128}+ ?= ?|(?<== )password\("
        r"|pragma (?:re)?key ?= ?)(?:'\\'|'\"'\")?(?P<value>'[^'\n]{1,500}+')",
    ),
    Rule("identified by", rf"\b(?:user|exists|to) \S{{1,128}}+ identified by (?!password\b){VALUE}"),
    # In code: `login("ada", "X")`, `set_password("X")`, and a secret's name with its value beside it.
    Rule(
        "login|auth",
        rf"(?:login|auth|authenticate)(?: ?= ?)?\((?:{_STRING}|[\w.]{{1,64}}+), ?(?P<value>{_STRING})\)",
    ),
    Rule(_NAME_CUE, rf"(?:{PASSWORD}|{KEY})\((?P<value>{_STRING})\)", _is_mixed),
    Rule(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY}|_token)"
        rf"(?:[\"']?,?\s{{0,40}}+[\"']?value[\"']?: ?|[\"'], ?(?=[\"'])){VALUE}",
        _is_mixed,
    ),
    Rule("machine|default", rf"\blogin\s{{1,20}}\S{{1,128}}+\s{{1,20}}password\s{{1,20}}{VALUE}"),
    # "The password is X", "the API key for staging was X", "log in with password X".
    Rule(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY})(?:(?: (?:for|of|on|to)(?: [\w.@<>-]{{1,40}}+){{1,4}}?)?"
        rf" (?:is|was|(?<=word )to)(?: now| set to| still)?:? |是|为){VALUE}",
        _is_told,
    ),
    Rule(
        "password|passphrase",
        r"\b(?:the|my|our|his|her|their) (?:\w{1,20} )?pass(?:word|phrase) is "
        r"(?P<value>[a-z]{4,}+)(?=[.,;]|$)",
        lambda value, match: not STATE.fullmatch(value) and is_literal(value, match),
    ),
    Rule(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY}|(?<![a-z])token|_key|(?:_|require)pass)"
        rf"(?: is| was| -)?[ \t]{{1,8}}+(?![-<(\[])(?P<value>[\"'`]?[^\s\"'`,;=]{{6,}}+[\"'`]?)(?!=)",
        _is_mixed,
    ),
)
