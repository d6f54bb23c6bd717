"""Ranges of versions as pip, npm, Cargo and Bundler write them, compared by their numbers alone."""

import math
import re
from enum import Enum, auto

Version = tuple[float, ...]

_PARTS = 4
_LOWEST: Version = (0,) * _PARTS
_BEYOND: Version = (math.inf,)
_CLAUSE = re.compile(r"(===?|>=|<=|!=|~=|~>|[<>=^~])?\s*v?(\d{1,9}(?:\.\d{1,9}){0,3})(\.[*xX])?[\w.+*-]*")
_ANY = ("", "*", "x", "latest")


class Overlap(Enum):
    INSIDE = auto()
    PARTLY = auto()
    OUTSIDE = auto()


def is_range(text: str) -> bool:
    return _spans(text) is not None


def overlap(have: str, wanted: str) -> Overlap:
    """Whether the versions that `have` allows are among those `wanted`. One that is unreadable may be."""
    ours, theirs = _spans(have) or [(_LOWEST, _BEYOND)], _spans(wanted) or [(_LOWEST, _BEYOND)]
    if all(any(start <= low and high <= end for start, end in theirs) for low, high in ours):
        return Overlap.INSIDE
    if any(low < end and start < high for low, high in ours for start, end in theirs):
        return Overlap.PARTLY
    return Overlap.OUTSIDE


def _spans(text: str) -> list[tuple[Version, Version]] | None:
    """Each is the first version that is allowed, and the first above it that is not."""
    spans = []
    for alternative in map(str.strip, text.split("||")):
        if alternative not in _ANY and _CLAUSE.sub("", alternative).strip(", "):
            return None
        low, high = _LOWEST, _BEYOND
        for operator, digits, wildcard in _CLAUSE.findall(alternative):
            start, end = _span(operator, [int(part) for part in digits.split(".")], bool(wildcard))
            low, high = max(low, start), min(high, end)
        if low >= high:
            return None
        spans.append((low, high))
    return spans


def _span(operator: str, numbers: list[int], wildcard: bool) -> tuple[Version, Version]:
    """A short version stands for its whole series: `2` is every 2.x, and `>2` starts at 3."""
    first = _padded(numbers)

    def after(length: int) -> Version:
        return _padded([*numbers[: length - 1], numbers[length - 1] + 1])

    match operator:
        case ">=":
            return first, _BEYOND
        case ">":
            return after(len(numbers)), _BEYOND
        case "<":
            return _LOWEST, first
        case "<=":
            return _LOWEST, after(len(numbers))
        case "!=":
            return _LOWEST, _BEYOND
        case "^":  # Up to the next change in the first number that is not zero.
            leading = next((at for at, number in enumerate(numbers, 1) if number), len(numbers))
            return first, after(leading)
        case "~":
            return first, after(min(len(numbers), 2))
        case "~=" | "~>" if not wildcard:
            return first, after(max(len(numbers) - 1, 1))
    return first, after(len(numbers))


def _padded(numbers: list[int]) -> Version:
    return (*numbers, *_LOWEST[len(numbers) :])
