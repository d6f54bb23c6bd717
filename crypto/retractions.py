"""Which payloads must be erased: a pure function of the retract records and the membership."""

from collections.abc import Iterable
from typing import NamedTuple

from .authority import read_retract
from .membership import Membership
from .records import Record


class Retraction(NamedTuple):
    id: bytes
    by: bytes
    by_author: bool
    successor: bytes | None


class Retractions:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._by_target: dict[bytes, tuple[Retraction, ...]] = {}  # Tuples, so that other threads may read.
        self.add(records)

    def add(self, records: Iterable[Record]) -> set[bytes]:
        """Takes records of any kind, and returns the ids that the retracts among them name."""
        targets = set()
        for record in records:
            if retract := read_retract(record):
                target = retract.target
                retraction = Retraction(
                    record.id, record.author, target.author == record.author, retract.successor
                )
                self._by_target[target.id] = tuple({*self._by_target.get(target.id, ()), retraction})
                targets.add(target.id)
        return targets

    def targets(self) -> list[bytes]:
        return list(self._by_target)

    def of(self, target: bytes, membership: Membership) -> Retraction | None:
        """An author's own retract holds even after a revoke: what it erased may have been a secret."""
        named = self._by_target.get(target, ())
        return min((r for r in named if r.by_author or membership.has_authority(r.by, r.id)), default=None)
