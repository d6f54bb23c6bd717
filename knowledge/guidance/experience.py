"""What one node has seen for itself, and how that shapes what it serves. None of this touches the pool."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from typing import NamedTuple

from ..index.catalogue import Catalogue
from ..index.tables import Entry
from ..model.lesson import Lesson
from ..model.vectors import differing_bits
from ..pool.settings import Settings
from ..pool.utility import DOUBT_TO_WITHDRAW, ONE, TASK_KINDS, Flag, Report, next_average
from .explaining import why_withdrawn, with_reasons
from .harm import Comparison, Runs

_TRIAL_SHARE = 0.25  # Of the runs that a lesson withdrawn for harm matches, so that it can come back.
_SHARE_WHILE_COMPARING = 0.3
_CHALLENGER_SHARE = 0.2
_VARIANTS_CONSIDERED = 16
_SIMILAR_BITS = 0.3  # Tasks whose sign bits differ in less than this share have a cosine above about 0.6.
_PRIOR, _PRIOR_RUNS = 0.5, 2  # With no record of a task, success and failure weigh the same.
_BASELINE_RUNS = 30


class Use(NamedTuple):
    """How one run that followed a lesson went."""

    grade: float
    stated_baseline: float | None
    unguided: Runs  # This node's runs on similar tasks that had no guidance.

    @property
    def baseline(self) -> float:
        if self.stated_baseline is not None:
            return self.stated_baseline
        return (self.unguided.wins + _PRIOR * _PRIOR_RUNS) / (self.unguided.number + _PRIOR_RUNS)

    @property
    def delta(self) -> int:
        return round((self.grade - self.baseline) * ONE)


class Experience(NamedTuple):
    """This node's record with one unit."""

    average: int | None = None
    uses: int = 0
    flag: Flag = ""
    round: int | None = None
    comparison: Comparison = Comparison()

    def after(self, use: Use, settings: Settings) -> "Experience":
        average = next_average(self.average, use.delta, settings)
        return self._replace(average=average, uses=self.uses + 1, comparison=self.comparison.after_use(*use))

    def after_control(self, grade: float) -> "Experience":
        return self._replace(comparison=self.comparison.after_control(grade))

    def flagged(self, flag: Flag, lesson: Lesson, round_: int) -> "Experience":
        """Taking a flag back clears the unit of all doubt too."""
        if not flag:
            return Experience(0, self.uses, "", round_)
        flagged = self._replace(flag=flag, round=round_)
        return flagged._replace(average=-ONE) if flagged.bars(lesson) else flagged

    def bars(self, lesson: Lesson) -> bool:
        return self.flag == "person" or (self.flag == "model" and not lesson.is_a_persons_rule)

    def finds_harm(self, team_does: bool) -> bool:
        return team_does or self.comparison.doubt >= DOUBT_TO_WITHDRAW

    def chance_of_giving(self, is_withdrawn: bool) -> float:
        """A lesson with a poor record is left out of some runs, to see whether they go any better."""
        if is_withdrawn:
            return _TRIAL_SHARE
        return _SHARE_WHILE_COMPARING if self.comparison.needs_controls else 1

    def report(self, unit: bytes, framework: str = "", kind: int = 0) -> Report:
        average, round_ = self.average or 0, self.round or 0
        return Report(unit, average, round_, framework, kind, "", self.uses, self.comparison.doubt, self.flag)


NO_EXPERIENCE = Experience()


def task_kind(task: bytes | None) -> int:
    """Six bits of the task's vector: enough to tell kinds of task apart, too few to tell what it was."""
    return task[0] % TASK_KINDS if task else 0


def similar_runs(task: bytes | None, unguided: Iterable[tuple[bytes | None, float]]) -> Runs:
    """Among the runs without guidance, which come newest first."""
    similar = [
        outcome
        for other, outcome in unguided
        if task and other and differing_bits(task, other) < _SIMILAR_BITS * 8 * len(task)
    ][:_BASELINE_RUNS]
    return Runs(len(similar), sum(similar))


class LocalPreferences:
    """For one request. `recall` gives this node's experience of those units that it has any of."""

    def __init__(
        self,
        catalogue: Catalogue,
        recall: Callable[[Collection[bytes]], Mapping[bytes, Experience]],
        forgers: Set[bytes],
    ) -> None:
        self._catalogue, self._recall, self._forgers = catalogue, recall, forgers
        self._own: dict[bytes, Experience | None] = {}
        self._recalled: dict[bytes, Experience] = {}  # Its own, or else what it inherits.
        self.refused: list[Entry] = []  # What a search found, and nothing could stand in for.

    def leanings(self, units: Collection[bytes]) -> Mapping[bytes, int]:
        self._load(units)
        return {unit: ((self._own[unit] or NO_EXPERIENCE).average or 0) // 2 for unit in units}

    def experience_of(self, entry: Entry) -> Experience:
        if entry.id not in self._recalled:
            self._load([entry.id])
            self._recalled[entry.id] = self._own[entry.id] or self._inherited(entry)
        return self._recalled[entry.id]

    def _load(self, units: Collection[bytes]) -> None:
        if missing := [unit for unit in units if unit not in self._own]:
            self._own |= dict.fromkeys(missing) | dict(self._recall(missing))

    def _inherited(self, entry: Entry) -> Experience:
        """As `index.evidence` does for the team's reports."""
        if not (entry.lesson.parents or entry.parent or entry.variants or entry.successor):
            return NO_EXPERIENCE
        versions, copies, parents = self._catalogue.kin(entry.id)
        known = self._recall([*versions, *copies, *parents])
        if earlier := [known[unit] for unit in versions if unit in known]:
            return earlier[0]
        alike = [known[unit] for unit in copies if unit in known]
        flags = [own.flag for own in alike or [known[unit] for unit in parents if unit in known]]
        comparison = alike[0].comparison if alike else Comparison()
        return Experience(flag=max(flags, default=NO_EXPERIENCE.flag), comparison=comparison)

    def may_serve(self, entry: Entry) -> bool:
        """One that is withdrawn for harm passes, since it is still tried: see `chance_of_giving`."""
        is_flagged = entry.withdrawal in ("author", "flags") or self.experience_of(entry).bars(entry.lesson)
        return not (is_flagged or entry.author in self._forgers)

    def finds_harm(self, entry: Entry) -> bool:
        own = self.experience_of(entry)
        return not entry.lesson.is_a_persons_rule and own.finds_harm(entry.withdrawal == "harm")

    def why_not_served(self, entry: Entry) -> str:
        """Empty if it is."""
        if entry.author in self._forgers:
            return "its author forges vectors"
        if entry.withdrawal:
            return why_withdrawn(entry, self._catalogue.evidence(entry.id))
        if self.experience_of(entry).bars(entry.lesson):
            return with_reasons("this node flagged it", self._catalogue.evidence(entry.id))
        if self.finds_harm(entry):
            return (
                "this node's runs that followed it went worse than its others; it is still tried now and then"
            )
        return ""

    def chance_of_giving(self, entry: Entry) -> float:
        if entry.lesson.is_a_persons_rule:
            return 1
        return self.experience_of(entry).chance_of_giving(self.finds_harm(entry))

    def serve_for(self, representative: Entry) -> Entry | None:
        """A folded unit sometimes stands in, or it could never earn the feedback to replace another."""
        if not self.may_serve(representative):
            variants = self._variants(representative)
            self.refused += [] if variants else [representative]
            return next(iter(variants), None)
        if (
            representative.variants
            and random.random() < _CHALLENGER_SHARE
            and self._is_tried(representative, 1)
        ):
            untried = [v for v in self._variants(representative) if v.score >= 0 and not self._is_tried(v, 2)]
            if untried:
                return random.choice(untried)
        return representative

    def _variants(self, representative: Entry) -> list[Entry]:
        return list(filter(self.may_serve, self._catalogue.variants(representative.id, _VARIANTS_CONSIDERED)))

    def _is_tried(self, entry: Entry, seats: int) -> bool:
        return self.experience_of(entry).uses > 0 or len(self._catalogue.voices(entry.id)) >= seats
