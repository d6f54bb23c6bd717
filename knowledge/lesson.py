"""The text of a knowledge unit: what a person or an agent reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace

MAX_TASK_CHARS = 2_000
MAX_LINE_CHARS = 4_000
MAX_LINES = 100
MAX_TOTAL_CHARS = 20_000
MAX_NAME_CHARS = 100
MAX_TOOLS = 50


class InvalidLesson(ValueError):
    """The message says which field is wrong, and how."""


@dataclass(frozen=True, slots=True)
class Lesson:
    task: str  # When the lesson applies: a kind of task, or an error's signature.
    workflow: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    framework: str = ""
    tools: tuple[str, ...] = ()  # The tools that the text names, so that guidance can translate them.
    verified: bool = False  # The author saw it work. That is only a claim, and earns a small prior.

    @property
    def lines(self) -> tuple[str, ...]:
        return self.workflow + self.corrections

    def map_text(self, change: Callable[[str], str]) -> "Lesson":
        """A copy with `change` applied to every piece of text."""
        return replace(
            self,
            task=change(self.task),
            workflow=tuple(map(change, self.workflow)),
            corrections=tuple(map(change, self.corrections)),
            framework=change(self.framework),
            tools=tuple(map(change, self.tools)),
        )
