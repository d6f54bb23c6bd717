"""Members that accept no connections reach each other through one that does."""

import pytest
import trio

from fedke.crypto.authority import Revoke
from fedke.crypto.membership import Refusal
from fedke.crypto.records import Kind
from fedke.gossip import relay
from fedke.gossip.door import Door
from fedke.gossip.errors import PeerError, Refused
from fedke.gossip.host import open_host
from fedke.gossip.relay import HOP, STOP
from fedke.gossip.wire import Pipe

from .support import (
    NEVER,
    Author,
    by_hand,
    cluster,
    founder,
    in_trio,
    member_of,
    meshed,
    settled,
    until,
)


async def two_behind_walls(nodes):
    middle = await nodes.start(founder())
    left, right = [await nodes.start(member_of(middle), listen=None, knows=[middle]) for _ in range(2)]
    await until(lambda: settled(middle, left, right) and middle.network.statistics().circuits == 1)
    return middle, left, right


def connection_of(node, other):
    return node.network._peers[other.key].connection


async def hop(connection, key):
    stream = await connection.open(HOP)
    await stream.write(key)
    return stream


async def is_carried(connection, key):
    """Whether a libp2p node answers at the far end."""
    greeting = b"\x13/multistream/1.0.0\n"
    try:
        stream = await hop(connection, key + greeting)
        return await stream.read(len(greeting)) == greeting
    except PeerError:
        return False


@in_trio
async def test_records_cross_a_circuit_and_the_relay_cannot_read_them(monkeypatch):
    carried, write = bytearray(), Pipe.write

    async def tapped(pipe, data):
        carried.extend(data)
        await write(pipe, data)

    monkeypatch.setattr(Pipe, "write", tapped)
    async with cluster() as nodes:
        middle, left, right = await two_behind_walls(nodes)
        assert left.peers[right.key].relay == right.peers[left.key].relay == middle.key
        assert "/p2p-circuit/p2p/" in left.peers[right.key].address
        assert left.peers[middle.key].relay is None
        ingest = middle.replica.ingest
        middle.replica.ingest = lambda *_: ingest([])  # So that the circuit is the only way.
        before = connection_of(left, right)
        written = left.write(20, size=200_000) + right.write(50, size=100)
        await until(lambda: left.has(written) and right.has(written))
        assert connection_of(left, right) is before
        assert len(carried) > 4_000_000 and b"x" * 20 not in carried


@in_trio
async def test_a_direct_connection_replaces_a_circuit():
    async with cluster() as nodes:
        middle = await nodes.start(founder())
        left, right = await nodes.start(member_of(middle)), member_of(middle)
        dial = left.host.dial
        left.host.dial = lambda addresses: dial([each for each in addresses if each.key == middle.key])
        greet = left.host.greet

        async def walled(wire, handler):
            await greet(wire, handler) if wire.relay else wire.hang_up()

        left.host.greet = walled
        left.replica.remember_addresses(middle.key, middle.host.addresses)
        await nodes.start(right, knows=[middle])
        await until(lambda: meshed(left, right) and left.peers[right.key].relay == middle.key)
        del left.host.dial, left.host.greet
        await until(lambda: meshed(left, right) and left.peers[right.key].relay is None)
        await until(lambda: settled(middle, left, right) and middle.network.statistics().circuits == 0)


@in_trio
async def test_circuits_end_with_their_relay_and_return_with_it():
    async with cluster() as nodes:
        middle, left, right = await two_behind_walls(nodes)
        [address] = middle.host.addresses
        await middle.stop()
        await until(lambda: not left.peers and not right.peers)
        await nodes.start(middle, address.partition("/p2p/")[0])
        await until(lambda: settled(middle, left, right))


@in_trio
async def test_closed_circuits_leave_nothing_behind_and_spare_the_connections_that_carried_them():
    async with cluster() as nodes:
        middle, left, right = await two_behind_walls(nodes)
        carriers = [connection_of(*pair) for end in (left, right) for pair in ((end, middle), (middle, end))]

        def is_under_way():
            # Both ends redial, so one circuit may be giving way to the other.
            has_some = meshed(left, right) and right.peers[left.key].bytes_received > 100_000
            return has_some or settled(left, right)

        for _ in range(3):
            circuit = connection_of(left, right)
            left.write(5, size=200_000)
            await until(is_under_way)
            circuit.close()
            await until(lambda: meshed(left, right) and connection_of(left, right) is not circuit)  # noqa: B023
        await right.stop()
        await until(lambda: middle.network.statistics().circuits == 0)
        for node, other in ((left, middle), (middle, left)):
            await until(lambda: not node.network._relay._carriers[other.key]._circuits.total())  # noqa: B023
        assert carriers[:2] == [connection_of(left, middle), connection_of(middle, left)]
        for muxer in (each._muxer for each in carriers[:2]):
            books = muxer.streams, muxer.stream_buffers, muxer.stream_events
            await until(lambda: {*map(len, books)} == {5})  # noqa: B023  # The door, sync and gossip.
            assert muxer.stream_backlog_semaphore.value > 250


@in_trio
async def test_a_stranger_gets_no_circuit_and_one_that_a_member_lends_it_meets_the_door():
    async with cluster(NEVER) as nodes:
        middle, target = await nodes.pair()
        stranger = Author(middle.network_id)
        async with by_hand(stranger, middle, passing=False) as connection:
            for protocol in (HOP, STOP):
                with pytest.raises(PeerError):
                    await connection.open(protocol)
        async with open_host(stranger.identity, []) as host:
            pipe = middle.network._relay._open(target.key, STOP)
            with pytest.raises(Refused) as refused:
                async with (connection := await host.secure(pipe, target.key)).running():
                    await Door(host, middle.replica, (), lambda _: None).enter(connection)
        assert refused.value.reason is Refusal.NO_TICKET
        assert set(target.peers) == {middle.key}


@in_trio
async def test_a_relay_cannot_answer_in_the_targets_place():
    async with cluster(NEVER) as nodes:
        middle, dialler = await nodes.pair()
        middle.network._relay._join = lambda source, _: middle.network._relay._stop(source)
        target = await nodes.start(member_of(middle), listen=None, knows=[middle])
        await until(lambda: target.key in middle.peers)
        with pytest.raises(PeerError, match="Security"):
            await dialler.network._relay.dial(target.key, middle.key)


@in_trio
async def test_a_member_revoked_behind_a_relay_is_dropped_at_both_ends():
    async with cluster() as nodes:
        middle, left, right = await two_behind_walls(nodes)
        seat = middle.replica.membership.members[right.key].seat
        middle.replica.ingest([middle.sign(Kind.REVOKE, Revoke(seat, True, ()).body()).encode()])
        await until(lambda: set(left.peers) == {middle.key} and not right.peers)
        assert middle.network.statistics().circuits == 0


@pytest.mark.parametrize("limit", ["MAX_RELAYED", "MAX_CIRCUITS"])
@in_trio
async def test_circuits_past_a_limit_or_to_nobody_are_refused_and_the_rest_carry_on(monkeypatch, limit):
    monkeypatch.setattr(relay, limit, 3)
    async with cluster(NEVER) as nodes:
        middle, target = await nodes.pair()
        member = member_of(middle)
        async with by_hand(member, middle) as connection:
            await until(lambda: member.key in middle.peers)
            assert not await is_carried(connection, bytes(32))
            assert not await is_carried(connection, member.key)
            assert [await is_carried(connection, target.key) for _ in range(5)] == [True] * 3 + [False] * 2
            assert set(middle.peers) == {member.key, target.key}
        await until(lambda: middle.network.statistics().circuits == 0)


@in_trio
async def test_a_circuits_bytes_are_paced(monkeypatch):
    monkeypatch.setattr(relay, "BYTES_PER_SECOND", 50_000)
    async with cluster() as nodes:
        middle, left, right = await two_behind_walls(nodes)
        began, ingest = trio.current_time(), middle.replica.ingest
        middle.replica.ingest = lambda *_: ingest([])
        written = left.write(size=200_000)
        await until(lambda: right.has(written))
        assert trio.current_time() - began > 1.5  # The first 100,000 bytes are a burst.
