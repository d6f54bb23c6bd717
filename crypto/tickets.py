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

    @property
    def network(self) -> bytes:
        return self.invite.network

    def encode(self) -> str:
        """Letters, digits, - and _ only, so that it needs no quoting in a shell."""
        data = pack([list(self.addresses), self.invite.encode(), self.seat.secret])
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
        case [list(addresses), bytes(invite), bytes(secret)] if all(type(a) is str for a in addresses):
            ticket = Ticket(tuple(addresses), records.verify(invite), Identity(secret))
            offer = read_invite(ticket.invite)
            if offer and offer.seat_key == ticket.seat.key:
                return ticket
    raise ValueError("not addresses, an invite and its secret")


def _check(data: bytes) -> bytes:
    return sha256(data).digest()[:_CHECK_BYTES]
