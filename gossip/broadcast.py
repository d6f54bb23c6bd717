"""New records, in batches over GossipSub. It may lose any of them: sync is what guarantees delivery."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import trio
from google.protobuf.message import DecodeError
from libp2p.exceptions import ParseError
from libp2p.peer.id import ID
from libp2p.pubsub.pb.rpc_pb2 import RPC, Message
from libp2p.pubsub.rpc_queue import RpcQueue
from libp2p.utils.varint import decode_uvarint_from_stream, encode_varint_prefixed

from ..crypto.identity import Identity
from ..crypto.packing import Malformed, pack, unpack
from .addresses import key_of, peer_id
from .connection import Connection
from .errors import PeerError, contained
from .pacing import Alarm, Rate
from .replica import Replica
from .workarounds import MESHSUB, MemberPubsub, safe_control

MAX_BATCH_BYTES = 60 * 1024  # With its envelope, one Noise frame.
MAX_BATCH_RECORDS = 256
MAX_MESSAGE_BYTES = 64 * 1024
MAX_RPC_BYTES = 1024 * 1024
MAX_WAITING_BYTES = 4 * 1024 * 1024  # Of our own records. Sync moves a bigger backlog better.
MAX_WAITING_MESSAGES = 64  # From one peer.
RECORDS_PER_SECOND = 200  # From one origin. More is a backlog, which sync moves for less.
OWN_RECORDS_PER_SECOND = 150  # Lower, because messages can bunch up on their way.
# From one peer, which forwards for others too. Faster ones wait.
RPCS_PER_SECOND = 500
BYTES_PER_SECOND = 1024 * 1024

_BATCH_GAP_SECONDS = 0.01  # After a message, so that a lone record leaves at once and a burst is batched.
_BUSY_QUEUE = 16  # The library drops in silence at 32.


class Broadcast:
    def __init__(self, identity: Identity, replica: Replica, left_to_sync: Callable[[], None]) -> None:
        self._identity = identity
        self._replica = replica
        self._left_to_sync = left_to_sync
        self._topic = f"fedke/1/{replica.membership.id.hex()}"
        self._pubsub: MemberPubsub
        self._waiting: deque[bytes] = deque()
        self._waiting_bytes = 0
        self._send_now = Alarm()
        self._own_rate = Rate(OWN_RECORDS_PER_SECOND)
        self._missed: dict[ID, Callable[[], None]] = {}
        self._origins: dict[bytes, Rate] = {}
        self._storing = trio.CapacityLimiter(2)  # Its own, so that news does not queue behind a catch-up.

    def publish(self, encoded: Sequence[bytes]) -> None:
        if not self._missed:
            return  # No peer is here, and one that connects will pull.
        for record in encoded:
            fits = len(record) <= MAX_BATCH_BYTES and self._waiting_bytes <= MAX_WAITING_BYTES
            if not (fits and self._own_rate.allows()):
                self._left_to_sync()
            else:
                self._waiting.append(record)
                self._waiting_bytes += len(record)
                self._send_now.ring()

    async def run(self, task_status: Any) -> None:
        self._pubsub = pubsub = MemberPubsub(self._identity, self._judge)
        try:
            await pubsub.router.join(self._topic)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_mesh)
                task_status.started()
                while True:
                    if not self._waiting:
                        await self._send_now.wait()
                    # Only the fastest peer is waited for, or one slow reader would hold up everyone.
                    if self._waiting and min(map(len, pubsub.peer_queues.values()), default=0) < _BUSY_QUEUE:
                        with contained("Publishing"):
                            await pubsub.publish(self._topic, pack(self._next_batch()))
                    await trio.sleep(_BATCH_GAP_SECONDS)
        finally:
            pubsub.close()

    async def _keep_mesh(self) -> None:
        while True:
            with contained("The GossipSub heartbeat"):
                await self._pubsub.router.heartbeat()

    def _next_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        while (
            self._waiting
            and len(batch) < MAX_BATCH_RECORDS
            and size + len(self._waiting[0]) <= MAX_BATCH_BYTES
        ):
            batch.append(self._waiting.popleft())
            size += len(batch[-1])
        self._waiting_bytes -= size
        return batch

    async def serve(self, connection: Connection, missed: Callable[[], None]) -> None:
        """Gossips with a member. Calls `missed` when it sends something that only a sync can now bring."""
        peer = peer_id(connection.key)
        outgoing = self._pubsub.add_peer(peer)
        outgoing.push(RPC(subscriptions=[RPC.SubOpts(subscribe=True, topicid=self._topic)]), priority=True)
        self._missed[peer] = missed
        arrived, to_judge = trio.open_memory_channel[Message](MAX_WAITING_MESSAGES)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write, connection, outgoing)
                nursery.start_soon(self._read, connection, peer, arrived)
                async for message in to_judge:
                    await self._pubsub.push_msg(peer, message)
        finally:
            del self._missed[peer]
            self._pubsub.remove_peer(peer)

    async def _write(self, connection: Connection, outgoing: RpcQueue) -> None:
        stream = await connection.open(MESHSUB)
        while (rpc := await outgoing.pop()) is not None:
            if not self._replica.membership.is_member(connection.key):
                raise PeerError("is no longer a member")
            rpc.ClearField("senderRecord")  # It names no address, yet the receiver would check its signature.
            await stream.write(encode_varint_prefixed(rpc.SerializeToString()))

    async def _read(self, connection: Connection, peer: ID, arrived: trio.MemorySendChannel[Message]) -> None:
        """Never waits for the replica: a writer whose reader pauses for 5 s fails."""
        stream = await connection.accept(MESHSUB)
        stream.hold_back()
        rate, byte_rate = Rate(RPCS_PER_SECOND), Rate(BYTES_PER_SECOND)
        while True:
            await rate.wait()
            try:
                length = await decode_uvarint_from_stream(stream)  # type: ignore[arg-type]
                if length > MAX_RPC_BYTES:
                    raise PeerError("announced too long an RPC")
                await byte_rate.wait(length)
                rpc = RPC.FromString(await stream.read(length))
            except (DecodeError, ParseError) as error:
                raise PeerError("sent a malformed RPC") from error
            if len(rpc.publish) + len(rpc.subscriptions) > MAX_WAITING_MESSAGES:
                raise PeerError("sent too much in one RPC")
            for message in rpc.publish:
                self._queue(peer, message, arrived)
            for wish in rpc.subscriptions:
                if wish.topicid == self._topic and wish.subscribe:
                    self._pubsub.peer_topics.setdefault(self._topic, set()).add(peer)
                    await self._pubsub.router.on_peer_subscribed(peer, self._topic)
            if rpc.HasField("control"):
                await self._pubsub.router.handle_rpc(safe_control(rpc.control, self._topic), peer)
            await trio.lowlevel.checkpoint()

    def _queue(self, peer: ID, message: Message, arrived: trio.MemorySendChannel[Message]) -> None:
        if (
            message.topicIDs != [self._topic]
            or len(message.seqno) != 8
            or message.ByteSize() > MAX_MESSAGE_BYTES
        ):
            return
        if self._pubsub.seen_messages.has(self._pubsub.get_message_id(message)):
            return
        origin = key_of(message.from_id)
        from_member = origin is not None and self._replica.membership.is_member(origin)
        if from_member and arrived.statistics().current_buffer_used < MAX_WAITING_MESSAGES:
            arrived.send_nowait(Message.FromString(message.SerializeToString()))  # A part pins its whole RPC.
        else:
            self._missed[peer]()

    async def _judge(self, forwarder: ID, message: Message) -> bool:
        """Stores a message's records once its signature has passed. Only a faultless one is forwarded."""
        try:
            batch = unpack(message.data)
        except Malformed:
            return False
        if type(batch) is not list or len(batch) > MAX_BATCH_RECORDS or {*map(type, batch)} != {bytes}:
            return False
        if not self._origins.setdefault(message.from_id, Rate(RECORDS_PER_SECOND)).allows(len(batch)):
            self._missed[forwarder]()
            return False
        ingested = await trio.to_thread.run_sync(self._replica.ingest, batch, limiter=self._storing)
        if ingested.strangers:
            self._missed[forwarder]()
        return not (ingested.invalid or ingested.strangers)
