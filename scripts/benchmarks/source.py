"""A founder that only holds and sends records, so that a catch-up can be timed at any size.

Its units are a node's own, with tasks and steps paired anew. That keeps every vector true to its text
without embedding a million lessons.
"""

import itertools
import json
import sys
from dataclasses import replace
from pathlib import Path

import trio

from fedke.crypto.identity import Identity
from fedke.crypto.records import Kind, sign, verify
from fedke.crypto.seats import Invite
from fedke.crypto.tickets import Ticket
from fedke.gossip.host import open_host
from fedke.gossip.network import Network
from fedke.gossip.replica import Ingested
from fedke.knowledge.embedding.model import read_card
from fedke.knowledge.model.unit import Unit, read_unit
from fedke.node.home.joining import found, stored_membership
from fedke.node.storage.clock import now
from fedke.node.storage.store import Store

from .measure import LOOPBACK


class Source(Store):
    to_index = 0

    def __init__(self, path, card):
        super().__init__(path)
        self.identity = Identity.generate()
        self._last = found(self, self.identity, card, is_open=False)
        self.membership = stored_membership(self)

    def sign(self, kind, bodies):
        signed = []
        for body in bodies:
            self._last = sign(
                self.identity, kind, body, network=self.membership.id, after=self._last, time=now()
            )
            signed.append(self._last)
        self.keep(signed)
        return signed

    def keep(self, records):
        with self.database.write() as db:
            new = self.write(db, records)
        self.membership = self.membership.with_records(new)
        return Ingested(len(new), 0, 0)

    def ingest(self, encoded, in_bulk=False):
        return self.keep(map(verify, encoded))

    def missing_payloads(self, limit):
        return []

    def peer_addresses(self):
        return self.addresses.known()

    def remember_addresses(self, key, addresses):
        self.addresses.remember(key, addresses)

    def vouch_for(self, key):
        pass


def recombined(units):
    for shift in itertools.count():
        for number, unit in enumerate(units):
            other = units[(number + 7919 * shift) % len(units)]
            yield Unit(
                replace(other.lesson, task=unit.lesson.task), replace(other.vectors, task=unit.vectors.task)
            )


async def _serve(folder, seed_home):
    """Reads a number of units from each line of input, grows to that many, and prints a ticket."""
    seed = Store(seed_home / "records.sqlite")
    card = read_card(seed.network())
    units = recombined(
        [unit for r in seed.of_kinds([Kind.UNIT]) if (unit := read_unit(r.body(), card.dimensions))]
    )
    source, held = Source(folder / "source.sqlite", card), 0
    async with open_host(source.identity, [LOOPBACK]) as host, trio.open_nursery() as nursery:
        network = Network(host, source)
        await nursery.start(network.run)
        while line := await trio.to_thread.run_sync(sys.stdin.readline):
            while batch := min(int(line) - held, 10_000):
                bodies = [unit.body() for unit in itertools.islice(units, batch)]
                held += len(await trio.to_thread.run_sync(source.sign, Kind.UNIT, bodies))
            seat = Identity.generate()
            [invite] = source.sign(Kind.INVITE, [Invite(seat.key, 1, 0).body()])
            await network.sync_now()
            print(json.dumps(Ticket(tuple(host.addresses), invite, seat).encode()), flush=True)
        nursery.cancel_scope.cancel()


if __name__ == "__main__":
    trio.run(_serve, Path(sys.argv[1]), Path(sys.argv[2]))
