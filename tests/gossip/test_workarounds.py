"""Each correction to py-libp2p. Those that need a stranger or a restart are tested with them."""

import subprocess
import sys
from contextlib import closing

import pytest
import trio
from libp2p.crypto.ed25519 import create_new_key_pair
from libp2p.exceptions import BaseLibp2pError
from libp2p.network.config import RetryConfig
from libp2p.pubsub.pb.rpc_pb2 import ControlMessage
from libp2p.security.insecure.transport import PLAINTEXT_PROTOCOL_ID, InsecureTransport
from libp2p.stream_muxer.mplex.mplex import MPLEX_PROTOCOL_ID, Mplex
from trio.testing import MockClock

from fedke.crypto.identity import Identity
from fedke.gossip import wire
from fedke.gossip.addresses import peer_id
from fedke.gossip.errors import PeerError
from fedke.gossip.workarounds import MAX_IDS_WANTED, MemberPubsub, WholeReads, safe_control

from .support import NEVER, cluster, founder, in_trio, peer_info, stock_host, until

PEER = peer_id(Identity.generate().key)


@in_trio
async def test_plaintext_and_mplex_are_refused():
    identity = Identity.generate()
    plaintext = {PLAINTEXT_PROTOCOL_ID: InsecureTransport(create_new_key_pair(identity.secret))}
    async with cluster() as nodes:
        first = await nodes.start(founder())
        for options in ({"sec_opt": plaintext}, {"muxer_opt": {MPLEX_PROTOCOL_ID: Mplex}}):
            async with stock_host(identity, **options) as host:
                host.get_network().retry_config = RetryConfig(max_retries=0)
                with pytest.raises(BaseLibp2pError):
                    await host.connect(peer_info(first))


@in_trio
async def test_a_large_record_survives_a_link_that_delivers_in_crumbs(monkeypatch):
    monkeypatch.setattr(wire, "_RECEIVE_BYTES", 200)
    async with cluster(NEVER) as nodes:
        first, second = await nodes.pair()
        written = first.write(size=100_000)
        await until(lambda: second.has(written))


@in_trio
async def test_an_absurd_length_is_refused_before_anything_is_read():
    with pytest.raises(PeerError):
        await WholeReads(trio.sleep_forever).read(2**40)


async def joined_pubsub(identity=None, judge=None):
    pubsub = MemberPubsub(identity or Identity.generate(), judge)
    await pubsub.router.join("topic")
    return closing(pubsub)


@in_trio
async def test_a_burst_reaches_a_peer_that_is_not_yet_meshed_and_nothing_of_it_is_hoarded():
    with await joined_pubsub() as pubsub:
        queue = pubsub.add_peer(PEER)
        for _ in range(30):
            await pubsub.publish("topic", b"data")
        assert len(queue) == 30
        router = pubsub.router
        assert not (
            router.recent_message_deliveries or router.equivocation_detection or router._pending_messages
        )


@in_trio
async def test_sequence_numbers_do_not_repeat_after_a_quick_restart():
    with await joined_pubsub() as before:
        for _ in range(100):
            await before.publish("topic", b"data")
    with await joined_pubsub() as after:
        assert after.counter > before.counter


@in_trio
async def test_copies_that_arrive_while_a_message_is_judged_are_not_judged_again():
    judged = []

    async def judge(forwarder, message):
        judged.append(message)
        await trio.sleep(0.05)
        return True

    with await joined_pubsub() as sender, await joined_pubsub(judge=judge) as receiver:
        queue = sender.add_peer(PEER)
        await sender.publish("topic", b"data")
        [message] = (await queue.pop()).publish
        async with trio.open_nursery() as nursery:
            for _ in range(3):
                nursery.start_soon(receiver.push_msg, sender.my_id, message)
    assert len(judged) == 1


def test_the_heartbeat_stays_at_a_second_and_the_mesh_at_its_degree():
    async def beat():
        with await joined_pubsub() as pubsub:
            router, beats = pubsub.router, []
            router.mcache.shift = lambda: beats.append(1)
            pubsub.peer_topics["topic"] = {peer_id(Identity.generate().key) for _ in range(12)}
            for peer in pubsub.peer_topics["topic"]:
                pubsub.add_peer(peer)
            with trio.move_on_after(100):
                await router.heartbeat()
        assert (len(beats), len(router.mesh["topic"])) == (100, 6)
        assert not router.recent_peer_connections

    trio.run(beat, clock=MockClock(autojump_threshold=0))


def test_control_messages_lose_other_topics_repeats_and_suggested_peers():
    control = ControlMessage()
    for topic in ("other", "topic", "topic"):
        control.ihave.add(topicID=topic)
        control.graft.add(topicID=topic)
        control.prune.add(topicID=topic).peers.add(peerID=b"peer")
        control.iwant.add(messageIDs=[b"same"] * 50 + [b"%d" % number for number in range(50)])
    safe = safe_control(control, "topic").control
    assert [each.topicID for each in (*safe.ihave, *safe.graft, *safe.prune)] == ["topic"] * 3
    assert not safe.prune[0].peers
    assert len(set(safe.iwant[0].messageIDs)) == len(safe.iwant[0].messageIDs) == MAX_IDS_WANTED


def test_the_library_prints_nothing():
    code = "import logging, fedke.gossip.workarounds; logging.getLogger('libp2p.x').error('noise')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
