"""Which situations of a scope are compared at all. Comparing every pair of a million would take hours.

Each of eight trees sorts the situations by its own 48 sign bits. A block that holds more than `BLOCK_SIZE`
splits in two by the next bit, so the blocks depend only on the set of situations, and not on their order of
arrival. Two situations are compared if they share a block in any tree. In a small scope that is every pair,
and in any scope one situation meets at most 8 × `BLOCK_SIZE` others.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .nearness import SIGN_BYTES, Rows

TREES = 8
BLOCK_SIZE = 256
_PATH_BITS = 64

Paths = NDArray[np.uint64]


def paths_of(task_signs: NDArray[np.uint8], keys: NDArray[np.uint8]) -> Paths:
    """A row a situation, and a column a tree. Tree 1 reads the sign bytes 1, 9, 17 and so on.

    Two bytes of the situation's key come last, so that even vectors with equal signs can be split.
    """
    paths = np.empty((len(keys), TREES, _PATH_BITS // 8), np.uint8)
    paths[:, :, :-2] = task_signs.reshape(-1, SIGN_BYTES // TREES, TREES).transpose(0, 2, 1)
    paths[:, :, -2:] = keys[:, None, :2]
    return paths.view(">u8")[:, :, 0].astype(np.uint64)


class Tree:
    """Its blocks lie end to end over all paths. Each is a range whose width is a power of two."""

    def __init__(self) -> None:
        self._starts = [0, 1 << _PATH_BITS]  # The last is where the last block ends.
        self._blocks = [array("i")]

    def block(self, path: int) -> "array[int]":
        return self._blocks[self._place(path)]

    def together(self, path: int, other: int) -> bool:
        return self._place(path) == self._place(other)

    def fill(self, count: int, paths: Paths) -> None:
        """Gives an empty tree its first rows. `paths` holds this tree's path for each row."""
        self._replace(0, np.arange(count, dtype=np.int32), paths)

    def add(self, rows: range, paths: Paths) -> list[Rows]:
        """Returns the rows of each block that had to be split."""
        starts, blocks, overfull = self._starts, self._blocks, set()
        for row, path in zip(rows, paths[rows.start : rows.stop].tolist(), strict=True):
            place = bisect_right(starts, path) - 1
            blocks[place].append(row)
            if len(blocks[place]) > BLOCK_SIZE:
                overfull.add(place)
        split = []
        for place in sorted(overfull, reverse=True):  # From the end, as a split moves the later blocks.
            split.append(np.array(blocks[place], np.int32))
            self._replace(place, split[-1], paths)
        return split

    def remove(self, row: int, path: int) -> Sequence[int]:
        """Returns the rows that have new company, because their block was joined to its other half."""
        starts, blocks, place = self._starts, self._blocks, self._place(path)
        blocks[place].remove(row)
        count = len(blocks)
        while len(blocks) > 1:
            width = starts[place + 1] - starts[place]
            low = place - 1 if starts[place] & width else place
            is_whole = starts[low + 2] - starts[low] == 2 * width  # Or else the other half is split further.
            if not is_whole or len(blocks[low]) + len(blocks[low + 1]) > BLOCK_SIZE:
                break
            blocks[low] += blocks.pop(low + 1)
            del starts[low + 1]
            place = low
        return blocks[place] if len(blocks) < count else ()

    def _replace(self, place: int, rows: Rows, paths: Paths) -> None:
        parts = list(self._split(self._starts[place], self._starts[place + 1], rows, paths))
        self._starts[place : place + 1] = [start for start, _ in parts]
        self._blocks[place : place + 1] = [array("i", part.tobytes()) for _, part in parts]

    def _split(self, start: int, end: int, rows: Rows, paths: Paths) -> Iterator[tuple[int, Rows]]:
        if len(rows) <= BLOCK_SIZE or end - start == 1:
            yield start, rows
            return
        middle = (start + end) // 2
        is_low = paths[rows] < np.uint64(middle)
        yield from self._split(start, middle, rows[is_low], paths)
        yield from self._split(middle, end, rows[~is_low], paths)

    def _place(self, path: int) -> int:
        return bisect_right(self._starts, path) - 1
