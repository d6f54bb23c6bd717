"""Whether one unit makes another redundant: a symmetric, pairwise test in exact arithmetic.

Cosine alone is not enough. It is 0.99 between "CSV to JSON" and "JSON to CSV", and 1.00 between two long
lessons that differ in one step. So two units must also agree line by line. In doubt they stay apart, because
a wrong fold hides a lesson and a missed one only repeats it.
"""

from dataclasses import dataclass
from hashlib import sha256
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ...crypto.packing import pack
from ..model.unit import Unit, Vectors
from ..model.vectors import cosine_at_least, differing_bits, signs
from .settings import Settings
from .wording import Difference, Wording, difference, only_spells_out, read_prose, read_step

# The share of sign bits, in thousandths, in which two lines may differ when the vocabulary cannot explain
# their words. Both lie between what rewordings and real changes measure in the tests' pairs of lessons.
_ALLOWED = {Difference.ADDITION: 255, Difference.SUBSTITUTION: 125}
# One word moves a long line's vector less, so past this many terms the allowance shrinks, and then ends.
_SHORT_LINE, _LONG_LINE = 8, 24
_MOST_UNEXPLAINED = 4  # Terms that only one of the two lines has.

Outlines = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class Profile:
    """A unit as the test sees it. Its lines are the task, the steps and the corrections."""

    family: bytes  # Only units with the same shape and the same literals can be redundant.
    vectors: Vectors
    wordings: tuple[Wording, ...]
    signs: tuple[bytes, ...]


def profile(unit: Unit) -> Profile:
    lesson, vectors = unit.lesson, unit.vectors
    wordings = (read_prose(lesson.task), *map(read_step, lesson.lines))
    family = sha256(pack([len(lesson.workflow), [wording.literals for wording in wordings]])).digest()[:16]
    return Profile(family, vectors, wordings, (signs(vectors.task), *vectors.lines))


def redundant(a: Profile, b: Profile, settings: Settings) -> bool:
    return (
        a.family == b.family
        and all(_lines_agree(a, b, line) for line in range(len(a.wordings)))
        and cosine_at_least(a.vectors.task, b.vectors.task, settings.similarity)
        and cosine_at_least(a.vectors.lesson, b.vectors.lesson, settings.similarity)
    )


def _lines_agree(a: Profile, b: Profile, line: int) -> bool:
    ours, theirs = a.wordings[line], b.wordings[line]
    kind = difference(ours, theirs)
    # Vectors put "a hard reset" beside "a soft reset", so only a task may swap words with no synonym.
    if kind not in _ALLOWED or (kind is Difference.SUBSTITUTION and line > 0):
        return kind is Difference.NONE
    if line > 0:
        longer, shorter = (a, b) if len(ours.content) > len(theirs.content) else (b, a)
        if not only_spells_out(longer.wordings[line], shorter.wordings[line], shorter.wordings[:line]):
            return False
    length = max(len(ours.terms), len(theirs.terms), _SHORT_LINE)
    distance = 1000 * differing_bits(a.signs[line], b.signs[line])
    allowed = _ALLOWED[kind] * 8 * len(a.signs[line])
    return (
        length <= _LONG_LINE
        and len(ours.content ^ theirs.content) <= _MOST_UNEXPLAINED
        and distance**2 * length <= allowed**2 * _SHORT_LINE
    )


def outline(unit: Profile) -> Outlines:
    """For `might_be_redundant`. A row a line: a 64-bit set of its terms' hashes, then its sign bits."""
    rows = (
        sum({1 << crc32(term) % 64 for term in wording.content}).to_bytes(8) + bits + bytes(-len(bits) % 8)
        for wording, bits in zip(unit.wordings, unit.signs, strict=True)
    )
    return np.frombuffer(b"".join(rows), np.uint64).reshape(len(unit.signs), -1)


def might_be_redundant(one: Outlines, family: Outlines, eligible: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Which outlines, along the last axis of `family`, are worth testing. About a nanosecond each.

    It drops only units that `redundant` would refuse, so it changes the speed and never the pool.
    """
    like_task = np.bitwise_count(family[0, 0] ^ one[0, 0]) <= _MOST_UNEXPLAINED
    among: NDArray[np.intp] = (like_task & eligible).nonzero()[0]
    for line in range(1, len(one)):
        if len(among):
            among = among[np.bitwise_count(family[line, 0, among] ^ one[line, 0]) <= _MOST_UNEXPLAINED]
    if not len(among):
        return among
    theirs, ours = family[:, :, among], one[:, :, None]
    shared = theirs[:, 0] & ours[:, 0]
    contained = (shared == ours[:, 0]) | (shared == theirs[:, 0])
    distance = np.bitwise_count(theirs[:, 1:] ^ ours[:, 1:]).sum(axis=1, dtype=np.uint16)
    allowed_bits = _ALLOWED[Difference.SUBSTITUTION] * 64 * (one.shape[1] - 1) // 1000
    near: NDArray[np.intp] = among[(contained | (distance <= allowed_bits)).all(axis=0)]
    return near
