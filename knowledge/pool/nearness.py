"""When two situations are near enough to share a cluster: a symmetric test, in exact arithmetic.

Their tasks need a cosine of at least δ. That alone mixes kinds of task: "put a <object> in <target>" and "put
two <object> in <target>" reach 0.87, while rewordings of one task go down to 0.8 and below. So the tasks must
be closer still, or else the advice must be alike line by line.

Sign bits estimate an angle in a few nanoseconds, so each cosine has a bound on differing bits beside it. The
bounds are part of the rule, which lets `screen` drop nearly every pair without reading its vectors.
"""

from collections.abc import Sequence
from hashlib import sha256
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from ...crypto.packing import pack
from ..model.unit import Unit, Vectors
from ..model.vectors import differing_bits, signs
from .advice import scope_parts

SIGN_BYTES = 48  # The first 384 dimensions. A smaller model's are padded with zeros.

Signs = NDArray[np.uint64]  # SIGN_BYTES along the last axis.
Rows = NDArray[np.int32]

_ONES = np.ones(SIGN_BYTES // 8, np.float32)


def situation_key(unit: Unit) -> bytes:
    """Equal for units of one scope whose tasks have the very same vector."""
    return sha256(pack([scope_parts(unit.lesson.scope), unit.vectors.task])).digest()[:16]


def sketch(task: bytes, lesson: bytes) -> bytes:
    """The sign bits of a unit's two vectors."""
    return b"".join(signs(vector)[:SIGN_BYTES].ljust(SIGN_BYTES, b"\0") for vector in (task, lesson))


class Nearness:
    def __init__(self, similarity: int, dimensions: int) -> None:
        """`similarity` is δ, in thousandths."""
        bits = min(dimensions, 8 * SIGN_BYTES)
        self._near = similarity
        self._close = 1000 - (1000 - similarity) * 2 // 5  # 0.9, where δ is 0.75.
        self._near_bits, self._close_bits = _most_bits(self._near, bits), _most_bits(self._close, bits)

    def screen(self, tasks: Signs, lessons: Signs, one: int, others: Rows) -> Rows:
        """Those of `others` whose sign bits allow them to be near `one`. All are rows of the two tables."""
        task_bits = _bits_apart(tasks, one, others)
        passed = (task_bits <= self._near_bits).nonzero()[0]
        others = others[passed]
        if not len(others):
            return others
        is_close = task_bits[passed] <= self._close_bits
        return others[is_close | (_bits_apart(lessons, one, others) <= self._near_bits)]

    def test(self, one: Vectors, others: Sequence[Vectors]) -> list[bool]:
        """Whether each is near `one`."""
        flat = np.frombuffer(b"".join(each.task for each in (one, *others)), np.int8)
        tasks = flat.reshape(len(others) + 1, -1).astype(np.int64)
        squares, products = np.einsum("ij,ij->i", tasks, tasks).tolist(), (tasks @ tasks[0]).tolist()
        verdicts = []
        for other, square, product in zip(others, squares[1:], products[1:], strict=True):
            # The cosine in thousandths, rounded down.
            cosine = isqrt(product * product * 1_000_000 // (square * squares[0])) if product > 0 else -1
            verdicts.append(cosine >= self._near and self._agree(one, other, cosine))
        return verdicts

    def _agree(self, one: Vectors, other: Vectors, cosine: int) -> bool:
        task_bits = _differing(signs(one.task), signs(other.task))
        if cosine >= self._close and task_bits <= self._close_bits:
            return True
        return (
            task_bits <= self._near_bits
            and len(one.lines) == len(other.lines)
            and max(map(_differing, one.lines, other.lines)) <= self._near_bits
            and _differing(signs(one.lesson), signs(other.lesson)) <= self._near_bits
        )


def _most_bits(cosine: int, bits: int) -> int:
    """Two fifths of the chord between two such vectors, as a share of the bits.

    At a cosine of 0.75, 88 of 384 bits differ, give or take 8, and this allows 108.
    """
    return isqrt(8 * (1000 - cosine) * bits * bits // 25_000)


def _differing(a: bytes, b: bytes) -> int:
    return differing_bits(a[:SIGN_BYTES], b[:SIGN_BYTES])


def _bits_apart(table: Signs, one: int, others: Rows) -> NDArray[np.float32]:
    """Floats hold these small counts exactly, and numpy adds short rows of them fastest as a product."""
    differing = table.take(others, axis=0)
    differing ^= table[one : one + 1].repeat(len(others), axis=0)
    counts: NDArray[np.float32] = np.bitwise_count(differing).astype(np.float32) @ _ONES
    return counts
