"""An in-memory replica, and networks of real hosts on loopback."""

import functools
import threading
import time
from contextlib import asynccontextmanager

import trio
from libp2p import new_host
from libp2p.crypto.ed25519 import create_new_key_pair
from libp2p.peer.peerinfo import info_from_p2p_addr
from libp2p.pubsub.pb.rpc_pb2 import Message
from multiaddr import Multiaddr

from fedke.crypto import records
from fedke.crypto.identity import Identity
from fedke.crypto.membership import Membership
from fedke.crypto.records import MEMBERSHIP_KINDS, InvalidRecord, Kind
from fedke.crypto.seats import Invite, join_body
from fedke.gossip.addresses import parse, peer_id
from fedke.gossip.door import Door, knock
from fedke.gossip.errors import PeerError
from fedke.gossip.host import open_host
from fedke.gossip.liveness import PING
from fedke.gossip.network import Network
from fedke.gossip.replica import Ingested, Stored
from fedke.gossip.sync import SYNC
from fedke.gossip.workarounds import MESHSUB

LOOPBACK = "/ip4/127.0.0.1/tcp/0"
NEVER = 3600  # A sync interval that no test lasts.


def in_trio(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        async def bounded():
            with trio.fail_after(60):
                await test(*args, **kwargs)

        trio.run(bounded)

    return run


async def until(condition):
    with trio.fail_after(30):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(0.01)


class MemoryReplica:
    def __init__(self, network):
        self.membership = Membership(network)
        self.records = {}
        self.addresses = {}
        self.offered = 0  # Records passed to ingest, new or not.
        self.invalid = 0
        self._rows = []
        self._without_payload = set()
        self._lock = threading.Lock()
        self.put(network)

    def put(self, record):
        """Stores without judging."""
        if record.id not in self.records:
            self.records[record.id] = record
            self._rows.append(
                Stored(len(self._rows) + 1, record.time, record.id, record.kind in MEMBERSHIP_KINDS)
            )
        self.records[record.id] = record
        (self._without_payload.add if record.payload is None else self._without_payload.discard)(record.id)

    def stored_after(self, position, limit):
        return self._rows[position : position + limit]

    def encoded(self, ids):
        return [self.records[each].encode() for each in ids if each in self.records]

    to_index = 0

    def ingest(self, encoded, in_bulk=False):
        valid = []
        for data in encoded:
            try:
                record = records.verify(data)
            except InvalidRecord:
                continue
            if record.network_id == self.membership.id:
                valid.append(record)
        with self._lock:
            membership = self.membership.with_records(valid)
            kept = [record for record in valid if membership.keeps(record)]
            new = 0
            for record in kept:
                if record.id not in self.records or (record.payload and record.id in self._without_payload):
                    self.put(record)
                    new += 1
            self.membership = self.membership.with_records(kept)
            self.offered += len(encoded)
            self.invalid += len(encoded) - len(valid)
        return Ingested(new, len(encoded) - len(valid), len(valid) - len(kept))

    def vouch_for(self, key):
        pass

    def missing_payloads(self, limit):
        return list(self._without_payload)[:limit]

    def peer_addresses(self):
        return dict(self.addresses)

    def remember_addresses(self, key, addresses):
        self.addresses.pop(key, None)
        self.addresses[key] = list(addresses)


class Author:
    def __init__(self, network=b""):
        self.identity = Identity.generate()
        self.key = self.identity.key
        self.network_id = network
        self._last = None

    def sign(self, kind=Kind.UNIT, body=None, at=None):
        at = time.time_ns() // 1_000_000 if at is None else at
        self._last = records.sign(
            self.identity, kind, body or {}, network=self.network_id, after=self._last, time=at
        )
        return self._last

    def credentials(self, ticket):
        invite, seat = ticket
        return [invite, self.sign(Kind.JOIN, join_body(invite, seat, self.key))]


class Node(Author):
    replica = host = network = None

    def write(self, count=1, size=0, publish=True):
        written = [self.sign(body={"text": "x" * size}) for _ in range(count)]
        for record in written:
            self.replica.put(record)
        if publish and self.network:
            self.network.publish([record.encode() for record in written])
        return written

    def ticket(self, uses=1, expires=0):
        seat = Identity.generate()
        invite = self.sign(Kind.INVITE, Invite(seat.key, uses, expires).body())
        self.replica.ingest([invite.encode()])
        return invite, seat

    def has(self, written):
        return all(record.id in self.replica.records for record in written)

    @property
    def peers(self):
        return {peer.key: peer for peer in self.network.statistics().peers}

    async def stop(self):
        self.scope.cancel()
        await self.stopped.wait()


def founder(is_open=False):
    node = Node()
    network = node.sign(Kind.NETWORK, {"open": is_open})
    node.network_id, node.replica = network.id, MemoryReplica(network)
    return node


def member_of(first, expires=0):
    """A member that the founder knows of, and that knows no addresses."""
    node = Node(first.network_id)
    node.replica = MemoryReplica(first.replica.membership.network)
    credentials = [record.encode() for record in node.credentials(first.ticket(expires=expires))]
    node.replica.ingest(credentials)
    first.replica.ingest(credentials)
    return node


class Cluster:
    def __init__(self, nursery, interval):
        self.nursery = nursery
        self._interval = interval

    async def start(self, node, listen=LOOPBACK, knows=()):
        for other in knows:
            node.replica.remember_addresses(other.key, other.host.addresses)

        async def run(task_status):
            node.stopped = trio.Event()
            with trio.CancelScope() as node.scope:
                async with open_host(node.identity, [listen] if listen else []) as node.host:
                    node.network = Network(node.host, node.replica, self._interval)
                    async with trio.open_nursery() as nursery:
                        await nursery.start(node.network.run)
                        task_status.started()
            node.stopped.set()

        await self.nursery.start(run)
        return node

    async def join(self, ticket, through):
        node = Node(ticket[0].network)
        credentials = node.credentials(ticket)
        welcome = await knock_as(node, through.host.addresses, node.network_id, credentials)
        node.replica = MemoryReplica(welcome.network)
        node.replica.ingest([record.encode() for record in (*welcome.records, *credentials)])
        node.replica.remember_addresses(welcome.peer, welcome.addresses)
        return await self.start(node)

    async def pair(self):
        first = await self.start(founder())
        second = await self.start(member_of(first), knows=[first])
        await until(lambda: settled(first, second))
        return first, second


@asynccontextmanager
async def cluster(interval=0.2):
    async with trio.open_nursery() as nursery:
        yield Cluster(nursery, interval)
        nursery.cancel_scope.cancel()


async def knock_as(author, addresses, network, credentials=()):
    async with open_host(author.identity, []) as host:
        return await knock(host, addresses, network, lambda _: credentials)


def converged(*nodes):
    return all(node.replica.records == nodes[0].replica.records for node in nodes)


def meshed(*nodes):
    return all(other.key in node.peers for node in nodes for other in nodes if other is not node)


def settled(*nodes):
    return meshed(*nodes) and converged(*nodes) and all(p.in_sync for n in nodes for p in n.peers.values())


@asynccontextmanager
async def by_hand(author, node, passing=True):
    """A connection to `node` on which the test speaks for itself."""
    async with open_host(author.identity, []) as host:
        connection = await host.dial([parse(node.host.addresses[0])])
        async with connection.running():
            if passing:
                await Door(host, author.replica, (SYNC, MESHSUB, PING), lambda _: None).enter(connection)
            yield connection


async def is_dropped(author, node, speak, passing=True):
    try:
        with trio.move_on_after(5):  # Sooner than any time-out of the node's.
            async with by_hand(author, node, passing) as connection:
                await speak(connection)
                await trio.sleep_forever()
    except PeerError:
        return True
    return False


@asynccontextmanager
async def stock_host(identity, **options):
    """py-libp2p as it comes."""
    host = new_host(key_pair=create_new_key_pair(identity.secret), **options)
    async with host.run([]):
        try:
            yield host
        finally:
            with trio.CancelScope(shield=True):
                await host.close()


def topic_of(node):
    return f"fedke/1/{node.network_id.hex()}"


def gossip(origin, node, data, number):
    message = Message(
        from_id=peer_id(origin.key).to_bytes(), seqno=number.to_bytes(8), data=data, topicIDs=[topic_of(node)]
    )
    message.signature = origin.identity.sign(b"libp2p-pubsub:" + message.SerializeToString())
    return message


def peer_info(node):
    return info_from_p2p_addr(Multiaddr(node.host.addresses[0]))
