"""Keeps the clusters of one scope true as situations come, go and change their scores.

In order of score and then id, a situation leads unless an earlier leader is near it and shares a block with
it. Otherwise it follows the first such leader. A change can only affect situations later in that order, so
one pass over a heap settles a whole batch.
"""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..model.unit import Vectors
from .blocks import TREES, Tree, paths_of
from .nearness import SIGN_BYTES, Nearness, Rows

_LEADS, _UNSETTLED, _REMOVED = -1, -2, -3  # Any other value in `_leaders` is a row.
_PAGE = 8192
_WORDS = SIGN_BYTES // 8

T = TypeVar("T", bound=np.generic)


class Situation(NamedTuple):
    """The visible units that have one `situation_key`. The best of them speaks for all."""

    number: int  # The caller's name for it. Each new one is higher than all before.
    key: bytes
    unit: bytes
    score: int
    sketch: bytes  # That unit's.
    leader: int | None = None  # A number, or None if it leads.


class Clusters:
    def __init__(
        self,
        nearness: Nearness,
        vectors_of: Callable[[Sequence[int]], Sequence[Vectors]],
        settled: Iterable[Situation] = (),
    ) -> None:
        """`vectors_of` reads the vectors of some situations' units. They are too large to keep here."""
        self._nearness, self._vectors_of = nearness, vectors_of
        self._trees = [Tree() for _ in range(TREES)]
        self._waiting: set[int] = set()
        # Each of these has a row a situation.
        self._numbers = array("q")
        self._ranks: list[bytes] = []
        self._leaders = np.empty(0, np.int32)
        self._paths = np.empty((0, TREES), np.uint64)
        self._tasks = np.empty((0, _WORDS), np.uint64)
        self._lessons = np.empty((0, _WORDS), np.uint64)
        self._load(iter(settled))

    def __len__(self) -> int:
        return len(self._ranks)

    def add(self, situations: Sequence[Situation]) -> None:
        rows = self._append(situations)
        self._waiting.update(rows)
        for column, tree in enumerate(self._trees):
            for split in tree.add(rows, self._paths[:, column]):
                self._waiting.update(self._parted(split, column))

    def change(self, situation: Situation) -> None:
        """For one whose best unit, or that unit's score, is no longer what it was."""
        row = self._row(situation.number)
        self._waiting.update([row, *self._followers(row)])
        self._ranks[row] = _rank(situation)
        self._lessons[row] = np.frombuffer(situation.sketch[SIGN_BYTES:], np.uint64)
        self._leaders[row] = _UNSETTLED

    def remove(self, number: int) -> None:
        row = self._row(number)
        self._waiting.update(self._followers(row))
        for tree, path in zip(self._trees, self._paths[row].tolist(), strict=True):
            self._waiting.update(tree.remove(row, path))
        self._waiting.discard(row)
        self._leaders[row] = _REMOVED

    def settle(self) -> dict[int, int | None]:
        """Applies the rule after any changes. Returns the leader of each situation that may have moved."""
        ranks, numbers, waiting = self._ranks, self._numbers, self._waiting
        heap = [(ranks[row], row) for row in waiting]
        heapq.heapify(heap)
        moved: dict[int, int | None] = {}
        while heap:
            _, row = heapq.heappop(heap)
            waiting.remove(row)
            candidates = self._nearness.screen(self._tasks, self._lessons, row, self._company(row))
            before, after = int(self._leaders[row]), self._first_leader(row, candidates)
            if after == before:
                continue
            self._leaders[row] = after
            moved[numbers[row]] = None if after == _LEADS else numbers[after]
            if before == _LEADS:
                affected = self._followers(row)
            else:
                affected = self._won_over(row, candidates) if after == _LEADS else []
            for other in set(affected) - waiting:
                waiting.add(other)
                heapq.heappush(heap, (ranks[other], other))
        return moved

    def _first_leader(self, row: int, candidates: Rows) -> int:
        ranks = self._ranks
        leaders = set(candidates[self._leaders[candidates] == _LEADS].tolist())
        earlier = sorted((other for other in leaders if ranks[other] < ranks[row]), key=ranks.__getitem__)
        return next(iter(self._near(row, earlier)), _LEADS)

    def _won_over(self, row: int, candidates: Rows) -> list[int]:
        """Settled situations for which a new leader comes before the one that they have."""
        ranks, outranked = self._ranks, []
        leaders = dict(zip(candidates.tolist(), self._leaders[candidates].tolist(), strict=True))
        for other, leader in leaders.items():
            if other not in self._waiting and ranks[other if leader == _LEADS else leader] > ranks[row]:
                outranked.append(other)
        return self._near(row, outranked)

    def _near(self, row: int, others: list[int]) -> list[int]:
        if not others:
            return []
        own, *theirs = self._vectors_of([self._numbers[each] for each in (row, *others)])
        return [other for other, near in zip(others, self._nearness.test(own, theirs), strict=True) if near]

    def _company(self, row: int) -> Rows:
        """The rows that share a block with this one, once for each tree in which they do."""
        return np.frombuffer(b"".join(map(Tree.block, self._trees, self._paths[row].tolist())), np.int32)

    def _followers(self, row: int) -> list[int]:
        """One that no longer shares a block with its leader is left out, but is waiting already."""
        company = self._company(row)
        followers: list[int] = company[self._leaders[company] == row].tolist()
        return followers

    def _parted(self, split: Rows, column: int) -> list[int]:
        """The followers in a block that was just split which now share none with their leaders."""
        followers = split[self._leaders[split] >= 0]
        leaders = self._leaders[followers]
        were_together = np.isin(leaders, split)
        parted = []
        for row, leader in zip(followers[were_together].tolist(), leaders[were_together], strict=True):
            ours, theirs = self._paths[row].tolist(), self._paths[leader].tolist()
            if not self._trees[column].together(ours[column], theirs[column]) and not any(
                map(Tree.together, self._trees, ours, theirs)
            ):
                parted.append(row)
        return parted

    def _load(self, settled: Iterator[Situation]) -> None:
        leaders = array("q")
        while page := list(islice(settled, _PAGE)):
            self._append(page)
            leaders.extend(each.number if each.leader is None else each.leader for each in page)
        rows = np.searchsorted(self._numbers, leaders)
        self._leaders[: len(self)] = np.where(rows == np.arange(len(self)), _LEADS, rows)
        for column, tree in enumerate(self._trees):
            tree.fill(len(self), self._paths[:, column])

    def _append(self, situations: Sequence[Situation]) -> range:
        start, end = len(self), len(self) + len(situations)
        if end > len(self._leaders):
            size = end + end // 4
            self._leaders, self._paths = _grown(self._leaders, size), _grown(self._paths, size)
            self._tasks, self._lessons = _grown(self._tasks, size), _grown(self._lessons, size)
        flat = np.frombuffer(b"".join(each.sketch for each in situations), np.uint8)
        sketches = flat.reshape(-1, 2, SIGN_BYTES)
        keys = np.frombuffer(b"".join(each.key[:2] for each in situations), np.uint8).reshape(-1, 2)
        self._numbers.extend(each.number for each in situations)
        self._ranks += map(_rank, situations)
        self._leaders[start:end] = _UNSETTLED
        self._paths[start:end] = paths_of(sketches[:, 0], keys)
        self._tasks[start:end] = sketches[:, 0].view(np.uint64)
        self._lessons[start:end] = sketches[:, 1].view(np.uint64)
        return range(start, end)

    def _row(self, number: int) -> int:
        return bisect_left(self._numbers, number)


def _rank(situation: Situation) -> bytes:
    """Bytes that sort the highest score first, and then the lowest id."""
    return (2**62 - situation.score).to_bytes(8) + situation.unit


def _grown(table: NDArray[T], size: int) -> NDArray[T]:
    grown = np.empty((size, *table.shape[1:]), table.dtype)
    grown[: len(table)] = table
    return grown
