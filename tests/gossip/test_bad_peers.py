"""Strangers get nothing, bad input costs only its connection, and the node carries on."""

import logging
import random
import struct
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
import trio
from libp2p.host.exceptions import StreamFailure
from libp2p.pubsub.gossipsub import GossipSub
from libp2p.pubsub.pb.rpc_pb2 import RPC
from libp2p.pubsub.pubsub import Pubsub
from libp2p.tools.anyio_service import background_trio_service
from libp2p.utils.varint import encode_uvarint, encode_varint_prefixed

from fedke.crypto.packing import pack
from fedke.gossip import broadcast, workarounds
from fedke.gossip import host as host_module
from fedke.gossip.addresses import parse, peer_id
from fedke.gossip.connection import MAX_STREAMS
from fedke.gossip.door import DOOR
from fedke.gossip.liveness import PING
from fedke.gossip.sync import SYNC
from fedke.gossip.workarounds import MESHSUB

from .support import (
    NEVER,
    Author,
    by_hand,
    cluster,
    founder,
    gossip,
    in_trio,
    is_dropped,
    member_of,
    peer_info,
    stock_host,
    topic_of,
    until,
)


@asynccontextmanager
async def unharmed_pair(caplog):
    """Two members, which must still be on the same connection afterwards, with no error logged."""
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        connection = first.network._peers[second.key].connection
        yield first, second
        written = first.write() + second.write()
        await until(lambda: first.has(written) and second.has(written))
        assert first.network._peers[second.key].connection is connection
    assert not [
        each for each in caplog.records if each.name.startswith("fedke") and each.levelno > logging.INFO
    ]


def framed(*messages):
    return b"".join(encode_varint_prefixed(RPC(publish=[each]).SerializeToString()) for each in messages)


def prefixed(message):
    return len(pack(message)).to_bytes(4) + pack(message)


def writes(protocol, data):
    async def speak(connection):
        await (await connection.open(protocol)).write(data)

    return speak


@asynccontextmanager
async def stock_subscriber(identity, node):
    async with stock_host(identity) as host:
        router = GossipSub([MESHSUB], 6, 4, 12, heartbeat_interval=1)
        pubsub = Pubsub(host, router)
        async with background_trio_service(pubsub), background_trio_service(router):
            await pubsub.wait_until_ready()
            subscription = await pubsub.subscribe(topic_of(node))
            await host.connect(peer_info(node))
            yield host, pubsub, subscription
        pubsub.seen_messages.stop()


@in_trio
async def test_a_ticketless_libp2p_peer_receives_nothing_and_is_disconnected(caplog, monkeypatch):
    monkeypatch.setattr(host_module, "UNPROVEN_SECONDS", 3.0)
    async with unharmed_pair(caplog) as (first, second):
        target = peer_id(first.key)
        async with stock_subscriber(Author().identity, first) as (host, pubsub, subscription):
            for protocol in (SYNC, MESHSUB, PING, "/ipfs/id/1.0.0", "/ipfs/id/push/1.0.0", "/floodsub/1.0.0"):
                with pytest.raises(StreamFailure):
                    await host.new_stream(target, [protocol])
            assert await host.send_command(target, "ls") == [DOOR]
            first.write(), second.write()
            await until(lambda: not host.get_connected_peers())
            assert not pubsub.peers and not pubsub.peer_topics
            assert subscription.receive_channel.statistics().current_buffer_used == 0
            assert host.get_peerstore().get_protocols(target) == []
        assert set(first.peers) == {second.key}


@in_trio
async def test_a_stock_libp2p_peer_that_passes_the_door_gossips_both_ways():
    async def ignore(stream):
        await trio.sleep_forever()

    async with cluster(NEVER) as nodes:
        first = await nodes.start(founder())
        member = member_of(first)
        async with stock_subscriber(member.identity, first) as (host, pubsub, subscription):
            host.set_stream_handler(SYNC, ignore)
            door = await host.new_stream(peer_id(first.key), [DOOR])
            await door.write(prefixed(["hello", first.network_id, [], True]) + prefixed(["addresses", []]))
            await until(lambda: member.key in first.peers)
            await pubsub.ensure_peer_stream(peer_id(first.key))
            await pubsub.wait_for_mesh(peer_id(first.key), topic_of(first), 20)
            [ours], theirs = first.write(), member.sign()
            assert (await subscription.get()).data == pack([ours.encode()])
            await pubsub.publish(topic_of(first), pack([theirs.encode()]))
            await until(lambda: first.has([theirs]))


@in_trio
async def test_garbage_on_each_protocol_drops_only_its_sender(caplog):
    noise = random.Random(0).randbytes(500)
    common = [noise, (500).to_bytes(4) + noise, prefixed(None), prefixed([]), prefixed({"a": 1})]
    requests = [
        ["status", b"short"],
        ["ranges", [[b"b", b"a", bytes(16)]]],
        ["ranges", 5],
        ["fetch", b"odd"],
        ["fetch", bytes(32 * 513)],
        ["examined", 2**40, True],
    ]
    async with unharmed_pair(caplog) as (first, _):
        member = member_of(first)
        for data in [*common, prefixed(["hello", 1, 2, 3])]:
            assert await is_dropped(Author(), first, writes(DOOR, data), passing=False)
        for data in [*common, *map(prefixed, requests)]:
            assert await is_dropped(member, first, writes(SYNC, data))
        for data in [encode_varint_prefixed(noise), b"\xff" * 20, encode_uvarint(2**20 + 1)]:
            assert await is_dropped(member, first, writes(MESHSUB, data))
        for data in [noise, b"\x13/multistream/1.0.0\n\x07/noise\n\x01\xf4" + noise, b"\x02\xff\n"]:
            async with await trio.open_tcp_stream("127.0.0.1", parse(first.host.addresses[0]).port) as socket:
                await socket.send_all(data)
                await socket.send_eof()
                assert len(b"".join([chunk async for chunk in socket])) < 1000


@in_trio
async def test_a_malformed_reply_drops_only_its_sender(caplog):
    offer = [bytes(16), 1, 0, [[], bytes(40)]]
    nothing = [bytes(16), 1, 0, [[], b""]]
    scripts = [[7], [[bytes(16), 1, 0, None]], [offer, [0, []]], [offer, [1, [7]]], [nothing, [[1, 2]]]]
    async with unharmed_pair(caplog) as (first, _):
        member = member_of(first)
        for script in scripts:

            async def reply(connection, script=script):
                await (await connection.accept(SYNC)).write(b"".join(map(prefixed, script)))

            assert await is_dropped(member, first, reply)


@in_trio
async def test_bad_gossip_is_neither_stored_nor_forwarded(caplog):
    async with unharmed_pair(caplog) as (first, second):
        member, stranger = member_of(first), Author(first.network_id)
        await second.network.sync_now()
        record, good = member.sign(), member.sign()
        changed = replace(record, payload=record.payload[:-1] + b"\0")
        bad = [changed, stranger.sign(), member_of(founder()).sign()]
        batches = [*(pack([each.encode()]) for each in bad), b"\xc1", pack([1]), pack([]), pack("text")]
        messages = [gossip(member, first, data, number) for number, data in enumerate(batches)]
        messages.append(gossip(stranger, first, pack([record.encode()]), 50))
        forged, keyless = (gossip(member, first, pack([record.encode()]), number) for number in (51, 52))
        forged.from_id, keyless.from_id, keyless.key = peer_id(second.key).to_bytes(), b"junk", b"junk"
        messages += [forged, keyless, gossip(member, first, pack([good.encode()]), 53)]
        await until(lambda: first.network._broadcast._pubsub.router.mesh[topic_of(first)])
        offered = second.replica.offered
        async with by_hand(member, first) as connection:
            await writes(MESHSUB, framed(*messages))(connection)
            await until(lambda: second.has([good]))
        assert second.replica.offered == offered + 1
        assert not any(first.has([each]) for each in bad)


@in_trio
async def test_bad_records_in_a_page_are_not_stored(caplog):
    async with unharmed_pair(caplog) as (first, _):
        member = member_of(first)
        record = member.sign()
        bad = [
            replace(record, signature=bytes(64)),
            Author(first.network_id).sign(),
            member_of(founder()).sign(),
        ]
        async with by_hand(member, first) as connection:
            stream = await connection.accept(SYNC)
            await stream.send([bytes(16), 9, 0, [[], b"".join(b"\x80" * 8 + each.id for each in bad)]])
            await stream.send([3, [each.encode() for each in bad]])
            requests = [await stream.receive(1000) for _ in range(3)]
        assert requests[2] == ["examined", 9, False]
        assert not any(first.has([each]) for each in bad)


@in_trio
async def test_a_members_flood_is_limited_and_others_are_still_heard(caplog, monkeypatch):
    monkeypatch.setattr(broadcast, "RECORDS_PER_SECOND", 5)
    async with unharmed_pair(caplog) as (first, second):
        member = member_of(first)
        flood = [member.sign() for _ in range(1000)]
        messages = [gossip(member, first, pack([each.encode()]), number) for number, each in enumerate(flood)]
        async with by_hand(member, first) as connection:
            await writes(MESHSUB, framed(*messages))(connection)
            await writes(SYNC, prefixed(["pull"]) * 10_000)(connection)
            written = second.write()
            await until(lambda: first.has(written) and first.has(flood[:1]))
            await trio.sleep(0.5)
        assert sum(first.has([each]) for each in flood) < 60


async def send_frames(connection, stream_id, count):
    """yamux data frames of 32 KiB, with no regard for the window."""
    for _ in range(count):
        await connection._muxer._write_frame(struct.pack("!BBHII", 0, 0, 0, stream_id, 2**15) + bytes(2**15))


@in_trio
async def test_what_a_peer_can_make_us_read_and_hold_is_bounded(caplog):
    async def many_streams(connection):
        for _ in range(MAX_STREAMS + 1):
            await connection._muxer.open_stream()

    async def overrun_a_window(connection):
        await send_frames(connection, 1, 300)  # The door's stream, which is no longer read.

    async def quietly(speak, connection):
        try:
            await speak(connection)
        except Exception:  # Writing to the dropped connection.
            await trio.sleep_forever()

    async with unharmed_pair(caplog) as (first, _):
        cases = [(many_streams, False), (lambda c: send_frames(c, 99, 3), False), (overrun_a_window, True)]
        for speak, passing in cases:
            assert await is_dropped(member_of(first), first, lambda c, s=speak: quietly(s, c), passing)


@pytest.mark.parametrize("split", [False, True])
@in_trio
async def test_tiny_frames_wait_their_turn(caplog, monkeypatch, split):
    """Many yamux frames in one Noise message, or one frame in many."""
    updates = struct.pack("!BBHII", 0, 1, 0, 99, 0) * 2500
    crumbs = [bytes([byte]) for byte in struct.pack("!BBHII", 0, 0, 0, 99, 1250) + bytes(1250)]
    async with unharmed_pair(caplog) as (first, _):
        monkeypatch.setattr(workarounds, "FRAMES_PER_SECOND", 400)
        began = trio.current_time()
        async with by_hand(member_of(first), first) as connection:
            async with connection._muxer._write_lock:
                for message in crumbs if split else [updates]:
                    await connection._muxer.secured_conn.write(message)
            await connection.open(PING)
        assert trio.current_time() - began > 1  # The burst, and then over a second's worth.


@in_trio
async def test_idle_sockets_do_not_lock_a_joiner_out_and_closed_ones_free_their_place(monkeypatch):
    monkeypatch.setattr(host_module, "MAX_UNPROVEN", 4)
    async with cluster() as nodes:
        first = await nodes.start(founder())
        port = parse(first.host.addresses[0]).port
        idle = [await trio.open_tcp_stream("127.0.0.1", port) for _ in range(300)]
        joiner = await nodes.join(first.ticket(), first)
        await until(lambda: joiner.key in first.peers)
        assert len(first.host._unproven) <= 4
        for socket in idle:
            await socket.aclose()
        await until(lambda: not first.host._unproven)
