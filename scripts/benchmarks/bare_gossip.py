"""A stock py-libp2p peer with GossipSub and nothing else, as the floor for how fast a record can spread."""

import sys
import time

import trio
from libp2p import new_host
from libp2p.peer.peerinfo import info_from_p2p_addr
from libp2p.pubsub.gossipsub import GossipSub
from libp2p.pubsub.pubsub import Pubsub
from libp2p.tools.anyio_service import background_trio_service
from multiaddr import Multiaddr

from .measure import LOOPBACK


async def _peer(others):
    """Prints its address, then publishes for each line of input, and prints the time of each arrival."""
    host = new_host()
    router = GossipSub(
        ["/meshsub/1.1.0"],
        6,
        4,
        12,
        heartbeat_interval=1,
        spam_protection_enabled=False,
        adaptive_gossip_enabled=False,
    )
    pubsub = Pubsub(host, router)
    async with (
        host.run([Multiaddr(LOOPBACK)]),
        background_trio_service(pubsub),
        background_trio_service(router),
    ):
        await pubsub.wait_until_ready()
        subscription = await pubsub.subscribe("bench")
        for other in others:
            await host.connect(info_from_p2p_addr(Multiaddr(other)))
        print(host.get_addrs()[0], flush=True)

        async def report():
            while await subscription.get():
                print(time.time(), flush=True)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(report)
            while await trio.to_thread.run_sync(sys.stdin.readline):
                await pubsub.publish("bench", bytes(1500))


if __name__ == "__main__":
    trio.run(_peer, sys.argv[1:])
