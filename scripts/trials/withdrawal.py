"""Simulates years of a team's runs through the real decision to withdraw a lesson.

Each day one member, drawn at random, has a task that the lesson matches. Reports reach every peer that day.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from statistics import median

from fedke.knowledge.guidance.experience import NO_EXPERIENCE, Use
from fedke.knowledge.guidance.harm import Runs
from fedke.knowledge.pool.settings import Settings
from fedke.knowledge.pool.utility import Report, Testimony, next_round, withdrawal

DAYS = 365
_DAYS_OF_HARM = 90  # After its withdrawal, until it starts to work.
_PATIENCE = 3000  # Days, after which a wait is given up.


@dataclass
class Team:
    """`earlier` is how many like tasks each member ran before the lesson came."""

    chance: Random
    base_rate: float
    members: int = 3
    earlier: int = 0

    def __post_init__(self) -> None:
        self.uses = self.withheld = 0
        self._settings = Settings()
        self._own = [NO_EXPERIENCE] * self.members
        self._reports: dict[bytes, Report] = {}
        self._unguided = [
            Runs(self.earlier, sum(self._grade(self.base_rate) for _ in range(self.earlier)))
            for _ in range(self.members)
        ]
        self._team_finds_harm = False
        self._out = [False] * self.members

    @property
    def is_out_anywhere(self) -> bool:
        return any(self._out)

    @property
    def is_withdrawn(self) -> bool:
        return self._team_finds_harm or all(self._out)

    def day(self, rate_with_lesson: float) -> None:
        member = self.chance.randrange(self.members)
        own = self._own[member]
        if self.chance.random() < own.chance_of_giving(self._out[member]):
            self.uses += 1
            own = own.after(Use(self._grade(rate_with_lesson), None, self._unguided[member]), self._settings)
        else:
            self.withheld += not self._out[member]
            grade = self._grade(self.base_rate)
            self._unguided[member] = self._unguided[member].plus(grade)
            own = own.after_control(grade)
        if own.uses:
            own = own._replace(round=next_round(own.round, list(self._reports.values())))
            self._reports[bytes([member])] = own.report(b"")
        self._own[member] = own
        before, self._team_finds_harm = (
            self._team_finds_harm,
            bool(withdrawal(Testimony(None, self._reports))),
        )
        for each in range(self.members) if before != self._team_finds_harm else [member]:
            self._out[each] = self._own[each].finds_harm(self._team_finds_harm)

    def until(self, is_done: Callable[[], bool], rate_with_lesson: float) -> tuple[float, float]:
        """The uses and the days that it took."""
        before = self.uses
        for day in range(_PATIENCE):
            if is_done():
                return self.uses - before, day
            self.day(rate_with_lesson)
        return float("inf"), float("inf")

    def _grade(self, rate: float) -> float:
        return float(self.chance.random() < rate)


def harmless(new_team: Callable[[], Team], years: int, gain: float = 0) -> tuple[float, float]:
    """The shares of days on which any member had it withdrawn, and on which it was left out to compare."""
    out = withheld = 0
    for _ in range(years):
        team = new_team()
        for _ in range(DAYS):
            team.day(team.base_rate + gain)
            out += team.is_out_anywhere
        withheld += team.withheld
    return out / (years * DAYS), withheld / (years * DAYS)


def halving(new_team: Callable[[], Team], trials: int) -> list[float]:
    """Medians of what `_fall_and_rise` gives."""
    rows = [_fall_and_rise(new_team()) for _ in range(trials)]
    return [median(column) for column in zip(*rows, strict=True)]


def _fall_and_rise(team: Team) -> tuple[float, float, float, float]:
    """Uses until it is withdrawn; its share of runs after that; uses and days until it is back, once good."""
    uses, _ = team.until(lambda: team.is_withdrawn, team.base_rate / 2)
    before = team.uses
    for _ in range(_DAYS_OF_HARM):
        team.day(team.base_rate / 2)
    share = (team.uses - before) / _DAYS_OF_HARM
    return uses, share, *team.until(lambda: not team.is_out_anywhere, (1 + team.base_rate) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/trial withdrawal", description=__doc__)
    parser.add_argument("--years", type=int, default=1000, help="for each base rate (default: 1000)")
    parser.add_argument("--members", type=int, default=3, help="(default: 3)")
    parser.add_argument("--earlier", type=int, default=0, help="like runs by each member before the lesson")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    chance = Random(given.seed)

    def teams(rate: float) -> Callable[[], Team]:
        return lambda: Team(chance, rate, given.members, given.earlier)

    print("A lesson that makes no difference")
    for rate in (0.3, 0.5, 0.7, 0.8, 0.9):
        out, withheld = harmless(teams(rate), given.years)
        print(f"  base {rate:.0%}: withdrawn on {out:.2%} of days; left out to compare on {withheld:.2%}")
    print("A lesson that adds 30 points")
    for rate in (0.3, 0.5):
        out, withheld = harmless(teams(rate), min(given.years, 200), gain=0.3)
        print(f"  base {rate:.0%}: withdrawn on {out:.2%} of days; left out to compare on {withheld:.2%}")
    print("A lesson that halves the rate, and later halves the failures (medians)")
    for rate in (0.8, 0.5, 0.3):
        withdrawn, share, back, days = halving(teams(rate), min(given.years, 300))
        print(f"  base {rate:.0%}: withdrawn after {withdrawn:g} uses, then in {share:.0%} of runs;", end=" ")
        print(f"back after {back:g} trials, {days:g} days")


if __name__ == "__main__":
    main()
