"""A ticket is a bootstrap address: where members listen, a signed invite and its seat's secret."""

import base64
from dataclasses import dataclass
from hashlib import sha256

from . import records
from .identity import Identity
from .packing import pack, unpack
from .records import Record
from .seats import read_invite

PREFIX = "fedke1"
MAX_TICKET_CHARS = 16_384
_CHECK_BYTES = 4  # Nothing signs the addresses, and a slip in one would otherwise look like a dead host.


class InvalidTicket(ValueError):
    """The message says what to do about it."""


@dataclass(frozen=True, slots=True)
class Ticket:
    addresses: tuple[str, ...]
    invite: Record
    seat: Identity
    grant: Record | None = None  # Of the admin who signed the invite, for a door that has not heard of it.

    @property
    def authority(self) -> tuple[Record, ...]:
        return (self.grant, self.invite) if self.grant else (self.invite,)

    @property
    def network(self) -> bytes:
        return self.invite.network

    def encode(self) -> str:
        """Letters, digits, - and _ only, so that it needs no quoting in a shell."""
        data = pack(
            [list(self.addresses), self.seat.secret, self.invite.encode(), self.grant and self.grant.encode()]
        )
        return PREFIX + base64.urlsafe_b64encode(_check(data) + data).decode().rstrip("=")


def parse_ticket(text: str) -> Ticket:
    text = "".join(text.split())  # Mail and chat wrap long lines.
    if not text.startswith(PREFIX):
        raise InvalidTicket(f"That is not a ticket, which starts with {PREFIX}. Get one from `fedke invite`.")
    try:
        return _decode(text.removeprefix(PREFIX))
    except ValueError as error:
        raise InvalidTicket(
            "The ticket is damaged or cut short. Copy all of it again, or get a new one with `fedke invite`."
        ) from error


def _decode(text: str) -> Ticket:
    if len(text) > MAX_TICKET_CHARS:
        raise ValueError("too long")
    data = base64.urlsafe_b64decode(text + "==")
    if data[:_CHECK_BYTES] != _check(data[_CHECK_BYTES:]):
        raise ValueError("wrong check bytes")
    match unpack(data[_CHECK_BYTES:]):
        case [list(addresses), bytes(secret), bytes(invite), bytes() | None as grant]:
            ticket = Ticket(
                tuple(map(str, addresses)),
                records.verify(invite),
                Identity(secret),
                records.verify(grant) if grant else None,
            )
            offer = read_invite(ticket.invite)
            if offer and offer.seat_key == ticket.seat.key:
                return ticket
    raise ValueError("not addresses, an invite and its secret")


def _check(data: bytes) -> bytes:
    return sha256(data).digest()[:_CHECK_BYTES]
