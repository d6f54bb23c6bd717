"""The door: each side of a connection shows that it is a member before it gets anything else."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import trio

from ..crypto.membership import Membership, Refusal
from ..crypto.records import InvalidRecord, Kind, Record, verify
from .addresses import MAX_ADDRESSES, Address, distinct, parse, usable
from .connection import MAX_UNPROVEN_BYTES_DIALLED, Connection, Stream
from .errors import NetworkError, PeerError, Refused, Unreachable
from .host import UNPROVEN_SECONDS, Host
from .replica import Replica

DOOR = "/fedke/door/1"
MAX_HELLO_BYTES = 32 * 1024
MAX_CREDENTIALS = 16


@dataclass(frozen=True, slots=True)
class Welcome:
    network: Record
    records: Sequence[Record]  # The peer's credentials, and this node's own as the peer knows them.
    peer: bytes
    addresses: Sequence[str]  # The one that worked comes first.


async def knock(
    host: Host,
    addresses: Sequence[str],
    network: bytes | None,
    credentials_for: Callable[[bytes], Sequence[Record]],
) -> Welcome:
    """Joins by way of any of the addresses, and hangs up. `credentials_for` runs on the trio thread."""
    targets = _targets(addresses, host.identity.key)
    while True:
        connection = await host.dial(targets)
        try:
            with trio.fail_after(UNPROVEN_SECONDS):
                async with connection.running():
                    return await _visit(connection, network, credentials_for)
        except (PeerError, trio.TooSlowError) as error:
            targets = [target for target in targets if target.key != connection.key]
            if not targets:
                raise Unreachable(
                    f"The peer at {connection.address} did not answer as a member of the network.\n"
                    "Check the address and that both nodes run the same version, then try again."
                ) from error


def _targets(addresses: Sequence[str], own_key: bytes) -> list[Address]:
    targets = [parse(text) for text in dict.fromkeys(addresses)]
    for target in targets:
        if target.key is None:
            raise NetworkError(
                f"{target} lacks /p2p/ID. Copy the whole address from `fedke status` on that node."
            )
    others = [target for target in targets if target.key != own_key]
    if not others:
        raise NetworkError("That names no node other than this one. Give another member's address or ticket.")
    return sorted(others, key=lambda target: target.is_loopback)


async def _visit(
    connection: Connection, network: bytes | None, credentials_for: Callable[[bytes], Sequence[Record]]
) -> Welcome:
    stream = await connection.open(DOOR)
    reply = await _say_hello(stream, network, credentials_for(network) if network else (), stay=False)
    match reply:
        case ["open", bytes(told)] if network is None and len(told) == 32:
            network = told
            reply = await _say_hello(stream, network, credentials_for(network), stay=False)
    match reply:
        case ["welcome", bytes(encoded), list(shown), list(addresses)]:
            [founding], records = _verified([encoded]), _verified(shown)
        case _:
            raise PeerError("did not welcome or refuse")
    if founding.kind != Kind.NETWORK or founding.payload is None or network not in (None, founding.id):
        raise PeerError("sent the wrong network record")
    # Use and expiry are not judged: the peer's own ticket may have run out long after it joined.
    membership = Membership(founding, records)
    if not membership.is_member(connection.key):
        raise PeerError("is not a member")
    known = distinct([connection.address, *_told(connection, addresses)])
    seated = [record for key in membership.members for record in membership.credentials(key)]
    return Welcome(founding, seated, connection.key, known)


async def _say_hello(stream: Stream, network: bytes | None, credentials: Sequence[Record], stay: bool) -> Any:
    await stream.send(["hello", network, [record.encode() for record in credentials], stay])
    match await stream.receive(MAX_UNPROVEN_BYTES_DIALLED):
        case ["refused", str(reason)] if reason in set(Refusal):
            raise Refused(Refusal(reason))
        case reply:
            return reply


class Door:
    """The door of a node that has a replica. Both methods return the addresses that the peer gave."""

    def __init__(
        self,
        host: Host,
        replica: Replica,
        protocols: Sequence[str],
        joined: Callable[[Sequence[bytes]], None],
    ) -> None:
        self._host = host
        self._replica = replica
        self._protocols = protocols  # What a peer may open once it has passed.
        self._joined = joined  # Told the records that made a new member.
        self._one_at_a_time = trio.CapacityLimiter(1)  # Or two holders of a one-use ticket could both pass.

    async def enter(self, connection: Connection) -> list[str]:
        """For a connection that we dialled."""
        stream = await connection.open(DOOR)
        match await _say_hello(stream, self._replica.membership.id, self._credentials(), stay=True):
            case ["welcome", None, list(shown), list(addresses)]:
                if refusal := await self._judge(connection.key, shown):
                    raise PeerError(f"was refused: {refusal}")
            case _:
                raise PeerError("did not welcome or refuse")
        self._let_in(connection)
        await stream.send(["addresses", self._addresses_for(connection)])
        return _told(connection, addresses)

    async def answer(self, connection: Connection) -> list[str]:
        """For a connection that the peer dialled. Returns only if the peer passes and stays."""
        connection.offer(DOOR)
        stream = await connection.accept(DOOR)
        membership = self._replica.membership
        hello = await stream.receive(MAX_HELLO_BYTES)
        match hello:
            case ["hello", None, *_] if membership.is_open and not membership.is_member(connection.key):
                await stream.send(["open", membership.id])
                hello = await stream.receive(MAX_HELLO_BYTES)
        match hello:
            case ["hello", bytes() | None as network, list(shown), bool(stay)]:
                ours = network in (None, membership.id)
                refusal = await self._judge(connection.key, shown) if ours else Refusal.OTHER_NETWORK
            case _:
                raise PeerError("did not say hello")
        if refusal:
            await stream.send(["refused", str(refusal)])
        else:
            if stay:
                self._let_in(connection)
            founding = None if stay else membership.network.encode()
            # A member that has lost its store gets its own credentials back.
            theirs = () if stay else self._replica.membership.credentials(connection.key)
            credentials = [record.encode() for record in (*self._credentials(), *theirs)]
            await stream.send(["welcome", founding, credentials, self._addresses_for(connection)])
        # The dialler is left to hang up, because yamux discards what is unread when a connection closes.
        match await stream.receive(MAX_HELLO_BYTES):
            case ["addresses", list(addresses)] if stay and not refusal:
                return _told(connection, addresses)
        raise PeerError("spoke out of turn")

    async def _judge(self, key: bytes, shown: list[Any]) -> Refusal | None:
        if self._replica.membership.is_member(key):
            return None
        refusal, stored = await trio.to_thread.run_sync(self._seat, key, shown, limiter=self._one_at_a_time)
        self._joined(stored)
        return refusal

    def _seat(self, key: bytes, shown: list[Any]) -> tuple[Refusal | None, list[bytes]]:
        try:
            records = _verified(shown)
        except PeerError:
            return Refusal.BAD_TICKET, []
        membership = self._replica.membership
        if refusal := membership.refusal(key, records, time.time_ns() // 1_000_000):
            return refusal, []
        # Only what seats this key: another key's join, shown alongside, has not been judged.
        encoded = [record.encode() for record in membership.with_records(records).credentials(key)]
        self._replica.ingest(encoded)
        if not self._replica.membership.is_member(key):
            return Refusal.BAD_TICKET, []
        self._replica.vouch_for(key)
        return None, encoded

    def _let_in(self, connection: Connection) -> None:
        connection.trust()
        connection.offer(*self._protocols)

    def _credentials(self) -> Sequence[Record]:
        membership, key = self._replica.membership, self._host.identity.key
        return membership.credentials(key) if membership.is_member(key) else ()

    def _addresses_for(self, connection: Connection) -> list[str]:
        return usable(
            self._host.addresses, self._host.identity.key, same_machine=connection.wire.same_machine
        )


def _told(connection: Connection, addresses: list[Any]) -> list[str]:
    return usable(addresses[:MAX_ADDRESSES], connection.key, same_machine=connection.wire.same_machine)


def _verified(shown: list[Any]) -> list[Record]:
    if len(shown) > MAX_CREDENTIALS or not all(type(each) is bytes for each in shown):
        raise PeerError("showed malformed credentials")
    try:
        return [verify(each) for each in shown]
    except InvalidRecord as error:
        raise PeerError(str(error)) from error
