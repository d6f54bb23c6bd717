"""A few whole nodes on simulated time, through a storm and then a calm, after which they must agree.

Real: the store, replica and index on disk, the governing verbs, the door, sync and reconciliation.
Simulated: connections, dialling, gossip, threads and clocks.
"""

import random
import shutil
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import trio
import trio.testing

from fedke.crypto.authority import read_retract
from fedke.crypto.identity import Identity
from fedke.crypto.records import Kind, sign, verify
from fedke.crypto.seats import guest_join_body, join_body
from fedke.crypto.tickets import parse_ticket
from fedke.gossip.door import Door
from fedke.gossip.errors import PeerError, Refused
from fedke.gossip.inventory import Inventory
from fedke.gossip.sync import PAYLOAD_RETRY_SECONDS, Sync
from fedke.node.errors import FedkeError
from fedke.node.storage.clock import now
from tests.faults.acts import ACTS
from tests.faults.subjects import crash
from tests.faults.wires import SKEW, EmptyBook, End, Link, Weather, seeded
from tests.naive import digest_of, naive_pool
from tests.offline import Offline

MAX_PEERS = 6
STEPS = 80
SYNC_SECONDS = 5
QUIET_SECONDS = 15
_SKEWS = (0, 0, 2, -2, 3600, -86_400, 400 * 86_400)


def simulate(seed, folder, embedder, units):
    """Raises AssertionError unless the members agree. Returns the digest, and counts of what happened."""
    chance = random.Random(seed)
    with seeded(chance):
        world = _World(chance, folder, embedder, units)
        try:
            return trio.run(world.run, clock=trio.testing.MockClock(autojump_threshold=0)), world.seen
        finally:
            for peer in world.peers:
                peer.node.close()


class _Peer:
    def __init__(self, node, skew, world):
        self.node, self.key, self.skew, self._world = node, node.identity.key, skew, world
        self.side, self.is_up, self.is_admitted = 0, True, False
        self._wire_up()

    def _wire_up(self):
        replica = self.node.replica
        replica.announce = lambda encoded: self._world.gossip(self, encoded)
        self.inventory, self.syncs = Inventory(replica), {}
        self.door = Door(
            SimpleNamespace(identity=replica.identity, addresses=[]), replica, (), replica.announce
        )

    def restart_after_crash(self, lose_index):
        crash(self.node)
        if lose_index:
            shutil.rmtree(self.node.home.index)
        self.node.reopen()
        self._wire_up()
        self.is_up = True

    def accepts(self, other):
        return self.node.replica.membership.is_member(other.key)

    def records(self):
        store = self.node.replica.store
        return {record for _, record in store.changed_after(0, 1_000_000)}

    def nudge_all(self):
        for sync in self.syncs.values():
            sync.nudge()


class _World:
    def __init__(self, chance, folder, embedder, units):
        self._chance, self._folder, self._embedder, self._units = chance, folder, embedder, units
        self._weather, self._links, self._tickets, self._written = Weather(chance), [], [], {}
        self.peers, self.seen = [], Counter()

    async def run(self):
        async with trio.open_nursery() as self._nursery:
            self._add_peer(Identity.generate(), is_open=self._chance.random() < 0.2).is_admitted = True
            for _ in range(2):
                self._invite(self.peers[0])
            for _ in range(STEPS):
                await trio.sleep(self._chance.expovariate(2))
                self._step()
            await self._calm_down()
            self._nursery.cancel_scope.cancel()
        return self._check()

    def _step(self):
        chance = self._chance
        able = [peer for peer in self.peers if peer.is_up and peer.is_admitted]
        if not able:
            return
        peer = chance.choice([*able, able[0]])
        SKEW.set(peer.skew)
        moves = {**ACTS, self._invite: 8, self._crash: 3, self._partition: 5}
        [move] = chance.choices(list(moves), list(moves.values()))
        with suppress(FedkeError):
            move(peer.node, chance, self._units) if move in ACTS else move(peer)
            self.seen[move.__name__.strip("_")] += 1
        self._drop_links()

    def _add_peer(self, identity, records=(), is_open=False):
        node = Offline(self._folder / str(len(self.peers)), self._embedder, identity, records, is_open)
        peer = _Peer(node, self._chance.choice(_SKEWS), self)
        for other in self.peers:
            self._nursery.start_soon(self._keep_dialling, peer, other)
        self.peers.append(peer)
        return peer

    def _invite(self, admin):
        """Now and then the newcomer is a guest, or holds a ticket that is spent or about to expire."""
        chance, network = self._chance, admin.node.replica.membership.network
        self._tickets.append(parse_ticket(admin.node.invite(expires=chance.choice([0, 0, 0, 9]))["ticket"]))
        if len(self.peers) < MAX_PEERS:
            ticket = self._tickets[-1] if chance.random() < 0.85 else chance.choice([*self._tickets, None])
            identity = Identity.generate()
            body = join_body(ticket.invite, ticket.seat, identity.key) if ticket else guest_join_body()
            join = sign(identity, Kind.JOIN, body, network=network.id, after=None, time=now())
            self._add_peer(identity, [network, *(ticket.authority if ticket else ()), join]).side = admin.side

    def _crash(self, peer):
        async def come_back():
            await trio.sleep(0.1 + self._chance.expovariate(1 / 4))
            peer.restart_after_crash(lose_index=self._chance.random() < 0.3)

        peer.is_up = False
        self._nursery.start_soon(come_back)

    def _partition(self, _):
        sides = self._chance.choice([1, 1, 2, 2, 3])
        for peer in self.peers:
            peer.side = self._chance.randrange(sides)

    def _drop_links(self):
        for link in self._links:
            a, b = link.peers
            if not _can_reach(a, b) or _has_revoked(a, b) or _has_revoked(b, a):
                link.scope.cancel()

    async def _keep_dialling(self, dialler, listener):
        while True:
            pause = self._chance.uniform(0.1, 2)
            if _can_reach(dialler, listener) and listener.is_admitted:
                link = Link(dialler, listener, self._weather)
                self._links.append(link)
                try:
                    with link.scope:
                        async with trio.open_nursery() as ends:
                            ends.start_soon(self._converse, link, dialler, listener, dialler.door.enter)
                            ends.start_soon(self._converse, link, listener, dialler, listener.door.answer)
                except* (PeerError, Refused) as errors:
                    pause *= 1 if errors.subgroup(lambda error: "cut off" in str(error)) else 4
                self._links.remove(link)
            await trio.sleep(pause)

    async def _converse(self, link, peer, other, pass_door):
        SKEW.set(peer.skew)
        end, syncs = End(link, peer.key, other.key), peer.syncs
        await pass_door(end)
        peer.is_admitted = True
        syncs[other.key] = Sync(end, peer.inventory, EmptyBook(), SYNC_SECONDS, peer.nudge_all)
        try:
            await syncs[other.key].run()
        finally:
            del syncs[other.key]

    def gossip(self, origin, encoded):
        """Lost, repeated and late, so that records overtake each other and the sync that would bring them."""

        async def deliver(peer):
            await trio.sleep(4 * self._weather.delay())
            if peer.is_up and peer.accepts(origin):
                peer.node.replica.ingest(encoded)
                self._drop_links()

        self._written |= {record.id: record for record in map(verify, encoded)}
        for peer in self.peers:
            if encoded and peer.key in origin.syncs:
                for _ in range(self._chance.choice([0, 0, 1, 1, 2])):
                    self._nursery.start_soon(deliver, peer)

    async def _calm_down(self):
        """Until no store or connection has changed for a while. It does not look at whether they agree."""
        self._weather.calm()
        for peer in self.peers:
            peer.side = 0
        last = None
        for _ in range(20):
            self._weather.sent.clear()
            seeking = last and any(p.is_up and p.node.replica.missing_payloads(1) for p in self.peers)
            await trio.sleep(QUIET_SECONDS + (PAYLOAD_RETRY_SECONDS if seeking else 0))
            self._drop_links()
            state = [peer.is_up and peer.node.replica.indexer.revision for peer in self.peers]
            syncs = [sync for peer in self.peers for sync in peer.syncs.values()]
            if (state, syncs) == last and all(state):
                return
            last = state, syncs
        raise AssertionError("the stores never stopped changing")

    def _check(self):
        founder = self.peers[0]
        members = [peer for peer in self.peers if founder.accepts(peer)]
        held = founder.records()
        for peer in members:
            assert peer.records() == held, "two members hold different records or payloads"
        pool = naive_pool(held)
        expected = digest_of(pool)
        for id_, placed in pool.items():
            self.seen["units hidden behind a copy"] += placed.parent is not None
            self.seen["units hidden by a judgement"] += placed.successor is not None
            self.seen["units that follow a leader"] += placed.leader not in (None, id_)
        for peer in members:
            assert peer.node.replica.catalogue.summary().digest == expected, "a pool is not the naive rule's"

        keys, ids = {peer.key for peer in members}, {record.id for record in held}
        assert all(r.id in ids for r in self._written.values() if r.author in keys), "a record was lost"
        destroyed = self._check_payloads(held, founder.node.replica)
        sent = [message for ends, message in self._weather.sent if message and {*ends} <= {*members}]
        said = {message[0] for message in sent if type(message[0]) is str}
        assert said <= {"status", *["fetch"] * bool(destroyed)}, f"the members still say {said}"
        for peer in self.peers:
            member = founder.node.replica.membership.members.get(peer.key)
            unknown = "admitted, yet unknown to the founder" if peer.is_admitted else "never admitted"
            self.seen[f"peers that ended {member.state if member else unknown}"] += 1
        return expected

    def _check_payloads(self, held, replica):
        """Returns the ids of the payloads that should count, and that no member holds."""
        membership, valid, void = replica.membership, set(), set()
        for record in held:
            if retract := read_retract(record):
                by_author = record.author == retract.target.author
                stands = by_author or membership.has_authority(record.author, record.id)
                (valid if stands else void).add(retract.target.id)
        bare = {record.id for record in held if record.payload is None}
        assert valid & {record.id for record in held} <= bare, "a retracted payload is still held"
        # A peer may pass on the bare header of what it retracted, and be revoked before the retract follows.
        unheard = {retract.target.id for r in self._written.values() if (retract := read_retract(r))}
        unheard &= {record.id for record in held if not membership.is_member(record.author)}
        assert bare <= valid | void | unheard, "a payload was lost"
        self.seen["void retracts whose payload is back"] += len(void - valid - bare)
        self.seen["void retracts whose payload is gone"] += len((bare - valid) & void)
        return bare - valid


def _can_reach(a, b):
    return a.is_up and b.is_up and a.side == b.side


def _has_revoked(peer, other):
    return other.key in peer.syncs and not peer.accepts(other)
