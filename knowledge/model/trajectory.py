"""One run of an agent, in the shape that every reader produces and every distiller consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["success", "failure", "unknown"]


@dataclass(frozen=True, slots=True)
class Step:
    """One action and what came back.

    A tool call has `tool` and `arguments`. Where the agent typed its action (a shell command, a block of
    code, a move in a game), that text is in `action`, and `tool` names what ran it, if anything did.
    """

    tool: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    action: str = ""
    observation: str = ""
    failed: bool | None = None  # The framework's error flag or exit code; None where it records neither.
    thought: str = ""
    refused: bool = False  # The person, a permission rule or a hook kept it from running.
    # `reading` keeps its actions here, since half a dozen stages read each step of a run that is learned.
    actions_read: list[Any] = field(default_factory=list, init=False, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Turn:
    """What the user said after the opening message."""

    text: str
    before: int = 0  # The index of the step that it came before.
    answers: str = ""  # What the agent had just said.


@dataclass(frozen=True, slots=True)
class Prelude:
    """The end of the conversation's previous task, which an opening such as "no, use pnpm" is about."""

    task: str
    steps: tuple[Step, ...] = ()  # The last few that acted.
    answer: str = ""


@dataclass(frozen=True, slots=True)
class Trajectory:
    format: str
    task: str
    steps: tuple[Step, ...]
    outcome: Outcome = "unknown"  # A verdict on the task. That the agent stopped is not one.
    framework: str = ""
    answer: str = ""  # The agent's own final answer, kept so that no lesson gives it away.
    turns: tuple[Turn, ...] = ()
    run_id: str = ""
    folder: str = ""  # The working directory, where the log records it.
    instance: str = ""  # The benchmark's name for the task, by which its report gives a verdict.
    initial_observation: str = ""  # What an environment showed before the first action.
    # Failed attempts that the log holds only as an error, with no call: (index of the step that they came
    # before, attempt). Where the call can be recovered, the attempt has its `tool`, `arguments` and
    # `action`; otherwise (a reply that did not parse, say) it has only the error, in `observation`.
    unlisted: tuple[tuple[int, Step], ...] = ()
    visited: tuple[str, ...] = ()  # Working directories that it entered after `folder`.
    repository: tuple[str, ...] = ()  # The names of the one that it worked in, the readable one first.
    teammate: bool = False  # Its user is one of the team, and no customer, so their words may give rules.
    prelude: Prelude | None = None

    @property
    def follow_ups(self) -> tuple[str, ...]:
        return tuple(turn.text for turn in self.turns)

    @property
    def attempts(self) -> tuple[Step, ...]:
        """All that the agent tried, in order: `steps`, with the `unlisted` failures in their places."""
        placed = sorted([*self.unlisted, *enumerate(self.steps)], key=lambda pair: pair[0])
        return tuple(step for _, step in placed)
