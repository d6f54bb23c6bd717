"""Rules that know a secret by what surrounds it, and the pieces that they are made of.

Every pattern captures the secret as `value`. Repeats are bounded or possessive, to keep time linear.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from .keys import SECRET

PASSWORD = (
    r"pass(?:word|wd|phrase|code)|passwort|contraseña|mot de passe|пароль|密码|密钥|パスワード|비밀번호"
)
KEY = (
    r"(?:api|access|secret|private|auth|app|license|master|encryption|signing|account|subscription)[ _.-]?key"
    r"|(?:api|access|auth|refresh|bearer|session|private|bot)[ _.-]?token|secret(?:_key_base)?"
)
QUOTED = r"""\\"[^"\n]{1,500}?\\"|"(?:[^"\\\n]|\\.){1,500}+"|'[^'\n]{1,500}+'|`(?! )[^`\n]{1,500}+`"""
_BARE = r"""(?:[^\s"'`&,;]|[&,;'](?![\s&"')\]}]|$|[A-Za-z_][\w ]{0,30}=))++"""
VALUE = rf"""(?P<value>{QUOTED}|(?![{{\[])["']?{_BARE})"""

_PLACEHOLDER = re.compile(
    r"<[\w .|/-]*>.?|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$\d|\$env:\w+|\$[({].*|\{.*|%\w+%|(?:%s|\\n|:)++|%\(\w+\)s"
    r"|\[[\w |-]*\]|[*xX.…_-]+|\W{1,2}"
    r"|@?(?:path/to|~|\.{1,2}|/(?:run|etc|var|tmp|path|opt|home|dev|usr))/.*"
    r"|(?i:none|null|nil|true|false|yes|no|on|off|undefined|str|string|bytes|int|bool|required|optional)"
    r"|v\d(?:\.\d)?"  # A version.
    r"|stdin|community"  # Where a secret is read from, and what SNMP calls its password.
    # A description of the secret, such as your_api_token or DB_PASSWORD.
    r"|(?i:(?!my|super|top)(?:[a-z]+_){0,4}(?:pass(?:word|wd|phrase)?|token|key|secret|file|string)"
    r"|your[a-z_ -]+"
    r"|(?:[a-z]+_){0,2}(?:database|file|user|key|secret|token|password)_(?:name|id|label|path))",
)
# A variable is a reference, but what it falls back on is not: `${A:-X}`, `${A:-${B=X}}`, Spring's `${a:X}`.
_FALLBACK = re.compile(r"""(?:\$\{[\w.]++(?::?[-=]|:(?![?+]|\d\d?(?:[:}]|$)))["']?)++([^}"']*+)""")
_EMPHASIS = re.compile(r"\*\*(.+)\*\*")
_EXPRESSION = re.compile(r"(?:[A-Za-z_]+\.)*[A-Za-z_]+[(\[][A-Za-z_.()<>\[\]'\"]*=?|(?:[a-z_]+\.)+[A-Za-z_]+")
WORD = re.compile(r"[A-Za-z]?[a-z]*(?:[_/|.-][a-z]+)*|[A-Z_]+|[^\x00-\x7f]+")
MORE_PROSE = re.compile(r" [`a-z]")
# What a sentence can say that a password is, other than its value.
STATE = re.compile(
    r"\w+(?:ed|ing|ble|ive|ent|ect|ary|al)|wrong|right|invalid|valid|empty|blank|weak|strong|short|long|known"
    r"|unknown|unset|sent|shown|hidden|case|safe|secure|lost|fine|good|read|kept|given|stale|forgotten"
)
# What follows an option that prose only mentions, as in "pass --password to the client".
NO_VALUES = frozenset({"and", "or", "to", "is", "with", "for", "flag", "option", "when", "if", "on", "in"})


def is_literal(value: str, match: re.Match[str]) -> bool:
    """Anything but a reference to a secret, or code that fetches one."""
    return not _PLACEHOLDER.fullmatch(value) and (is_quoted(match) or not _EXPRESSION.fullmatch(value))


def is_quoted(match: re.Match[str]) -> bool:
    return match["value"][0] in "\"'`\\"


def is_no_word(value: str, match: re.Match[str]) -> bool:
    return len(value) >= 4 and not WORD.fullmatch(value) and is_literal(value, match)


class Rule:
    def __init__(
        self,
        cues: str,
        pattern: str,
        is_secret: Callable[[str, re.Match[str]], bool] = is_literal,
        starts: Callable[[str], Sequence[int]] | None = None,
    ) -> None:
        """`starts` gives every place where the pattern may match, so that rules can share one search."""
        # The lower-cased text must hold one. That is far cheaper to find than the pattern.
        self.cues = frozenset(cues.split("|"))
        self._source, self._is_secret, self._starts = pattern, is_secret, starts

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source, re.IGNORECASE | re.MULTILINE)

    def apply(self, text: str) -> str:
        if not self._starts:
            return self._pattern.sub(self._without_value, text)
        pieces: list[str] = []
        end = 0
        for start in self._starts(text):
            if start >= end and (match := self._pattern.match(text, start)):
                pieces += text[end:start], self._without_value(match)
                end = match.end()
        return "".join(pieces) + text[end:]

    def _without_value(self, match: re.Match[str]) -> str:
        """The match with its value replaced. Quotes stay, as does punctuation that closes something else."""
        captured = match["value"]
        if is_quoted(match):
            start = len(captured) - len(captured.lstrip("\\\"'`"))
            value = captured.strip("\\\"'`")
        else:
            start, value = 0, captured.rstrip(".)]}\\")
        if inner := _FALLBACK.match(value) or _EMPHASIS.fullmatch(value):
            start, value = start + inner.start(1), inner[1]
        if not value or value.startswith(SECRET) or not self._is_secret(value, match):
            return match[0]
        offset = match.start("value") - match.start() + start
        return match[0][:offset] + SECRET + match[0][offset + len(value) :]


def redactor(*rules: Rule) -> Callable[[str], str]:
    cues = frozenset().union(*(rule.cues for rule in rules))

    def redact(text: str) -> str:
        lowered = text.lower()
        if present := {cue for cue in cues if cue in lowered}:
            for rule in rules:
                if not present.isdisjoint(rule.cues):
                    text = rule.apply(text)
        return text

    return redact
