"""Splits a coding assistant's session into tasks.

Each decision rests only on the task before it, so a task keeps its id as the file grows.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..model.trajectory import Prelude, Step, Trajectory
from ..reading.programs import LOOKING_TOOL
from .builder import RunBuilder, content_id
from .continuations import carries_on, is_question

_PRELUDE_STEPS = 6
_PRELUDE_CHARS = 2_000  # Of each text in a prelude.


class Session:
    def __init__(self, format: str, framework: str, *, split: bool = True) -> None:
        self.run = RunBuilder(format, framework)
        self.id = ""
        self.folder = ""
        self.repository: tuple[str, ...] = ()
        self.teammate = split  # A subagent's prompt is its parent's words, and no person's.
        self._split = split
        self._count = 0

    def prompt(self, text: str, prompt_id: str = "") -> Iterator[Trajectory]:
        """Takes the user's words, and gives the task before them if they start another."""
        if not text.strip():
            return
        if self._starts_another(text.strip()):
            yield from self.finish()
        if not self.run:
            self.run.run_id = prompt_id
            self.run.folder = self.folder
            self.run.repository = self.repository
        self.run.user(text)

    def interrupt(self) -> None:
        """The person stopped the agent, so what it last said is no reply, and their next words steer it."""
        self.run.last_reply = ""

    def finish(self) -> Iterator[Trajectory]:
        run, self.run = self.run, RunBuilder(self.run.format, self.run.framework)
        if run:
            self._count += 1
            run.folder = run.folder or self.folder
            run.teammate = self.teammate
            if self.id and not run.run_id:
                run.run_id = content_id(f"{self.id} {self._count} {run.task}", [])
            finished = run.build()
            self.run.prelude = _prelude(finished)
            yield finished

    def begin(self, session_id: str) -> Iterator[Trajectory]:
        """Files may be joined, and another session's last task is no prelude to this one's first."""
        if self.id and session_id != self.id:
            yield from self.finish()
            self.run.prelude = None
        self.id = session_id

    def _starts_another(self, text: str) -> bool:
        """Words that steer an agent at work, answer its question or tell it to go on belong to its task."""
        reply, steps = self.run.last_reply, self.run.steps
        if not self._split or not reply or (not steps and is_question(reply[-1])):
            return False
        return not carries_on(text, is_open=is_question(reply) or bool(steps and steps[-1].failed))


def _prelude(run: Trajectory) -> Prelude:
    acted: list[Step] = []
    for step in reversed(run.steps):
        if len(acted) < _PRELUDE_STEPS and not LOOKING_TOOL.fullmatch(step.tool):
            texts = {name: _clipped(getattr(step, name)) for name in ("arguments", "action", "observation")}
            acted.insert(0, replace(step, thought="", **texts))
    return Prelude(_clipped(run.task), tuple(acted), _clipped(run.answer))


def _clipped(value: Any) -> Any:
    """Long texts without their middles. Cuts fall at white space, so that redaction meets no half secret."""
    if isinstance(value, dict):
        return {name: _clipped(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    if not isinstance(value, str) or len(value) <= _PRELUDE_CHARS:
        return value
    half = _PRELUDE_CHARS // 2
    start, end = value[:half], value[-half:]
    separator = "\n" if "\n" in start and "\n" in end else " "
    return f"{start.rpartition(separator)[0]}\n[…]\n{end.partition(separator)[2]}"
