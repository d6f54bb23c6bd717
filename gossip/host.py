"""The node's place on the network: it listens, dials, and yields connections whose peer's key is proved."""

import errno
import socket
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

import trio

from ..crypto.identity import Identity
from .addresses import Address, distinct, on_interfaces, parse
from .connection import Connection
from .errors import CannotListen, NetworkError, PeerError, Unreachable, contained
from .wire import SocketWire, Wire
from .workarounds import new_upgrader

DIAL_SECONDS = 6.0  # Time for TCP to repeat a lost SYN twice, and for the handshake.
DIAL_STAGGER_SECONDS = 0.25  # From Happy Eyeballs, RFC 8305.
UNPROVEN_SECONDS = 10.0
MAX_UNPROVEN = 64

_FAMILIES = {"dns4": socket.AF_INET, "dns6": socket.AF_INET6}

# Serves a connection, and calls its second argument once the peer has passed the door.
Handler = Callable[[Connection, Callable[[], None]], Awaitable[None]]


class Host:
    def __init__(
        self, identity: Identity, listeners: Sequence[trio.SocketListener], announce: Sequence[Address]
    ) -> None:
        self.identity = identity
        self._listeners = listeners
        self._announce = announce
        self._bound = [_bound_address(listener) for listener in listeners]
        self._upgrader = new_upgrader(identity)
        self._unproven: dict[trio.CancelScope, str] = {}  # Where each comes from, oldest first.

    @property
    def addresses(self) -> list[str]:
        """Announced ones first and loopback last. Read afresh, because a laptop changes networks."""
        found = [address for bound in self._bound for address in on_interfaces(bound)]
        ordered = [*self._announce, *sorted(found, key=lambda address: address.is_loopback)]
        return distinct(str(replace(address, key=self.identity.key)) for address in ordered)

    async def dial(self, addresses: Sequence[Address]) -> Connection:
        """Races the addresses, each a little after the one before, and keeps the first to prove its key."""
        connections: list[Connection] = []
        problems = dict.fromkeys(addresses, "no answer")

        async def attempt(address: Address, failed: trio.Event) -> None:
            with trio.move_on_after(DIAL_SECONDS):
                try:
                    connection = await self.secure(SocketWire(await _connect(address)), address.key or b"")
                    connection.dialled = address
                    connections.append(connection)
                    nursery.cancel_scope.cancel()
                except (OSError, UnicodeError) as error:
                    unknown = isinstance(error, socket.gaierror | UnicodeError)
                    problems[address] = "unknown name" if unknown else "cannot connect"
                except PeerError:
                    problems[address] = "something other than that node answered"
            failed.set()

        try:
            async with trio.open_nursery() as nursery:
                for address in addresses:
                    failed = trio.Event()
                    nursery.start_soon(attempt, address, failed)
                    with trio.move_on_after(DIAL_STAGGER_SECONDS):
                        await failed.wait()
            if connections:
                return connections.pop(0)
        finally:
            for spare in connections:
                spare.close()
        tried = ", ".join(f"{each.host} port {each.port} ({why})" for each, why in problems.items())
        raise Unreachable(
            f"Could not reach {tried}.\nCheck that the node is running, and that no firewall blocks its port."
        )

    async def secure(self, wire: Wire, key: bytes) -> Connection:
        """As the dialler. Raises PeerError unless the holder of `key` is at the other end."""
        return await Connection.upgrade(wire, self._upgrader, key)

    async def serve(self, handler: Handler) -> None:
        """Until cancelled. Before this is called, peers that dial wait unanswered."""
        async with trio.open_nursery() as nursery:
            for listener in self._listeners:
                nursery.start_soon(self._accept, listener, handler, nursery)
            await trio.sleep_forever()

    async def _accept(self, listener: trio.SocketListener, handler: Handler, nursery: trio.Nursery) -> None:
        while True:
            try:
                stream = await listener.accept()
            except OSError:  # Out of file descriptors or memory, which passes.
                await trio.sleep(0.1)
            else:
                with suppress(OSError):
                    nursery.start_soon(self.greet, SocketWire(stream), handler)

    async def greet(self, wire: Wire, handler: Handler) -> None:
        """Serves a peer that dialled us, and then hangs up."""
        with contained("An inbound connection"), trio.move_on_after(UNPROVEN_SECONDS) as scope:

            def proven() -> None:
                scope.deadline = float("inf")
                self._unproven.pop(scope, None)

            self._unproven[scope] = wire.source
            try:
                self._make_room()
                await handler(await Connection.upgrade(wire, self._upgrader, None), proven)
            finally:
                self._unproven.pop(scope, None)
                wire.hang_up()

    def _make_room(self) -> None:
        """Drops the oldest from the busiest IP address, so that idle sockets cannot lock members out."""
        if len(self._unproven) > MAX_UNPROVEN:
            [(busiest, _)] = Counter(self._unproven.values()).most_common(1)
            oldest = next(scope for scope, ip in self._unproven.items() if ip == busiest)
            del self._unproven[oldest]
            oldest.cancel()


@asynccontextmanager
async def open_host(
    identity: Identity, listen: Sequence[str], announce: Sequence[str] = ()
) -> AsyncIterator[Host]:
    """Raises CannotListen, or NetworkError for a malformed announce address."""
    announced = [parse(text) for text in announce]
    async with AsyncExitStack() as stack:
        listeners = [await stack.enter_async_context(each) for text in listen for each in await _listen(text)]
        yield Host(identity, listeners, announced)


async def _listen(text: str) -> Sequence[trio.SocketListener]:
    try:
        address = parse(text)
    except NetworkError as error:
        raise CannotListen(str(error)) from error
    if address.ip is None:
        raise CannotListen(f"Cannot listen on the name in {text}. Give an IP address, and announce the name.")
    try:
        return await trio.open_tcp_listeners(address.port, host=address.host)
    except OSError as error:
        taken = error.errno == errno.EADDRINUSE
        cause = f"port {address.port} is in use, perhaps by another node" if taken else error.strerror
        raise CannotListen(
            f"Cannot listen on {text}: {cause}.\nChoose another with --listen; port 0 picks a free port."
        ) from error


def _bound_address(listener: trio.SocketListener) -> Address:
    host, port = listener.socket.getsockname()[:2]
    return Address("ip6" if listener.socket.family == socket.AF_INET6 else "ip4", host, port, None)


async def _connect(address: Address) -> trio.SocketStream:
    host = address.host
    if family := _FAMILIES.get(address.scheme):
        host = str((await trio.socket.getaddrinfo(host, address.port, family, socket.SOCK_STREAM))[0][4][0])
    return await trio.open_tcp_stream(host, address.port)
