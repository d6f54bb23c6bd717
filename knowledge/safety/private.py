"""The secrets and personal details of a whole run, found once and taken out wherever they stand."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from urllib.parse import quote

from ..privacy.redaction.keys import SECRET
from .known import CODE_WORDS
from .words import TRADE, is_of_the_trade, is_ordinary, is_ordinary_number, is_wordlike

_REFERENCE = re.compile(
    r"\$[A-Z_{(].*|\$[a-z_]+|.*<[\w -]+>.*|[{\[%].*|[~.]*/.*|[\W_xX]*|[A-Z]+(?:_[A-Z]+)+|\w+://.*"
)
_WORD = re.compile(r"[^\W_]+")
_MAX_CHARS = 300


class PrivateValues:
    def __init__(self, found: Iterable[tuple[str, str]], is_name: Callable[[str], bool]) -> None:
        """`found` are candidates with their slots. One that `is_name` in code is no secret."""
        self._is_name = is_name
        # By first word, so that a text is read once however many values there are.
        self._by_first_word: dict[str, dict[str, str]] = {}
        for value, slot in dict.fromkeys(found):
            if 3 <= len(value) <= _MAX_CHARS and not _REFERENCE.fullmatch(value):
                self._add_with_pieces(value, slot)

    def _add_with_pieces(self, value: str, slot: str) -> None:
        words = value.split()
        if (
            all(map(is_of_the_trade, words))
            or value in CODE_WORDS
            or (value.isdigit() and len(value) > 3 and is_ordinary_number(value))
        ):
            return
        # A home folder makes a name part of a path, so for people only a plain word gets this benefit.
        could_be_code = slot == SECRET or (value.islower() and (is_ordinary(value) or "_" in value))
        if could_be_code and len(words) == 1 and is_wordlike(value) and self._is_name(value):
            return
        self._add(value, slot)
        if slot == SECRET:
            self._add(f"-p{value}", slot)
        self._add(quote(value, safe="", errors="replace"), slot)
        # A writer may quote part of a phrase, or only a surname.
        for first, second in pairwise(words):
            if first.lower() not in TRADE and second.lower() not in TRADE:
                self._add(f"{first} {second}", slot)
        if slot == "<name>" and len(words) <= 4:
            for word in _WORD.findall(value):
                if word.istitle() and len(word) > 2 and word.lower() not in TRADE:
                    self._add(word, slot)

    def _add(self, value: str, slot: str) -> None:
        if first := _WORD.search(value):
            self._by_first_word.setdefault(first[0].lower(), {}).setdefault(value, slot)

    def removed(self, text: str) -> str:
        spans = []
        for word in _WORD.finditer(text):
            for value, slot in self._by_first_word.get(word[0].lower(), {}).items():
                start = word.start() - value.lower().find(word[0].lower())
                end = start + len(value)
                # The name Rose must not take the word rose with it.
                ignores_case = not (value.istitle() and is_ordinary(value))
                same = text[start:end].lower() == value.lower() if ignores_case else text[start:end] == value
                in_slot = text[start - 1 : start] == "<" and text[end : end + 1] == ">" and value.islower()
                if same and start >= 0 and not text[end : end + 1].isalnum() and not in_slot:
                    spans.append((start, end, slot))
        pieces, position = [], 0
        for start, end, slot in sorted(spans):
            if start >= position:
                pieces += [text[position:start], slot]
            position = max(position, end)
        return "".join((*pieces, text[position:]))
