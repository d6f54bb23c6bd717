"""Who belongs to a network: a pure function of its membership records, with no clock and no I/O.

The founder's records are judged first, then the admins', then the members'. Nothing later in that order can
change anything earlier, so admins who revoke each other leave no loop to resolve.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from .authority import Revoke, read_grant, read_revoke
from .records import Kind, Record
from .seats import invite_named_by, is_plain_vouch, join_named_by, proves_seat, read_invite

_READERS: Mapping[str, Callable[[Record], object]] = {
    Kind.INVITE: read_invite,
    Kind.JOIN: invite_named_by,
    Kind.VOUCH: join_named_by,
    Kind.REVOKE: read_revoke,
}
_MAX_PAYLOAD_BYTES = 2048  # These records stay in memory, and any member can sign one.
# Past either of these, keys are cut off. A count only grows, so all peers agree.
MAX_RECORDS = 256  # But for plain vouches, by a key that was never an admin. An honest one signs a join.
MAX_SPARE_KEYS = 32  # On one seat, beyond its ticket's uses. A partition may let a few more in.
# An honest member vouches for a whole fleet, so its older vouches are only forgotten. They void nothing.
MAX_VOUCHES = 4096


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
    VOID = "void"  # Its invite does not count; or has far more keys than uses, and no admin confirmed it.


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


class _Claim(NamedTuple):
    """A join that has proved its seat. No later record can undo that, so its proof is checked once."""

    join: Record
    invite: Record | None  # A guest has none.

    @property
    def seat(self) -> bytes:
        return self.invite.id if self.invite else self.join.author


class Membership:
    """An immutable snapshot, safe to share between threads."""

    def __init__(self, network: Record, records: Iterable[Record] = ()) -> None:
        self.network = network
        self.id = network.id
        self.founder = network.author
        self.is_open = (network.body() or {}).get("open") is True
        self._known: frozenset[bytes] = frozenset()
        self._acts: tuple[Record, ...] = ()  # Settings, grants, invites, revokes and vouches that confirm.
        self._unmatched: tuple[Record, ...] = ()  # Joins whose invite is not known, or not an admin's.
        self._claims: Mapping[bytes, tuple[_Claim, ...]] = {}  # By key, earliest first.
        self._signed: Counter[bytes] = Counter()  # By author, all but plain vouches.
        self._keys_on: Counter[bytes] = Counter()  # By seat.
        self._vouches_by: Mapping[bytes, tuple[Record, ...]] = {}  # By author, earliest first.
        self._vouches: Mapping[bytes | None, Record] = {}  # By the join's id.
        self.grants: Mapping[bytes, Record] = {}  # Of everyone who was ever named.
        self.members: Mapping[bytes, Member] = {}  # Every key that ever joined, whatever became of it.
        self.overfull: frozenset[bytes] = frozenset()  # The seats that are past MAX_SPARE_KEYS.
        self.flooders: frozenset[bytes] = frozenset()  # The keys that are past MAX_RECORDS.
        self._add(self._new_among(records))

    def with_records(self, records: Iterable[Record]) -> "Membership":
        if not (new := self._new_among(records)):
            return self
        later = copy(self)
        later._add(new)
        return later

    def is_member(self, key: bytes) -> bool:
        """Whether this key may be connected to."""
        return key in self.members and self.members[key].state is State.ACTIVE

    def has_authority(self, author: bytes, act: bytes) -> bool:
        """Whether this invite, revoke or retract is an admin's."""
        return author in self.admins or act in self._standing_acts.get(author, ())

    def seats_of(self, key: bytes) -> set[bytes]:
        """Every seat that the key has joined, open or closed."""
        return {claim.seat for claim in self._claims.get(key, ())}

    def holders_of(self, seat: bytes) -> list[bytes]:
        return [key for key in self._claims if seat in self.seats_of(key)]

    def spare_keys_on(self, seat: bytes | None) -> int | None:
        """How many more keys have joined it than its ticket has uses. None if any number may."""
        invite = self.invites.get(seat or b"")
        terms = read_invite(invite) if invite else None
        return max(self._keys_on[invite.id] - terms.uses, 0) if invite and terms and terms.uses > 0 else None

    def needs_confirming(self, key: bytes) -> bool:
        """A used ticket stays in a chat, and whoever finds it could otherwise have this key cut off."""
        member = self.members[key]
        is_unconfirmed = self.is_member(key) and member.join and member.join.id not in self.confirmed
        return bool(is_unconfirmed) and self.spare_keys_on(member.seat) is not None

    def was_ever_admin(self, key: bytes) -> bool:
        return key == self.founder or key in self.grants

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
            if invite.has_expired(now):
                return Refusal.EXPIRED
        return None

    def _new_among(self, records: Iterable[Record]) -> Collection[Record]:
        return {r.id: r for r in records if not self._holds(r) and self._may_count(r)}.values()

    def _holds(self, record: Record) -> bool:
        if not is_plain_vouch(record):
            return record.id in self._known
        vouches = self._vouches_by.get(record.author, ())
        at = bisect_left(vouches, _as_written(record), key=_as_written)
        return at < len(vouches) and vouches[at].id == record.id

    def _may_count(self, record: Record) -> bool:
        if record.network != self.id or record.payload is None:
            return False
        if record.kind in (Kind.SETTINGS, Kind.GRANT):
            return record.author == self.founder
        if record.author != self.founder and len(record.payload) > _MAX_PAYLOAD_BYTES:
            return False
        return record.kind in _READERS and _READERS[record.kind](record) is not None

    def _add(self, new: Collection[Record]) -> None:
        """Replaces attributes and changes none in place, since an earlier snapshot shares them."""
        counted = [record for record in new if not is_plain_vouch(record)]
        self._known = self._known.union(record.id for record in counted)
        self._signed = self._signed.copy()
        self._signed.update(record.author for record in counted)
        self.flooders |= {r.author for r in counted if self._signed[r.author] > MAX_RECORDS}
        self._acts += tuple(record for record in counted if record.kind != Kind.JOIN)
        self._note_vouches([record for record in new if record.kind == Kind.VOUCH])
        joins = [record for record in new if record.kind == Kind.JOIN]
        # A fleet joins many thousands of times, and none of its joins bears on any other key.
        if self.members and not any(map(self._bears_on_others, new)):
            keys = {*self._note_claims(joins), *(r.author for r in counted if r.author in self._claims)}
            for seat in self._note_overfull({seat for key in keys for seat in self.seats_of(key)}):
                keys.update(self.holders_of(seat))
        else:
            acts = sorted(self._acts, key=_as_written)
            self._weigh_founders([record for record in acts if record.author == self.founder])
            by_admins = [record for record in acts if self.was_ever_admin(record.author)]
            self.invites: Mapping[bytes, Record] = {r.id: r for r in by_admins if r.kind == Kind.INVITE}
            self.confirmed = frozenset(filter(None, map(join_named_by, by_admins)))  # The joins' ids.
            self.flooders -= {self.founder, *self.grants}
            joins, self._unmatched = [*self._unmatched, *joins], ()
            self._note_claims(joins)
            self._note_overfull(self._keys_on)
            self._weigh_revokes(acts)
            keys = set(self._claims)
        judged = {key: self._judge(key) for key in keys}
        self.members = {**self.members, **judged, self.founder: Member(self.founder, self.id)}

    def _note_overfull(self, seats: Iterable[bytes]) -> set[bytes]:
        """Whoever has a ticket can make up keys for its seat, and vouch for them. Returns the new ones."""
        crowded = (seat for seat in seats if self._keys_on[seat] > MAX_SPARE_KEYS)
        new = {seat for seat in crowded if (self.spare_keys_on(seat) or 0) > MAX_SPARE_KEYS} - self.overfull
        self.overfull |= new
        return new

    def _bears_on_others(self, record: Record) -> bool:
        is_admins = self.was_ever_admin(record.author) or self.has_authority(record.author, record.id)
        return is_admins and not is_plain_vouch(record)

    def _weigh_founders(self, by_founder: list[Record]) -> None:
        settings = [record.body() for record in by_founder if record.kind == Kind.SETTINGS]
        self.settings: Mapping[str, Any] = next(filter(None, reversed(settings)), {})
        grants = {}
        self._standing_acts: dict[bytes, set[bytes]] = {}  # Of those who were named and then removed.
        for record in by_founder:
            if grant := read_grant(record):
                if grant.admin:
                    grants[grant.key] = record
                    self._standing_acts.pop(grant.key, None)
                else:
                    self._standing_acts.setdefault(grant.key, set()).update(grant.acts)
        self.grants = grants
        self.admins = frozenset(grants.keys() - self._standing_acts.keys() | {self.founder})

    def _weigh_revokes(self, acts: list[Record]) -> None:
        """Only the founder can close an admin's seat."""
        admins_seats = {seat for key in self.admins for seat in self.seats_of(key)}
        revokes = defaultdict(list)
        for record in acts:
            revoke = read_revoke(record)
            if revoke and self.has_authority(record.author, record.id):  # noqa: SIM102
                if record.author == self.founder or revoke.seat not in admins_seats:
                    revokes[revoke.seat].append(revoke)
        # One for each closed seat, which sums up all that count.
        self.revokes: Mapping[bytes, Revoke] = {
            seat: Revoke(seat, any(r.compromised for r in each), frozenset().union(*(r.heads for r in each)))
            for seat, each in revokes.items()
        }

    def _note_vouches(self, new: list[Record]) -> None:
        def rank(vouch: Record) -> tuple[bool, tuple[int, bytes]]:
            return vouch.author == self.founder, _as_written(vouch)  # Every door knows the founder.

        if not new:
            return
        self._vouches_by = by_author = dict(self._vouches_by)
        added, has_forgotten = defaultdict(list), False
        for vouch in new:
            added[vouch.author].append(vouch)
        for author, more in added.items():
            held = sorted((*by_author.get(author, ()), *more), key=_as_written)
            by_author[author] = tuple(held if author == self.founder else held[-MAX_VOUCHES:])
            has_forgotten |= len(by_author[author]) < len(held)
        if has_forgotten:
            new = [vouch for held in by_author.values() for vouch in held]
        self._vouches = vouches = {} if has_forgotten else dict(self._vouches)
        for vouch in new:
            join = join_named_by(vouch)
            vouches[join] = max(vouch, vouches.get(join, vouch), key=rank)

    def _note_claims(self, joins: list[Record]) -> Collection[bytes]:
        """Returns the keys that have a new one."""
        claims, unmatched = defaultdict(list), []
        for join in joins:
            invite_id = invite_named_by(join)
            invite = self.invites.get(invite_id or b"")
            if invite_id and not invite:
                unmatched.append(join)
            elif proves_seat(join, invite) if invite else self.is_open:
                claims[join.author].append(_Claim(join, invite))
        self._unmatched += tuple(unmatched)
        self._keys_on = self._keys_on.copy()
        for key, new in claims.items():
            self._keys_on.update({claim.seat for claim in new} - self.seats_of(key))
        self._claims = dict(self._claims) | {
            key: tuple(sorted((*self._claims.get(key, ()), *new), key=lambda claim: _as_written(claim.join)))
            for key, new in claims.items()
        }
        return claims.keys()

    def _judge(self, key: bytes) -> Member:
        """A key that left may return on a new ticket. A compromised one may not."""
        options = []
        for claim in self._claims[key]:
            invite, revoke = claim.invite, self.revokes.get(claim.seat)
            is_spare = claim.seat in self.overfull and claim.join.id not in self.confirmed
            if key in self.flooders or (revoke and revoke.compromised):
                state = State.COMPROMISED
            elif is_spare or (invite and not self.has_authority(invite.author, invite.id)):
                state = State.VOID
            else:
                state = State.LEFT if revoke else State.ACTIVE
            heads = frozenset(revoke.heads if revoke else ())
            options.append(Member(key, invite.id if invite else None, state, heads, invite, claim.join))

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


def _as_written(record: Record) -> tuple[int, bytes]:
    return record.sequence, record.id
