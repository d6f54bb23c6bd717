"""Splits a coding assistant's session into tasks.

Each decision rests only on what came before it, so a task keeps its id as the file grows.
"""

import re
from collections.abc import Iterator

from ..model.trajectory import Prelude, Trajectory
from .builder import RunBuilder, content_id

_PRELUDE_STEPS = 6
# Openings that make no sense as a task of their own.
_CARRIES_ON = re.compile(
    r"(?:please\W+)?(?:yes|yep|no|nope|sure|continue|proceed|go (?:ahead|on)|carry on|keep going|retry"
    r"|try again|do (?:it|that)|(?:it |it's )?still|(?:that|it) (?:didn't|did not|doesn't|does not|failed)"
    r"|the task appears incomplete|(?:ok|okay|y|thanks|thank you)\W*$)(?![\w-])",
    re.IGNORECASE,
)


class Session:
    def __init__(self, format: str, framework: str, *, split: bool = True) -> None:
        self.run = RunBuilder(format, framework)
        self.run.teammate = split  # A subagent's prompt is its parent's words, and no person's.
        self.id = ""
        self.folder = ""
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
        self.run.user(text)

    def finish(self) -> Iterator[Trajectory]:
        run, self.run = self.run, RunBuilder(self.run.format, self.run.framework)
        self.run.teammate = self._split
        if run:
            self.run.prelude = Prelude(run.task, tuple(run.steps[-_PRELUDE_STEPS:]), run.last_reply)
            self._count += 1
            run.folder = run.folder or self.folder
            if self.id and not run.run_id:
                run.run_id = content_id(f"{self.id} {self._count} {run.task}", [])
            yield run.build()

    def _starts_another(self, text: str) -> bool:
        """Words that steer an agent at work, answer its question or tell it to go on belong to its task."""
        reply = self.run.last_reply
        asked_first = not self.run.steps and reply.endswith("?")
        return self._split and bool(reply) and not asked_first and not _CARRIES_ON.match(text)
