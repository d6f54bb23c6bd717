"""Whether a retract erases its target: a pure function of that record and the membership."""

from typing import NamedTuple

from .authority import read_retract
from .membership import Membership
from .records import Record


class Retraction(NamedTuple):
    id: bytes
    target: bytes
    by: bytes
    by_author: bool
    successor: bytes | None

    def holds(self, membership: Membership) -> bool:
        """An author's own retract holds even after a revoke: what it erased may have been a secret."""
        return self.by_author or membership.has_authority(self.by, self.id)


def read_retraction(record: Record) -> Retraction | None:
    if not (retract := read_retract(record)):
        return None
    target = retract.target
    return Retraction(record.id, target.id, record.author, target.author == record.author, retract.successor)
