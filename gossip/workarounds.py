"""Everything that corrects py-libp2p 0.8 or reaches into its internals. Read this again when upgrading.

The library's swarm is never run: it listens with SO_REUSEPORT, never frees an inbound slot, dials by
itself, answers identify to anyone and ends on a handler's error. `Host` owns the sockets instead, and
hands them to the library's Noise, yamux, multistream-select and GossipSub.
"""

import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from libp2p.abc import ISecureConn
from libp2p.crypto import ed25519, x25519
from libp2p.custom_types import TProtocol
from libp2p.exceptions import ValidationError
from libp2p.host.basic_host import BasicHost
from libp2p.network.swarm import Swarm
from libp2p.peer.id import ID
from libp2p.peer.peerstore import PeerStore
from libp2p.pubsub.gossipsub import PROTOCOL_ID_V11, GossipSub
from libp2p.pubsub.pb.rpc_pb2 import RPC, ControlMessage, Message
from libp2p.pubsub.pubsub import Pubsub
from libp2p.pubsub.rpc_queue import RpcQueue
from libp2p.security.noise import transport as noise
from libp2p.stream_muxer.yamux import yamux
from libp2p.transport.upgrader import TransportUpgrader

from ..crypto.identity import Identity
from .errors import PeerError
from .pacing import Rate

MESHSUB = PROTOCOL_ID_V11  # Version 1.2 costs 2.3 times the CPU.
MAX_IDS_WANTED = 16
MAX_READ_BYTES = 2 * 1024 * 1024
FRAMES_PER_SECOND = 2000  # Of 64 KiB at most, which is more than the library can move.

# The library's logger has no handler and does not propagate, so Python would print its warnings.
logging.getLogger("libp2p").addHandler(logging.NullHandler())


def new_upgrader(identity: Identity) -> TransportUpgrader:
    """Noise and yamux only. By default the library also accepts plaintext."""
    keys = ed25519.create_new_key_pair(identity.secret)
    security = noise.Transport(keys, noise_privkey=x25519.create_new_key_pair().private_key)
    return TransportUpgrader({noise.PROTOCOL_ID: security}, {TProtocol(yamux.PROTOCOL_ID): yamux.Yamux})


class WholeReads:
    """Reads exactly what is asked. The library gives up after 100 short reads, which a slow link causes."""

    def __init__(self, receive_some: Callable[[], Awaitable[bytes]]) -> None:
        self._receive_some = receive_some
        self._buffer = bytearray()

    async def read(self, count: int) -> bytes:
        if count > MAX_READ_BYTES:  # multistream-select believes any length.
            raise PeerError("announced too long a message")
        while len(self._buffer) < count:
            if not (data := await self._receive_some()):
                raise PeerError("closed the connection")
            self._buffer += data
        whole = bytes(self._buffer[:count])
        del self._buffer[:count]
        return whole

    async def read_some(self) -> bytes:
        """At least one byte."""
        return await self.read(1) + await self.read(len(self._buffer))


def pace_frames(session: ISecureConn) -> None:
    """Noise and yamux read whatever comes, and a frame of 12 bytes costs nearly as much as a full one."""

    def pace(owner: Any, method: str, per_second: float) -> None:
        rate, read = Rate(per_second), getattr(owner, method)

        async def paced(*arguments: Any) -> Any:
            await rate.wait()
            return await read(*arguments)

        setattr(owner, method, paced)

    pace(session.conn, "read_msg", FRAMES_PER_SECOND)  # type: ignore[attr-defined]
    pace(session, "read", 2 * FRAMES_PER_SECOND)  # yamux reads a header, and then a body.


def fix_window(stream: yamux.YamuxStream) -> None:
    """Left to itself a stream's window grows to 16 MiB, all of which we must hold if its reader pauses."""
    stream._apply_autotune_epoch = lambda buffered: 0  # type: ignore[method-assign]


def forget_stream(stream: yamux.YamuxStream) -> None:
    """Call before a reset, which holds unread bytes for a minute and leaves the reader waiting for good."""
    muxer = stream.conn
    muxer.stream_buffers.pop(stream.stream_id, None)
    if (readable := muxer.stream_events.pop(stream.stream_id, None)) is not None:
        readable.set()
    muxer._finalize_stream_locked(stream, fully_closed=True)


def unread_bytes(muxer: yamux.Yamux) -> int:
    """yamux only logs it when a peer overruns its window, so the caller must set a limit."""
    return sum(map(len, muxer.stream_buffers.values()))


def safe_control(control: ControlMessage, topic: str) -> RPC:
    """The part that is safe to handle.

    The router keeps state for every topic named, copies a message each time that its id is repeated, and
    dials the peers that a PRUNE suggests.
    """
    safe = RPC()
    safe.control.ihave.extend([each for each in control.ihave if each.topicID == topic][:1])
    safe.control.graft.extend([each for each in control.graft if each.topicID == topic][:1])
    for prune in [each for each in control.prune if each.topicID == topic][:1]:
        safe.control.prune.add(topicID=topic, backoff=prune.backoff)
    if wanted := list(dict.fromkeys(each for want in control.iwant for each in want.messageIDs)):
        safe.control.iwant.add(messageIDs=wanted[:MAX_IDS_WANTED])
    return safe


class Router(GossipSub):
    def __init__(self) -> None:
        super().__init__(
            [MESHSUB],
            degree=6,  # The mesh sizes and heartbeat of the GossipSub specification.
            degree_low=4,
            degree_high=12,
            heartbeat_interval=1,
            adaptive_gossip_enabled=False,  # It hoards connection times, and can slow the heartbeat.
            spam_protection_enabled=False,  # It drops all above 10 messages a second, our own too.
        )
        self.scorer = None  # With equal scores it grafts more peers at every heartbeat, into a full mesh.

    async def publish(self, msg_forwarder: ID, pubsub_msg: Message) -> None:
        await super().publish(msg_forwarder, pubsub_msg)
        # The first grows for ever. The others hold on to whole messages, which sync makes needless.
        self.recent_message_deliveries.clear()
        self.equivocation_detection.clear()
        self._pending_messages.clear()

    def _get_peers_to_send(
        self, topic_ids: Iterable[str], msg_forwarder: ID, origin: ID, msg_id: bytes | None = None
    ) -> Iterable[ID]:
        """Adds version 1.1's flood publishing: our own messages go to every peer, meshed yet or not."""
        if self.pubsub and origin == self.pubsub.my_id:
            return list(self.pubsub.peers)
        return super()._get_peers_to_send(topic_ids, msg_forwarder, origin, msg_id)


class MemberPubsub(Pubsub):
    """Pubsub with only the peers that it is given. Run as a service, it would greet every connection."""

    router: Router

    def __init__(self, identity: Identity, judge: Callable[[ID, Message], Awaitable[bool]]) -> None:
        keys = ed25519.create_new_key_pair(identity.secret)
        own_id, store = ID.from_pubkey(keys.public_key), PeerStore()
        store.add_key_pair(own_id, keys)
        super().__init__(BasicHost(Swarm(own_id, store, new_upgrader(identity), transports=[])), Router())
        self._judge = judge
        # It starts at the current second, so after a quick restart peers take new messages for old.
        self.counter = time.time_ns()

    def add_peer(self, peer: ID) -> RpcQueue:
        """Returns what is to be written to the peer."""
        self.peers[peer] = None  # type: ignore[assignment]  # Only replays, which are off, use the stream.
        self.peer_queues[peer] = RpcQueue()
        self.router.add_peer(peer, MESHSUB)
        return self.peer_queues[peer]

    def remove_peer(self, peer: ID) -> None:
        self._handle_dead_peer(peer)

    async def validate_msg(self, msg_forwarder: ID, msg: Message) -> None:
        """The library's validators time out after 5 s, and let in copies of a message while one is judged."""
        self._mark_msg_seen(msg)
        if msg_forwarder != self.my_id and not await self._judge(msg_forwarder, msg):
            raise ValidationError

    def close(self) -> None:
        self.seen_messages.stop()  # Its thread would outlive the node.
