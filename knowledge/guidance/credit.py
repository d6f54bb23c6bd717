"""Tells from a run's actions which of the lessons that it was shown it followed, and what came of that.

Being shown is no evidence, so a lesson that left no trace in the run gets none. That includes a bare warning.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from typing import NamedTuple

from ..matching.errors import SeenError, error_cues, read_error
from ..model.lesson import Lesson
from ..model.trajectory import Trajectory
from ..reading.actions import Action, Kind, actions_of
from ..reading.words import FUNCTION_WORDS, words_in

_CODE = re.compile(r"`([^`]+)`")
_SLOT = re.compile(r"<\w+>")
# Code that is not the thing to do: "instead of `npm`", "Replace `old` with", "in `setup.cfg`".
_ASIDE = re.compile(
    r"(?i)(?:\b(?:instead of|rather than|replace|leave out|in|into|from|under|before|on)|`\s+to)\s+$"
    r"|(?:\b(?:not|never|avoid|if|when)|n't)\b[^.;:,]*$"
)
_REPLACED = re.compile(r"(?i)\b(?:instead of|rather than|not with) `([^`]+)`")
_LEAST_SHARE = 0.75  # Of a phrase's words, in one action.
_READ_CHARS = 2000  # Of each action.
_MOST_ERRORS = 200


class _Phrase(NamedTuple):
    words: frozenset[str]
    subject: str  # Code's last word, which tells `pip install toml` from `pip install pyyaml`.
    dropped: frozenset[str] = frozenset()  # `pytest` instead of `python -m pytest` is new by what it lacks.


class _Trace(NamedTuple):
    has_code: bool
    steps: list[set[int]]  # For each of the lesson's steps, the run's steps that carried it out.
    named: int = 0  # How many words of those steps the lesson spells out. A slot spells out none.

    @property
    def actions(self) -> set[int]:
        return set[int]().union(*self.steps)

    @property
    def skipped(self) -> int:
        return sum(not found for found in self.steps)

    @property
    def is_mostly_done(self) -> bool:
        """One of two steps is too little: it may be the `make` that every run has."""
        total = len(self.steps)
        return total > 0 and total - self.skipped >= max(min(total, 2), total / 2)

    def explains(self, other: "_Trace") -> bool:
        """`rm -r build` is the doing of a lesson that says so, more than of one that says `rm -r <cache>`."""
        if self.has_code != other.has_code:
            return False
        if self.actions == other.actions:
            return (self.named, -self.skipped) > (other.named, -other.skipped)
        return self.actions > other.actions


class Credit:
    def __init__(self, run: Trajectory) -> None:
        # An agent's notes and plans quote its guidance, and a refused call never ran.
        self._actions = [each for each in actions_of(run.attempts, finished=True) if not each.refused]
        self._words: dict[int, set[str]] = {}
        self._steps_with: defaultdict[str, list[int]] = defaultdict(list)
        attempts = run.attempts
        for index in dict.fromkeys(action.step for action in self._actions):
            step = attempts[index]
            text = f"{step.tool} {step.action or json.dumps(step.arguments, ensure_ascii=False)}"
            self._words[index] = words_in(text[:_READ_CHARS].replace("\\n", " "))
            for word in self._words[index]:
                self._steps_with[word].append(index)

    def followed(self, shown: Mapping[bytes, Lesson]) -> dict[bytes, bool | None]:
        """For each lesson that was followed, whether its error cleared. None where the run does not tell."""
        traces, results = {}, {}
        for unit, lesson in shown.items():
            met = self._errors_for(lesson)
            trace = self._trace(lesson, met[0] if met else None)
            if trace.is_mostly_done or (not met and self._broke_off(trace)):
                applied = max(min(found) for found in trace.steps if found)
                traces[unit], results[unit] = trace, self._cleared(met, applied) if met else None
        # Of two lessons that differ by a step, the run followed the one that accounts for more of it.
        return {
            unit: results[unit]
            for unit, trace in traces.items()
            if not any(other.explains(trace) for other in traces.values())
        }

    def cleared_without(self, lesson: Lesson) -> bool | None:
        """Whether the error cleared that this lesson answers, in a run that was not told it."""
        met = self._errors_for(lesson)
        return self._cleared(met, met[0].step + 1) if met else None

    def _errors_for(self, lesson: Lesson) -> list[Action]:
        return [action for action, seen in self._errors if seen.fit(lesson)] if error_cues(lesson) else []

    @cached_property
    def _errors(self) -> list[tuple[Action, SeenError]]:
        failed = [action for action in self._actions if action.failure][:_MOST_ERRORS]
        return [(action, seen) for action in failed if (seen := read_error(action.output, failed=True))]

    def _trace(self, lesson: Lesson, failed: Action | None) -> _Trace:
        """After an error, only what is new counts: the command that failed would have been run anyway."""
        lines = lesson.workflow or lesson.corrections
        has_code = any(_CODE.search(line) for line in lines)
        tried = self._words[failed.step] if failed else set()
        steps = []
        named: set[tuple[int, str]] = set()
        for line in lines if has_code else lesson.workflow:
            phrases = [
                each
                for each in (_code_in if has_code else _clauses_of)(line)
                if each.words - tried or each.dropped & tried
            ]
            if not (has_code or failed):  # One word of "Check, and then deploy" turns up in any long run.
                phrases = [each for each in phrases if len(each.words) > 1] or phrases
            matches = [self._matching(each, tried, failed.step if failed else -1) for each in phrases]
            matched = sum(len(each.words) for each, found in zip(phrases, matches, strict=True) if found)
            is_done = not has_code or 2 * matched >= sum(len(each.words) for each in phrases)
            if phrases:
                steps.append(set[int]().union(*matches) if is_done else set())
                words = set[str]().union(*(each.words for each in phrases))
                named.update((index, word) for index in steps[-1] for word in words & self._words[index])
        return _Trace(has_code, steps, len(named))

    def _matching(self, phrase: _Phrase, tried: Set[str], after: int) -> set[int]:
        shared = Counter(index for word in phrase.words for index in self._steps_with.get(word, ()))
        found = set()
        for index, count in shared.items():
            words = self._words[index]
            has_subject = not phrase.subject or phrase.subject in words
            new = phrase.words - tried
            is_new = not words.isdisjoint(new) if new else not phrase.dropped <= words
            if index > after and count >= _LEAST_SHARE * len(phrase.words) and has_subject and is_new:
                found.add(index)
        return found

    def _broke_off(self, trace: _Trace) -> bool:
        """Whether it was followed up to a step that failed, or that ended the run.

        The rest then never got its turn, and that is the lesson's own doing.
        """
        last_action_of = {action.step: action for action in self._actions}
        for reached, found in enumerate(trace.steps, 1):
            if found and trace._replace(steps=trace.steps[:reached]).is_mostly_done:
                last = last_action_of[max(found)]
                # One step is too little here too: any run may end with `make`.
                if last.failure or (last is self._actions[-1] and len(trace.actions) > 1 and reached > 1):
                    return True
        return False

    def _cleared(self, met: list[Action], applied: int) -> bool | None:
        """The first retry after the remedy decides. What works later may be some other remedy's doing."""
        for action in self._actions:
            if action.step < applied:
                continue
            if any(action is each for each in met):
                return False
            if action.conclusive and _repeats(action, met[0]):
                return None if action.failure else True  # Another error may be the next one, or its doing.
        return None


def _repeats(action: Action, failed: Action) -> bool:
    """Whether it attempts what failed: by the same program, or by another as in `python3 app.py`."""
    if action.kind is not failed.kind or (action.kind is not Kind.COMMAND and action.tool != failed.tool):
        return False
    if not (action.command and failed.command):
        return True
    now, before = action.command, failed.command
    if now.program == before.program:
        return now.operands[:1] == before.operands[:1]
    wanted = before.operands or [before.program]
    return set(wanted) <= {now.program, *now.operands} and not now.sets_up


def _code_in(line: str) -> Iterator[_Phrase]:
    replaced = frozenset(words_in(_SLOT.sub(" ", " ".join(_REPLACED.findall(line)))))
    for span in _CODE.finditer(line):
        words = re.findall(r"\w+", _SLOT.sub(" ", span[1]).lower())
        words = [word for word in words if word not in FUNCTION_WORDS]
        if words and not _ASIDE.search(line[max(span.start() - 80, 0) : span.start()]):
            is_call = span[1].endswith(")")  # Its last argument may be optional.
            yield _Phrase(frozenset(words), words[0] if is_call else words[-1], replaced.difference(words))


def _clauses_of(line: str) -> Iterator[_Phrase]:
    for clause in re.split("[;:,(]", line):
        yield _Phrase(frozenset(words_in(_SLOT.sub(" ", clause)) - FUNCTION_WORDS), "")
