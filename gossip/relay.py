"""Circuits: two members that cannot connect to each other do so inside their connections to a third.

The relay only copies bytes. The two ends run Noise and the door over them, as they would over TCP.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import trio

from ..crypto.identity import KEY_BYTES
from .connection import Connection, Stream
from .errors import PeerError, contained
from .host import UNPROVEN_SECONDS, Handler, Host
from .pacing import Rate
from .wire import Pipe

HOP = "/fedke/hop/1"  # From the dialler to the relay: the target's key, and then the circuit's bytes.
STOP = "/fedke/stop/1"  # From the relay to the target: the circuit's bytes.

MAX_RELAYED = 128  # Circuits that this node joins up for others.
MAX_CIRCUITS = 12  # Opened by each side of one connection. A node seeks at most 8.
CIRCUITS_PER_SECOND = 10  # From one peer. Each costs its target a handshake.
BYTES_PER_SECOND = 4 * 1024 * 1024  # From one peer, over all its circuits.


class _Carrier:
    """A direct connection's circuits, each a stream on one side and a pipe on the other.

    A task that is cancelled while it uses a stream leaves half a frame on the connection. So only tasks
    that end with the connection touch the streams, and everyone else gets a pipe.
    """

    def __init__(self, connection: Connection, nursery: trio.Nursery) -> None:
        self._connection = connection
        self._nursery = nursery
        self._circuits: Counter[str] = Counter()
        self._arrivals = Rate(CIRCUITS_PER_SECOND)
        self._bytes = Rate(BYTES_PER_SECOND)

    def open(self, protocol: str) -> Pipe:
        if self._circuits["ours"] >= MAX_CIRCUITS:
            raise PeerError("cannot carry another circuit")
        near, far = Pipe.pair(self._connection.key)
        self._circuits["ours"] += 1
        self._nursery.start_soon(self._open, protocol, far)
        return near

    async def accept(self, use: Callable[[Pipe], None], stream: Stream) -> None:
        if self._circuits["theirs"] < MAX_CIRCUITS and self._arrivals.allows():
            near, far = Pipe.pair(self._connection.key)
            self._circuits["theirs"] += 1
            try:
                use(near)
                await self._carry(stream, far)
            finally:
                far.hang_up()
                self._circuits["theirs"] -= 1

    async def _open(self, protocol: str, pipe: Pipe) -> None:
        try:
            with suppress(PeerError):
                await self._carry(await self._connection.open(protocol), pipe)
        finally:
            pipe.hang_up()
            self._circuits["ours"] -= 1

    async def _carry(self, stream: Stream, pipe: Pipe) -> None:
        async def inward() -> None:
            with suppress(PeerError):
                while True:
                    data = await stream.read_some()
                    await self._bytes.wait(len(data))
                    await pipe.write(data)
            pipe.hang_up()

        stream.hold_back()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(inward)
            await _copy(pipe, stream)
            await stream.discard()
        await stream.discard()  # As it wakes, yamux's reader puts the stream back on the books.


class Relay:
    def __init__(self, host: Host, answer: Handler) -> None:
        self._host = host
        self._answer = answer
        self._carriers: dict[bytes, _Carrier] = {}
        self._nursery: trio.Nursery
        self.relayed = 0

    async def run(self, task_status: Any) -> None:
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            await trio.sleep_forever()

    async def serve(self, connection: Connection) -> None:
        """For a member that has passed the door. Circuits do not nest."""
        if connection.wire.relay:
            return
        async with trio.open_nursery() as nursery:
            carrier = self._carriers[connection.key] = _Carrier(connection, nursery)
            for protocol, job in ((HOP, self._hop), (STOP, self._stop)):
                connection.handle(protocol, partial(carrier.accept, partial(self._nursery.start_soon, job)))
            try:
                await trio.sleep_forever()
            finally:
                del self._carriers[connection.key]

    async def dial(self, key: bytes, via: bytes) -> Connection:
        pipe = self._open(via, HOP)
        try:
            with trio.move_on_after(UNPROVEN_SECONDS):
                await pipe.write(key)
                return await self._host.secure(pipe, key)
            raise PeerError("did not answer through the relay")
        except BaseException:
            pipe.hang_up()
            raise

    def _open(self, key: bytes, protocol: str) -> Pipe:
        if key not in self._carriers:
            raise PeerError("is not connected directly")
        return self._carriers[key].open(protocol)

    async def _stop(self, pipe: Pipe) -> None:
        await self._host.greet(pipe, self._answer)

    async def _hop(self, source: Pipe) -> None:
        with contained("A circuit"), trio.move_on_after(UNPROVEN_SECONDS) as scope:
            key = await source.read(KEY_BYTES)
            scope.deadline = float("inf")
            if self.relayed < MAX_RELAYED and key != source.relay:
                await self._join(source, self._open(key, STOP))
        source.hang_up()

    async def _join(self, source: Pipe, target: Pipe) -> None:
        async def one_way(reader: Pipe, writer: Pipe) -> None:
            await _copy(reader, writer)
            writer.hang_up()

        self.relayed += 1
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(one_way, source, target)
                nursery.start_soon(one_way, target, source)
        finally:
            self.relayed -= 1


async def _copy(reader: Pipe, writer: Pipe | Stream) -> None:
    with suppress(PeerError):
        while True:
            await writer.write(await reader.read_some())
    reader.hang_up()
