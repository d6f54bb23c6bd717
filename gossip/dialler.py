"""Makes and remakes a node's outbound connections: directly if it can, and otherwise through a relay."""

import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import trio

from ..crypto.membership import Refusal
from . import dialling
from .address_book import AddressBook
from .addresses import parse_for
from .connection import Connection
from .door import Door
from .errors import PeerError, Refused, contained
from .host import UNPROVEN_SECONDS, Host
from .pacing import Alarm
from .relay import Relay

MAX_DIALS = 32
HEARSAY_TRIES = 3  # Of a member that a peer can reach, before we conclude that we cannot.
SWEEP_SECONDS = 5.0  # Between dials to the long absent, however many they are.
REFUSED_SECONDS = 60.0

_UPKEEP_SECONDS = 1.0


class _Route(NamedTuple):
    key: bytes
    relayed: bool = False


class Dialler:
    def __init__(
        self,
        host: Host,
        door: Door,
        book: AddressBook,
        relay: Relay,
        connections: Callable[[], Mapping[bytes, Connection]],
        converse: Callable[[Connection, Sequence[str]], Awaitable[None]],
    ) -> None:
        self._host, self._door, self._book, self._relay = host, door, book, relay
        self._connections, self._converse = connections, converse
        self._nursery: trio.Nursery
        self._upkeep = Alarm()
        self._dials = trio.CapacityLimiter(MAX_DIALS)
        self._busy: dict[_Route, Alarm] = {}  # Ringing one cuts its back-off short.
        self._failures: Counter[_Route] = Counter()
        self._tried_at: dict[bytes, float] = {}
        self._sweep_at = -math.inf
        self.refusals: dict[bytes, Refusal] = {}  # Since our last good connection to each.

    async def run(self, is_member: Callable[[bytes], bool]) -> None:
        async with trio.open_nursery() as self._nursery:
            while True:
                self._review(is_member)
                await self._upkeep.wait(_UPKEEP_SECONDS)

    def afresh(self, key: bytes) -> None:
        """Something has changed, so a dial may work now."""
        for route in (_Route(key), _Route(key, relayed=True)):
            self._failures.pop(route, None)
            if route in self._busy:
                self._busy[route].ring()
        self._upkeep.ring()

    def _review(self, is_member: Callable[[bytes], bool]) -> None:
        connections, book = self._connections(), self._book
        direct = {key for key, connection in connections.items() if not connection.wire.relay}
        absent, nearby = book.absent(), book.nearby()
        # A member that is connected through a relay is dialled as if it were absent, to get rid of the relay.
        likely = {*absent[: dialling.RECENT], *connections}
        likely |= {key for key in nearby if self._failures[_Route(key)] < HEARSAY_TRIES}
        members = set(filter(is_member, {*absent, *nearby, *connections}))
        failing = {key for key in members if key not in likely or _Route(key) in self._failures}
        wanted, surplus = dialling.plan(self._host.identity.key, members, direct, failing)
        for key, connection in connections.items():
            # Only the dialler gives a connection up: the other end may be all that it can reach.
            if not is_member(key) or (key in surplus and connection.outbound):
                connection.close()
        if not connections:
            self._search(absent)
        for key in wanted:
            if key in likely:
                self._start(_Route(key))
        unlikely = set(wanted) - likely
        self._sweep([key for key in dict.fromkeys([*absent, *nearby]) if key in unlikely])
        self._seek_relays([key for key in wanted if key in nearby and key in failing], connections)

    def _search(self, absent: Sequence[bytes]) -> None:
        """A node that is alone tries everyone once, the last seen first."""
        room = max(0, dialling.RECENT - self._dials.borrowed_tokens)
        for key in [key for key in absent if key not in self._tried_at][:room]:
            self._start(_Route(key))

    def _sweep(self, unlikely: Sequence[bytes]) -> None:
        """They are never forgotten, or a long partition would last for good."""
        if unlikely and trio.current_time() >= self._sweep_at:
            self._sweep_at = trio.current_time() + SWEEP_SECONDS
            self._start(_Route(min(unlikely, key=lambda key: self._tried_at.get(key, -math.inf))))

    def _seek_relays(self, unreachable: Sequence[bytes], connected: Collection[bytes]) -> None:
        sought = {*connected, *(route.key for route in self._busy if route.relayed)}
        others = [key for key in unreachable if key not in sought and key not in self.refusals]
        for key in others[: max(0, dialling.NEIGHBOURS - len(sought))]:
            self._start(_Route(key, relayed=True))

    def _start(self, route: _Route) -> None:
        if route not in self._busy:
            self._busy[route] = Alarm()
            self._tried_at[route.key] = trio.current_time()
            self._nursery.start_soon(self._dial, route)

    async def _dial(self, route: _Route) -> None:
        refused = False
        with contained("An outbound connection"):
            try:
                await self._visit(await self._connect(route))
            except Refused as refusal:
                self.refusals[route.key], refused = refusal.reason, True
        self._failures[route] += 1
        self._upkeep.ring()
        pause = REFUSED_SECONDS if refused else dialling.back_off(self._failures[route])
        await self._busy[route].wait(pause * random.uniform(0.5, 1.0))
        del self._busy[route]
        self._upkeep.ring()

    async def _connect(self, route: _Route) -> Connection:
        async with self._dials:
            existing = self._connections().get(route.key)
            if existing and (route.relayed or not existing.wire.relay):
                raise PeerError("dialled us first")
            if not route.relayed:
                return await self._host.dial(parse_for(route.key, self._book.known.get(route.key, ())))
            if relays := self._book.relays_to(route.key):
                return await self._relay.dial(route.key, random.choice(relays))
            raise PeerError("has left its relay")

    async def _visit(self, connection: Connection) -> None:
        async with connection.running():
            told = None
            with trio.move_on_after(UNPROVEN_SECONDS):
                told = await self._door.enter(connection)
            if told is not None:
                await self._converse(connection, told)
