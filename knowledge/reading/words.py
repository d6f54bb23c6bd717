"""Small facts about English, and about words in general."""

import re

from ..language import FUNCTION_WORDS as FUNCTION_WORDS
from ..language import PREPOSITIONS as PREPOSITIONS
from ..language import UNSPACED as UNSPACED
from ..language import vocabulary as vocabulary

_WORD = re.compile(r"\w+")
_LINE_NUMBER = re.compile(r"^ {0,8}\d+[→\t:]", re.MULTILINE)


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def words_added(old: str, new: str) -> set[str]:
    """In lower case, as from `words_in`, though a word whose case changed counts as added."""
    return {word.lower() for word in set(_WORD.findall(new)) - set(_WORD.findall(old))}


def parts_of(name: str) -> list[str]:
    """`TodoWrite` and `todo_write` both give todo, write."""
    return [part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def overlap(first: str, second: str) -> float:
    """The share of the first text's words that the second also has."""
    words = words_in(first)
    return len(words & words_in(second)) / len(words) if words else 1.0


def without_line_numbers(listing: str) -> str:
    return _LINE_NUMBER.sub("", listing)


def shorten(text: str, limit: int) -> str:
    """Cuts at a space where there is one. The text must already be redacted."""
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
