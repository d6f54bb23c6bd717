"""What one node has seen for itself, and how that shapes what it serves. None of this touches the pool."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from typing import NamedTuple

from ..index.catalogue import Catalogue
from ..index.tables import Entry
from ..model.vectors import differing_bits
from ..pool.settings import Settings
from ..pool.utility import ONE, TASK_KINDS, next_average

_HARMS_TO_BAR = 3
_FLAGGED = 1 << 30  # As a count of harms.
_CHALLENGER_SHARE = 0.2
_VARIANTS_CONSIDERED = 16
_SIMILAR_BITS = 0.3  # Tasks whose sign bits differ in less than this share have a cosine above about 0.6.
_PRIOR, _PRIOR_RUNS = 0.5, 2  # With no record of a task, success and failure weigh the same.
_BASELINE_RUNS = 30


class Experience(NamedTuple):
    """This node's record with one unit."""

    average: int | None = None
    uses: int = 0
    harms: int = 0  # Since it last helped.
    round: int | None = None

    def after(self, delta: int, round_: int, settings: Settings) -> "Experience":
        harms = self.harms + 1 if delta < 0 else self.harms if delta == 0 else 0
        return Experience(next_average(self.average, delta, settings), self.uses + 1, harms, round_)

    def flagged(self, round_: int) -> "Experience":
        return Experience(-ONE, self.uses, _FLAGGED, round_)

    def unflagged(self, round_: int) -> "Experience":
        return Experience(0, self.uses, 0, round_)

    @property
    def is_flagged(self) -> bool:
        return self.harms >= _FLAGGED

    @property
    def bars_it(self) -> bool:
        return self.harms >= _HARMS_TO_BAR and (self.average or 0) < 0


NO_EXPERIENCE = Experience()


def task_kind(task: bytes | None) -> int:
    """Six bits of the task's vector: enough to tell kinds of task apart, too few to tell what it was."""
    return task[0] % TASK_KINDS if task else 0


def baseline(task: bytes | None, unguided: Iterable[tuple[bytes | None, float]]) -> float:
    """The mean outcome of similar tasks that ran without guidance, which come newest first."""
    similar = [
        outcome
        for other, outcome in unguided
        if task and other and differing_bits(task, other) < _SIMILAR_BITS * 8 * len(task)
    ][:_BASELINE_RUNS]
    return (sum(similar) + _PRIOR * _PRIOR_RUNS) / (len(similar) + _PRIOR_RUNS)


class LocalPreferences:
    """For one request. `recall` gives this node's experience of each of some units."""

    def __init__(
        self,
        catalogue: Catalogue,
        recall: Callable[[Collection[bytes]], Mapping[bytes, Experience]],
        forgers: Set[bytes],
    ) -> None:
        self._catalogue, self._recall, self._forgers = catalogue, recall, forgers
        self._recalled: dict[bytes, Experience] = {}

    def leanings(self, units: Collection[bytes]) -> Mapping[bytes, int]:
        self._recalled.update(self._recall(units))
        return {unit: (self._recalled[unit].average or 0) // 2 for unit in units}

    def experience_of(self, unit: bytes) -> Experience:
        if unit not in self._recalled:
            self._recalled.update(self._recall([unit]))
        return self._recalled[unit]

    def may_serve(self, entry: Entry) -> bool:
        return not (entry.withdrawal or self.experience_of(entry.id).bars_it or entry.author in self._forgers)

    def serve_for(self, representative: Entry) -> Entry | None:
        """A folded unit sometimes stands in, or it could never earn the feedback to replace another."""
        if not self.may_serve(representative):
            return next(iter(self._variants(representative)), None)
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
        return self.experience_of(entry.id) != NO_EXPERIENCE or len(self._catalogue.voices(entry.id)) >= seats
