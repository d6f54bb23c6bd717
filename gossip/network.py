"""Keeps a replica connected to other members and converging with theirs."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import trio

from ..crypto.membership import Membership, Refusal
from . import dialling, liveness
from .address_book import AddressBook
from .agreement import POOL, Agreement, Pool
from .broadcast import Broadcast
from .connection import Connection
from .dialler import Dialler
from .door import Door
from .errors import PeerError, contained
from .host import Host
from .inventory import Inventory
from .relay import Relay
from .replica import Replica
from .sync import SYNC, Sync
from .workarounds import MESHSUB

MAX_PEERS = 128  # Far above what a node seeks, for the one server that many laptops can reach.
SYNC_NOW_SECONDS = 30.0

_STABLE_SECONDS = 10.0  # A connection that ends sooner counts as a failure, so that redials back off.


@dataclass(frozen=True, slots=True)
class PeerStatistics:
    key: bytes
    address: str
    relay: bytes | None  # The member through which it is connected, if not directly.
    in_sync: bool
    rule: int | None  # These two are as `Agreement` gives them.
    differs: bool
    to_fetch: int
    # The rest count from the start of this connection.
    bytes_received: int
    round_trips: int
    records_pulled: int


@dataclass(frozen=True, slots=True)
class Statistics:
    peers: tuple[PeerStatistics, ...]
    # From the members that have refused this node since its last good connection to each.
    refusals: frozenset[Refusal]
    circuits: int  # That this node relays for others.
    revoked_by: frozenset[bytes]  # Those of them who say that its seat was revoked.
    is_shut_out: bool


def _outweigh(these: Collection[bytes], those: Collection[bytes], membership: Membership) -> bool:
    """A refusal proves nothing, but nor does a welcome: two nodes revoked together admit each other.

    So the founder's word counts first, then an admin's, and then the greater number.
    """

    def weight(keys: Collection[bytes]) -> tuple[bool, bool, int]:
        return membership.founder in keys, not membership.admins.isdisjoint(keys), len(keys)

    return weight(these) > weight(those)


@dataclass(frozen=True, slots=True)
class _Peer:
    connection: Connection
    sync: Sync
    agreement: Agreement | None
    since: float
    gone: trio.Event


class Network:
    def __init__(
        self, host: Host, replica: Replica, sync_interval: float = 5.0, pool: Callable[[], Pool] | None = None
    ) -> None:
        """`pool` gives what this node makes of its records, for peers to compare. It must not block."""
        self._pool = pool
        self._host = host
        self._key = host.identity.key
        self._replica = replica
        self._sync_interval = sync_interval
        self._peers: dict[bytes, _Peer] = {}
        self._direct: set[bytes] = set()
        self._inventory = Inventory(replica)
        self._book = AddressBook(replica, self._key, self._direct, lambda key: self._dialler.afresh(key))
        self._broadcast = Broadcast(host.identity, replica, self._nudge_all)
        protocols = (SYNC, MESHSUB, liveness.PING, *([POOL] if pool else []))
        self._door = Door(host, replica, protocols, self.publish)
        self._relay = Relay(host, self._answer)
        self._dialler: Dialler = Dialler(
            host, self._door, self._book, self._relay, self._connections, self._converse
        )

    async def run(self, task_status: Any = trio.TASK_STATUS_IGNORED) -> None:
        """Until cancelled. Cancellation waits for any call to the replica that is under way."""
        async with trio.open_nursery() as nursery:
            await nursery.start(self._broadcast.run)
            await nursery.start(self._relay.run)
            nursery.start_soon(self._host.serve, self._answer)
            nursery.start_soon(self._reload_addresses)
            task_status.started()
            await self._dialler.run(lambda key: self._replica.membership.is_member(key))

    def publish(self, encoded: Sequence[bytes]) -> None:
        """Call on the trio thread once the records are stored. What does not fit is left to sync."""
        self._broadcast.publish(encoded)

    def recall_revoked_by(self, keys: Iterable[bytes]) -> None:
        """Before `run`. Each refusal stands until that member lets this node in again."""
        self._dialler.refusals.update(dict.fromkeys(keys, Refusal.REVOKED))

    def statistics(self) -> Statistics:
        """Safe to call from any thread."""
        membership = self._replica.membership
        refusals = {
            key: why for key, why in self._dialler.refusals.copy().items() if membership.is_member(key)
        }
        revoked_by = self._revoked_by()
        return Statistics(
            tuple(
                PeerStatistics(
                    key,
                    peer.connection.address,
                    peer.connection.wire.relay,
                    peer.sync.in_sync,
                    peer.agreement.rule if peer.agreement else None,
                    bool(peer.agreement and peer.agreement.differs),
                    peer.sync.to_fetch,
                    peer.connection.wire.bytes_received,
                    peer.sync.round_trips,
                    peer.sync.downloads.received,
                )
                for key, peer in list(self._peers.items())
            ),
            frozenset(refusals.values()),
            self._relay.relayed,
            revoked_by,
            _outweigh(revoked_by, list(self._peers), membership),
        )

    def holders(self, count: int) -> list[bytes]:
        """The peers that have stored our first `count` records. Safe to call from any thread.

        None, unless they outweigh those who say that our seat was revoked: theirs may have been too.
        """
        keys = [key for key, peer in list(self._peers.items()) if peer.sync.has_stored(count)]
        return keys if _outweigh(keys, self._revoked_by(), self._replica.membership) else []

    def _revoked_by(self) -> frozenset[bytes]:
        refusals, is_member = self._dialler.refusals.copy(), self._replica.membership.is_member
        return frozenset(key for key, why in refusals.items() if why is Refusal.REVOKED and is_member(key))

    async def sync_now(self, seconds: float = SYNC_NOW_SECONDS) -> int:
        """Reconciles with the connected peers, and counts those that have stored all that we had.

        A peer that is still at work after `seconds` is not counted.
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

        with trio.move_on_after(seconds):
            async with trio.open_nursery() as nursery:
                for peer in peers:
                    nursery.start_soon(settle, peer)
        return sum(peer.sync.has_stored(count) for peer in peers)

    async def _reload_addresses(self) -> None:
        while True:
            with contained("Reading members' addresses"):
                await self._book.reload()
            await trio.sleep(min(self._sync_interval, 5.0))

    def _connections(self) -> dict[bytes, Connection]:
        return {key: peer.connection for key, peer in self._peers.items()}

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
        agreement = self._pool and Agreement(
            connection, self._pool, lambda: sync.in_sync, self._sync_interval
        )
        peer = self._peers[key] = _Peer(connection, sync, agreement, trio.current_time(), trio.Event())
        if not connection.wire.relay:
            self._direct.add(key)
        self._dialler.refusals.pop(key, None)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._relay.serve, connection)
                nursery.start_soon(self._broadcast.serve, connection, sync.pull_soon)
                nursery.start_soon(liveness.watch, connection)
                nursery.start_soon(sync.run)
                if agreement:
                    nursery.start_soon(agreement.tell)
                    nursery.start_soon(agreement.listen)
                with contained("Remembering a member's addresses"):
                    await self._book.met(connection, told)
        finally:
            del self._peers[key]
            self._direct.discard(key)
            self._book.parted(key)
            peer.gone.set()
            if trio.current_time() - peer.since > _STABLE_SECONDS:
                self._dialler.afresh(key)

    async def _make_way_for(self, new: Connection) -> None:
        if new.key == self._key:
            raise PeerError("holds this node's own key")
        if new.wire.relay and len(self._peers) >= MAX_PEERS:
            raise PeerError("has a relay already, and we are full")
        while old := self._peers.get(new.key) or self._oldest_if_full():
            if old.connection.key == new.key and not self._replaces(new, old):
                raise PeerError("is connected already")
            old.connection.close()
            await old.gone.wait()

    def _replaces(self, new: Connection, old: _Peer) -> bool:
        if bool(new.wire.relay) != bool(old.connection.wire.relay):
            return not new.wire.relay
        new_dialler, old_dialler = (self._key if c.outbound else c.key for c in (new, old.connection))
        return dialling.replaces(new_dialler, old_dialler, trio.current_time() - old.since)

    def _oldest_if_full(self) -> _Peer | None:
        """It has learnt other members' addresses by now, while a newcomer may know only ours."""
        if len(self._peers) < MAX_PEERS:
            return None
        return min(
            self._peers.values(),
            key=lambda peer: (not peer.connection.wire.relay, peer.connection.outbound, peer.since),
        )

    def _nudge_all(self, but: bytes | None = None) -> None:
        for key, peer in self._peers.items():
            if key != but:
                peer.sync.nudge()
