"""Who belongs to a network: a pure function of its membership records, with no clock and no I/O."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from .records import MEMBERSHIP_KINDS, Kind, Record
from .seats import invite_named_by, proves_seat, read_invite


class Refusal(StrEnum):
    """Why the door stays shut. The values go over the wire."""

    OTHER_NETWORK = "other-network"
    NO_TICKET = "no-ticket"
    BAD_TICKET = "bad-ticket"
    USED = "used"
    EXPIRED = "expired"


@dataclass(frozen=True, slots=True)
class Member:
    key: bytes
    # The invite's id, or the network's for the founder. Keys that share a seat share one voice.
    # A guest of an open network has none.
    seat: bytes | None
    credentials: tuple[Record, ...]  # What proves this, to someone who has only the network record.


class Membership:
    """An immutable snapshot, safe to share between threads."""

    def __init__(self, network: Record, records: Iterable[Record] = ()) -> None:
        self.network = network
        self.id = network.id
        self.founder = network.author
        self.is_open = (network.body() or {}).get("open") is True
        self._records = {
            record.id: record
            for record in records
            if record.kind in MEMBERSHIP_KINDS and record.network == self.id and record.payload is not None
        }
        in_order = sorted(self._records.values(), key=lambda record: (record.sequence, record.id))
        by_founder = [record for record in in_order if record.author == self.founder]
        self._invites = {record.id: record for record in by_founder if read_invite(record)}
        settings = [record.body() for record in by_founder if record.kind == Kind.SETTINGS]
        self.settings: Mapping[str, Any] = next(filter(None, reversed(settings)), {})
        self.members: Mapping[bytes, Member] = self._seat_everyone(in_order)

    def with_records(self, records: Iterable[Record]) -> "Membership":
        new = [r for r in records if r.kind in MEMBERSHIP_KINDS and r.id not in self._records]
        return Membership(self.network, [*self._records.values(), *new]) if new else self

    def is_member(self, key: bytes) -> bool:
        """Whether this key may be connected to."""
        return key in self.members

    def may_invite(self, key: bytes) -> bool:
        return key == self.founder

    def keeps(self, record: Record) -> bool:
        """Whether a replica stores this record. More records can turn a no into a yes, never the reverse."""
        return record.network_id == self.id and record.author in self.members

    def credentials(self, key: bytes) -> tuple[Record, ...]:
        """What a member shows at another's door."""
        return self.members[key].credentials

    def refusal(self, key: bytes, credentials: Iterable[Record], now: int) -> Refusal | None:
        """Why a peer that holds `key` and shows these verified records may not come in, or None if it may.

        Use and expiry are judged only here. Once any member has let a join in, it counts everywhere.
        """
        if self.is_member(key):
            return None
        shown = list(credentials)
        if any(record.network_id != self.id for record in shown):
            return Refusal.OTHER_NETWORK
        member = self.with_records(shown).members.get(key)
        if member is None:
            return Refusal.BAD_TICKET if any(map(invite_named_by, shown)) else Refusal.NO_TICKET
        for invite in filter(None, map(read_invite, member.credentials)):
            if 0 < invite.uses <= sum(other.seat == member.seat for other in self.members.values()):
                return Refusal.USED
            if 0 < invite.expires < now:
                return Refusal.EXPIRED
        return None

    def _seat_everyone(self, in_order: list[Record]) -> dict[bytes, Member]:
        """A key's first join with a seat counts; failing that, its first join as a guest."""
        seated = {self.founder: Member(self.founder, self.id, ())}
        guests: dict[bytes, Member] = {}
        for join in in_order:
            invite_id = invite_named_by(join)
            if invite_id == b"" and self.is_open:
                guests.setdefault(join.author, Member(join.author, None, (join,)))
            elif invite_id and (invite := self._invites.get(invite_id)) and proves_seat(join, invite):
                seated.setdefault(join.author, Member(join.author, invite.id, (invite, join)))
        return guests | seated
