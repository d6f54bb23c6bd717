"""Keeps the pool rule true, incrementally, among units that could be redundant with each other.

In order of score and then id, a unit is a representative unless an earlier representative makes it
redundant; otherwise it folds under the first such one. A change can only affect units later in that order,
so one pass over a heap settles a whole batch.
"""

import heapq
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from .redundancy import Outlines, might_be_redundant

_REPRESENTATIVE, _UNSETTLED, _REMOVED = -1, -2, -3  # Any other value in `_parents` is a row.


class Placed(NamedTuple):
    id: bytes
    score: int
    outline: Outlines
    parent: bytes | None  # None for a representative.


class Family:
    def __init__(self, redundant: Callable[[bytes, bytes], bool], settled: Iterable[Placed] = ()) -> None:
        self._redundant = redundant
        self._rows: dict[bytes, int] = {}
        self._ranks: list[tuple[int, bytes]] = []
        self._parents = np.empty(0, np.int32)
        self._outlines: Outlines = np.empty(0, np.uint64)
        self._waiting: set[int] = set()
        units = list(settled)
        for unit in units:
            self._append(unit.id, unit.score, unit.outline)
        for row, unit in enumerate(units):
            self._parents[row] = _REPRESENTATIVE if unit.parent is None else self._rows[unit.parent]

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, unit: bytes, score: int, outline: Outlines) -> None:
        self._waiting.add(self._append(unit, score, outline))

    def rescore(self, unit: bytes, score: int) -> None:
        row = self._rows[unit]
        self._ranks[row] = (-score, unit)
        self._waiting.update([row, *self._children(row)])
        self._parents[row] = _UNSETTLED

    def remove(self, unit: bytes) -> None:
        row = self._rows.pop(unit)
        self._waiting.update(self._children(row))
        self._waiting.discard(row)
        self._parents[row] = _REMOVED

    def settle(self) -> dict[bytes, bytes | None]:
        """Applies the rule after any changes. Returns the parent of each unit that may have moved."""
        ranks, parents, waiting = self._ranks, self._parents, self._waiting
        heap = [(ranks[row], row) for row in waiting]
        heapq.heapify(heap)
        moved: dict[bytes, bytes | None] = {}
        while heap:
            (_, unit), row = heapq.heappop(heap)
            waiting.remove(row)
            before = int(parents[row])
            after = self._first_representative(row, before)
            if after == before:
                continue
            parents[row] = after
            moved[unit] = None if after == _REPRESENTATIVE else ranks[after][1]
            if _REPRESENTATIVE not in (before, after) or len(ranks) == 1:
                continue
            affected = self._children(row) if before == _REPRESENTATIVE else self._outranked(row)
            for other in set(affected) - waiting:
                waiting.add(other)
                heapq.heappush(heap, (ranks[other], other))
        return moved

    def _first_representative(self, row: int, parent_so_far: int) -> int:
        rank = self._ranks[row]
        for other in sorted(self._near(row, self._parents == _REPRESENTATIVE), key=self._ranks.__getitem__):
            if self._ranks[other] >= rank:
                break
            if other == parent_so_far or self._redundant(self._ranks[other][1], rank[1]):
                return other
        return _REPRESENTATIVE

    def _outranked(self, row: int) -> list[int]:
        """Settled units that a new representative might now be the first to make redundant."""
        ranks, parents = self._ranks, self._parents
        settled = parents >= _REPRESENTATIVE
        settled[row] = False
        near = self._near(row, settled)
        # A folded unit moves only if the newcomer precedes its parent too.
        return [
            other for other in near if ranks[other if parents[other] < 0 else parents[other]] > ranks[row]
        ]

    def _near(self, row: int, among: np.ndarray) -> list[int]:
        near: list[int] = might_be_redundant(self._outlines[:, :, row], self._outlines, among).tolist()
        return near

    def _children(self, row: int) -> list[int]:
        children: list[int] = (self._parents == row).nonzero()[0].tolist()
        return children

    def _append(self, unit: bytes, score: int, outline: Outlines) -> int:
        row = len(self._ranks)
        if row == len(self._parents):
            more = row // 4 + 1
            self._parents = np.concatenate([self._parents, np.full(more, _REMOVED, np.int32)])
            spare = np.zeros((*outline.shape, more), np.uint64)
            self._outlines = np.concatenate([self._outlines, spare], axis=2) if row else spare
        self._rows[unit] = row
        self._ranks.append((-score, unit))
        self._parents[row] = _UNSETTLED
        self._outlines[:, :, row] = outline
        return row
