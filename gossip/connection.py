"""One authenticated connection. Circuits apart, it carries one stream of a protocol in each direction."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, cast

import trio
from libp2p.abc import IMuxedStream
from libp2p.custom_types import TProtocol
from libp2p.io.abc import ReadWriteCloser
from libp2p.network.connection.raw_connection import RawConnection
from libp2p.protocol_muxer.multiselect import Multiselect
from libp2p.protocol_muxer.multiselect_client import MultiselectClient
from libp2p.protocol_muxer.multiselect_communicator import MultiselectCommunicator
from libp2p.stream_muxer.yamux.yamux import Yamux, YamuxStream
from libp2p.transport.upgrader import TransportUpgrader

from ..crypto.packing import Malformed, pack, unpack
from .addresses import Address, key_of, peer_id
from .errors import PeerError
from .wire import Wire
from .workarounds import MAX_READ_BYTES, WholeReads, fix_window, forget_stream, pace_frames, unread_bytes

# What may be read before the door has passed the peer. A peer that we dialled sends the network record.
MAX_UNPROVEN_BYTES = 64 * 1024
MAX_UNPROVEN_BYTES_DIALLED = 512 * 1024
MAX_STREAMS = 40  # Nine, the circuits of both sides, and a few that are closing.
NEGOTIATION_SECONDS = 10

_LENGTH_BYTES = 4
_SIP_BYTES = 32 * 1024


@contextmanager
def _peers_fault() -> Iterator[None]:
    """On bad input libp2p raises anything, from its own errors to protobuf's and Unicode's."""
    try:
        yield
    except PeerError:
        raise
    except Exception as error:
        raise PeerError(repr(error)) from error


class Stream(WholeReads):
    """Raw bytes, or msgpack messages behind their length. Every failure is a PeerError."""

    def __init__(self, stream: IMuxedStream) -> None:
        super().__init__(self._next_bytes)
        self._stream = cast(YamuxStream, stream)
        self._read_bytes = MAX_READ_BYTES
        self._writing = trio.Lock()

    async def _next_bytes(self) -> bytes:
        with _peers_fault():
            return await self._stream.read(self._read_bytes)

    async def write(self, data: bytes) -> None:
        async with self._writing:
            with _peers_fault():
                await self._stream.write(data)

    async def send(self, message: Any) -> None:
        data = pack(message)
        await self.write(len(data).to_bytes(_LENGTH_BYTES) + data)

    async def receive(self, max_bytes: int) -> Any:
        length = int.from_bytes(await self.read(_LENGTH_BYTES))
        if length > max_bytes:
            raise PeerError(f"announced a message of {length} bytes")
        try:
            return unpack(await self.read(length))
        except Malformed as error:
            raise PeerError(str(error)) from error

    def hold_back(self) -> None:
        """For a reader that may be slow. The writer waits, but gets credit often enough not to give up."""
        fix_window(self._stream)
        self._read_bytes = _SIP_BYTES

    async def discard(self) -> None:
        forget_stream(self._stream)
        with suppress(PeerError), _peers_fault():
            await self._stream.reset()

    @property
    def negotiator(self) -> MultiselectCommunicator:
        return MultiselectCommunicator(cast(ReadWriteCloser, self))


class Connection:
    """Does nothing until `running` is entered, and is closed when that is left."""

    def __init__(self, wire: Wire, muxer: Yamux, key: bytes) -> None:
        self.wire = wire
        self.key = key  # Proved by the Noise handshake.
        self.outbound = muxer.is_initiator
        self.dialled: Address | None = None  # What we dialled, unless a relay is between us.
        self._muxer = muxer
        self._protocols = Multiselect()
        self._arrivals: dict[str, trio.Event] = {}
        self._arrived: dict[str, Stream] = {}
        self._handlers: dict[str, Callable[[Stream], Awaitable[None]]] = {}
        self._scope = trio.CancelScope()
        wire.unread = lambda: unread_bytes(muxer)

    @classmethod
    async def upgrade(cls, wire: Wire, upgrader: TransportUpgrader, expected: bytes | None) -> "Connection":
        """Secures and multiplexes a wire, or closes it. Only the dialler expects a key."""
        outbound = expected is not None
        wire.allowance = MAX_UNPROVEN_BYTES_DIALLED if outbound else MAX_UNPROVEN_BYTES
        try:
            with _peers_fault():
                raw = RawConnection(cast(ReadWriteCloser, wire), outbound)
                secured = await upgrader.upgrade_security(
                    raw, outbound, peer_id(expected) if expected else None
                )
                pace_frames(secured)
                peer = secured.get_remote_peer()
                if (key := key_of(peer.to_bytes())) is None:
                    raise PeerError("its key is not Ed25519")
                return cls(wire, cast(Yamux, await upgrader.upgrade_connection(secured, peer)), key)
        except BaseException:
            wire.hang_up()
            raise

    @property
    def address(self) -> str:
        return str(self.dialled or f"{self.wire.place}/p2p/{peer_id(self.key)}")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """When the connection ends, the body is cancelled and PeerError raised. Raises no groups."""
        errors: list[BaseException] = []
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._run_muxer)
                    nursery.start_soon(self._take_streams, nursery)
                    yield
                    nursery.cancel_scope.cancel()
        except* Exception as group:
            errors = list(_leaves(group))
        finally:
            self.wire.hang_up()
        if errors:
            raise min(errors, key=lambda error: isinstance(error, PeerError))  # Ours matters more.
        if self._scope.cancelled_caught:
            raise PeerError("was dropped")

    def close(self) -> None:
        self._scope.cancel()
        self.wire.hang_up()

    def trust(self) -> None:
        self.wire.allowance = math.inf

    def offer(self, *protocols: str) -> None:
        """Lets the peer open one stream of each. It is told that any other protocol is not available."""
        for protocol in protocols:
            self._arrivals[protocol] = trio.Event()
            self._protocols.add_handler(TProtocol(protocol), None)

    def handle(self, protocol: str, handler: Callable[[Stream], Awaitable[None]]) -> None:
        """Lets the peer open any number of streams. Each is discarded when its handler returns."""
        self._handlers[protocol] = handler
        self._protocols.add_handler(TProtocol(protocol), None)

    async def accept(self, protocol: str) -> Stream:
        await self._arrivals[protocol].wait()
        return self._arrived[protocol]

    async def open(self, protocol: str) -> Stream:
        with _peers_fault():
            stream = Stream(await self._muxer.open_stream())
        try:
            with _peers_fault():
                await MultiselectClient().select_one_of(
                    [TProtocol(protocol)], stream.negotiator, NEGOTIATION_SECONDS
                )
        except PeerError:
            await stream.discard()
            raise
        return stream

    async def _run_muxer(self) -> None:
        with _peers_fault():
            await self._muxer.start()
        raise PeerError("closed the connection")

    async def _take_streams(self, nursery: trio.Nursery) -> None:
        # Tasks are counted too, because the peer can reset a stream faster than its task ends.
        while max(len(self._muxer.streams), len(nursery.child_tasks)) <= MAX_STREAMS:
            with _peers_fault():
                nursery.start_soon(self._negotiate, await self._muxer.accept_stream())
        raise PeerError("opened too many streams")

    async def _negotiate(self, muxed: IMuxedStream) -> None:
        stream, protocol = Stream(muxed), None
        with suppress(PeerError), _peers_fault():
            protocol, _ = await self._protocols.negotiate(stream.negotiator, NEGOTIATION_SECONDS)
        if protocol in self._handlers:
            await self._handlers[protocol](stream)
        elif protocol and protocol not in self._arrived:
            self._arrived[protocol] = stream
            self._arrivals[protocol].set()
            return
        await stream.discard()


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
