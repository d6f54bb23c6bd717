"""Words in any script, and what it means for two observations to be the same."""

import zlib
from collections import Counter

import regex

# Scripts written without spaces give one word a character. Elsewhere a path or a version is one word.
# Peers exchange hashes of these words, so this list is part of the wire format, and cannot follow
# `language.UNSPACED`.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\w--[{_UNSPACED}]]++"
_TOKEN = regex.compile(rf"{_LETTERS}(?:[-/.'’]{_LETTERS})*+|(?=\S)\X", regex.V1)
_WORD = regex.compile(rf"{_LETTERS}|(?=\w)\X", regex.V1)


def spans(text: str) -> list[tuple[int, int]]:
    """Where each word or sign of the text starts and ends."""
    return [token.span() for token in _TOKEN.finditer(text)]


def tokens(text: str) -> list[str]:
    return [token.casefold() for token in _TOKEN.findall(text)]


def words(text: str) -> list[str]:
    """Finer than tokens: the parts of a path are apart, and signs are left out."""
    return _WORD.findall(text.casefold())


def normal(text: str) -> str:
    """Exact Match ignores case and extra white space."""
    return " ".join(text.casefold().split())


def token_f1(predicted: str, actual: str) -> float:
    ours, theirs = Counter(normal(predicted).split()), Counter(normal(actual).split())
    size = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / size if size else 1.0


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def storable(text: str, limit: int) -> str:
    """Cut to the limit, and without the half emoji that JavaScript writers leave."""
    return text[:limit].encode(errors="replace").decode()
