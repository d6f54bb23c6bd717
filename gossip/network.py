"""Keeps a replica connected to other members and converging with theirs."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import trio

from . import dialling, liveness
from .address_book import AddressBook
from .addresses import parse_for
from .broadcast import Broadcast
from .connection import Connection
from .door import Door
from .errors import PeerError, contained
from .host import UNPROVEN_SECONDS, Host
from .inventory import Inventory
from .pacing import Alarm
from .replica import Replica
from .sync import SYNC, Sync
from .workarounds import MESHSUB

MAX_PEERS = 128  # Far above what a node seeks, for the one server that many laptops can reach.
MAX_DIALS = 16
SYNC_NOW_SECONDS = 30.0

_UPKEEP_SECONDS = 1.0
_STABLE_SECONDS = 10.0  # A connection that ends sooner counts as a failure, so that redials back off.


@dataclass(frozen=True, slots=True)
class PeerStatistics:
    key: bytes
    address: str
    in_sync: bool
    # The rest count from the start of this connection.
    bytes_received: int
    round_trips: int
    records_pulled: int


@dataclass(frozen=True, slots=True)
class Statistics:
    peers: tuple[PeerStatistics, ...]


@dataclass(frozen=True, slots=True)
class _Peer:
    connection: Connection
    sync: Sync
    since: float
    gone: trio.Event


class Network:
    def __init__(self, host: Host, replica: Replica, sync_interval: float = 5.0) -> None:
        self._host = host
        self._key = host.identity.key
        self._replica = replica
        self._sync_interval = sync_interval
        self._peers: dict[bytes, _Peer] = {}
        self._inventory = Inventory(replica)
        self._book = AddressBook(replica, self._key, self._peers, self._dial_afresh)
        self._broadcast = Broadcast(host.identity, replica, self._nudge_all)
        self._door = Door(host, replica, (SYNC, MESHSUB, liveness.PING), self.publish)
        self._upkeep = Alarm()
        self._dials = trio.CapacityLimiter(MAX_DIALS)
        self._dialling: dict[bytes, Alarm] = {}  # Ringing one cuts its back-off short.
        self._failures: Counter[bytes] = Counter()

    async def run(self, task_status: Any = trio.TASK_STATUS_IGNORED) -> None:
        """Until cancelled. Cancellation waits for any call to the replica that is under way."""
        async with trio.open_nursery() as nursery:
            await nursery.start(self._broadcast.run)
            nursery.start_soon(self._host.serve, self._answer)
            nursery.start_soon(self._reload_addresses)
            task_status.started()
            while True:
                self._review_peers(nursery)
                await self._upkeep.wait(_UPKEEP_SECONDS)

    def publish(self, encoded: Sequence[bytes]) -> None:
        """Call on the trio thread once the records are stored. What does not fit is left to sync."""
        self._broadcast.publish(encoded)

    def statistics(self) -> Statistics:
        return Statistics(
            tuple(
                PeerStatistics(
                    key,
                    peer.connection.address,
                    peer.sync.in_sync,
                    peer.connection.wire.bytes_received,
                    peer.sync.round_trips,
                    peer.sync.downloads.received,
                )
                for key, peer in list(self._peers.items())
            )
        )

    async def sync_now(self) -> int:
        """Reconciles with the connected peers, and counts those that have stored all that we had.

        A peer that is still at work after SYNC_NOW_SECONDS is not counted.
        """
        count = len(await self._inventory.refresh())
        peers = list(self._peers.values())

        async def settle(peer: _Peer) -> None:
            async with trio.open_nursery() as either:

                async def wait() -> None:
                    await peer.sync.settle(count)
                    either.cancel_scope.cancel()

                either.start_soon(wait)
                await peer.gone.wait()
                either.cancel_scope.cancel()

        with trio.move_on_after(SYNC_NOW_SECONDS):
            async with trio.open_nursery() as nursery:
                for peer in peers:
                    nursery.start_soon(settle, peer)
        return sum(peer.sync.has_stored(count) for peer in peers)

    async def _reload_addresses(self) -> None:
        while True:
            with contained("Reading members' addresses"):
                await self._book.reload()
            await trio.sleep(min(self._sync_interval, 5.0))

    def _review_peers(self, nursery: trio.Nursery) -> None:
        is_member = self._replica.membership.is_member
        reachable = [key for key, addresses in self._book.known.items() if addresses]
        members = filter(is_member, {*reachable, *self._peers})
        to_dial, surplus = dialling.plan(self._key, members, self._peers, self._failures)
        for key, peer in self._peers.items():
            # Only the dialler gives a connection up: the other end may be all that it can reach.
            if not is_member(key) or (key in surplus and peer.connection.dialled):
                peer.connection.close()
        for key in to_dial:
            if key not in self._dialling:
                self._dialling[key] = Alarm()
                nursery.start_soon(self._dial, key)

    def _dial_afresh(self, key: bytes) -> None:
        self._failures.pop(key, None)
        if key in self._dialling:
            self._dialling[key].ring()
        self._upkeep.ring()

    async def _dial(self, key: bytes) -> None:
        with contained("An outbound connection"):
            async with self._dials:
                if key in self._peers:
                    raise PeerError("dialled us first")
                connection = await self._host.dial(parse_for(key, self._book.known.get(key, ())))
            async with connection.running():
                told = None
                with trio.move_on_after(UNPROVEN_SECONDS):
                    told = await self._door.enter(connection)
                if told is not None:
                    await self._converse(connection, told)
        self._failures[key] += 1
        self._upkeep.ring()
        await self._dialling[key].wait(dialling.back_off(self._failures[key]) * random.uniform(0.5, 1.0))
        del self._dialling[key]
        self._upkeep.ring()

    async def _answer(self, connection: Connection, proven: Callable[[], None]) -> None:
        async with connection.running():
            told = await self._door.answer(connection)
            proven()
            await self._converse(connection, told)

    async def _converse(self, connection: Connection, told: Sequence[str]) -> None:
        key = connection.key
        await self._make_way_for(connection)
        sync = Sync(
            connection, self._inventory, self._book, self._sync_interval, lambda: self._nudge_all(key)
        )
        peer = self._peers[key] = _Peer(connection, sync, trio.current_time(), trio.Event())
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._broadcast.serve, connection, sync.pull_soon)
                nursery.start_soon(liveness.watch, connection)
                nursery.start_soon(sync.run)
                with contained("Remembering a member's addresses"):
                    await self._book.met(connection, told)
        finally:
            del self._peers[key]
            peer.gone.set()
            if trio.current_time() - peer.since > _STABLE_SECONDS:
                self._dial_afresh(key)

    async def _make_way_for(self, new: Connection) -> None:
        if new.key == self._key:
            raise PeerError("holds this node's own key")
        while old := self._peers.get(new.key) or self._oldest_if_full():
            if old.connection.key == new.key:
                new_dialler, old_dialler = (self._key if c.dialled else c.key for c in (new, old.connection))
                if not dialling.replaces(new_dialler, old_dialler, trio.current_time() - old.since):
                    raise PeerError("is connected already")
            old.connection.close()
            await old.gone.wait()

    def _oldest_if_full(self) -> _Peer | None:
        """It has learnt other members' addresses by now, while a newcomer may know only ours."""
        if len(self._peers) < MAX_PEERS:
            return None
        return min(self._peers.values(), key=lambda peer: (bool(peer.connection.dialled), peer.since))

    def _nudge_all(self, but: bytes | None = None) -> None:
        for key, peer in self._peers.items():
            if key != but:
                peer.sync.nudge()
