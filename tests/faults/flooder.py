"""A member that sends one node all that it can, for a fixed time: python -m MODULE TICKET SECONDS KIND..."""

import itertools
import random
import struct
import sys
from contextlib import suppress
from dataclasses import replace

import trio
from libp2p.pubsub.pb.rpc_pb2 import RPC
from libp2p.utils.varint import encode_varint_prefixed

from fedke.crypto.packing import pack
from fedke.crypto.tickets import parse_ticket
from fedke.gossip.address_book import AddressBook
from fedke.gossip.addresses import parse
from fedke.gossip.door import Door
from fedke.gossip.errors import PeerError
from fedke.gossip.host import open_host
from fedke.gossip.inventory import Inventory
from fedke.gossip.liveness import PING
from fedke.gossip.sync import SYNC, Sync
from fedke.gossip.workarounds import MAX_READ_BYTES, MESHSUB
from fedke.knowledge.embedding.model import read_card
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.unit import Unit, Vectors
from tests.gossip.support import Author, MemoryReplica, gossip, knock_as

BACKLOG = 30_000  # Units for gossip, and as many for sync. Made beforehand, so that sending costs little.
BATCH = 40


class Flooder(Author):
    async def prepare(self, ticket):
        self.address = ticket.addresses[0]
        credentials = self.credentials((ticket.invite, ticket.seat))
        welcome = await knock_as(self, [self.address], self.network_id, credentials)
        self.replica = MemoryReplica(welcome.network)
        self.replica.ingest([record.encode() for record in (*welcome.records, *credentials)])
        self._dimensions = read_card(welcome.network).dimensions
        self._random = random.Random(0)
        for record in self._units(BACKLOG):
            self.replica.put(record)
        batches = (pack([record.encode() for record in self._units(BATCH)]) for _ in range(BACKLOG // BATCH))
        self._batches, self._numbers = itertools.cycle(list(batches)), itertools.count()

    def _units(self, count):
        """In every other batch each signature is wrong."""
        for _ in range(count):
            name, size = self._random.randbytes(6).hex(), self._dimensions
            vectors = Vectors(*(self._random.randbytes(size) for _ in range(2)), (bytes(size // 8),))
            record = self.sign(body=Unit(Lesson(f"Flood {name}", (f"Run {name}",), ()), vectors).body())
            forged = (record.sequence - 1) // BATCH % 2
            yield replace(record, signature=record.signature[::-1]) if forged else record

    async def flood(self, kinds):
        async with open_host(self.identity, []) as host:
            while True:
                with suppress(PeerError):
                    connection = await host.dial([parse(self.address)])
                    async with connection.running(), trio.open_nursery() as nursery:
                        await Door(host, self.replica, (SYNC, MESHSUB, PING), lambda _: None).enter(
                            connection
                        )
                        nursery.start_soon(self._discard, connection)
                        for kind in kinds:
                            nursery.start_soon(getattr(self, f"_{kind}"), connection)
                print("dropped", flush=True)

    async def _discard(self, connection):
        stream = await connection.accept(MESHSUB)
        while True:
            await stream.read_some()

    async def _gossip(self, connection):
        stream = await connection.open(MESHSUB)
        for batch in self._batches:
            message = gossip(self, self, batch, next(self._numbers))
            await stream.write(encode_varint_prefixed(RPC(publish=[message]).SerializeToString()))

    async def _backlog(self, connection):
        book = AddressBook(self.replica, self.key, (), lambda _: None)
        await Sync(connection, Inventory(self.replica), book, 5, lambda: None)._serve()

    async def _requests(self, connection):
        stream = await connection.open(SYNC)
        ids = b"".join(itertools.islice(self.replica.records, 512))
        for request in itertools.cycle([["fetch", ids], ["status", bytes(16)], ["addresses"]]):
            await stream.send(["pull"])
            await stream.send(request)
            await stream.receive(MAX_READ_BYTES)

    async def _frames(self, connection):
        while True:
            await connection._muxer._write_frame(struct.pack("!BBHII", 0, 1, 0, 999, 0) * 20)
            await trio.sleep(0.005)


async def main(text, seconds, *kinds):
    ticket = parse_ticket(text)
    flooder = Flooder(ticket.network)
    await flooder.prepare(ticket)
    print("ready", flush=True)
    with trio.move_on_after(float(seconds)):
        await flooder.flood(kinds)


if __name__ == "__main__":
    trio.run(main, *sys.argv[1:])
