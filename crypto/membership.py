"""Who belongs to a network: a pure function of its membership records, with no clock and no I/O.

The founder's records are judged first, then the admins', then the members'. Nothing later in that order can
change anything earlier, so admins who revoke each other leave no loop to resolve.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from .authority import Revoke, read_grant, read_revoke
from .records import MEMBERSHIP_KINDS, Kind, Record
from .seats import invite_named_by, join_named_by, proves_seat, read_invite

_JUDGED_KINDS = MEMBERSHIP_KINDS - {Kind.NETWORK, Kind.RETRACT}
_MAX_PAYLOAD_BYTES = 2048  # These records stay in memory, and any member can sign one.


class Refusal(StrEnum):
    """Why the door stays shut. The values go over the wire."""

    OTHER_NETWORK = "other-network"
    NO_TICKET = "no-ticket"
    BAD_TICKET = "bad-ticket"
    USED = "used"
    EXPIRED = "expired"
    REVOKED = "revoked"


class State(StrEnum):
    ACTIVE = "active"
    LEFT = "left"  # What it wrote up to its heads still counts.
    COMPROMISED = "compromised"  # Nothing that it wrote counts.
    VOID = "void"  # Its invite does not count.


@dataclass(frozen=True, slots=True)
class Member:
    key: bytes
    # The invite's id, or the network's for the founder. Keys that share a seat share one voice.
    # A guest of an open network has none.
    seat: bytes | None
    state: State = State.ACTIVE
    heads: frozenset[bytes] = frozenset()
    invite: Record | None = None
    join: Record | None = None


class Membership:
    """An immutable snapshot, safe to share between threads."""

    def __init__(self, network: Record, records: Iterable[Record] = ()) -> None:
        self.network = network
        self.id = network.id
        self.founder = network.author
        self.is_open = (network.body() or {}).get("open") is True
        self._records = {record.id: record for record in records if self._is_judged(record)}
        in_order = sorted(self._records.values(), key=lambda record: (record.sequence, record.id))

        by_founder = [record for record in in_order if record.author == self.founder]
        settings = [record.body() for record in by_founder if record.kind == Kind.SETTINGS]
        self.settings: Mapping[str, Any] = next(filter(None, reversed(settings)), {})
        self.grants: dict[bytes, Record] = {}  # Of everyone who was ever named.
        self._standing_acts: dict[bytes, set[bytes]] = {}  # Of those who were then removed.
        self._name_admins(by_founder)
        self.admins = frozenset(self.grants.keys() - self._standing_acts.keys() | {self.founder})

        self.invites: Mapping[bytes, Record] = {
            record.id: record
            for record in in_order
            if read_invite(record) and (record.author == self.founder or record.author in self.grants)
        }
        # The founder's comes last, and so wins: every door knows the founder.
        vouches = (record for record in (*in_order, *by_founder) if record.kind == Kind.VOUCH)
        self._vouches = {join_named_by(record): record for record in vouches}
        joins = self._joins(in_order)
        self.revokes = self._revokes(in_order, joins)
        # Every key that ever joined, whatever became of it.
        self.members: Mapping[bytes, Member] = {
            **{key: self._judge(key, its_joins) for key, its_joins in joins.items()},
            self.founder: Member(self.founder, self.id),
        }

    def with_records(self, records: Iterable[Record]) -> "Membership":
        new = [record for record in records if self._is_judged(record) and record.id not in self._records]
        return Membership(self.network, [*self._records.values(), *new]) if new else self

    def is_member(self, key: bytes) -> bool:
        """Whether this key may be connected to."""
        return key in self.members and self.members[key].state is State.ACTIVE

    def has_authority(self, author: bytes, act: bytes) -> bool:
        """Whether this invite, revoke or retract is an admin's."""
        return author in self.admins or act in self._standing_acts.get(author, ())

    def keeps(self, record: Record) -> bool:
        """Whether a replica stores this record. More records can turn a no into a yes, never the reverse."""
        return record.network_id == self.id and (
            record.author in self.members or record.author in self.grants
        )

    def credentials(self, key: bytes) -> tuple[Record, ...]:
        """What a member shows at another's door: enough for one that has only the network record."""
        member = self.members[key]
        grant = self.grants.get(member.invite.author) if member.invite else None
        vouch = self._vouches.get(member.join.id) if member.join else None
        return tuple(filter(None, (grant, member.invite, member.join, vouch)))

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
        if member.state is not State.ACTIVE:
            return Refusal.REVOKED
        vouched = {join_named_by(record) for record in shown if self.is_member(record.author)}
        if member.join and member.join.id in vouched:
            return None
        if member.invite and (invite := read_invite(member.invite)):
            if 0 < invite.uses <= sum(other.seat == member.seat for other in self.members.values()):
                return Refusal.USED
            if 0 < invite.expires < now:
                return Refusal.EXPIRED
        return None

    def _is_judged(self, record: Record) -> bool:
        if record.kind not in _JUDGED_KINDS or record.network != self.id or record.payload is None:
            return False
        return record.author == self.founder or len(record.payload) <= _MAX_PAYLOAD_BYTES

    def _name_admins(self, by_founder: list[Record]) -> None:
        for record in by_founder:
            if grant := read_grant(record):
                if grant.admin:
                    self.grants[grant.key] = record
                    self._standing_acts.pop(grant.key, None)
                else:
                    self._standing_acts.setdefault(grant.key, set()).update(grant.acts)

    def _joins(self, in_order: list[Record]) -> dict[bytes, list[tuple[Record, Record | None]]]:
        """Each key's valid joins with their invites, earliest first."""
        joins: dict[bytes, list[tuple[Record, Record | None]]] = defaultdict(list)
        for join in in_order:
            invite_id = invite_named_by(join)
            if invite_id == b"" and self.is_open:
                joins[join.author].append((join, None))
            elif invite_id and (invite := self.invites.get(invite_id)) and proves_seat(join, invite):
                joins[join.author].append((join, invite))
        return joins

    def _revokes(
        self, in_order: list[Record], joins: Mapping[bytes, list[tuple[Record, Record | None]]]
    ) -> Mapping[bytes, list[Revoke]]:
        """By seat. Only the founder can close an admin's."""
        admins_seats = {
            invite.id if invite else key for key in self.admins for _, invite in joins.get(key, ())
        }
        revokes = defaultdict(list)
        for record in in_order:
            revoke = read_revoke(record)
            if revoke and self.has_authority(record.author, record.id):  # noqa: SIM102
                if record.author == self.founder or revoke.seat not in admins_seats:
                    revokes[revoke.seat].append(revoke)
        return dict(revokes)

    def _judge(self, key: bytes, joins: list[tuple[Record, Record | None]]) -> Member:
        """A key that left may return on a new ticket. A compromised one may not."""
        options = []
        for join, invite in joins:
            revokes = self.revokes.get(invite.id if invite else key, [])
            if any(revoke.compromised for revoke in revokes):
                state = State.COMPROMISED
            elif invite and not self.has_authority(invite.author, invite.id):
                state = State.VOID
            else:
                state = State.LEFT if revokes else State.ACTIVE
            heads = frozenset(head for revoke in revokes for head in revoke.heads)
            options.append(Member(key, invite.id if invite else None, state, heads, invite, join))

        def precedence(member: Member) -> tuple[bool, bool, bool, bool, int]:
            return (
                member.state is not State.COMPROMISED,
                member.state is State.VOID,
                member.seat is None,  # So a key whose seat was closed cannot come back as a guest.
                member.state is not State.ACTIVE,
                # Of two seats that a key has left, the later one's heads cover more.
                -member.join.sequence if member.join and member.state is State.LEFT else 0,
            )

        return min(options, key=precedence)
