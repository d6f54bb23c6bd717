"""Whether a run bears out what a lesson says."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...llm.phrases import code_in, content_words, flags_in, text_of, without_slots, words
from ...llm.replies import UnusableReply
from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.errors import Failure
from ..keyless.attempts import brought_in, struggles
from ..slots import leaves

_MIN_GROUNDED = 0.25  # The share of a lesson's words that its run must have. The rest may explain.
_CONTRAST = re.compile(r"\b(?:instead|rather|replace|change|not|never|avoid|if|when|reproduce)\b|n't\b", re.I)


class Evidence:
    def __init__(self, run: Trajectory, actions: list[Action]) -> None:
        self._succeeded = run.outcome == "success"
        texts = [run.task, *run.follow_ups, run.initial_observation]
        for step in run.attempts:
            texts += [step.tool, step.action, step.observation, step.thought]
            texts += [f"{key} {value}" for key, value in leaves(step.arguments)] + list(step.arguments)
        self._words = {word for text in texts for word in words(text)}
        self._flags = {flag for text in texts for flag in flags_in(text)}

        done = [set(words(_typed(action))) for action in actions]
        harmful = set(_harmful(actions))
        worked = [action.conclusive and index not in harmful for index, action in enumerate(actions)]
        self._worked = [typed for typed, good in zip(done, worked, strict=True) if good]
        self._failed = [done[index] for index in harmful]
        # Each error that the run got past, with the words of what it did on the way.
        self._recoveries: list[tuple[Failure, set[str]]] = []
        for struggle in struggles(actions):
            if struggle.passed is not None:
                tried = range(struggle.failed[0] + 1, struggle.passed)
                remedy = done[struggle.passed].union(*(done[index] for index in tried if worked[index]))
                self._recoveries.append((struggle.failure, remedy))
                self._worked.append(done[struggle.passed])  # It may have gone on to another error.

    def borne_out(self, lesson: Lesson) -> Lesson:
        """The lesson without a workflow that was never seen to work, and with `verified` set."""
        text = text_of(lesson)
        code = " ".join(code_in(text))
        if not (content_words(code) <= self._words and flags_in(text) <= self._flags):
            raise UnusableReply("A lesson has a command or flag that the run never used.")
        said = content_words(text)
        if len(said & self._words) < max(2, _MIN_GROUNDED * len(said)):
            raise UnusableReply("A lesson has nothing to do with the run.")
        if any(map(self._only_failed, lesson.workflow)):
            raise UnusableReply("A lesson recommends a step that failed in the run.")
        if lesson.workflow and (self._succeeded or self._is_a_fix(lesson)):
            return replace(lesson, verified=True)
        if not lesson.corrections:
            raise UnusableReply("A lesson has only a workflow, which the run does not show working.")
        return replace(lesson, workflow=())

    def _only_failed(self, step: str) -> bool:
        commands = [] if _CONTRAST.search(step) else [content_words(code) for code in code_in(step)]
        return any(
            any(command <= typed for typed in self._failed)
            and not any(command <= typed for typed in self._worked)
            for command in commands
            if len(command) > 1
        )

    def _is_a_fix(self, lesson: Lesson) -> bool:
        """Whether its task is an error that the run got past, and its steps are how."""
        about, steps = content_words(lesson.task), "\n".join(lesson.workflow)
        for failure, remedy in self._recoveries:
            error = content_words(failure.signature)
            names = {word for name in failure.quoted for word in words(name)}
            if len(error & about) > len(error) / 2 or (names and names <= about):
                code = [found for code in code_in(steps) if (found := set(words(without_slots(code))))]
                if any(found <= remedy for found in code) if code else len(content_words(steps) & remedy) > 1:
                    return True
        return False


def _harmful(actions: Sequence[Action]) -> Iterator[int]:
    """The actions that failed, and the edits that brought in the failure of whatever ran next."""
    untested = 0  # The first action since something ran.
    for index, action in enumerate(actions):
        if failure := action.failure:
            yield index
            yield from (
                i for i in range(untested, index) if any(brought_in(failure, e) for e in actions[i].edits)
            )
        if failure or action.kind not in (Kind.EDIT, Kind.LOOK):
            untested = index + 1


def _typed(action: Action) -> str:
    command = action.command.words if action.command else ()
    arguments = (text for field in leaves(action.arguments) for text in field)
    edits = (text for edit in action.edits for text in (edit.old, edit.new))
    return " ".join((action.tool, *command, action.script, *action.arguments, *arguments, *edits))
