"""Warnings about the node's key: that it is in two places, or in too few."""

from collections.abc import Iterator

from ...storage.clock import now
from ...storage.notices import noted
from ...storage.replica import Replica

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
    if key != membership.founder:
        return
    others = [member for member in membership.members.values() if member.key != key]
    others = [member for member in others if membership.is_member(member.key)]
    if others and noted(replica.store, "backup") is None:
        yield _BACK_UP
    if any(member.seat for member in others) and not any(each.key in membership.admins for each in others):
        yield _NAME_AN_ADMIN
