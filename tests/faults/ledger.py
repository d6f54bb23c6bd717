"""What a node has acknowledged, to hold against what it has after a fault."""

from itertools import count

from tests.faults.damage import stored_records
from tests.faults.lessons import lesson, question
from tests.naive import naive_digest


class Ledger:
    """Each write is noted only once its call has returned. Any number of threads may write."""

    def __init__(self, client):
        self._client, self._numbers = client, count()
        self.live, self.retracted = {}, {}  # Each unit's id, and its task.
        self.invites, self.receipts = [], []

    def __len__(self):
        return len(self.live) + 2 * len(self.retracted) + len(self.invites) + len(self.receipts)

    def new_lessons(self, how_many):
        return [lesson(f"n{next(self._numbers)}x") for _ in range(how_many)]

    def note(self, ids, lessons):
        self.live |= {id_: each["task"] for id_, each in zip(ids, lessons, strict=True)}

    def add(self, chance):
        lessons = self.new_lessons(chance.choice([1, 1, 1, 20]))
        self.note(self._client.add(lessons)["ids"], lessons)

    def retract(self, chance):
        """One that is not acknowledged may or may not have happened, so its units are in neither list."""
        chosen = chance.sample(list(self.live), min(len(self.live), chance.choice([1, 1, 10])))
        if doomed := {id_: task for id_ in chosen if (task := self.live.pop(id_, None))}:
            self._client.retract(*doomed)
            self.retracted |= doomed

    def invite(self, _):
        self.invites.append(self._client.invite()["seat"])

    def feedback(self, chance):
        receipt = self._client.query(question(chance))["receipt"]
        self._client.feedback(receipt, "success")
        self.receipts.append(receipt)

    def check(self):
        stored = {record.id.hex(): record for record in stored_records(self._client.home)}
        assert not [id_ for id_ in (*self.live, *self.invites) if not (id_ in stored and stored[id_].payload)]
        assert not [id_ for id_ in self.retracted if stored[id_].payload]
        units = sum(record.kind == "unit" and record.payload is not None for record in stored.values())
        assert self._client.status()["units"] == units

    def check_thoroughly(self):
        client = self._client
        self.check()
        assert client.status()["digest"] == naive_digest(stored_records(client.home)).hex()
        assert [check for check in client.doctor() if not check["ok"]] == []
        assert all(client.feedback(receipt, "unknown")["repeated"] for receipt in self.receipts)

    def check_erasure(self):
        files = b"".join(file.read_bytes() for file in self._client.home.folder.rglob("*") if file.is_file())
        assert not [task for task in self.retracted.values() if task.encode() in files]
