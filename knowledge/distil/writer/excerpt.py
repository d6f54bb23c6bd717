"""The part of a run that a model is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model.trajectory import Trajectory
from ..moments import Moment
from ..moments.trail import Attempt, Message, attempts_in, messages_of, trail_of

_MAX_MESSAGES = 12


@dataclass(frozen=True, slots=True)
class Excerpt:
    run: Trajectory
    moments: Sequence[Moment]  # None at all stands for the whole run.
    trail: list[Attempt]  # The whole run.
    prelude: list[Attempt]  # What the opening message is about, if it may be a correction.
    spoken: list[Message]  # A teammate's messages that may give a rule.

    @classmethod
    def of(cls, run: Trajectory, moments: Sequence[Moment]) -> "Excerpt":
        wanted = {moment.message for moment in moments}
        messages = messages_of(run) if run.teammate else []
        spoken = [message for message in messages if message.number in wanted or not moments]
        opens = run.prelude and spoken and spoken[0].number == 0
        prelude = attempts_in(run.prelude.steps) if run.prelude and opens else []
        return cls(run, moments, trail_of(run), prelude, spoken[-_MAX_MESSAGES:])

    @property
    def is_about_trouble(self) -> bool:
        return not self.moments or any(moment.kind in ("recovery", "recurring") for moment in self.moments)

    @property
    def is_about_steps(self) -> bool:
        return not self.moments or any(moment.kind != "correction" for moment in self.moments)
