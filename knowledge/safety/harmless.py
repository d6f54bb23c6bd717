"""Decides which of a lesson's words are known to be harmless. Every other value from the run is a slot.

A token passes if it is the writer's own, an ordinary word or setting, or something that the run shows to be
a name: of a program, a package, a flag, a file, or something in code.
"""

import re

from .record import TOKEN, Record
from .words import TRADE, is_of_the_trade, is_ordinary, is_ordinary_number, is_random, is_wordlike, parts

_PIECE = re.compile(
    r"(?P<slot><[a-z][a-z_ -]{0,40}>)"
    r"|(?P<groups>(?<![\w.])\d{1,6}(?:[ /,-]\d{2,6}){1,6}(?![\w.]\w))"
    r"""|(?P<phrase>(?:(?<==")|(?<==')|(?<=\w ")|(?<=\w '))[^\W\d_]+(?: [^\W\d_]+){1,23}(?=["']))"""
    rf"|{TOKEN.pattern}"
)
_VERSION = re.compile(
    r"v?(?:\d{1,3}|20\d\d)(?:\.(?:\d{1,3}|x)){1,2}(?:[-.]?(?:a|b|rc|dev|post|beta|alpha)\.?\d*)?"
)
_VERSIONED = re.compile(rf"(.*?[a-z+])[-@_]?(?:{_VERSION.pattern}(?:-[a-z]+)*)|(.*)[@-](?:\d\d?|latest|next)")
_SOURCE_FILE = re.compile(
    r".+\.(?:pyi?|pyx|[cm]?[jt]sx?|vue|[ch](?:pp)?|cc|rs|go|java|kt|rb|php|cs|swift|sh|sql|md|rst|proto|tf|lock"
    r"|json|ya?ml|toml|ini|cfg|conf|xml|html|s?css|so|whl|mod)"
)
_BEFORE_SETTING = re.compile(
    r"(?:port|localhost|127\.0\.0\.1|0\.0\.0\.0|timeout|size|limit|max\w*|memory|line|errno|error|exit code"
    r"|status|width|height|length|version|chmod|iso|rfc|pep|-p)\W{0,4}$",
    re.IGNORECASE,
)
_BEFORE_TOOL = re.compile(r"\b(?:use[sd]?|using|prefer|not|never|instead of|over|install|via) $", re.I)
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:;\n(\"'`*—-])\s*$")
_ASSIGNED = re.compile(r"\b[A-Z][A-Z\d_]+=[\"']?$")


class Harmless:
    def __init__(self, record: Record) -> None:
        self._record = record

    def slotted(self, text: str, unknown: list[str]) -> str:
        """`text` with a slot for each value that is not known to be harmless. Those join `unknown`."""

        def judged(piece: re.Match[str]) -> str:
            token, before = piece[0], text[max(0, piece.start() - 40) : piece.start()]
            if piece["slot"]:
                return token
            if piece["phrase"] and not self._is_passphrase(token):
                return self.slotted(token, unknown)
            if not piece["phrase"] and self._passes(token, before):
                return token
            unknown.append(token)
            return (
                "<number>"
                if piece["groups"] or token.isdigit()
                else "<name>"
                if token.istitle()
                else "<value>"
            )

        return re.sub(r"<name>(?: <name>)+", "<name>", _PIECE.sub(judged, text))

    def _is_passphrase(self, phrase: str) -> bool:
        """Quoted words that were given to a program, and are neither a sentence nor a command."""
        words = phrase.lower().split()
        if 2 * sum(word in TRADE for word in words) >= len(words) or self._record.names(words[0]):
            return False
        return any(phrase in act.shell for act in self._record.acts)

    def _passes(self, token: str, before: str) -> bool:
        record = self._record
        if not re.search(r"[^\d ,/-]", token):
            return self._number_passes(token, before)
        if _VERSION.fullmatch(token) or token in ("127.0.0.1", "0.0.0.0") or token.lower() in TRADE:
            return True
        if is_of_the_trade(token) and not re.fullmatch(r"[\d.]+", token):
            return True
        if token.lower() not in record.folded:
            # The writer's own, unless it has joined a value to something else.
            pieces = re.findall(r"[^\W_]+", token)
            return len(pieces) < 2 or all(self._passes(piece, "") for piece in pieces)
        if token.isalpha() and (token.istitle() or not token.isascii()) and token[0].isupper():
            return self._capital_passes(token, before)
        if token.isalpha() and is_ordinary(token) and (token.islower() or token.isupper()):
            return not _ASSIGNED.search(before) or self._is_more_than_a_value(token)
        if (versioned := _VERSIONED.fullmatch(token)) and ("." in token or record.names(token)):
            return is_wordlike(versioned[1] or versioned[2])
        if is_random(token) or re.search(r"[!#$%^&*~?@]", token):
            return False
        if _SOURCE_FILE.fullmatch(token) or record.names(token):
            return is_wordlike(token) or not re.search(r"\d{4}", token) or bool(_SOURCE_FILE.fullmatch(token))
        return is_wordlike(token) and self._unnamed_passes(token)

    def _unnamed_passes(self, token: str) -> bool:
        """A pronounceable token that the run never shows as a name, such as `no-cache` or `plum-orchid`."""
        words = [word.lower() for word in parts(token)]
        of_the_trade = sum(word in TRADE for word in words)
        if re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+|[A-Z]{2,5}|\w+(?:Error|Exception|Warning)", token):
            return True
        if re.search(r"\.(?:txt|log|csv|env|db|gz|zip|com|org|io|dev)$", token):
            return all(is_ordinary(word) or len(word) <= 4 for word in words) or of_the_trade > 1
        if self._record.gives_as_value(token):
            return len(words) > 1 and 2 * of_the_trade >= len(words)
        return token.count("-") < 2 or of_the_trade > 0

    def _capital_passes(self, word: str, before: str) -> bool:
        record = self._record
        if record.names(word) or (not is_ordinary(word) and record.names(word.lower())):
            return True
        if is_ordinary(word) and any(before.endswith(" ") for before, _ in record.sightings(word.lower())):
            return True
        # A proper noun is a person or a place, unless it is spoken of as a tool: "use Zustand, not Redux".
        within = [
            before
            for before, after in record.sightings(word)
            if not _STARTS_SENTENCE.search(before) or re.match(r" [A-Z][a-z]|['’]s|[\"',]", after)
        ]
        if not within:
            return is_ordinary(word) or not record.gives_as_value(word)
        return any(map(_BEFORE_TOOL.search, within))

    def _is_more_than_a_value(self, word: str) -> bool:
        """Whether a program or the code also uses the word, as an error that lists the choices does."""
        shown = re.compile(rf"(?<![=\w]){re.escape(word)}\b")
        return self._record.names(word) or any(shown.search(act.shown) for act in self._record.acts)

    def _number_passes(self, number: str, before: str) -> bool:
        groups = re.findall(r"\d+", number)
        digits = "".join(groups)
        if is_ordinary_number(digits) or (
            len(groups) == 2 and all(map(is_ordinary_number, groups)) and "," not in number
        ):
            return True
        if len(digits) <= 6 and _BEFORE_SETTING.search(before):
            return True
        # However the writer groups them, digits that the run has are the run's.
        return not re.search(r"\D{0,2}".join(digits[:40]), self._record.text) and not any(
            len(group) >= 4 and len(groups) > 1 and group in self._record.text for group in groups
        )
