"""Verbs that decide who belongs, and by what constants: invite, members, admin, revoke and settings."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ...crypto.authority import MAX_IDS, Grant, Revoke
from ...crypto.identity import Identity
from ...crypto.membership import Member, State
from ...crypto.records import Kind
from ...crypto.seats import MAX_NAME_CHARS, Invite
from ...crypto.tickets import Ticket
from ..errors import FedkeError, NotAllowed, NotFound
from ..home import Home
from ..scrubbing import Scrubber
from ..storage.replica import Draft, Replica, now
from .link import Link
from .views import find_member, find_members, find_seat, node_id, seat_name, timestamp

Fraction = Annotated[float | None, Field(ge=0, le=1)]
_OTHER_DOORS = 3  # Connected members whose addresses a ticket also holds, in case this node is away.
_SYNC_SECONDS = 2  # Before a revoke, which a peer that stalls must not put off.


class Invitation(TypedDict):
    ticket: str
    seat: str
    expires: str | None


class MemberView(TypedDict):
    id: str
    name: str
    seat: str | None
    role: str  # founder, admin, member or guest.
    state: str  # active, left, compromised or void.
    joined: str
    units: int
    you: bool
    connected: bool
    in_sync: bool  # It holds the same records, and so has the same digest.
    records_pulled: int  # From it, since it connected.


class Revoked(TypedDict):
    members: list[str]  # Every key that shared the seat, and any whose invite no longer counts.
    units: int  # The seat's units that still count.
    late_units: int  # Those that this node holds, and that came after the seat was first closed.
    complete: bool  # False if only a member that is away may hold its last records.


class Governing:
    def __init__(self, home: Home, replica: Replica, link: Link) -> None:
        self._home, self._replica, self._link = home, replica, link
        self._key = replica.identity.key

    def invite(
        self,
        name: Annotated[str, Field(max_length=MAX_NAME_CHARS, description="Shown to every member.")] = "",
        uses: Annotated[
            int, Field(ge=0, le=2**31, description="Keys that may share the seat; 0 for any.")
        ] = 1,
        expires: Annotated[float, Field(ge=0, le=2**32, description="In seconds; 0 for never.")] = 7 * 86_400,
    ) -> Invitation:
        """A ticket for one seat. Whoever holds it can join, so pass it on as you would a password."""
        self._require_admin("invite")
        seat, deadline = Identity.generate(), now() + int(expires * 1000) if expires else 0
        offer = Invite(seat.key, uses, deadline, Scrubber(self._home)(name))
        [invite] = self._replica.publish([(Kind.INVITE, offer.body())])
        known = self._replica.peer_addresses()
        others = [known[peer.key][0] for peer in self._link.peers() if known.get(peer.key)][:_OTHER_DOORS]
        return {
            "ticket": Ticket(
                (*self._link.addresses(), *others),
                invite,
                seat,
                self._replica.membership.grants.get(self._key),
            ).encode(),
            "seat": invite.id.hex(),
            "expires": timestamp(deadline) if deadline else None,
        }

    def members(self) -> list[MemberView]:
        """Every key that ever joined, oldest first."""
        membership, counts = self._replica.membership, self._replica.catalogue.units_by_author()
        peers = {peer.key: peer for peer in self._link.peers()}
        views: list[MemberView] = [
            {
                "id": node_id(key),
                "name": seat_name(member),
                "seat": member.seat.hex() if member.seat else None,
                "role": self._role(member),
                "state": member.state.value,
                "joined": timestamp((member.join or membership.network).time),
                "units": counts.get(key, 0),
                "you": key == self._key,
                "connected": key in peers,
                "in_sync": key in peers and peers[key].in_sync,
                "records_pulled": peers[key].records_pulled if key in peers else 0,
            }
            for key, member in membership.members.items()
        ]
        return sorted(views, key=lambda view: (view["role"] != "founder", view["joined"], view["id"]))

    def admin(self, id: str, remove: bool = False) -> dict[str, str]:
        """Names an admin, who can invite, revoke and retract; or removes one, whose acts so far stand."""
        self._require_founder("name or remove admins")
        member = find_member(self._replica, id)
        if member.key == self._key:
            raise FedkeError("The founder is always an admin.")
        if not remove and (member.seat is None or member.state is not State.ACTIVE):
            raise FedkeError("Only an active member with a seat can be an admin. Invite it first.")
        if (member.key in self._replica.membership.admins) == remove:
            grant: list[Draft] = [(Kind.GRANT, Grant(member.key, admin=True).body())]
            self._replica.publish(self._dismissal(member.key, acts_stand=True) if remove else grant)
        return {"id": node_id(member.key), "role": self._role(member)}

    def revoke(
        self,
        id: Annotated[str, Field(description="A member's id, or a seat's name or id.")],
        compromised: Annotated[bool, Field(description="Also voids everything that it ever wrote.")] = False,
        accept_late: Annotated[bool, Field(description="Counts what came since an earlier revoke.")] = False,
    ) -> Revoked:
        """Closes a seat. What this node has seen from it still counts, unless it was compromised."""
        self._require_admin("revoke")
        seat = self._seat_named(id)
        if not compromised:
            self._link.sync(_SYNC_SECONDS)  # What this node has not seen will not count.
        before = self._replica.membership
        keys = [key for key, member in before.members.items() if seat == (member.seat or key)]
        in_sync = {peer.key for peer in self._link.peers() if peer.in_sync} | {self._key}
        if before.founder in keys:
            raise NotAllowed("The founder's seat cannot be revoked.")
        drafts: list[Draft] = []
        for admin in before.admins.intersection(keys):
            self._require_founder("revoke an admin")
            drafts += self._dismissal(admin, acts_stand=not compromised)
        heads = [] if compromised else [head for key in keys for head in self._heads(key, accept_late)]
        drafts += [(Kind.REVOKE, Revoke(seat, compromised, part).body()) for part in _parts(heads)]
        self._replica.publish(drafts)
        after = self._replica.membership
        dropped = {key for key in before.members if before.is_member(key) and not after.is_member(key)}
        store, standing = self._replica.store, self._replica.indexer.standing
        counted = Counter(standing(key).counts(unit) for key in keys for unit in store.unerased_units_by(key))
        return {
            "members": sorted(map(node_id, dropped.union(keys))),
            "units": counted[True],
            "late_units": counted[False]
            if any(after.members[key].state is State.LEFT for key in keys)
            else 0,
            "complete": in_sync >= set(keys) or in_sync >= set(filter(after.is_member, after.members)),
        }

    def settings(
        self,
        similarity: Fraction = None,
        rate: Fraction = None,
        utility_weight: Fraction = None,
        transfer_weight: Fraction = None,
    ) -> dict[str, float]:
        """The pool rule's constants δ, η, λ1 and λ2. The founder may change them, for every peer."""
        given = {
            "similarity": similarity,
            "rate": rate,
            "utility_weight": utility_weight,
            "transfer_weight": transfer_weight,
        }
        wanted = replace(
            self._replica.settings, **{name: round(v * 1000) for name, v in given.items() if v is not None}
        )
        if wanted != self._replica.settings:
            self._require_founder("change the settings")
            self._replica.publish([(Kind.SETTINGS, wanted.body())])
        return {name: value / 1000 for name, value in asdict(wanted).items()}

    def _seat_named(self, typed: str) -> bytes:
        try:
            member = find_members(self._replica, typed)[0]
        except NotFound:
            if unused := find_seat(self._replica, typed):
                return unused
            raise
        return member.seat or member.key

    def _dismissal(self, admin: bytes, acts_stand: bool) -> list[Draft]:
        acts = (
            self._replica.store.ids_by(admin, (Kind.INVITE, Kind.REVOKE, Kind.RETRACT)) if acts_stand else []
        )
        return [(Kind.GRANT, Grant(admin, False, part).body()) for part in _parts(acts)]

    def _heads(self, key: bytes, accept_late: bool) -> list[bytes]:
        """Of what counts now, so that revoking a seat again lets in nothing that it wrote in between."""
        counts, links = self._replica.indexer.standing(key).counts, self._replica.store.links_by(key)
        links = {id_: previous for id_, previous in links.items() if accept_late or counts(id_)}
        return sorted(links.keys() - links.values())

    def _role(self, member: Member) -> str:
        membership = self._replica.membership
        if member.key in membership.admins:
            return "founder" if member.key == membership.founder else "admin"
        return "member" if member.seat else "guest"

    def _require_admin(self, act: str) -> None:
        if self._key not in self._replica.membership.admins:
            raise NotAllowed(
                f"Only the founder and admins can {act}. Run this on the founder's node, "
                f"or have it run `fedke admin {node_id(self._key)}`."
            )

    def _require_founder(self, act: str) -> None:
        if self._key != self._replica.membership.founder:
            raise NotAllowed(f"Only the founder can {act}. Run this on the founder's node.")


def _parts(ids: list[bytes]) -> list[tuple[bytes, ...]]:
    return [tuple(ids[start : start + MAX_IDS]) for start in range(0, len(ids) or 1, MAX_IDS)]
