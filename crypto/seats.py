"""The payloads by which a key gets a seat: an invite offers one, and a join takes it."""

from dataclasses import dataclass
from typing import Any

from .identity import Identity, is_signed_by
from .records import Kind, Record

MAX_NAME_CHARS = 100

_DOMAIN = b"fedke/seat/1\0"


@dataclass(frozen=True, slots=True)
class Invite:
    seat_key: bytes  # The ticket holds this key's secret.
    uses: int  # How many keys the door lets in on this seat; 0 for any number.
    expires: int  # Milliseconds; 0 for never.
    name: str = ""  # What the admin called the seat.

    def has_expired(self, now: int) -> bool:
        return 0 < self.expires < now

    def body(self) -> dict[str, Any]:
        return {"seat": self.seat_key, "uses": self.uses, "expires": self.expires, "name": self.name}


def read_invite(record: Record) -> Invite | None:
    match record.body_if(Kind.INVITE):
        case {"seat": bytes(seat_key), "uses": int(uses), "expires": int(expires), **more}:
            name = more.get("name")
            return Invite(seat_key, uses, expires, name[:MAX_NAME_CHARS] if isinstance(name, str) else "")
    return None


def join_body(invite: Record, seat: Identity, joiner: bytes) -> dict[str, Any]:
    """The proof names the joiner, so whoever sees a join cannot reuse it for another key."""
    return {"invite": invite.id, "proof": seat.sign(_DOMAIN + invite.id + joiner)}


def guest_join_body() -> dict[str, Any]:
    """Joins an open network, without a seat."""
    return {"invite": None}


def invite_named_by(join: Record) -> bytes | None:
    """The id of the join's invite; empty for a guest's join; None if the record is no join."""
    match join.body_if(Kind.JOIN):
        case {"invite": None}:
            return b""
        case {"invite": bytes(invite), "proof": bytes()} if invite:
            return invite
    return None


def proves_seat(join: Record, invite: Record) -> bool:
    match read_invite(invite), join.body():
        case Invite(seat_key=seat_key), {"proof": bytes(proof)}:
            return is_signed_by(seat_key, _DOMAIN + invite.id + join.author, proof)
    return False


def vouch_body(join: Record, confirms: bool = False) -> dict[str, Any]:
    """By the member whose door let the join in, so that other doors need not judge its use or expiry.

    An admin's that `confirms` it also keeps the key in, whatever others later do with its ticket.
    """
    return {"join": join.id, "confirms": True} if confirms else {"join": join.id}


def is_plain_vouch(record: Record) -> bool:
    return record.kind == Kind.VOUCH and (record.body() or {}).get("confirms") is not True


def join_named_by(vouch: Record) -> bytes | None:
    match vouch.body_if(Kind.VOUCH):
        case {"join": bytes(join)}:
            return join
    return None
