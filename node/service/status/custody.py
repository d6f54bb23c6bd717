"""Warnings about the node's key and its tickets: that they are in too many hands, or in too few."""

from collections.abc import Iterator

from ....crypto.membership import Membership
from ...storage.clock import now
from ...storage.notices import noted
from ...storage.replica import Replica
from ..views import seat_name

_TWIN_MILLISECONDS = 86_400_000
_BACK_UP = "Nobody can name admins if this founder's key is lost. Save it with `fedke backup FILE`."
_NAME_AN_ADMIN = "Only this node can invite or revoke. Name a second admin with `fedke admin ID`."
REMINDERS = (_BACK_UP, _NAME_AN_ADMIN)  # Nothing is broken yet, so `doctor` passes.


def custody_warnings(replica: Replica) -> Iterator[str]:
    if noted(replica.store, "twin", since=now() - _TWIN_MILLISECONDS) is not None:
        yield (
            "Another node has used this node's key in the last day: its home was copied, or restored while "
            "it ran. Stop one of them, and join it from a new home with a ticket of its own."
        )
    membership, key = replica.membership, replica.identity.key
    if key in membership.admins:
        yield from _reused_tickets(membership)
    if key != membership.founder:
        return
    others = [member for member in membership.members.values() if member.key != key]
    others = [member for member in others if membership.is_member(member.key)]
    if others and noted(replica.store, "backup") is None:
        yield _BACK_UP
    if any(member.seat for member in others) and not any(each.key in membership.admins for each in others):
        yield _NAME_AN_ADMIN


def _reused_tickets(membership: Membership) -> Iterator[str]:
    """Such keys speak with that seat's voice, and stay when whoever made them is revoked."""
    holders = {member.seat: member for key, member in membership.members.items() if membership.is_member(key)}
    for seat, holder in holders.items():
        if seat and membership.spare_keys_on(seat):
            yield (
                f"More nodes have joined on the ticket of {seat_name(holder) or 'a member'} than it allows. "
                f"Unless you know them all, run `fedke revoke {seat.hex()}`, and invite its holder again."
            )
