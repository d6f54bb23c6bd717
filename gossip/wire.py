"""The bytes under a connection: a TCP socket, or one end of a circuit through a relay."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from ipaddress import ip_address

import trio

from .addresses import Address, peer_id
from .errors import PeerError
from .workarounds import WholeReads

MAX_UNREAD_BYTES = 8 * 1024 * 1024

_RECEIVE_BYTES = 64 * 1024


class Wire(WholeReads, ABC):
    """Limits what the peer can make us read and hold."""

    source: str  # The machine that the bytes come from.
    place: str  # A multiaddr without the peer's id.
    same_machine = False
    relay: bytes | None = None

    def __init__(self) -> None:
        super().__init__(self._next_bytes)
        self.allowance = math.inf
        self.unread: Callable[[], int] = lambda: 0
        self.heard_at = trio.current_time()
        self.bytes_received = 0

    @abstractmethod
    async def _receive(self) -> bytes: ...

    @abstractmethod
    async def write(self, data: bytes) -> None: ...

    @abstractmethod
    def hang_up(self) -> None: ...

    async def _next_bytes(self) -> bytes:
        data = await self._receive()
        self.heard_at = trio.current_time()
        self.bytes_received += len(data)
        if self.bytes_received > self.allowance or self.unread() > MAX_UNREAD_BYTES:
            self.hang_up()  # yamux swallows some errors and reads on.
            raise PeerError("sent more than it may")
        return data

    # libp2p expects these two of a transport.

    def get_remote_address(self) -> None:
        return None

    async def close(self) -> None:
        self.hang_up()


class SocketWire(Wire):
    def __init__(self, stream: trio.SocketStream) -> None:
        """Closes the socket and raises OSError if the peer has reset it already."""
        super().__init__()
        self._stream = stream
        try:
            self.source, port = stream.socket.getpeername()[:2]
        except OSError:
            self.hang_up()
            raise
        ip = ip_address(self.source)
        self.place = str(Address(f"ip{ip.version}", self.source, port, None))
        self.same_machine = ip.is_loopback or self.source == stream.socket.getsockname()[0]

    async def _receive(self) -> bytes:
        return await self._stream.receive_some(_RECEIVE_BYTES)

    async def write(self, data: bytes) -> None:
        await self._stream.send_all(data)

    def hang_up(self) -> None:
        self._stream.socket.close()


class Pipe(Wire):
    """In memory, and unbuffered. Either end may hang up or be cancelled at any moment."""

    def __init__(
        self, via: bytes, outgoing: trio.MemorySendChannel[bytes], incoming: trio.MemoryReceiveChannel[bytes]
    ) -> None:
        super().__init__()
        self._outgoing, self._incoming = outgoing, incoming
        self.relay = via
        self.source = self.place = f"/p2p/{peer_id(via)}/p2p-circuit"

    @classmethod
    def pair(cls, via: bytes) -> tuple["Pipe", "Pipe"]:
        there, back = (trio.open_memory_channel[bytes](0) for _ in range(2))
        return cls(via, there[0], back[1]), cls(via, back[0], there[1])

    async def _receive(self) -> bytes:
        try:
            return await self._incoming.receive()
        except (trio.EndOfChannel, trio.ClosedResourceError):
            return b""

    async def write(self, data: bytes) -> None:
        try:
            await self._outgoing.send(data)
        except (trio.BrokenResourceError, trio.ClosedResourceError) as error:
            raise PeerError("closed the circuit") from error

    def hang_up(self) -> None:
        self._outgoing.close()
        self._incoming.close()
