"""Finds the known lessons whose remedy a run used.

One cause gives many errors: an old interpreter fails on syntax today and on an import tomorrow. A search for
the error then misses the lesson that covers it, and the writer would write that lesson again.
"""

from collections.abc import Sequence

from ...llm.phrases import content_words, without_slots
from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ..moments import Moment
from ..moments.trail import trail_of
from .grounds import advised_code

_MAX_NAMES = 12


class Remedies:
    """The commands that worked while the agent was getting past errors."""

    def __init__(self, run: Trajectory, moments: Sequence[Moment]) -> None:
        steps = {step for moment in moments if moment.errors for step in moment.steps}
        attempts = [attempt for attempt in trail_of(run) if attempt.index in steps and not attempt.failure]
        commands = [each for attempt in attempts for each in attempt.commands if not each.only_looks]
        self._typed = [content_words(" ".join(command.words)) for command in commands]
        names = [name for command in commands for name in (command.program, command.target) if name]
        self.names = list(dict.fromkeys(names))[:_MAX_NAMES]  # Such a lesson has one of them.

    def closeness(self, lesson: Lesson) -> int:
        """The words in its longest piece of advice that one of the commands has whole. 0 if there is none."""
        advised = map(content_words, advised_code(lesson))
        return max((len(code) for code in advised if any(code <= typed for typed in self._typed)), default=0)


def advises_its_command(known: Lesson, new: Lesson) -> bool:
    """In whatever words: "Run `python3` instead of `python`" and "Use `python3 <script>`" do."""
    known_code, new_code = (
        [without_slots(code).split() for code in advised_code(each)] for each in (known, new)
    )
    return bool(new_code) and max(new_code, key=len) in known_code
