"""Tells from a run's actions which of the lessons that it was shown it followed."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..model.lesson import Lesson
from ..model.trajectory import Trajectory
from ..reading.words import FUNCTION_WORDS, words_in

_CODE = re.compile(r"`([^`]+)`")
_SLOT = re.compile(r"<\w+>")
_LEAST_SHARE = 0.75  # Of a step's words, in one action.
_READ_CHARS = 2000  # Of each action.


class _Trace(NamedTuple):
    has_code: bool
    actions: frozenset[int]  # Those that match one of its steps.
    skipped: int  # Steps that match no action.

    def explains(self, other: "_Trace") -> bool:
        """A step in prose may be followed in other words, so a step in code never rules it out."""
        is_fuller = self.actions > other.actions
        is_closer = bool(self.actions) and self.actions == other.actions and self.skipped < other.skipped
        return self.has_code == other.has_code and (is_fuller or is_closer)


class Credit:
    def __init__(self, run: Trajectory) -> None:
        self._actions_with: defaultdict[str, list[int]] = defaultdict(list)
        for index, step in enumerate(run.attempts):
            text = f"{step.tool} {step.action or json.dumps(step.arguments, ensure_ascii=False)}"
            for word in words_in(text[:_READ_CHARS].replace("\\n", " ")):
                self._actions_with[word].append(index)

    def followed(self, shown: Mapping[bytes, Lesson]) -> list[bytes]:
        """All but those whose every trace in the run another lesson explains. A warning leaves no trace."""
        traces = {unit: self._trace(lesson) for unit, lesson in shown.items() if lesson.workflow}
        return [
            unit
            for unit in shown
            if unit not in traces or not any(other.explains(traces[unit]) for other in traces.values())
        ]

    def _trace(self, lesson: Lesson) -> _Trace:
        spans = [span for line in lesson.workflow for span in _CODE.findall(line)]
        steps = spans or [part for line in lesson.workflow for part in re.split("[;:,(]", line)]
        matches = [self._matching(words_in(_SLOT.sub(" ", step)) - FUNCTION_WORDS) for step in steps]
        return _Trace(bool(spans), frozenset[int]().union(*matches), sum(not found for found in matches))

    def _matching(self, words: set[str]) -> set[int]:
        shared = Counter(index for word in words for index in self._actions_with.get(word, ()))
        return {index for index, count in shared.items() if count >= _LEAST_SHARE * len(words)}
