"""The payloads by which the founder names admins, and by which seats are closed and records withdrawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .identity import SIGNATURE_BYTES
from .records import ID_BYTES, MEMBERSHIP_KINDS, InvalidRecord, Kind, Record, from_parts

MAX_IDS = 48  # In one grant or revoke. Several records add up.


@dataclass(frozen=True, slots=True)
class Grant:
    key: bytes
    admin: bool
    # On removal: the admin's invites, revokes and retracts that the founder had seen. They are named one by
    # one, so that membership never waits for the units that lie between them in the admin's chain.
    acts: tuple[bytes, ...] = ()

    def body(self) -> dict[str, Any]:
        return {"key": self.key, "admin": self.admin, "acts": list(self.acts)}


@dataclass(frozen=True, slots=True)
class Revoke:
    seat: bytes  # For a guest, which has no seat, its key.
    compromised: bool
    heads: Collection[bytes] = ()  # Of the seat's chains. These and what precedes them still count.

    def body(self) -> dict[str, Any]:
        return {"seat": self.seat, "compromised": self.compromised, "heads": list(self.heads)}


@dataclass(frozen=True, slots=True)
class Retract:
    target: Record  # Only its header, which proves whose it is to a peer that never had it.
    successor: bytes | None = None
    # The units made from the target that its signer knew of, and could not erase. If this is given at all,
    # any other was made in ignorance of the retract, and whoever may erase it does.
    spares: tuple[bytes, ...] | None = None

    def body(self) -> dict[str, Any]:
        spares = {} if self.spares is None else {"spares": list(self.spares)}
        return {"header": self.target.header, "successor": self.successor, **spares}


def read_grant(record: Record) -> Grant | None:
    match record.body_if(Kind.GRANT):
        case {"key": bytes(key), "admin": bool(admin), "acts": list(acts)} if _are_ids(acts):
            return Grant(key, admin, tuple(acts))
    return None


def read_revoke(record: Record) -> Revoke | None:
    match record.body_if(Kind.REVOKE):
        case {"seat": bytes(seat), "compromised": bool(compromised), "heads": list(heads)}:
            return Revoke(seat, compromised, tuple(heads)) if _are_ids(heads) else None
    return None


def read_retract(record: Record) -> Retract | None:
    match record.body_if(Kind.RETRACT):
        case {"header": bytes(header), "successor": bytes() | None as successor}:
            try:
                target = from_parts(header, bytes(SIGNATURE_BYTES), None)
            except InvalidRecord:
                return None
            named = successor if successor and len(successor) == ID_BYTES else None
            listed = (record.body() or {}).get("spares")
            spares = tuple(listed) if type(listed) is list and _are_ids(listed) else None
            return None if target.kind in MEMBERSHIP_KINDS else Retract(target, named, spares)
    return None


def _are_ids(values: Sequence[Any]) -> bool:
    return all(type(value) is bytes for value in values)
