"""Signs records by hand, honest or not, and makes up whole networks' histories from a seed."""

import itertools
import os
import random
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from fedke.crypto.authority import Grant, Retract, Revoke
from fedke.crypto.identity import Identity
from fedke.crypto.records import Kind, sign
from fedke.crypto.seats import Invite, guest_join_body, join_body
from fedke.knowledge.index.tables import Filter
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.scope import Scope
from fedke.knowledge.model.unit import Unit
from fedke.knowledge.model.vectors import quantised, to_floats
from fedke.knowledge.pool.judgements import Judgement
from fedke.knowledge.pool.settings import Settings
from fedke.knowledge.pool.utility import ONE, Report
from fedke.node.storage.replica import Replica
from fedke.node.storage.store import Store


class Author:
    """A key and its chain. Everything that it signs goes into `history`, which its network shares."""

    def __init__(self, network=b"", history=None, identity=None):
        self.identity = identity or Identity(os.urandom(32))
        self.key, self.network = self.identity.key, network
        self.history = [] if history is None else history
        self.last = self.seat = None

    def write(self, kind, body, critical=False, time=0):
        self.last = sign(
            self.identity, kind, body, network=self.network, after=self.last, time=time, critical=critical
        )
        self.history.append(self.last)
        return self.last

    def stranger(self):
        return Author(self.network, self.history)

    def ticket(self, uses=1, expires=0):
        seat = self.stranger().identity
        return self.write(Kind.INVITE, Invite(seat.key, uses, expires).body()), seat

    def take(self, ticket):
        """Joins with a ticket, or with None as a guest."""
        self.write(Kind.JOIN, join_body(*ticket, self.key) if ticket else guest_join_body())
        self.seat = ticket[0].id if ticket else self.key
        return self

    def invite(self):
        return self.stranger().take(self.ticket())

    def grant(self, member, admin=True, acts=()):
        return self.write(Kind.GRANT, Grant(member.key, admin, tuple(act.id for act in acts)).body())

    def revoke(self, member, compromised=False):
        return self.write(Kind.REVOKE, Revoke(member.seat, compromised, (member.last.id,)).body())

    def retract(self, record):
        return self.write(Kind.RETRACT, Retract(record).body())

    def report(self, unit, average, round_=0, framework="", task_kind=0):
        return self.write(
            Kind.FEEDBACK, Report(unit.id, round(average * ONE), round_, framework, task_kind).body()
        )


def founder(card=None, is_open=False):
    author = Author()
    record = author.write(Kind.NETWORK, {"open": is_open, "model": card.body() if card else None})
    author.network = author.seat = record.id
    return author


def open_replica(folder, network, identity=None):
    folder.mkdir(exist_ok=True)
    store = Store(folder / "records.sqlite")
    with store.database.write() as db:
        store.write(db, [network])
    replica = Replica(store, network, identity or Identity.generate(), folder / "index")
    replica.catch_up()
    return replica


def close_replica(replica):
    replica.close()
    replica.store.close()


def live_units(replica):
    return sorted(replica.catalogue.browse(Filter(folded=True), -1, 0), key=lambda entry: entry.id)


# The first two are equal, since a label is no part of a scope.
_SCOPES = (Scope("web", ("#" + "a" * 32,)), Scope("<term>", ("#" + "a" * 32,)), Scope(os="linux"))


def near_copies(embedder):
    """Units of which some are copies, some cluster, and some are near two others that are far apart."""
    tasks = [
        "Fix a failing build",
        "Repair a broken build",
        "Fix a failing nightly build",
        "Fix a failing release build",
    ]
    steps = [
        "Clear the cache",
        "clear the  cache.",
        "Flush the cache",
        "Clear the compiler cache",
        "make clean",
    ]
    lessons = [Lesson(task, (step,)) for task, step in itertools.product(tasks, steps)]
    lessons += [Lesson(f"Pin the compiler to {version}", (f"Use gcc {version}",)) for version in (11, 12)]
    for scope in _SCOPES:
        lessons += [replace(lesson, scope=scope) for lesson in lessons[:2] + lessons[5:7]]
    return list(map(Unit, lessons, embedder.embed_lessons(lessons)))


def made_up_history(seed, card, units, length=120):
    """A network's records, with forks, concurrent revokes and retracts, void payloads and unknown kinds."""
    chance = random.Random(seed)
    with patch("os.urandom", chance.randbytes):  # Keys and salts, and so ids, follow from the seed.
        first = founder(card, is_open=chance.random() < 0.3)
        tickets = [first.ticket(), first.ticket()]
        authors = [first, *(first.stranger().take(ticket) for ticket in tickets)]
        written = [first.write(Kind.UNIT, units[0].body())]
        for _ in range(length):
            author, other = chance.choice(authors), chance.choice(authors)
            admin = chance.choice([first, author])
            match chance.choices(list(_ACTS), list(_ACTS.values()))[0]:
                case "unit":
                    unit = _varied(chance.choice(units), chance)
                    written.append(author.write(unit.kind, unit.body()))
                case "judge":
                    old, new = (chance.choice(written[-6:]).id for _ in range(2))
                    claim = chance.choice(["refines", "supersedes", "supersedes", "confirms"])
                    for judge in chance.sample(authors, chance.choice([1, 1, 2])):
                        judge.write(Kind.JUDGEMENT, Judgement(claim, old, new * (claim != "confirms")).body())
                case "report":
                    target, average = chance.choice(written), chance.choice([-1, -0.2, 0, 0.5, 0.5, 1])
                    author.report(
                        target, average, chance.randrange(5), chance.choice("ab"), chance.randrange(3)
                    )
                case "invite":
                    tickets.append(admin.ticket())
                case "join":
                    joiner = first.stranger() if chance.random() < 0.8 or author is first else author
                    authors.append(joiner.take(chance.choice([*tickets[:2], tickets[-1], tickets[-1], None])))
                case "grant":
                    acts = [r for r in first.history if r.author == other.key and chance.random() < 0.5]
                    admin.grant(other, chance.random() < 0.6, acts)
                case "revoke":
                    admin.revoke(other, compromised=chance.random() < 0.25)
                case "retract":
                    admin.retract(chance.choice(first.history))
                case "settings":
                    admin.write(
                        Kind.SETTINGS,
                        Settings(chance.choice([600, 750, 900]), chance.choice([100, 500])).body(),
                    )
                case "fork":
                    author.last = chance.choice([r for r in first.history if r.author == author.key])
                case "void":
                    author.write(chance.choice([*list(Kind)[1:], "later-kind"]), {"task": 1})
    return first.history


_ACTS = {
    "unit": 30,
    "report": 60,
    "judge": 15,
    "invite": 4,
    "join": 5,
    "grant": 4,
    "revoke": 2,
    "retract": 5,
    "settings": 1,
    "fork": 2,
    "void": 2,
}


def _varied(unit, chance):
    """With noise in its vector, so that some pairs lie at the edge of δ."""
    [vector] = to_floats(unit.vectors.task, len(unit.vectors.task))
    noise = np.random.default_rng(chance.getrandbits(32)).standard_normal(len(vector)) / len(vector) ** 0.5
    vectors = replace(unit.vectors, task=quantised(vector + chance.choice([0, 0, 0.5]) * noise))
    return Unit(replace(unit.lesson, verified=chance.random() < 0.3), vectors)
