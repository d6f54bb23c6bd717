"""How each shape of command has fared so far in one conversation."""

from dataclasses import dataclass

from .shapes import Line, Shape

_MAX_SHAPES = 1_000


@dataclass(slots=True)
class _Fate:
    outcomes: str = ""  # The last two: `+` worked, `-` failed, `=` failed just as it had before.
    error: str = ""
    changes: int = 0  # The conversation's count of them at the time.
    setups: int = 0  # Likewise.


class Conversation:
    def __init__(self) -> None:
        self._fates: dict[Shape, _Fate] = {}
        self._changes = self._setups = 0
        self._met: dict[str, int] = {}  # Each error, with the count of setups when it last came.
        self.last = "start"  # How the last command that did more than look went.
        self.last_error = ""  # Of any such command.

    def standing(self, shape: Shape) -> str:
        fate = self._fates.get(shape)
        if fate is None:
            return "new"
        if fate.outcomes.endswith("+") or fate.changes == self._changes:
            return fate.outcomes
        # An edit seldom brings a missing package, and an installation seldom mends the code.
        return f"{fate.outcomes} changed by {'setup' if fate.setups < self._setups else 'edit'}"

    def error(self, shape: Shape) -> str:
        """What it failed with last time, if it did."""
        return fate.error if (fate := self._fates.get(shape)) else ""

    def past_of(self, error: str) -> str:
        if error not in self._met:
            return "new"
        return "met before a setup" if self._met[error] < self._setups else "met"

    def note(self, line: Line, error: str) -> None:
        """`error` is empty if it worked."""
        self._changes += line.changes
        self._setups += bool(line.setups)
        if error and (len(self._met) < _MAX_SHAPES or error in self._met):
            self._met[error] = self._setups
        if line.acts:
            self.last = "-" if error else "+"
            self.last_error = error or self.last_error
        for shape, its_error in line.blame(error).items():
            fate = self._fates[shape] = self._fates.pop(shape, _Fate())  # The latest goes last.
            outcome = "+" if not its_error else "=" if its_error == fate.error else "-"
            fate.outcomes, fate.error = fate.outcomes[-1:] + outcome, its_error
            fate.changes, fate.setups = self._changes, self._setups
        while len(self._fates) > _MAX_SHAPES:
            del self._fates[next(iter(self._fates))]
