"""Small facts about English, and about words in general."""

import re


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = vocabulary("to from in on in/on into onto with at under inside of for by containing")
# The one list of stop words.
FUNCTION_WORDS = PREPOSITIONS | vocabulary(
    "a an the some any all and or but if then than that this these those it its them they is are was were be "
    "been has have had do does did not no yes can cannot could will would should may must i me my you your "
    "we our as so up out when which what who how there here where why please"
)
# For a pattern's brackets: the scripts that put no spaces between words, or attach words to each other.
# Thai and Lao, Myanmar, Khmer, kana, Han, Hangul, and Han's later extensions.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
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
