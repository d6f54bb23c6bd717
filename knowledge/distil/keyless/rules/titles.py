"""A rule's `task`: the request during which it came up, and the words by which others will find it."""

import re

from ....language import FUNCTION_WORDS
from ....reading.words import shorten
from . import markers
from .features import shape_of

_MAX_REQUEST_CHARS = 120
_MAX_KEYWORDS = 6
_NOUN_SHAPES = ("CODE", "NAME", "PLURAL", "WORD", "-ING")  # The likeliest to name the subject come first.


def title(rule: str, names: list[str], request: str) -> str:
    """Such as "Add zod, and other work with npm or pnpm", or "Add a fee (keywords: floats, money, cents)"."""
    request = shorten(request, _MAX_REQUEST_CHARS).rstrip(".!?:。")
    if names:
        *others, last = names[:_MAX_KEYWORDS]
        listed = f"{', '.join(others)} or {last}" if others else last
        return f"{request}, and other work with {listed}" if request else f"Work with {listed}"
    if not request:
        return shorten(rule, _MAX_REQUEST_CHARS)
    keywords = _keywords(rule)
    return f"{request} (keywords: {', '.join(keywords)})" if keywords else request


def _keywords(rule: str) -> list[str]:
    """Its nouns, roughly. That needs the language's small words, which are known only for English."""
    if not rule.isascii() and sum(word in FUNCTION_WORDS for word in rule.lower().split()) < 2:
        return []
    shapes = {}
    for word in re.findall(r"[^\W\d][\w.'-]*\w", markers.OURS.sub(" ", rule)):
        shape = shape_of(word, is_first=True)
        if shape in _NOUN_SHAPES and "'" not in word and not markers.OBJECTION.fullmatch(word):
            shapes[word if shape in ("CODE", "NAME") else word.lower()] = shape
    best = sorted(shapes, key=lambda word: _NOUN_SHAPES.index(shapes[word]))[:_MAX_KEYWORDS]
    return [word for word in shapes if word in best]
