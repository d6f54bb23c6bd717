"""What replication needs from the node. Its methods may block, so call them in worker threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..crypto.membership import Membership


class Stored(NamedTuple):
    """What reconciliation knows of a record."""

    position: int  # In this replica's own order of arrival, rising from 1.
    time: int
    id: bytes
    is_membership: bool


@dataclass(frozen=True, slots=True)
class Ingested:
    new: int  # Stored for the first time, or given the payload that it lacked.
    invalid: int  # Malformed, forged or of another network: no honest member sends these.
    strangers: int  # By a key that has not joined, as far as this replica knows. Not stored.


class Replica(Protocol):
    @property
    def membership(self) -> Membership:
        """The latest snapshot. It does not block."""

    @property
    def to_index(self) -> int:
        """How many records that were stored in bulk have yet to be indexed. It does not block."""

    def stored_after(self, position: int, limit: int) -> Sequence[Stored]:
        """In order of position. Headers are never removed, so a reader only ever needs what is new."""

    def encoded(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        """Those of these records that are stored, each with its payload if it has one, in the order asked."""

    def ingest(self, encoded: Sequence[bytes], in_bulk: bool = False) -> Ingested:
        """Verifies, stores durably and indexes. Bad input is counted; only a failing disk raises.

        `in_bulk` says that many more follow, so it may return before these are indexed.
        """

    def vouch_for(self, key: bytes) -> None:
        """Puts on record that this node's door has just let a new member in."""

    def missing_payloads(self, limit: int) -> Sequence[bytes]:
        """Ids of stored records whose payload should be here and is not."""

    def peer_addresses(self) -> Mapping[bytes, Sequence[str]]:
        """The remembered multiaddrs of each member's key, in the order in which they were last written."""

    def remember_addresses(self, key: bytes, addresses: Sequence[str]) -> None:
        """Replaces what is remembered for that key, and puts it last even if nothing has changed."""
