"""The words by which a unit is found when its meaning is no help: error codes, names, unspaced scripts."""

import re
import unicodedata

from ..language import FUNCTION_WORDS, UNSPACED

# Indic vowel signs are not word characters to `re`, but are parts of words.
_TOKEN = re.compile(f"([{UNSPACED}]+)|((?:[^\\W{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
# Letters with digits, SCREAMING_SNAKE, ENOENT, or a number too long to be a count or a year.
_CODE = re.compile(
    r"\b(?:(?=[A-Za-z_]*\d)(?=\d*[A-Za-z])\w{4,}|[A-Z]+_[A-Z_]+|E[A-Z]{4,}|\d{5,})\b", re.ASCII
)


def keywords(text: str) -> list[str]:
    """Distinct, in order of first appearance, and with no space in any."""
    found: list[str] = []
    for unspaced, word in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:  # Pairs of letters stand in for its words.
            found += (unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1)))
        elif word not in FUNCTION_WORDS:
            found.append(_singular(word))
    return list(dict.fromkeys(found))


def codes(text: str) -> set[str]:
    """The keywords that look like error codes, and so identify a unit on their own."""
    return {_singular(code.lower()) for code in _CODE.findall(text)}


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word
