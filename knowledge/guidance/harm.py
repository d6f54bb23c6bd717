"""Weighs whether a lesson does harm, from one node's runs with it and without it.

Failures alone say nothing: 4 successes in 10 is harm where 8 is usual, and help where 3 is. So a node
compares two accounts of its own runs, "the lesson halves the chance of success" and "the lesson is no worse
than none", each at the usual rate that suits it best. The logarithm of their likelihood ratio is the node's
*doubt*. Peers add their doubts up (`pool.utility`), and never compare one member's tasks with another's.

Floats are safe here, as only the rounded result is signed. `scripts/trial withdrawal` tests the constants.
"""

from math import log, sqrt
from typing import NamedTuple

from ..pool.utility import DOUBT_TO_WITHDRAW

_WINDOW = 30  # Runs on each side. Older ones fade, so that a lesson can go bad, or come back.
_STATED_RUNS = 3  # What a baseline that the caller states is worth.
_POOR_RATE, _FAILURES_TO_COMPARE = 0.7, 2
_FEWEST_CONTROLS = 3
_ACQUITTED = -1000  # With this doubt or less, there is no need to compare any further.


class Runs(NamedTuple):
    number: float = 0
    wins: float = 0  # A grade of 0.5 is half a win.

    @property
    def rate(self) -> float:
        return self.wins / self.number if self.number else 0

    def plus(self, grade: float, number: float = 1) -> "Runs":
        kept = min(1, (_WINDOW - number) / self.number) if self.number else 1
        return Runs(self.number * kept + number, self.wins * kept + grade * number)


class Comparison(NamedTuple):
    followed: Runs = Runs()
    controls: Runs = Runs()  # Like runs that went without the lesson.

    def after_use(self, grade: float, stated_baseline: float | None, unguided: Runs) -> "Comparison":
        """`unguided` are the node's runs on similar tasks that had no guidance at all."""
        if stated_baseline is not None:
            controls = self.controls.plus(stated_baseline, _STATED_RUNS)
        else:
            controls = unguided if unguided.number > self.controls.number else self.controls
        return Comparison(self.followed.plus(grade), controls)

    def after_control(self, grade: float) -> "Comparison":
        return Comparison(self.followed, self.controls.plus(grade))

    @property
    def needs_controls(self) -> bool:
        """The lesson's record is poor, and too few runs went without it to tell whether it is to blame."""
        followed, controls = self
        if followed.number - followed.wins < _FAILURES_TO_COMPARE or followed.rate > _POOR_RATE:
            return False
        is_open = self.doubt > _ACQUITTED and controls.number < followed.number
        return is_open or controls.number < _FEWEST_CONTROLS

    @property
    def doubt(self) -> int:
        """In thousandths. Above 0, the runs speak for harm."""
        followed, controls = self
        if not (followed.number and controls.number):
            return 0
        runs, wins = followed.number + controls.number, followed.wins + controls.wins
        if followed.rate >= controls.rate:
            harmless = _likelihood(followed, followed.rate) + _likelihood(controls, controls.rate)
        else:
            harmless = _likelihood(Runs(runs, wins), wins / runs)
        # The usual rate that best explains both sides, if the lesson halves it, is a root of a quadratic.
        linear = 3 * wins + (followed.number - followed.wins) + 2 * (controls.number - controls.wins)
        usual = (linear - sqrt(max(linear**2 - 8 * runs * wins, 0))) / (2 * runs)
        harmful = _likelihood(followed, usual / 2) + _likelihood(controls, usual)
        return max(-DOUBT_TO_WITHDRAW, min(round(1000 * (harmful - harmless)), DOUBT_TO_WITHDRAW))


def _likelihood(runs: Runs, rate: float) -> float:
    rate = min(max(rate, 1e-9), 1 - 1e-9)
    return runs.wins * log(rate) + (runs.number - runs.wins) * log(1 - rate)
