"""The episode so far, as a caller gives it and as the predictors read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from .text import normal, storable, tokens

MAX_ACTION_CHARS = 1_000
MAX_OBSERVATION_CHARS = 8_000
MAX_STEPS = 200  # Earlier ones are not read.
_SCENE_CHARS = 10


@dataclass(frozen=True, slots=True)
class History:
    task: str = ""
    initial_observation: str = ""
    steps: Sequence[tuple[str, str]] = ()  # (action, observation), oldest first.


@dataclass(frozen=True, slots=True)
class Turn:
    action: str
    observation: str
    kind: str  # The action's first word.
    did: str  # The action's tokens, each between spaces, so that `in` finds whole phrases.
    saw: str  # The observation's, likewise.
    answer: str  # The observation in its normal form.
    echoed: bool  # The observation names something that the action named: usually a sign that it worked.

    @property
    def clipped(self) -> bool:
        """Whether the observation may have gone on. No prediction of it then counts as right."""
        return len(self.observation) == MAX_OBSERVATION_CHARS


@dataclass(frozen=True, slots=True)
class Situation:
    """An action that is about to be taken, and what came before it."""

    task: str
    opening: Turn
    turns: Sequence[Turn]
    next: Turn  # Its observation is empty.
    repeats: Sequence[Turn]  # Earlier turns with the same action.

    @classmethod
    def of(cls, history: History, action: str) -> Self:
        turns = [read_turn(*step) for step in history.steps[-MAX_STEPS:]]
        upcoming = read_turn(action, "")
        repeats = [turn for turn in turns if turn.did == upcoming.did]
        task = storable(history.task, MAX_OBSERVATION_CHARS)
        return cls(task, read_turn("", history.initial_observation), turns, upcoming, repeats)

    @property
    def scene(self) -> Turn:
        """The latest observation that starts like the first. Environments describe each place in one form."""
        start = self.opening.answer[:_SCENE_CHARS]
        alike = (turn for turn in reversed(self.turns) if start and turn.answer.startswith(start))
        return next(alike, self.opening)

    @property
    def last(self) -> Turn:
        return self.turns[-1] if self.turns else self.opening


def phrase(parts: Sequence[str]) -> str:
    return f" {' '.join(parts)} "


def read_turn(action: str, observation: str) -> Turn:
    return _read_turn(action[:MAX_ACTION_CHARS], observation[:MAX_OBSERVATION_CHARS])


def drop_cached_turns() -> None:
    _read_turn.cache_clear()


@lru_cache(maxsize=2048)  # Every call brings the whole history again.
def _read_turn(action: str, observation: str) -> Turn:
    action, observation = storable(action, MAX_ACTION_CHARS), storable(observation, MAX_OBSERVATION_CHARS)
    did, saw = tokens(action), tokens(observation)
    echoed = not {token for token in did[1:] if token[0].isalnum()}.isdisjoint(saw)
    return Turn(action, observation, "".join(did[:1]), phrase(did), phrase(saw), normal(observation), echoed)
