"""Whom to dial, when to try again, and which of two connections to keep. No I/O and no clock."""

from collections.abc import Container, Iterable
from functools import lru_cache
from hashlib import sha256

NEIGHBOURS = 8  # Up to nine nodes form a full mesh. In a larger network each has about a dozen peers.
SPARE_NEIGHBOURS = 4  # Kept but not sought, so that a flapping peer does not cause churn.
RECENT = 16  # So many absent members, the last seen, are redialled promptly.
SIMULTANEOUS_SECONDS = 10.0


def plan(
    own: bytes, members: Iterable[bytes], connected: Container[bytes], failing: Container[bytes]
) -> tuple[list[bytes], list[bytes]]:
    """The members to dial, and the connected ones that this node can do without.

    Every pair has a fixed random rank, and a node wants its best few that work. It keeps trying the better
    ones that do not, so the two sides of a partition find each other even when each has peers enough.
    """
    dial, surplus = [], []
    counted = 0
    for key in sorted(members, key=lambda key: _rank(own, key)):
        if key in connected:
            counted += 1
            if counted > NEIGHBOURS + SPARE_NEIGHBOURS:
                surplus.append(key)
        elif counted < NEIGHBOURS:
            dial.append(key)
            counted += key not in failing
    return dial, surplus


@lru_cache(maxsize=16_384)
def _rank(one: bytes, other: bytes) -> bytes:
    return sha256(min(one, other) + max(one, other)).digest()


def back_off(failures: int) -> float:
    """Seconds. Short for the first ten minutes or so, when a partition or a restart is the likely cause."""
    return min(0.125 * 2.0**failures, 8.0) if failures < 60 else 60.0


def replaces(new_dialler: bytes, old_dialler: bytes, old_age: float) -> bool:
    """Whether a second connection to a peer wins. Both ends reach the same answer.

    Of simultaneous dials the lower key's wins. Otherwise a peer dials only because it lost the old one.
    """
    return new_dialler <= old_dialler or old_age > SIMULTANEOUS_SECONDS
