"""The digest by which peers compare their pools: a sum, so that a change costs one term and not a pass."""

from dataclasses import dataclass
from hashlib import sha256

from .settings import RULE_VERSION

_NONE = bytes(32)


@dataclass(slots=True)
class Tally:
    """`sign` is 1 for what has come, and -1 for what has gone."""

    units: int = 0
    visible: int = 0
    total: int = 0

    def count_unit(self, sign: int, unit: bytes, score: int, behind: bytes | None, situation: bytes) -> None:
        self.units += sign
        self.visible += sign if behind is None else 0
        self._count(sign, unit + score.to_bytes(8, signed=True) + (behind or _NONE) + situation)

    def count_follower(self, sign: int, situation: bytes, leader: bytes) -> None:
        self._count(sign, situation + leader)

    def digest(self) -> bytes:
        return sha256(bytes([RULE_VERSION]) + self.units.to_bytes(8) + self.total.to_bytes(32)).digest()

    def _count(self, sign: int, term: bytes) -> None:
        self.total = (self.total + sign * int.from_bytes(sha256(term).digest())) % 2**256
