"""Compares texts by their words, so that case, spacing and punctuation hide nothing."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ..language import CHINESE_AND_JAPANESE, FUNCTION_WORDS
from ..model.lesson import MAX_NAME_CHARS, MAX_TOOLS, Lesson

Phrase = tuple[str, ...]

# In Chinese and Japanese, each character counts as a word.
_WORD = re.compile(
    rf"[{CHINESE_AND_JAPANESE}]|\d+(?:\.\d+)*|[^\W\d{CHINESE_AND_JAPANESE}][^\W{CHINESE_AND_JAPANESE}]*"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_SLOT = re.compile(r"_{0,2}<[\w -]{1,40}>_{0,2}")  # With what joins it on, as in `<number>_<name>.sql`.
_CODE = re.compile(r"(``?)(.+?)\1", re.DOTALL)
_FLAG = re.compile(r"(?<![\w>-])--?[A-Za-z][\w-]*")


def cased_words(text: str) -> list[str]:
    return _WORD.findall(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text)))


def words(text: str) -> Phrase:
    return tuple(cased_words(text.casefold()))


def content_words(text: str) -> set[str]:
    return set(words(without_slots(text))) - FUNCTION_WORDS


def phrases(sequence: Sequence[str], size: int) -> Iterator[Phrase]:
    """Every run of `size` words."""
    return zip(*(islice(sequence, start, None) for start in range(size)), strict=False)


def shared_phrases(text: Phrase, sources: Iterable[Phrase], size: int) -> set[Phrase]:
    """Memory follows `text` alone, so the sources can be a whole run."""
    own = set(phrases(text, size))
    return {phrase for source in sources for phrase in own.intersection(phrases(source, size))}


def without_slots(text: str) -> str:
    return _SLOT.sub(" ", text)


def code_in(text: str) -> list[str]:
    return [code for _, code in _CODE.findall(text)]


def flags_in(text: str) -> set[str]:
    return set(_FLAG.findall(text))


def text_of(*lessons: Lesson) -> str:
    return "\n".join(line for lesson in lessons for line in (lesson.task, *lesson.lines))


def tools_named(lesson: Lesson, tools: Iterable[str]) -> tuple[str, ...]:
    text = text_of(lesson)
    candidates = (tool for tool in dict.fromkeys(tools) if 0 < len(tool) <= MAX_NAME_CHARS)
    named = (tool for tool in candidates if re.search(rf"(?<![\w-]){re.escape(tool)}(?![\w-])", text))
    return tuple(islice(named, MAX_TOOLS))
