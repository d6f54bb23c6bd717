"""Four real nodes under churn. Two are measured throughout, one restarts, and visitors come and go."""

import random
import signal
import time
from collections import Counter, deque
from contextlib import closing, suppress
from sqlite3 import connect
from typing import NamedTuple

import psutil

from fedke.node.client import NotFound
from tests.faults.lessons import lesson, question
from tests.nodes import converged


class Sample(NamedTuple):
    seconds: float
    memory: int  # Resident bytes.
    threads: int
    descriptors: int
    records: int
    units: int


class Soak:
    def __init__(self, cluster, seed, live_units):
        """Each new unit past `live_units` retracts the oldest, so only headers and reports pile up."""
        self._cluster, self._chance = cluster, random.Random(seed)
        self._founder = cluster.found()
        self.measured = {"founder": self._founder, "member": cluster.join(self._founder)}
        self._restarter, self._visitor = cluster.join(self._founder), None
        self._live = deque(self._founder.client.add(lesson(f"first-{n}") for n in range(live_units))["ids"])
        self.done = Counter()
        self._began = time.monotonic()

    @property
    def _running(self):
        return [*self.measured.values(), self._restarter, *filter(None, [self._visitor])]

    def work(self):
        chance = self._chance
        for node in self.measured.values():
            node.client.query(question(chance))
            node.client.status()
            self.done["queries"] += 1
        reader, writer = chance.choice(self._running), chance.choice(self._running)
        receipt = reader.client.guide(question(chance))["receipt"]
        reader.client.feedback(receipt, chance.choice(["success", "success", "failure"]))
        self._live += writer.client.add(lesson(f"soak-{self.done['adds']}"))["ids"]
        self.done.update(["guides", "feedback", "adds"])
        with suppress(NotFound):  # It has not reached the founder yet, so it goes at a later turn.
            self._founder.client.retract(self._live[0])
            self._live.popleft()
            self.done["retracts"] += 1

    def restart(self):
        self._restarter.stop(self._chance.choice([signal.SIGTERM, signal.SIGKILL]))
        self._restarter.start()
        self.done["restarts"] += 1

    def change_visitor(self):
        if self._visitor:
            converged(*self._running)  # A revoke keeps only what the admin has seen.
            self._founder.client.revoke(self._visitor.id)
            self._visitor.stop()
            self.done["leaves"] += 1
        self._visitor = self._cluster.join(self._founder)
        self.done["joins"] += 1

    def sample(self, node):
        process = psutil.Process(node.child.pid)
        with closing(connect(f"{node.client.home.store.as_uri()}?mode=ro", uri=True)) as db:
            (records,) = db.execute("SELECT count(*) FROM records").fetchone()
        return Sample(
            time.monotonic() - self._began,
            process.memory_info().rss,
            process.num_threads(),
            process.num_fds(),
            records,
            node.client.status()["units"],
        )

    def settle(self):
        """Waits until every running node holds exactly the units that were added and not retracted."""
        return converged(*self._running, units=len(self._live))
