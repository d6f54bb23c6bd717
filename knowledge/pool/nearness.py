"""When two situations are near enough to share a cluster: a symmetric test, in exact arithmetic.

Tasks that are *close* (0.9, where δ is 0.75) are near whatever their advice. But rewordings of one task go
down to 0.65, while "put a <object> in <target>" and "put two <object> in <target>" reach 0.86. So below 0.9
the tasks need δ, and the advice has a say:

- Advice that is alike makes up for the tasks: the mean of the two cosines may reach δ in their place.
- Advice that repeats lines word for word, and then parts, is two uses of one template. It differs because the
  tasks do, as when one heats a mug and the other cools it, so those are not near.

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

_TEMPLATE_LINES = 2  # One shared line is often just the command that both give.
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
        self._verbatim_bits = bits // 10  # "Go to a shelf" and "Go to the shelf" are within it.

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
        tasks = _cosines([each.task for each in (one, *others)])
        lessons = _cosines([each.lesson for each in (one, *others)])
        return [self._is_near(one, *each) for each in zip(others, tasks, lessons, strict=True)]

    def _is_near(self, one: Vectors, other: Vectors, task_cosine: int, lesson_cosine: int) -> bool:
        if task_cosine + max(task_cosine, lesson_cosine) < 2 * self._near:
            return False
        task_bits = _differing(signs(one.task), signs(other.task))
        if task_cosine >= self._close and task_bits <= self._close_bits:
            return True
        return (
            task_bits <= self._near_bits
            and _differing(signs(one.lesson), signs(other.lesson)) <= self._near_bits
            and not self._fill_one_template(one.lines, other.lines)
        )

    def _fill_one_template(self, ours: Sequence[bytes], theirs: Sequence[bytes]) -> bool:
        apart = list(map(_differing, ours, theirs))
        verbatim = sum(bits <= self._verbatim_bits for bits in apart)
        return verbatim >= _TEMPLATE_LINES and (len(ours) != len(theirs) or max(apart) > self._near_bits)


def _cosines(vectors: Sequence[bytes]) -> list[int]:
    """Of the first with each of the rest, in thousandths rounded down. -1 for any that is not positive."""
    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.int64)
    own, *squares = np.einsum("ij,ij->i", rows, rows).tolist()
    cosines = []
    for square, product in zip(squares, (rows[1:] @ rows[0]).tolist(), strict=True):
        cosines.append(isqrt(product * product * 1_000_000 // (square * own)) if product > 0 else -1)
    return cosines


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
