"""How units and keys are shown in JSON, and found again from what a user types."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from ...crypto.membership import Member
from ...crypto.seats import read_invite
from ...gossip.addresses import peer_id
from ...knowledge.index.tables import Entry
from ...knowledge.pool.utility import ONE
from ..errors import FedkeError, NotFound
from ..storage.clock import now
from ..storage.drafts import Drafts
from ..storage.replica import Replica
from .learn.reports import LessonFields, lesson_fields

UnitId = Annotated[str, Field(description="A unit's id, or its first 6 or more characters.")]

_LAST_SECOND = 253_402_300_799  # Of the year 9999. A record's time is only its author's claim.


class UnitView(LessonFields):
    id: str
    author: str
    score: float
    created: str
    framework: str
    parents: list[str]
    folded_under: str | None
    variants: int
    harmful: bool  # The team has withdrawn it.
    approved: bool  # A person wrote or approved it.
    confirmations: int
    pinned: bool
    replaced_by: str | None


class Found(UnitView):
    relevance: float
    near: bool  # It resembles the query, but an agent would not be told it.
    challenger: bool
    waiting: bool  # For review. Only the client that it came from gets it.
    risks: list[str]  # Why no agent gets it until a person approves.


def unit_view(entry: Entry) -> UnitView:
    lesson = entry.lesson
    return {
        "id": entry.id.hex(),
        **lesson_fields(lesson),
        "author": node_id(entry.author),
        "score": entry.score / ONE,
        "created": timestamp(entry.time),
        "framework": lesson.framework,
        "parents": [parent.hex() for parent in lesson.parents],
        "folded_under": entry.parent.hex() if entry.parent else None,
        "variants": entry.variants,
        "harmful": bool(entry.withdrawal),
        "approved": lesson.approved,
        "confirmations": entry.confirmations,
        "pinned": entry.pinned,
        "replaced_by": entry.successor.hex() if entry.successor else None,
    }


@lru_cache(maxsize=4096)
def node_id(key: bytes) -> str:
    """The libp2p peer id of an Ed25519 key, as it stands at the end of the node's addresses."""
    return str(peer_id(key))


def timestamp(milliseconds: int) -> str:
    return datetime.fromtimestamp(min(milliseconds // 1000, _LAST_SECOND), UTC).isoformat()[:19] + "Z"


def find_unit(replica: Replica, typed: str) -> Entry:
    prefix = typed.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{6,64}", prefix):
        raise FedkeError(
            "A unit's id is 6 to 64 hexadecimal digits. `fedke list` and `fedke query` show ids."
        )
    found = replica.catalogue.starting_with(prefix, 2)
    if not found:  # It may be the id that the lesson had while it waited for review.
        became = Drafts(replica.store.database).approved_as(prefix)
        found = replica.catalogue.get(became)
        prefix = became[0].hex() if len(became) == 1 else prefix
    match found:
        case [entry]:
            return entry
        case [] if retraction := replica.retraction_starting(prefix):
            successor = f" Its new version is {retraction.successor.hex()}." if retraction.successor else ""
            raise NotFound(f"That unit was retracted by {node_id(retraction.by)}.{successor}")
        case []:
            raise NotFound(f"No live unit has the id {prefix}. `fedke list` shows the pool.")
    raise FedkeError(f"Several units' ids start with {prefix}. Give more of the id.")


def find_members(replica: Replica, typed: str) -> list[Member]:
    """One by its node id, or by the end of that; or all who share the seat of that name."""
    typed = typed.strip()
    members = replica.membership.members.values()
    found = [m for m in members if len(typed) >= 6 and node_id(m.key).endswith(typed)]
    if len(found) > 1:
        raise _several(typed)
    if not found and (seat := find_seat(replica, typed)):
        found = [member for member in members if member.seat == seat]
    if not found:
        raise NotFound(f"No member has the id or name {typed[:60]!r}. `fedke members` lists them.")
    return found


def find_member(replica: Replica, typed: str) -> Member:
    member, *others = find_members(replica, typed)
    if others:
        raise _several(typed)
    return member


def find_seat(replica: Replica, typed: str) -> bytes | None:
    """By its id or its name. A ticket that was never used has a name only while it can still be."""
    typed, membership = typed.strip(), replica.membership
    taken = {member.seat for member in membership.members.values()}
    seats = []
    for seat, record in membership.invites.items():
        if (invite := read_invite(record)) and typed:
            is_spent = seat in membership.revokes or invite.has_expired(now())
            if typed == seat.hex() or (typed == invite.name and (seat in taken or not is_spent)):
                seats.append(seat)
    if len(seats) > 1:
        unused = [seat.hex() for seat in seats if seat not in taken]
        raise _several(typed, f", or for the unused ticket {unused[-1]}" if unused else "")
    return seats[0] if seats else None


def _several(typed: str, or_else: str = "") -> FedkeError:
    return FedkeError(
        f"Several match {typed.strip()[:60]!r}. Give the whole id from `fedke members`{or_else}."
    )


def seat_name(member: Member) -> str:
    invite = read_invite(member.invite) if member.invite else None
    return invite.name if invite else ""
