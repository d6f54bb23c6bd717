"""The verb that closes a seat: revoke."""

from collections import Counter
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ....crypto.authority import Revoke
from ....crypto.membership import Membership, State
from ....crypto.records import Kind
from ...errors import FedkeError, NotAllowed, NotFound, SharedSeat
from ...storage.replica import Replica
from ...storage.signing import Unsigned
from ..link import Link
from ..views import find_members, find_seat, node_id, seat_name
from .governing import dismissal, in_parts, require_admin, require_founder

_NAMED = 10
_SYNC_SECONDS = 2  # Before a revoke, which a peer that stalls must not put off.


class Revoked(TypedDict):
    members: list[str]  # Every key that shared the seat, and any whose invite no longer counts.
    units: int  # The seat's units that still count.
    late_units: int  # Those that this node holds, and that came after the seat was first closed.
    complete: bool  # False if a member that is away may hold more of its records.
    voided_units: int  # Those that counted, and no longer do.
    consequences: list[str]  # All that, in words.


class Revoking:
    def __init__(self, replica: Replica, link: Link) -> None:
        self._replica, self._link = replica, link

    def revoke(
        self,
        id: Annotated[str, Field(description="A member's id, or a seat's name or id.")],
        compromised: Annotated[bool, Field(description="Also voids everything that it ever wrote.")] = False,
        accept_late: Annotated[bool, Field(description="Counts what came since an earlier revoke.")] = False,
        alone: Annotated[bool, Field(description="Refuses if other nodes would go with this one.")] = False,
        dry_run: bool = False,
    ) -> Revoked:
        """Closes a seat. What this node has seen from it still counts, unless it was compromised."""
        replica = self._replica
        require_admin(replica, "revoke")
        if not (compromised or dry_run):
            self._link.sync(_SYNC_SECONDS)  # What this node has not seen will not count.
        in_sync = {peer.key for peer in self._link.peers() if peer.in_sync} | {replica.identity.key}
        before = replica.membership
        named, seats = self._find(id, compromised)
        holders = {seat: before.holders_of(seat) for seat in seats}
        keys = {key for key, member in before.members.items() if (member.seat or key) in seats}
        if before.founder in keys:
            raise NotAllowed("The founder's seat cannot be revoked.")
        if accept_late and any(map(before.is_member, keys)):
            raise FedkeError("That member is active, so all that it wrote counts already. Nothing changed.")
        if any(before.admins.intersection(each) for each in holders.values()):
            require_founder(replica, "revoke an admin")
        if alone and named and (others := sum(map(before.is_member, keys - named))):
            raise SharedSeat(f"Its seat is shared, so this also removes other nodes: {others:,}.")

        drafts: list[Unsigned] = []
        for admin in before.admins & keys:
            drafts += dismissal(replica, admin, acts_stand=not compromised)
        for seat, each in holders.items():
            heads = [] if compromised else [head for key in each for head in self._heads(key, accept_late)]
            drafts += [(Kind.REVOKE, Revoke(seat, compromised, part).body()) for part in in_parts(heads)]
        live = replica.catalogue.units_by_author()
        if not dry_run:
            replica.publish(drafts)

        after = replica.membership_after(drafts) if dry_run else replica.membership
        gone = [
            key
            for key in before.members
            if (before.is_member(key) or key in keys) and not after.is_member(key)
        ]
        voided = [
            key for key in before.members if after.members[key].state in (State.COMPROMISED, State.VOID)
        ]
        left = [key for key in keys if after.members[key].state is State.LEFT]
        standing = replica.indexer.standing
        counted = Counter(
            accept_late or standing(key).counts(u)
            for key in left
            for u in replica.store.unerased_units_by(key)
        )
        revoked: Revoked = {
            "members": sorted(map(node_id, gone)),
            "units": counted[True],
            "late_units": counted[False],
            "complete": in_sync >= keys or in_sync >= set(filter(after.is_member, after.members)),
            "voided_units": sum(live.get(key, 0) for key in voided),
            "consequences": [],
        }
        revoked["consequences"] = [*_who_goes(before, gone, keys), *_what_counts(revoked, compromised)]
        if revoked["complete"] and not compromised and any(map(before.is_member, keys - in_sync)):
            revoked["consequences"].append(
                "It is not in sync, so any lessons that it has not sent are left out."
            )
        return revoked

    def _find(self, typed: str, compromised: bool) -> tuple[set[bytes], set[bytes]]:
        """The keys that were meant, and the seats to close."""
        try:
            members = find_members(self._replica, typed)
        except NotFound:
            if unused := find_seat(self._replica, typed):
                return set(), {unused}
            raise
        seats = {members[0].seat or members[0].key}
        # A node that left and came back holds two seats, and stays in while either is open.
        if len(members) == 1 and not compromised:
            seats |= self._replica.membership.seats_of(members[0].key)
        return {member.key for member in members}, seats

    def _heads(self, key: bytes, accept_late: bool) -> list[bytes]:
        """Of what counts now, so that revoking a seat again lets in nothing that it wrote in between."""
        counts, links = self._replica.indexer.standing(key).counts, self._replica.store.links_by(key)
        links = {id_: previous for id_, previous in links.items() if accept_late or counts(id_)}
        return sorted(links.keys() - links.values())


def _who_goes(membership: Membership, gone: list[bytes], on_the_seat: set[bytes]) -> list[str]:
    if not gone:
        return ["Withdraws the ticket. No node has this seat."]
    said = []
    if own := [key for key in gone if key in on_the_seat]:
        said.append(f"Removes {_counted(len(own), 'node')}: {_names(membership, own)}.")
    if invited := [key for key in gone if key not in on_the_seat]:
        said.append(
            f"Also removes {_counted(len(invited), 'node')} that it invited: {_names(membership, invited)}."
        )
    return said


def _what_counts(revoked: Revoked, compromised: bool) -> list[str]:
    if not revoked["members"]:
        return []
    if compromised:
        return [
            f"None of their records count, so the pool loses {_counted(revoked['voided_units'], 'lesson')}."
        ]
    said = [f"What this node has seen from it still counts: {_counted(revoked['units'], 'lesson')}."]
    again = f"`fedke revoke {revoked['members'][0]} --accept-late`"
    if late := revoked["late_units"]:
        said.append(f"Not counted, as it came later: {_counted(late, 'lesson')}. {again} lets that in.")
    elif not revoked["complete"]:
        said.append(
            "A member that is away may hold more, which will not count. "
            f"Once it is back, {again} lets that in."
        )
    return said


def _names(membership: Membership, keys: list[bytes]) -> str:
    """A fleet's nodes share one name."""
    names = list(dict.fromkeys(seat_name(membership.members[key]) or node_id(key) for key in keys))
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
