"""Verbs that decide who belongs, and by what constants: invite, tickets, members, admin and settings."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ....crypto.authority import MAX_IDS, Grant
from ....crypto.identity import Identity
from ....crypto.membership import Member, Membership, State
from ....crypto.records import Kind
from ....crypto.seats import MAX_NAME_CHARS, Invite, read_invite, vouch_body
from ....crypto.tickets import Ticket
from ....knowledge.pool.settings import FIRST_RULE, RULE_VERSION
from ...errors import FedkeError, NotAllowed
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.clock import now
from ...storage.replica import Replica
from ...storage.signing import Unsigned
from ..link import Link
from ..views import find_member, node_id, seat_name, timestamp
from .agreeing import agrees, differs, rule_of

Fraction = Annotated[float | None, Field(ge=0, le=1)]
_FAREWELL_SECONDS = 2
_OTHER_DOORS = 3  # Connected members whose addresses a ticket also holds, in case this node is away.
_STANDING = {
    State.ACTIVE: "active",
    State.LEFT: "removed",
    State.COMPROMISED: "removed as compromised",
    State.VOID: "removed with its inviter",
}


class Invitation(TypedDict):
    ticket: str
    seat: str
    expires: str | None


class OpenTicket(TypedDict):
    seat: str
    name: str
    by: str
    created: str
    expires: str | None
    uses: int  # 0 for any number.
    used: int


class MemberView(TypedDict):
    id: str
    name: str
    seat: str | None
    role: str  # founder, admin, member or guest.
    state: str  # active, left, compromised or void.
    standing: str  # That in words, where `left` means that it ran `fedke leave`, and its seat is still open.
    link: str  # How it stands with this node, in words. Empty unless it is active.
    joined: str
    units: int
    you: bool
    connected: bool
    in_sync: bool  # It holds the same records, and makes the same pool of them.
    rule: int  # The pool rule that it computes, or last did.
    must_upgrade: bool
    differs: bool  # It is connected, and makes another pool of the same records.
    records_pulled: int  # From it, since it connected.


class Governing:
    def __init__(self, home: Home, replica: Replica, link: Link) -> None:
        self._home, self._replica, self._link = home, replica, link
        self._key = replica.identity.key
        self._confirmed_in: Membership | None = None

    def invite(
        self,
        name: Annotated[str, Field(max_length=MAX_NAME_CHARS, description="Shown to every member.")] = "",
        uses: Annotated[
            int, Field(ge=0, le=2**31, description="Keys that may share the seat; 0 for any.")
        ] = 1,
        expires: Annotated[float, Field(ge=0, le=2**32, description="In seconds; 0 for never.")] = 7 * 86_400,
    ) -> Invitation:
        """A ticket for one seat. Whoever holds it can join, so pass it on as you would a password."""
        require_admin(self._replica, "invite")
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

    def tickets(self) -> list[OpenTicket]:
        """Those with which a node can still join, oldest first. `revoke` withdraws one, by its seat."""
        membership = self._replica.membership
        used = Counter(seat for key in membership.members for seat in membership.seats_of(key))
        found: list[OpenTicket] = []
        for seat, record in membership.invites.items():
            invite = read_invite(record)
            if not invite or invite.has_expired(now()) or 0 < invite.uses <= used[seat]:
                continue
            if seat not in membership.revokes and membership.has_authority(record.author, seat):
                found.append(
                    {
                        "seat": seat.hex(),
                        "name": invite.name,
                        "by": node_id(record.author),
                        "created": timestamp(record.time),
                        "expires": timestamp(invite.expires) if invite.expires else None,
                        "uses": invite.uses,
                        "used": used[seat],
                    }
                )
        return sorted(found, key=lambda ticket: ticket["created"])

    def farewell(self) -> dict[str, int]:
        """Tells the members that this node is about to leave."""
        if not self._replica.may_publish():
            return {"stored_by": 0}
        self._replica.publish([(Kind.FAREWELL, {})])
        return {"stored_by": self._link.sync(_FAREWELL_SECONDS)}

    def members(self) -> list[MemberView]:
        """Every key that ever joined, oldest first."""
        membership, counts = self._replica.membership, self._replica.catalogue.units_by_author()
        peers = {peer.key: peer for peer in self._link.peers()}
        marked = self._replica.markers.rules()
        rules = {key: rule_of(peers.get(key), marked.get(key, FIRST_RULE)) for key in membership.members}
        rules[self._key] = RULE_VERSION
        departed = self._departed() - peers.keys() - {self._key}
        views: list[MemberView] = [
            {
                "id": node_id(key),
                "name": seat_name(member),
                "seat": member.seat.hex() if member.seat else None,
                "role": self._role(member),
                "state": member.state.value,
                "standing": "left" if key in departed else _standing(member, membership),
                "link": "",
                "joined": timestamp((member.join or membership.network).time),
                "units": counts.get(key, 0),
                "you": key == self._key,
                "connected": key in peers,
                "in_sync": key in peers and agrees(peers[key]),
                "rule": rules[key],
                "must_upgrade": member.state is State.ACTIVE and rules[key] < RULE_VERSION,
                "differs": key in peers and differs(peers[key]),
                "records_pulled": peers[key].records_pulled if key in peers else 0,
            }
            for key, member in membership.members.items()
        ]
        for view in views:
            # A revoked node is dropped at once, so it may hear of that only from a peer's refusal.
            if view["you"] and view["state"] == "active" and not self._replica.may_publish():
                view["standing"] = _STANDING[State.LEFT]
            view["link"] = _link_in_words(view)
        return sorted(views, key=lambda view: (view["role"] != "founder", view["joined"], view["id"]))

    def admin(self, id: str, remove: bool = False) -> dict[str, str]:
        """Names an admin, who can invite, revoke and retract; or removes one, whose acts so far stand."""
        require_founder(self._replica, "name or remove admins")
        member = find_member(self._replica, id)
        if member.key == self._key:
            raise FedkeError("The founder is always an admin.")
        if not remove and (member.seat is None or member.state is not State.ACTIVE):
            raise FedkeError("Only an active member with a seat can be an admin. Invite it first.")
        if (member.key in self._replica.membership.admins) == remove:
            grant: list[Unsigned] = [(Kind.GRANT, Grant(member.key, admin=True).body())]
            self._replica.publish(dismissal(self._replica, member.key, acts_stand=True) if remove else grant)
        return {"id": node_id(member.key), "role": self._role(member)}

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
            require_founder(self._replica, "change the settings")
            self._replica.publish([(Kind.SETTINGS, wanted.body())])
        return {name: value / 1000 for name, value in asdict(wanted).items()}

    def confirm_seats(self) -> None:
        """An admin's node confirms those who came in by other doors, before their tickets can be reused."""
        membership = self._replica.membership
        if membership is self._confirmed_in or self._key not in membership.admins:
            return
        joins = [
            member.join for key, member in membership.members.items() if membership.needs_confirming(key)
        ]
        if joins and self._replica.may_publish():
            self._replica.publish((Kind.VOUCH, vouch_body(join, confirms=True)) for join in joins if join)
        self._confirmed_in = membership

    def _departed(self) -> set[bytes]:
        """A node that came back has written since."""
        store, membership = self._replica.store, self._replica.membership
        farewells = [
            record for record in store.of_kinds([Kind.FAREWELL]) if membership.is_member(record.author)
        ]
        return {r.author for r in farewells if (latest := store.latest_by(r.author)) and latest.id == r.id}

    def _role(self, member: Member) -> str:
        membership = self._replica.membership
        if member.key in membership.admins:
            return "founder" if member.key == membership.founder else "admin"
        return "member" if member.seat else "guest"


def _standing(member: Member, membership: Membership) -> str:
    if member.state is State.VOID and member.seat in membership.overfull:
        return "removed, as its ticket was reused"
    return _STANDING[member.state]


def _link_in_words(member: MemberView) -> str:
    if member["standing"] != "active":
        return ""
    if member["you"]:
        return "this node"
    if member["must_upgrade"]:
        return "must upgrade" if member["connected"] else "not connected; must upgrade"
    if not member["connected"]:
        return "not connected"
    if member["differs"]:
        return "another pool"
    return "in sync" if member["in_sync"] else "syncing"


def require_admin(replica: Replica, act: str) -> None:
    if replica.identity.key not in replica.membership.admins:
        raise NotAllowed(
            f"Only the founder and admins can {act}. Run this on the founder's node, "
            f"or have it run `fedke admin {node_id(replica.identity.key)}`."
        )


def require_founder(replica: Replica, act: str) -> None:
    if replica.identity.key != replica.membership.founder:
        raise NotAllowed(f"Only the founder can {act}. Run this on the founder's node.")


def dismissal(replica: Replica, admin: bytes, acts_stand: bool) -> list[Unsigned]:
    acts = replica.store.ids_by(admin, (Kind.INVITE, Kind.REVOKE, Kind.RETRACT)) if acts_stand else []
    return [(Kind.GRANT, Grant(admin, False, part).body()) for part in in_parts(acts)]


def in_parts(ids: list[bytes]) -> list[tuple[bytes, ...]]:
    return [tuple(ids[start : start + MAX_IDS]) for start in range(0, len(ids) or 1, MAX_IDS)]
