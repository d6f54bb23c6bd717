"""What the experiment needs of an agent and of a benchmark. A task is known by its id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, NamedTuple, Protocol

from ...knowledge.model.lesson import Lesson
from ..errors import FedkeError

Split = Literal["train", "dev", "test"]


class Served(NamedTuple):
    text: str  # Empty when there is no guidance.
    receipt: str = ""
    units: Sequence[str] = ()


class Ask(Protocol):
    """Guidance on a task or an error, from whatever memory the arm gives the agent."""

    def __call__(self, text: str, k: int | None = None, tools: Sequence[str] | None = None) -> Served: ...


@dataclass(frozen=True, slots=True)
class Attempt:
    run: Mapping[str, Any]  # In any format that fedke reads.
    score: float | None  # From 0 to 100. None where only an outside grader can tell.
    grade: float | None  # The outcome to report, from 0 to 1. Only a run with 1 teaches its workflow.
    answer: str = ""


class Agent(Protocol):
    @property
    def name(self) -> str:
        """The framework that its node is told of."""

    def attempt(self, task: str, ask: Ask) -> Attempt: ...


class Benchmark(Protocol):
    @property
    def identity(self) -> str:
        """Changes with whatever changes its results, so that stale ones are not resumed."""

    @property
    def agents(self) -> Sequence[Agent]:
        """Clients take these in turn."""

    def tasks(self, split: Split) -> Mapping[str, Sequence[str]]:
        """Task ids by kind. Kinds are drawn evenly."""

    def demonstration(self, task: str) -> Mapping[str, Any] | None:
        """A successful run to seed a client's experience, if the benchmark has any."""
        return None

    def prediction(self, task: str, answer: str) -> dict[str, Any]:
        """A line of the file of answers, as the benchmark's own grader reads it."""
        return {"task": task}

    def spoil(self, lesson: Lesson) -> Lesson:
        """A plausible copy that does harm."""
        raise FedkeError("This benchmark cannot make harmful lessons. Leave out --harmful.")


def optional(module: str, package: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise FedkeError(f"This needs {package} ({error}). Run `pip install {package}`.") from error
