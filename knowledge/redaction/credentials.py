"""Secrets that show in what surrounds them: a name, a flag, a header, a URL or a sentence.

Every pattern captures the secret as `value`. Repeats are bounded or possessive, to keep time linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import starmap

from .keys import SECRET

_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|passwort|contraseña|mot de passe|пароль|密码|密钥|パスワード|비밀번호"
)
_KEY = (
    r"(?:api|access|secret|private|auth|app|license|master|encryption|signing|account|subscription)[ _.-]?key"
    r"|(?:api|access|auth|refresh|bearer|session|private|bot)[ _.-]?token|secret(?:_key_base)?"
)
# These words also name ordinary things (a parser's token, a map's key), so the value must look the part.
_AMBIGUOUS = (
    r"token|key|auth|[a-z]{0,12}pass|pwd|pw|psk|credentials?|sig|signature|sessionid|session_id|cookie"
)
_QUOTED = r"""\\"[^"\n]{1,500}?\\"|"(?:[^"\\\n]|\\.){1,500}+"|'[^'\n]{1,500}+'|`[^`\n]{1,500}+`"""
_BARE = r"""(?:[^\s"'`&,;]|[&,;'](?![\s&"')\]}]|$|[A-Za-z_][\w ]{0,30}=))++"""
_VALUE = rf"""(?P<value>{_QUOTED}|(?![{{\[])["']?{_BARE})"""
_ASSIGN = (
    r"""(?:\\?["'])?\]?[ \t]{0,40}+(?::[ ]?str[ ]?=|:=|=>|[=:：](?![=:]))[ \t]{0,40}+(?:[bru](?=["']))?"""
)
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,200}?[ \t]"
# Programs, and the short flag after which each takes a password. A star stands for the rest of a name.
_PASSWORD_FLAGS = {
    "mysql*|mariadb|7z*|rar|unrar": "-p",  # After a space comes a database or an archive.
    "login|mongo*|useradd|usermod|keychain": "-p ",
    "sqlcmd|zip|unzip": "-P ?",
    "redis-cli": "(?:-a ?|AUTH )",
    "ldap*": "-w ?",
    "openssl": "-k ",
    "ssh-keygen": "-[NP] ",
}
_READS_PASSWORD = (
    r"(?:\bsudo (?:-\w{1,9} ){0,3}(?-i:-[a-z]?S)|(?<!etc/)\b(?:ch|smb|ht)?passwd|\bkinit|\bcryptsetup"
    r"|--password-stdin|--passphrase-fd|--with-token)\b"
)
_STRING = r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')"""

_PLACEHOLDER = re.compile(
    r"<[\w .|/-]*>.?|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$\d|\$env:\w+|\$[({].*|\{.*|%\w+%|%s|%\(\w+\)s"
    r"|\[[\w |-]*\]|[*xX.…_-]+|\W{1,2}"
    r"|@?(?:path/to|~|\.{1,2}|/(?:run|etc|var|tmp|path|opt|home|dev|usr))/.*"
    r"|(?i:none|null|nil|true|false|yes|no|on|off|undefined|str|string|bytes|int|bool|required|optional)"
    # A description of the secret, such as your_api_token or DB_PASSWORD.
    r"|(?i:(?!my|super|top)(?:[a-z]+_){0,4}(?:pass(?:word|wd|phrase)?|token|key|secret|file|string)"
    r"|your[a-z_ -]+"
    r"|(?:[a-z]+_){0,2}(?:database|file|user|key|secret|token|password)_(?:name|id|label|path))",
)
_EXPRESSION = re.compile(r"(?:[A-Za-z_]+\.)*[A-Za-z_]+[(\[][A-Za-z_.()\[\]'\"]*|(?:[a-z_]+\.)+[A-Za-z_]+")
_WORD = re.compile(r"[A-Za-z]?[a-z]*(?:[_/|.-][a-z]+)*|[A-Z_]+|[^\x00-\x7f]+")
_MORE_PROSE = re.compile(r" [`a-z]")
# What a sentence can say that a password is, other than its value.
_STATE = re.compile(
    r"\w+(?:ed|ing|ble|ive|ent|ect|ary|al)|wrong|right|invalid|valid|empty|blank|weak|strong|short|long|known"
    r"|unknown|unset|sent|shown|hidden|case|safe|secure|lost|fine|good|read|kept|given|stale|forgotten"
)
_MIXED = re.compile(r"(?=.*[A-Za-z])(?=.*\d)(?!.*(?:/|\.[a-z]{2,4}$|^[a-z]+_[a-z_]*\d$))")
_FUNCTION_WORDS = frozenset(
    {"and", "or", "to", "is", "with", "for", "flag", "option", "when", "if", "on", "in"}
)
_SETTING_NAME = re.compile(r"(?:[A-Z0-9]_(?:TOKEN|PASS|PWD|PW)|[a-z][_.]pass)$")


def _is_literal(value: str, match: re.Match[str]) -> bool:
    """Anything but a reference to a secret, or code that fetches one."""
    return not _PLACEHOLDER.fullmatch(value) and (_is_quoted(match) or not _EXPRESSION.fullmatch(value))


def _is_quoted(match: re.Match[str]) -> bool:
    return match["value"][0] in "\"'`\\"


def _is_assigned(value: str, match: re.Match[str]) -> bool:
    """`Wrong password: try again` is a sentence, and `password: swordfish` is a setting."""
    is_sentence = (
        match.string[match.start() : match.start("value")].rstrip().endswith((":", "："))
        and not _is_quoted(match)
        and _WORD.fullmatch(value)
        and _MORE_PROSE.match(match.string, match.end())
    )
    return not is_sentence and _is_literal(value, match)


def _is_no_word(value: str, match: re.Match[str]) -> bool:
    return len(value) >= 4 and not _WORD.fullmatch(value) and _is_literal(value, match)


def _is_mixed(value: str, match: re.Match[str]) -> bool:
    """Letters and digits together, and not as in a file's name or a version."""
    return bool(_MIXED.match(value)) and _is_literal(value, match)


def _is_told(value: str, match: re.Match[str]) -> bool:
    is_set_apart = match["value"][0] in "\"'" or value.count("-") >= 2
    if is_set_apart or (_is_quoted(match) and value.islower()):
        return _is_literal(value, match)
    return _is_no_word(value.rstrip(".:!?"), match)


def _looks_generated(value: str, match: re.Match[str]) -> bool:
    if _SETTING_NAME.search(match.string[max(0, match.start() - 2) : match.end("name")]):
        return _is_assigned(value, match)
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_path_or_phrase = re.search(r"\s|^/|://|\.[a-z]{2,4}$|[({\[<$]", value)
    shortest = 16 if match["name"].lower() == "key" else 8
    return len(value) >= shortest and bool(has_both) and not is_path_or_phrase


@dataclass(frozen=True, slots=True)
class _Rule:
    cues: frozenset[str]  # The lower-cased text must hold one. That is far cheaper to find than the pattern.
    pattern: re.Pattern[str]
    is_secret: Callable[[str, re.Match[str]], bool]


def _rule(cues: str, pattern: str, is_secret: Callable[[str, re.Match[str]], bool] = _is_literal) -> _Rule:
    return _Rule(frozenset(cues.split("|")), re.compile(pattern, re.IGNORECASE | re.MULTILINE), is_secret)


def _flag_rule(programs: str, flag: str) -> _Rule:
    names = programs.replace("*", r"\w{0,9}")
    return _rule(programs.replace("*", ""), rf"\b(?:{names}){_SAME_COMMAND}(?-i:{flag})(?!-){_VALUE}")


_NAME_CUE = "pass|key|token|secret|contraseña|пароль|密|パスワード|비밀번호"
_RULES = (
    # scheme://user:password@host, where the password may itself hold @ or /.
    _rule("://", r"://[^\s:/\[]{0,128}+:(?!\d{1,5}/)(?P<value>[^\s\"'`]{1,256})@(?=[\w\[<$-])"),
    _rule("://", r"://(?P<value>[\w-]{20,256}+)@"),
    _rule(
        "authorization",
        r"authorization\\?[\"']?\]?[ ]?[:=,][ ]?\\?[\"']?(?:(?:bearer|basic|token|bot|apikey|negotiate) )?+"
        r"(?P<value>[^\s\"'`\\,]++)",
        _is_no_word,
    ),
    _rule("bearer", r"\bbearer (?P<value>[\w.~+/=-]{8,}+)", _is_no_word),
    _rule("cookie", r"cookie[\"']?: ?[\"']?(?P<value>[\w.-]{1,100}+=[^\n\"'`]++)"),
    # A YAML passphrase of several words.
    _rule("pass", rf"^[ \t]{{1,40}}+\w{{0,40}}(?:{_PASSWORD}): (?P<value>[a-z]++(?: [a-z]++){{1,11}})$"),
    _rule(_NAME_CUE, rf"(?<!/)(?<!NO)(?:{_PASSWORD}|{_KEY})\d?{_ASSIGN}{_VALUE}", _is_assigned),
    _rule(
        "token|key|auth|pass|pw|psk|credential|sig|session|cookie",
        rf"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?P<name>{_AMBIGUOUS}){_ASSIGN}{_VALUE}",
        _looks_generated,
    ),
    _rule(_NAME_CUE, rf"<(?P<tag>\w{{0,30}}(?:{_PASSWORD}|{_KEY}|token))>(?P<value>[^<\n]++)</(?P=tag)>"),
    _rule(
        f"{_NAME_CUE}|-pw",
        rf"(?<![\w-])--?(?!no-|ask-)(?:[a-z]{{1,20}}[_-]){{0,3}}"
        rf"(?:[a-z]{{0,12}}(?:{_PASSWORD}|storepass|keypass)|{_KEY}|token|pass|pwd?)\]?"
        rf"[ ](?![-<>|\[]){_VALUE}",
        lambda value, match: _is_assigned(value, match) and value not in _FUNCTION_WORDS,
    ),
    *starmap(_flag_rule, _PASSWORD_FLAGS.items()),
    _rule("sshpass", rf"\bsshpass (?-i:-p) ?(?!-){_VALUE}"),
    # In any program, `-p` straight after the user, unless what follows is a port or a plain word.
    _rule(
        " -u |--user|/u:",
        rf" (?:(?:-u|--user(?:name)?) \S{{1,64}}+ -p |/u:\S{{1,64}}+ /p:)(?![-\d]){_VALUE}",
        _is_no_word,
    ),
    _rule(" -u ", r" (?-i:-U) [\"']?[\w.@\\/-]{1,64}+%(?P<value>[^\s\"'`]++)"),  # Samba's tools.
    _rule(
        "htpasswd",
        rf"\bhtpasswd -[a-z]{{0,5}}b[a-z]{{0,5}}(?: [\w./~-]{{1,200}}+){{1,2}} (?![-<>|&]){_VALUE}",
        _is_no_word,
    ),
    _rule("securestring", rf"\bConvertTo-SecureString (?:-String )?(?!-){_VALUE}"),
    _rule(
        "curl|http|--user|--auth",
        r"(?:\b(?:curl|https?)\b[^|;]{0,400}?\s-[a-z]{0,4}[ua][ ]?|--(?:proxy-)?(?:user|auth)[ =])"
        r"[\"']?[^\s:\"'/]{0,128}+:(?!//|\d{1,5}\s)(?P<value>[^\s\"'`]++)",
    ),
    # Text that is fed to a program that reads a password.
    _rule(
        "echo|printf",
        rf"\b(?:echo|printf) (?:-[ne] )?{_VALUE}(?= ?\|[^\n|;&]{{0,200}}?{_READS_PASSWORD})",
    ),
    _rule("<<<", rf"{_READS_PASSWORD}[^\n|;&<]{{0,200}}+<<< ?{_VALUE}"),
    # Connection strings without a scheme: Go's for MySQL, and Oracle's.
    _rule("@tcp|@unix", r"\w:(?P<value>[^\s:\"'`]{1,256})@(?:tcp|unix)\\?\("),
    _rule("sqlplus", r"\bsqlplus (?:-\w{1,9} ){0,3}\w{1,64}+/(?P<value>[^\s@]++)"),
    _rule("identified|password '", rf"\b(?:identified (?:with \w{{1,40}} )?by|password) (?='){_VALUE}"),
    _rule("identified by", rf"\buser \S{{1,128}}+ identified by (?!password\b){_VALUE}"),
    # In code: `login("ada", "X")`, `set_password("X")`, and a secret's name with its value beside it.
    _rule(
        "login|auth",
        rf"(?:login|auth|authenticate)(?: ?= ?)?\((?:{_STRING}|[\w.]{{1,64}}+), ?(?P<value>{_STRING})\)",
    ),
    _rule(_NAME_CUE, rf"(?:{_PASSWORD}|{_KEY})\((?P<value>{_STRING})\)", _is_mixed),
    _rule(
        _NAME_CUE,
        rf"(?:{_PASSWORD}|{_KEY}|_token)"
        rf"(?:[\"']?,?\s{{0,40}}+[\"']?value[\"']?: ?|[\"'], ?(?=[\"'])){_VALUE}",
        _is_mixed,
    ),
    _rule("machine|default", rf"\blogin\s{{1,20}}\S{{1,128}}+\s{{1,20}}password\s{{1,20}}{_VALUE}"),
    # "The password is X", "the API key for staging was X", "log in with password X".
    _rule(
        _NAME_CUE,
        rf"(?:{_PASSWORD}|{_KEY})(?:(?: (?:for|of|on|to)(?: [\w.@<>-]{{1,40}}+){{1,4}}?)?"
        rf" (?:is|was|(?<=word )to)(?: now| set to| still)?:? |是|为){_VALUE}",
        _is_told,
    ),
    _rule(
        "password|passphrase",
        r"\b(?:the|my|our|his|her|their) (?:\w{1,20} )?pass(?:word|phrase) is "
        r"(?P<value>[a-z]{4,}+)(?=[.,;]|$)",
        lambda value, match: not _STATE.fullmatch(value) and _is_literal(value, match),
    ),
    _rule(
        _NAME_CUE,
        rf"(?:{_PASSWORD}|{_KEY}|(?<![a-z])token|_key|(?:_|require)pass)"
        rf"(?: is| was| -)?[ \t]{{1,8}}+(?![-<(\[])(?P<value>[\"'`]?[^\s\"'`,;=]{{6,}}+[\"'`]?)(?!=)",
        _is_mixed,
    ),
)
_CUES = frozenset().union(*(rule.cues for rule in _RULES))


def redact_credentials(text: str) -> str:
    lowered = text.lower()
    if present := {cue for cue in _CUES if cue in lowered}:
        for rule in _RULES:
            if not present.isdisjoint(rule.cues):
                text = rule.pattern.sub(partial(_without_value, rule), text)
    return text


def _without_value(rule: _Rule, match: re.Match[str]) -> str:
    """The match with its value replaced. Quotes stay, as does punctuation that closes something else."""
    captured = match["value"]
    if _is_quoted(match):
        start = len(captured) - len(captured.lstrip("\\\"'`"))
        value = captured.strip("\\\"'`")
    else:
        start, value = 0, captured.rstrip(".)]}\\")
    if not value or value.startswith(SECRET) or not rule.is_secret(value, match):
        return match[0]
    offset = match.start("value") - match.start() + start
    return match[0][:offset] + SECRET + match[0][offset + len(value) :]
