"""Secrets that show in what surrounds them: a name, a flag, a header, a URL or a sentence."""

import re
from functools import lru_cache, partial

from .rules import (
    KEY,
    MORE_PROSE,
    NO_VALUES,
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
_NAME = (
    rf"(?P<name>(?:{PASSWORD}|{KEY})\d?"
    rf"|(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?:{_AMBIGUOUS}))"
)
_ANY_NAME = rf"(?={_NAME}|_?token|_key|(?:_|require)pass)"
# What can close a name: its quote, its bracket, or Markdown's emphasis.
_CLOSE = r"""(?:\\?["'`]|\*\*?|__)?+\]?+(?:\*\*)?+"""
_OPERATOR = (
    r"(?::[ ]?|(?<=[ ]))(?:&?str(?:ing)?|SecretStr)[ ]?=|(?:::?|[?+]|\?\?|\|\|)=|:-|<-(?= )|=>"
    r"""|[!=]==?(?= ?["'])|[=：](?![=:])|:(?![=:?+]|\d\d?(?::\d\d?)?\})"""
)
_ASSIGN = (
    rf"{_CLOSE}[ \t]{{0,40}}+(?>{_OPERATOR})(?:(?:\*\*?|__)(?=\s))?+[ \t]{{0,40}}+"
    r"""(?:[bru@](?=["']))?"""
)
_STRING = r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')"""

# Made up as a password is: of letters and digits, with a symbol or with capitals and scattered digits.
# Not a name, such as Python311, OAuth2Client or Latin1_General.
_INVENTED = (
    r"(?-i:(?=[\w!@#$%^&*+-]{0,63}\d)(?=[\w!@#$%^&*+-]{0,63}[a-z])"
    r"(?:(?=[\w+-]{0,63}[!@#$%^&*])|(?![^\W_]{0,63}+[_-])(?=\w{0,63}[A-Z])(?=\w{0,63}\d[A-Za-z]{1,63}+\d)))"
    r"[a-z0-9][\w!@#$%^&*+-]{7,63}+"
)
# Says which secret it is. Other endings name a setting about one, as in PASSWORD_HASHER.
_WHICH = r"prod(?:uction)?|stag(?:e|ing)|dev|test|qa|uat|live|local|ci|old|new|admin|root|db|value|v?\d{1,4}"
_ABOUT_LOGIN = r"passw|credential|creds|login|(?:connect(?:ion)?|user|hash(?:sync|pw)?|jwt\.\w{4,6})(?=\()"

_MIXED = re.compile(r"(?=.*[A-Za-z])(?=.*\d)(?!.*(?:/|\.[a-z]{2,4}$|^[a-z]+_[a-z_]*\d$))")
_SECRET_NAME = re.compile(rf"(?:(?i:{PASSWORD}|{KEY})\d?|TOKEN|[A-Z0-9]_(?:PASS|PWD|PW)|[a-z][_.]pass)$")


def _is_assigned(value: str, match: re.Match[str]) -> bool:
    """`Wrong password: try again` is a sentence, and `password: swordfish` is a setting."""
    is_sentence = (
        match.string[match.start() : match.start("value")].rstrip(" \t*_").endswith((":", "："))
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


def _fits_name(value: str, match: re.Match[str]) -> bool:
    """Any value will do for a name that can only be a secret's."""
    if _SECRET_NAME.search(match.string[max(0, match.start("name") - 2) : match.end("name")]):
        return _is_assigned(value, match)
    return _looks_generated(value, match)


def _is_unlike_prose(value: str, match: re.Match[str]) -> bool:
    """For layouts in which a plain word is as likely to be a heading, a type or the next statement."""
    is_set_apart = is_quoted(match) or _is_told(value, match)
    return is_set_apart and _fits_name(value, match) and not re.search(r"\w\(|[:;]$", value)


def _looks_generated(value: str, match: re.Match[str]) -> bool:
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_path_or_phrase = re.search(r"\s|^/|://|\.[a-z]{2,4}$|[({\[<$]", value)
    shortest = 16 if match["name"] in ("key", "Key") else 8
    return len(value) >= shortest and bool(has_both) and not is_path_or_phrase


@lru_cache(maxsize=1)
def _starts_of_names(text: str) -> list[int]:
    return [found.start() for found in re.finditer(_ANY_NAME, text, re.IGNORECASE)]


# For a rule whose pattern starts with one of `_ANY_NAME`. Looking for those is most of what redaction costs.
_named = partial(Rule, starts=_starts_of_names)

_NAME_CUE = "pass|key|token|secret|contraseña|пароль|密|パスワード|비밀번호"
_ANY_CUE = f"{_NAME_CUE}|auth|pw|psk|credential|sig|session|cookie"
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
    _named(_NAME_CUE, rf"(?<!/)(?<!NO)(?:{PASSWORD}|{KEY})\d?{_ASSIGN}{VALUE}", _is_assigned),
    _named(_ANY_CUE, rf"(?<!/)(?<!NO){_NAME}{_ASSIGN}{VALUE}", _fits_name),
    # The name goes on, as in PASSWORD_STAGING.
    _named(
        _NAME_CUE,
        rf"(?P<name>{PASSWORD}|{KEY}|token)(?:_(?:{_WHICH})){{1,2}}{_ASSIGN}{VALUE}",
        _looks_generated,
    ),
    _named(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY}|token)(?:_[a-z0-9]{{1,12}}+){{1,2}}+(?<!_id)(?<!_name){_ASSIGN}[\"']?"
        rf"(?P<value>{_INVENTED})(?![./])",
    ),
    # What a variable falls back on, in a shell and in code.
    Rule("${", rf"\$\{{\w{{0,60}}?{_NAME}-{VALUE}", _fits_name),
    _named(
        _ANY_CUE,
        rf"{_NAME}(?:{_ASSIGN}[\w.$]{{1,60}}+(?:[(\[][^\n()\[\]]{{0,60}}+[)\]])?|{_CLOSE}\)?)"
        r"(?: ?(?:\|\||\?\?|\?:|(?<=[)\]] )or|\| ?default\(?)|\.(?:unwrap_or|orElse|getOrElse)\()"
        rf" ?(?P<value>{_STRING})",
        _fits_name,
    ),
    Rule(
        _ANY_CUE,
        r"(?:env|get|fetch|set|put|define|config|header)\w{0,20}+(?:\.\w{1,9})?"
        r"\(\s{0,40}+[\"':][\w.:-]{0,60}?"
        rf"{_NAME}[\"']?,\s{{0,40}}+(?:default ?= ?)?(?P<value>{_STRING})",
        _fits_name,
    ),
    _named(
        _ANY_CUE,
        rf"{_NAME}(?:{_ASSIGN}[\w.]{{1,40}}+\(|[\"'],)[^\n()]{{0,80}}?\bdefault ?= ?(?P<value>{_STRING})",
        _fits_name,
    ),
    # A name and its value as two fields: Kubernetes, XML, property lists, Terraform, CloudFormation.
    _named(
        _ANY_CUE,
        rf"{_NAME}(?:</\w{{1,20}}>\s{{0,40}}+<(?:value|string)>|[\"']>)(?P<value>[^<\s]{{1,500}}+)</",
        _fits_name,
    ),
    _named(
        _ANY_CUE,
        rf"{_NAME}(?:\\?[\"'][,\s]|[,:]|(?=\r?\n))[\s{{]{{0,40}}+"
        r"(?:(?:type|description|sensitive)\b.{0,200}+\s{1,40}+){0,3}"
        rf"(?:\\?[\"'])?(?:(?:parameter)?value|default){_ASSIGN}{VALUE}",
        _fits_name,
    ),
    Rule("env ", rf"\b(?-i:ENV) \w{{0,60}}?{_NAME}[ \t]{{1,40}}+{VALUE}(?=[ \t]*+(?:$|`))", _fits_name),
    # The value on a line of its own: in YAML, and under a sentence or a heading.
    Rule(
        _ANY_CUE,
        rf"^[ \t-]{{0,40}}+[\w.-]{{0,60}}?{_NAME}:(?: [|>][+-]?)?[ \t\r]{{0,9}}+\n[ \t]{{1,40}}+"
        rf"(?!- ){VALUE}(?<!:)(?=[ \t\r]*+$)",
        _fits_name,
    ),
    _named(
        _ANY_CUE,
        rf"{_NAME}(?: is)?{_ASSIGN}[(\\]?\r?\n\s{{0,40}}+(?:```\w{{0,9}}\s{{1,40}}+)?{VALUE}(?=,?[ \t\r]*+$)",
        _is_unlike_prose,
    ),
    # The next cell of a table's row.
    _named(
        _ANY_CUE,
        rf"{_NAME}{_CLOSE} {{1,40}}+\| {{0,40}}+(?P<value>[^\s|]{{1,500}}+) {{0,80}}+\|",
        _is_unlike_prose,
    ),
    # "Set `DB_PASSWORD` to `X`".
    Rule(
        _ANY_CUE,
        rf"\b(?:(?:re)?set|chang|updat|rotat)[a-z]{{0,4}}+ [^\n,;]{{0,60}}?{_NAME}{_CLOSE}"
        rf"(?: env(?:ironment)?)?(?: var(?:iable)?| setting)? to:? {VALUE}",
        _is_unlike_prose,
    ),
    Rule(_NAME_CUE, rf"<(?P<tag>\w{{0,30}}(?:{PASSWORD}|{KEY}|token))>(?P<value>[^<\n]++)</(?P=tag)>"),
    Rule(
        f"{_NAME_CUE}|-pw",
        rf"(?<![\w-])--?(?!no-|ask-)(?:[a-z]{{1,20}}[_-]){{0,3}}"
        rf"(?:[a-z]{{0,12}}(?:{PASSWORD}|(?:store|key|require)pass)|{KEY}|secret-string|token|pass|pwd?)\]?"
        rf"[ ](?![-<>|\[]){VALUE}",
        lambda value, match: _is_assigned(value, match) and value not in NO_VALUES,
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
    _named(_NAME_CUE, rf"(?:{PASSWORD}|{KEY})\((?P<value>{_STRING})\)", _is_mixed),
    _named(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY}|_token)"
        rf"(?:[\"']?,?\s{{0,40}}+[\"']?value[\"']?: ?|[\"'], ?(?=[\"'])){VALUE}",
        _is_mixed,
    ),
    Rule("machine|default", rf"\blogin\s{{1,20}}\S{{1,128}}+\s{{1,20}}password\s{{1,20}}{VALUE}"),
    # "The password is X", "the API key for staging was X", "log in with password X".
    _named(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY}){_CLOSE}(?:(?: (?:for|of|on|to)(?: [\w.@<>-]{{1,40}}+){{1,4}}?)?"
        rf" (?:is|was|(?<=word )to)(?: now| set to| still)?:? |是|为){VALUE}",
        _is_told,
    ),
    Rule(
        "password|passphrase",
        r"\b(?:the|my|our|his|her|their) (?:\w{1,20} )?pass(?:word|phrase) is "
        r"(?P<value>[a-z]{4,}+)(?=[.,;]|$)",
        lambda value, match: not STATE.fullmatch(value) and is_literal(value, match),
    ),
    _named(
        _NAME_CUE,
        rf"(?:{PASSWORD}|{KEY}|(?<![a-z])token|_key|(?:_|require)pass)"
        rf"(?: is| was| -)?[ \t]{{1,8}}+(?![-<(\[])(?P<value>[\"'`]?[^\s\"'`,;=]{{6,}}+[\"'`]?)(?!=)",
        _is_mixed,
    ),
    # Whatever the syntax, what looks like a password on a line about one: as an argument, or as its end.
    Rule(
        "passw|cred|login|connect|user(|hash|jwt",
        rf"(?:{_ABOUT_LOGIN})[^\n]{{0,100}}?(?:(?:\(|, ?|send(?:line)? )[\"'](?={_INVENTED}[\"'\\])"
        rf"|(?:[:=/] |(?<=[a-z])[:/])(?={_INVENTED}\.?(?:/g?'|\r?$)))(?P<value>{_INVENTED})",
    ),
    Rule(
        "echo|printf",
        rf"\b(?:echo|printf) [^\n>|;]{{0,100}}?[ \"':](?P<value>{_INVENTED})"
        rf"(?=[\"']? ?(?:>|\| ?(?:sudo )?tee )[^\n;&|]{{0,80}}?(?:pass|secret|token|cred))",
    ),
)
