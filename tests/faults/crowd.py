"""Many peers, each with one record that no other has, reconciling in rounds.

Real in every peer: the key set, reconciliation, the choice of neighbours and the size of each message.
A sample are whole replicas on disk; the rest hold only keys, and verify nothing.
"""

import random
from typing import NamedTuple
from unittest.mock import patch

from fedke.crypto.packing import pack
from fedke.crypto.records import MEMBERSHIP_KINDS, Kind
from fedke.gossip import dialling, reconcile
from fedke.gossip.keyset import KeySet, id_of, sort_key
from tests.history import close_replica, founder, open_replica
from tests.naive import naive_digest

LOSS = 0.2  # The share of pulls that fail.


class Outcome(NamedTuple):
    rounds: int
    news: int  # Records that began on one peer.
    news_bytes: int
    record_bytes: int  # Sent, in all.
    other_bytes: int  # Fingerprints, keys and ids.


def converge(seed, size, replicas, folder, card, units):
    """In a round every peer pulls from one neighbour, as that stood when the round began."""
    chance = random.Random(seed)
    with patch("os.urandom", chance.randbytes):
        authors, common, news = _history(chance, size, card, units)
    encoded = {_key(record): record.encode() for record in (*common, *news)}
    keys = [author.key for author in authors]
    neighbours = {key: dialling.plan(key, set(keys) - {key}, (), ())[0] for key in keys}
    for key in keys:  # A connection serves both ends.
        for other in neighbours[key][: dialling.NEIGHBOURS]:
            neighbours[other] += [key] * (key not in neighbours[other])
    base = KeySet().with_keys(map(_key, common))
    sets = {record.author: base.with_keys([_key(record)]) for record in news}
    real = {key: open_replica(folder / key.hex(), common[0]) for key in chance.sample(keys, replicas)}
    for record in news:
        if record.author in real:
            real[record.author].ingest([each.encode() for each in (*common, record)])

    whole, rounds, record_bytes, other_bytes = KeySet().with_keys(encoded).whole, 0, 0, 0
    while any(held.whole != whole for held in sets.values()):
        rounds += 1
        assert rounds < 100, "the peers do not converge"
        before = dict(sets)
        for key in (key for key in keys if chance.random() >= LOSS):
            lacking, cost = _pull(before[key], before[chance.choice(neighbours[key])])
            sets[key], page = before[key].with_keys(lacking), [encoded[each] for each in lacking]
            record_bytes, other_bytes = record_bytes + sum(map(len, page)), other_bytes + cost
            if key in real:
                real[key].ingest(page)

    expected = naive_digest([*common, *news])
    for replica in real.values():
        assert replica.catalogue.summary().digest == expected
        close_replica(replica)
    return Outcome(rounds, len(news), sum(len(r.encode()) for r in news), record_bytes, other_bytes)


def _history(chance, size, card, units):
    """All know the members and some units. Each then writes a unit, a report or a retract."""
    first = founder(card)
    authors = [first, *(first.invite() for _ in range(size - 1))]
    known = {
        author: author.write(Kind.UNIT, chance.choice(units).body())
        for author in chance.sample(authors, size // 10)
    }
    common = list(first.history)
    for author in authors:
        if author in known and chance.random() < 0.3:
            author.retract(known[author])
        elif chance.random() < 0.4:
            author.report(chance.choice(list(known.values())), chance.choice([-1, 0.5, 1]))
        else:
            author.write(Kind.UNIT, chance.choice(units).body(), time=chance.randrange(2**41))
    return authors, common, first.history[len(common) :]


def _key(record):
    return sort_key(record.time, record.id, record.kind in MEMBERSHIP_KINDS)


def _pull(ours, theirs):
    """The keys that `ours` lacks, and the bytes spent on finding them and asking for them."""
    search, lacking, cost = reconcile.Search(), [], 0
    question = reconcile.opening(ours.whole)
    while question:
        reply = reconcile.answer(theirs, question)
        cost += len(pack(question)) + len(pack(reply))
        lacking += search.learn(ours, reply)
        question = search.question(ours)
    return lacking, cost + sum(len(id_of(key)) for key in lacking)
