"""A founder that only holds and sends records, so that a catch-up can be timed at any size.

Its units are a node's own, with tasks and steps paired anew. That keeps every vector true to its text
without embedding a million lessons.
"""

import itertools
import json
import shutil
import sys
from contextlib import closing
from dataclasses import replace
from functools import cached_property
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
from fedke.knowledge.model.unit import Unit, unit_in
from fedke.node.home.joining import found, load_identity, stored_membership
from fedke.node.home.paths import Home
from fedke.node.storage.clock import now
from fedke.node.storage.store import Store

from .measure import LOOPBACK, Node


class Source(Store):
    to_index = 0

    def __init__(self, folder, card=None):
        """With a model's card, it founds a network."""
        self.identity = load_identity(Home(folder))
        super().__init__(Home(folder).store)
        self._last = (
            found(self, self.identity, card, is_open=False) if card else self.latest_by(self.identity.key)
        )
        self.membership = stored_membership(self)

    def sign(self, drafts):
        signed = []
        for kind, body in drafts:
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


def within(scope, unit):
    return replace(unit, lesson=replace(unit.lesson, scope=scope))


class Sources:
    """Their homes are kept in `cache`. `seed` is a node's home, which gets `lessons` if it does not exist."""

    def __init__(self, cache, seed, lessons):
        self._cache, self._seed, self._lessons = cache, seed, lessons

    def get(self, name, make_units):
        """`make_units` is given the seed's units."""
        folder, unfinished = self._cache / name, self._cache / f"{name}.unfinished"
        if not folder.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            card, seeds = self._seeds
            with closing(Source(unfinished, card)) as source:
                network = source.membership.id
                units = (within(unit.lesson.scope.hashed(network), unit) for unit in make_units(seeds))
                while source.sign((unit.kind, unit.body()) for unit in itertools.islice(units, 10_000)):
                    pass
            unfinished.rename(folder)
        return folder

    def seed(self):
        if not self._seed.exists():
            with Node(self._seed).start() as node:
                node.client.add(self._lessons)
        return self._seed

    @cached_property
    def _seeds(self):
        with closing(Store(Home(self.seed()).store)) as store:
            card = read_card(store.network())
            found = (unit_in(record, card.dimensions) for record in store.of_kinds([Kind.UNIT]))
            return card, list(filter(None, found))


async def _serve(folder):
    """Prints a ticket, and serves until its input ends."""
    source, seat = Source(folder), Identity.generate()
    [invite] = source.sign([(Kind.INVITE, Invite(seat.key, 1, 0).body())])
    async with open_host(source.identity, [LOOPBACK]) as host, trio.open_nursery() as nursery:
        await nursery.start(Network(host, source).run)
        print(json.dumps(Ticket(tuple(host.addresses), invite, seat).encode()), flush=True)
        await trio.to_thread.run_sync(sys.stdin.read)
        nursery.cancel_scope.cancel()


if __name__ == "__main__":
    trio.run(_serve, Path(sys.argv[1]))
