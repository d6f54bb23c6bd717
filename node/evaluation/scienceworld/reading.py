"""Reads guidance as its reader would: finds the lessons, and fills their slots from the task at hand."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

_HEADING = re.compile(r"Lesson \d+ \([^)]*\): (.*)")
_STEP = re.compile(r"  \d+\. (.*)")
_TOKEN = re.compile(r"<\w+>|-?\d+\.\d+|[\w-]+|[.,()]")
_PATIENCE = 15  # Repeats, where a lesson gives no count.
_LONGEST_NAME = 4  # In words.
_SLOT = re.compile(r"<\w+>")


@dataclass(frozen=True, slots=True)
class Reading:
    fit: float  # How alike the lesson's task and ours are, from 0 to 1.
    steps: tuple[str, ...]  # Repeats are written out. A slot that the task does not fill is left.


def read_guidance(guidance: str, task: str) -> list[Reading]:
    lessons: list[tuple[str, list[str]]] = []
    for line in guidance.splitlines():
        if heading := _HEADING.fullmatch(line):
            lessons.append((heading[1], []))
        elif lessons and (step := _STEP.fullmatch(line)):
            lessons[-1][1].extend(_written_out(step[1].lower()))
    readings = []
    for theirs, steps in lessons:
        fit, swaps = _align(_tokens(theirs), _tokens(task))
        readings.append(Reading(fit, tuple(swapped(step, swaps) for step in steps)))
    return readings


def swapped(step: str, swaps: dict[str, str]) -> str:
    phrases = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True))) or "(?!)"
    return re.sub(rf"(?<![\w<-])(?:{phrases})(?![\w>-])", lambda found: swaps[found[0]], step)


def _written_out(step: str) -> list[str]:
    if cycle := re.fullmatch(r"repeat (?:(\d{1,3}) times|until the task is done): (.*)", step):
        once = [each for part in cycle[2].split("; ") for each in _written_out(part)]
        return once * int(cycle[1] or _PATIENCE)
    if repeated := re.fullmatch(r"(.*) \((\d{1,3}) times\)", step):
        return [repeated[1]] * int(repeated[2])
    return [step]


def _tokens(task: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"^your task is to ", "", task.lower()).rstrip(". "))


def _align(theirs: list[str], ours: list[str]) -> tuple[float, dict[str, str]]:
    """Where the two tasks differ, our words take the place of theirs. A slot that is filled is no misfit."""
    swaps: dict[str, str] = {}
    misfits = 0
    for change, i, end_i, j, end_j in SequenceMatcher(None, theirs, ours, autojunk=False).get_opcodes():
        old, new = theirs[i:end_i], ours[j:end_j]
        if change == "replace":
            pairs = zip(old, new, strict=True) if len(old) == len(new) else [(" ".join(old), " ".join(new))]
            for before, after in pairs:
                swaps.setdefault(before, after)
        fills_slot = len(old) == 1 and _SLOT.fullmatch(old[0]) and 0 < len(new) <= _LONGEST_NAME
        if change != "equal" and not fills_slot:
            misfits += len(old) + len(new)
    return 1 - misfits / (len(theirs) + len(ours)), swaps
