"""One authenticated connection, which carries at most one stream of each protocol in each direction."""

import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from ipaddress import ip_address
from typing import Any, cast

import trio
from libp2p.abc import IMuxedStream
from libp2p.custom_types import TProtocol
from libp2p.io.abc import ReadWriteCloser
from libp2p.network.connection.raw_connection import RawConnection
from libp2p.protocol_muxer.multiselect import Multiselect
from libp2p.protocol_muxer.multiselect_client import MultiselectClient
from libp2p.protocol_muxer.multiselect_communicator import MultiselectCommunicator
from libp2p.stream_muxer.yamux.yamux import Yamux
from libp2p.transport.upgrader import TransportUpgrader

from ..crypto.packing import Malformed, pack, unpack
from .addresses import Address, key_of, peer_id
from .errors import PeerError
from .workarounds import MAX_READ_BYTES, WholeReads, unread_bytes

# What may be read before the door has passed the peer. A peer that we dialled sends the network record.
MAX_UNPROVEN_BYTES = 64 * 1024
MAX_UNPROVEN_BYTES_DIALLED = 512 * 1024
MAX_UNREAD_BYTES = 8 * 1024 * 1024
MAX_STREAMS = 32
NEGOTIATION_SECONDS = 10

_LENGTH_BYTES = 4
_RECEIVE_BYTES = 64 * 1024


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
        self._stream = stream
        self._writing = trio.Lock()

    async def _next_bytes(self) -> bytes:
        with _peers_fault():
            return await self._stream.read(MAX_READ_BYTES)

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

    @property
    def negotiator(self) -> MultiselectCommunicator:
        return MultiselectCommunicator(cast(ReadWriteCloser, self))


class Wire(WholeReads):
    """The TCP socket under a connection, with limits on what the peer can make us read and hold."""

    def __init__(self, socket: trio.SocketStream, allowance: float) -> None:
        super().__init__(self._next_bytes)
        self._socket = socket
        self.allowance = allowance
        self.muxer: Yamux | None = None
        self.heard_at = trio.current_time()
        self.bytes_received = 0
        self.remote: tuple[str, int] = socket.socket.getpeername()[:2]
        own_ip = socket.socket.getsockname()[0]
        self.same_machine = self.remote[0] == own_ip or ip_address(self.remote[0]).is_loopback

    async def _next_bytes(self) -> bytes:
        data = await self._socket.receive_some(_RECEIVE_BYTES)
        self.heard_at = trio.current_time()
        self.bytes_received += len(data)
        if self.bytes_received > self.allowance or (
            self.muxer and unread_bytes(self.muxer) > MAX_UNREAD_BYTES
        ):
            self.hang_up()  # yamux swallows some errors and reads on.
            raise PeerError("sent more than it may")
        return data

    async def write(self, data: bytes) -> None:
        await self._socket.send_all(data)

    def get_remote_address(self) -> tuple[str, int]:
        return self.remote

    def hang_up(self) -> None:
        self._socket.socket.close()

    async def close(self) -> None:
        self.hang_up()


class Connection:
    """Does nothing until `running` is entered, and is closed when that is left."""

    def __init__(self, wire: Wire, muxer: Yamux, key: bytes, dialled: Address | None) -> None:
        self.wire = wire
        self.key = key  # Proved by the Noise handshake.
        self.dialled = dialled  # None if the peer dialled us.
        self._muxer = wire.muxer = muxer
        self._protocols = Multiselect()
        self._arrivals: dict[str, trio.Event] = {}
        self._arrived: dict[str, Stream] = {}
        self._scope = trio.CancelScope()

    @classmethod
    async def upgrade(
        cls, socket: trio.SocketStream, upgrader: TransportUpgrader, dialled: Address | None
    ) -> "Connection":
        """Secures and multiplexes a socket, or closes it."""
        outbound = dialled is not None
        try:
            with _peers_fault():
                wire = Wire(socket, MAX_UNPROVEN_BYTES_DIALLED if outbound else MAX_UNPROVEN_BYTES)
                raw = RawConnection(cast(ReadWriteCloser, wire), outbound)
                expected = peer_id(dialled.key) if dialled and dialled.key else None
                secured = await upgrader.upgrade_security(raw, outbound, expected)
                peer = secured.get_remote_peer()
                if (key := key_of(peer.to_bytes())) is None:
                    raise PeerError("its key is not Ed25519")
                return cls(wire, cast(Yamux, await upgrader.upgrade_connection(secured, peer)), key, dialled)
        except BaseException:
            socket.socket.close()
            raise

    @property
    def address(self) -> str:
        host, port = self.wire.remote
        return str(self.dialled or Address("ip6" if ":" in host else "ip4", host, port, self.key))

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

    async def accept(self, protocol: str) -> Stream:
        await self._arrivals[protocol].wait()
        return self._arrived[protocol]

    async def open(self, protocol: str) -> Stream:
        with _peers_fault():
            stream = Stream(await self._muxer.open_stream())
            await MultiselectClient().select_one_of(
                [TProtocol(protocol)], stream.negotiator, NEGOTIATION_SECONDS
            )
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
        stream = Stream(muxed)
        with suppress(PeerError), _peers_fault():
            protocol, _ = await self._protocols.negotiate(stream.negotiator, NEGOTIATION_SECONDS)
            if protocol and protocol not in self._arrived:
                self._arrived[protocol] = stream
                self._arrivals[protocol].set()
                return
        with _peers_fault():
            await muxed.reset()


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
