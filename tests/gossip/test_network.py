"""Members converge, and stay connected."""

import threading

import trio

from fedke.crypto.records import MAX_INTEGER, MAX_PAYLOAD_BYTES
from fedke.gossip import broadcast, dialling, liveness, network, relay
from fedke.gossip.addresses import parse
from fedke.gossip.keyset import sort_key

from .support import (
    NEVER,
    Author,
    cluster,
    converged,
    founder,
    in_trio,
    member_of,
    meshed,
    settled,
    until,
)


@in_trio
async def test_gossip_alone_carries_a_burst_through_a_middle_peer(monkeypatch):
    monkeypatch.setattr(relay, "MAX_RELAYED", 0)
    async with cluster(NEVER) as nodes:
        middle = await nodes.start(founder())
        ends = [member_of(middle), member_of(middle)]
        for end in ends:
            await nodes.start(end, listen=None, knows=[middle])
        await until(lambda: converged(middle, *ends) and len(middle.peers) == 2)
        await trio.sleep(0.5)  # Lets the passes that follow a connection end.
        pulled = ends[1].peers[middle.key].records_pulled
        written = []
        for _ in range(40):
            written += ends[0].write(5)
            await trio.sleep(0.011)
        await until(lambda: ends[1].has(written))
        assert ends[1].peers[middle.key].records_pulled == pulled


@in_trio
async def test_what_gossip_cannot_carry_is_pulled_at_once(monkeypatch):
    monkeypatch.setattr(broadcast, "MAX_WAITING_BYTES", 2000)
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        written = first.write(12, size=MAX_PAYLOAD_BYTES - 100) + first.write(100)
        await until(lambda: second.has(written))


@in_trio
async def test_a_catch_up_counts_down_the_records_to_fetch():
    async with cluster(NEVER) as nodes:
        first = await nodes.start(founder())
        written, second, left = first.write(1000), member_of(first), []
        ingest = second.replica.ingest

        def watched(encoded, in_bulk=False):
            left.extend(peer.to_fetch for peer in second.peers.values())
            return ingest(encoded)

        second.replica.ingest = watched
        await nodes.start(second, knows=[first])
        await until(lambda: second.has(written) and second.peers[first.key].in_sync)
        assert 900 < max(left) <= 1005 and 0 < left[-1] < 300
        assert second.peers[first.key].to_fetch == 0


@in_trio
async def test_a_burst_past_the_gossip_rate_is_pulled_at_once():
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        await trio.sleep(0.5)
        written = first.write(1000)
        await until(lambda: second.has(written))
        assert second.peers[first.key].records_pulled >= 1000 - 2 * broadcast.RECORDS_PER_SECOND


@in_trio
async def test_a_late_joiner_downloads_the_backlog_once_from_several_peers():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        late = member_of(first)
        backlog = second.write(4000, publish=False)
        await until(lambda: settled(first, second))
        late.replica.ingest([r.encode() for r in first.replica.membership.credentials(second.key)])
        await nodes.start(late, knows=[first, second])
        await until(lambda: settled(first, second, late))
        assert len(backlog) <= late.replica.offered < len(backlog) + 20


@in_trio
async def test_a_record_that_is_stuck_on_a_stalled_link_is_fetched_from_another_peer():
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        [record] = first.write(publish=False)
        second.network._inventory.claimed.add(sort_key(record.time, record.id, False))
        assert await first.network.sync_now() == 1
        assert second.has([record])


@in_trio
async def test_membership_comes_first_whatever_times_the_authors_claim():
    async with cluster(NEVER) as nodes:
        first = await nodes.start(founder())
        absent = member_of(first)
        for at in [0] * 600 + [MAX_INTEGER] * 600:
            first.replica.put(absent.sign(at=at))
        late = await nodes.join(first.ticket(), first)
        await until(lambda: converged(first, late))
        assert late.replica.offered < 1210


@in_trio
async def test_the_rest_carry_on_when_the_bootstrap_peer_stops():
    async with cluster() as nodes:
        first = await nodes.start(founder())
        second, third = [await nodes.join(first.ticket(), first) for _ in range(2)]
        spare_ticket = first.ticket()
        await until(lambda: meshed(first, second, third))
        await first.stop()
        fourth = await nodes.join(spare_ticket, third)
        written = second.write() + fourth.write()
        await until(lambda: settled(second, third, fourth))
        assert third.has(written)


@in_trio
async def test_a_node_that_restarts_on_another_port_finds_its_peers_and_is_heard():
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        for _ in range(5):
            written = first.write()
            await until(lambda: second.has(written))  # noqa: B023
        await first.stop()
        missed = second.write()
        await nodes.start(first)
        await until(lambda: first.has(missed) and settled(first, second))
        await until(lambda: first.host.addresses[0] in second.replica.addresses[first.key])
        await trio.sleep(0.5)
        written = first.write()  # Its sequence number must not look like one seen before the restart.
        await until(lambda: second.has(written))


@in_trio
async def test_a_peer_that_returns_on_its_port_is_redialled():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        port = parse(first.host.addresses[0]).port
        await first.stop()
        first.replica.addresses.clear()
        await until(lambda: not second.peers)
        await nodes.start(first, f"/ip4/127.0.0.1/tcp/{port}")
        await until(lambda: meshed(first, second))


@in_trio
async def test_two_members_that_both_moved_find_each_other_through_a_third():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        third = await nodes.join(first.ticket(), first)
        await until(lambda: meshed(first, second, third) and third.key in second.replica.addresses)
        for step in (second.stop(), third.stop(), nodes.start(second), nodes.start(third)):
            await step
        await until(lambda: meshed(first, second, third))


@in_trio
async def test_simultaneous_dials_settle_on_one_connection():
    async with cluster() as nodes:
        first = founder()
        everyone = [first, *(member_of(first) for _ in range(3))]
        for node in everyone:
            node.replica.ingest(first.replica.encoded(list(first.replica.records)))
            await nodes.start(node)
        for node in everyone:
            for other in everyone:
                node.replica.remember_addresses(other.key, other.host.addresses)
            nodes.nursery.start_soon(node.network._book.reload)
        await until(
            lambda: meshed(*everyone) and all(p.round_trips > 4 for n in everyone for p in n.peers.values())
        )
        written = [record for node in everyone for record in node.write()]
        await until(lambda: all(node.has(written) for node in everyone))


@in_trio
async def test_a_larger_network_converges_without_a_full_mesh(monkeypatch):
    monkeypatch.setattr(dialling, "NEIGHBOURS", 4)
    monkeypatch.setattr(dialling, "SPARE_NEIGHBOURS", 0)
    async with cluster(1.0) as nodes:
        first = await nodes.start(founder())
        everyone = [first, *(member_of(first) for _ in range(9))]
        for node in everyone[1:]:
            node.write()
            await nodes.start(node, knows=[first])
        await until(lambda: converged(*everyone) and min(len(node.peers) for node in everyone) >= 4)
        await until(lambda: sum(len(node.peers) for node in everyone) <= 2 * 4 * len(everyone))


@in_trio
async def test_a_full_node_makes_room_for_a_newcomer(monkeypatch):
    monkeypatch.setattr(network, "MAX_PEERS", 2)
    async with cluster() as nodes:
        first = await nodes.start(founder())
        for _ in range(3):
            newest = await nodes.start(member_of(first), listen=None, knows=[first])
            written = newest.write()
            await until(lambda: first.has(written))  # noqa: B023
            assert len(first.peers) <= 2


@in_trio
async def test_missing_payloads_are_fetched_and_hopeless_ones_are_not_asked_for_again():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        whole, lost = first.sign(), first.sign()
        second.replica.put(whole.without_payload())
        first.replica.put(whole)
        for node in (first, second):
            node.replica.put(lost.without_payload())
        await until(lambda: converged(first, second))
        await assert_goes_quiet(second, first)


@in_trio
async def test_sync_goes_quiet_over_records_that_we_will_not_store_until_their_author_joins():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        stranger = Author(first.network_id)
        unwanted = [stranger.sign() for _ in range(100)]
        for record in unwanted:
            first.replica.put(record)
        assert await first.network.sync_now() == 0
        await assert_goes_quiet(second, first)
        assert not second.peers[first.key].in_sync
        offered, written = second.replica.offered, first.write(publish=False)
        await until(lambda: second.has(written))
        assert second.replica.offered == offered + 1
        first.replica.ingest([record.encode() for record in stranger.credentials(first.ticket())])
        await until(lambda: second.has(unwanted))


async def assert_goes_quiet(node, other):
    for _ in range(2):
        await node.network.sync_now()
    before = node.peers[other.key]
    await until(lambda: node.peers[other.key].round_trips >= before.round_trips + 3)
    after = node.peers[other.key]
    assert after.records_pulled == before.records_pulled
    assert after.bytes_received - before.bytes_received < 1000 * (after.round_trips - before.round_trips)


@in_trio
async def test_gossip_from_a_member_not_yet_known_brings_a_sync():
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        await trio.sleep(0.5)
        record = member_of(first).sign()
        first.replica.put(record)
        first.network.publish([record.encode()])
        await until(lambda: second.has([record]))


@in_trio
async def test_sync_now_moves_records_both_ways_and_counts_who_stored_ours():
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        assert await first.network.sync_now() == 1
        ours, theirs = first.write(30, publish=False), second.write(30, publish=False)
        assert await first.network.sync_now() == 1
        assert second.has(ours) and first.has(theirs)
        await second.stop()
        first.write()
        assert await first.network.sync_now() == 0


@in_trio
async def test_a_peer_that_stops_being_a_member_is_dropped():
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        first.replica.membership.is_member = lambda key: key == first.key
        written = first.write()
        await until(lambda: not first.peers)
        assert not second.has(written)


@in_trio
async def test_a_failing_disk_costs_only_the_connection(caplog):
    async with cluster() as nodes:
        first, second = await nodes.pair()

        def full_disk(*_):
            raise OSError("No space left on device")

        second.replica.ingest = full_disk
        written = first.write()
        await until(lambda: "No space left" in caplog.text)
        del second.replica.ingest
        await until(lambda: second.has(written))


@in_trio
async def test_pings_keep_an_idle_connection_and_a_silent_one_is_replaced(monkeypatch):
    monkeypatch.setattr(liveness, "PING_AFTER_SECONDS", 0.1)
    monkeypatch.setattr(liveness, "DEAD_AFTER_SECONDS", 1.0)
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        connections = [
            node.network._peers[other.key].connection for node, other in [(first, second), (second, first)]
        ]
        await trio.sleep(1.5)
        assert first.network._peers[second.key].connection is connections[0]

        async def lose(data):
            pass

        for connection in connections:
            connection.wire.write = lose
        written = first.write()
        await until(lambda: second.has(written))


@in_trio
async def test_stopping_leaves_no_thread_behind():
    before = set(threading.enumerate())
    async with cluster() as nodes:
        await nodes.pair()
    assert [each for each in set(threading.enumerate()) - before if "Trio" not in each.name] == []
