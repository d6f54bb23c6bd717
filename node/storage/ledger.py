"""What this node told its agents, and how their tasks went. It never leaves the machine.

An `Offer` is one answer of `guide`. A request opens a *turn*, which takes in the conversation's offers until
the next request. A run that is learned claims the turns of its receipts, and becomes one `Task`.

It holds ids, counts and scrubbed error signatures, and no request, command or output.
"""

import json
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...knowledge.database import Database, marks, open_or_start_afresh

log = logging.getLogger(__name__)

Group = Literal["guided", "held_out", "unmatched", "imported"]

_TABLES = (
    """offers (receipt TEXT PRIMARY KEY, time INTEGER, conversation BLOB, moment TEXT, units BLOB,
        held_out INTEGER, tokens INTEGER, signature TEXT, stopped INTEGER, foresaw INTEGER, framework TEXT,
        client TEXT, repository TEXT, turn TEXT, run TEXT)""",
    """tasks (run TEXT PRIMARY KEY, time INTEGER, grouped TEXT, outcome REAL, steps INTEGER, tokens INTEGER,
        repository TEXT, place TEXT, noted INTEGER)""",
    """errors (run TEXT, signature TEXT, steps INTEGER, tokens INTEGER, lesson BLOB,
        PRIMARY KEY (run, signature)) WITHOUT ROWID""",
    # `rule` is the unit that had said it already, or empty for a new correction.
    "corrections (run TEXT, rule BLOB, PRIMARY KEY (run, rule)) WITHOUT ROWID",
    # Hashes of erased signatures, so that learning the run again does not bring them back.
    "forgotten (run TEXT, digest BLOB, PRIMARY KEY (run, digest)) WITHOUT ROWID",
    "holdouts (since INTEGER, share REAL)",  # A row whenever the setting changed.
)
_INDEXES = (
    "offers_by_time ON offers (time)",
    "offers_by_conversation ON offers (conversation) WHERE conversation != x''",
    "offers_by_turn ON offers (turn)",
    "offers_by_run ON offers (run) WHERE run != ''",
    "tasks_by_time ON tasks (time)",
)


class Offer(NamedTuple):
    receipt: str
    time: int
    conversation: bytes  # A hash, or empty if the caller named none.
    moment: str
    units: tuple[bytes, ...]  # If it was held out, those that it would have been told.
    held_out: bool = False
    tokens: int = 0
    signature: str = ""  # Of the error that it answers.
    stopped: bool = False
    foresaw: bool = False
    framework: str = ""
    client: str = ""
    repository: str = ""
    turn: str = ""  # The receipt of its turn's first offer.
    run: str = ""


class Task(NamedTuple):
    run: str
    time: int
    group: Group
    outcome: float | None
    steps: int | None  # None where only `feedback` told of it.
    tokens: int | None
    repository: str = ""  # For people to read.
    place: tuple[str, ...] = ()  # That repository's hashed names.


class ErrorCost(NamedTuple):
    """What one error cost one task."""

    run: str
    signature: str
    steps: int
    tokens: int
    lesson: bytes | None = None  # The unit that the agent was given for it.


def _make_tables(db: sqlite3.Connection) -> None:
    for table in _TABLES:
        db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    for index in _INDEXES:
        db.execute(f"CREATE INDEX IF NOT EXISTS {index}")


class Ledger:
    """Not synced to disk write by write, so that guidance waits for no disk."""

    def __init__(self, path: Path) -> None:
        self.database, _ = open_or_start_afresh(path, _make_tables)

    @contextmanager
    def sparing_the_caller(self) -> Iterator[None]:
        """Guidance and lessons are still worth having when the disk is too full to count them."""
        try:
            yield
        except sqlite3.Error as error:
            log.warning("Could not write to the ledger of tasks: %s", error)

    def add_offer(self, offer: Offer) -> None:
        with self.database.write() as db:
            row = offer._replace(turn=_turn_of(db, offer))._asdict() | {"units": b"".join(offer.units)}
            db.execute(f"INSERT INTO offers VALUES ({marks(len(row))})", list(row.values()))

    def claim(self, run: str, receipts: Sequence[str]) -> list[Offer]:
        """Returns all of the run's offers, oldest first, with those from when it was learned before."""
        with self.database.write() as db:
            db.executemany(
                "UPDATE offers SET run = ? WHERE turn = (SELECT turn FROM offers WHERE receipt = ?)",
                ((run, receipt.strip()) for receipt in receipts),
            )
        return list(self._offers("WHERE run = ? AND run != '' ORDER BY rowid", run))

    def offers_in(self, conversation: bytes) -> list[Offer]:
        return list(self._offers("WHERE conversation = ? AND conversation != x''", conversation))

    def offers_since(self, time: int) -> Iterator[Offer]:
        return self._offers("WHERE time >= ? ORDER BY time", time)

    def tokens_since(self, time: int) -> int:
        with self.database.read() as db:
            return int(db.execute("SELECT total(tokens) FROM offers WHERE time >= ?", (time,)).fetchone()[0])

    def latest_said(self, limit: int, offset: int) -> list[Offer]:
        clause = "WHERE units != x'' OR foresaw ORDER BY rowid DESC LIMIT ? OFFSET ?"
        return list(self._offers(clause, limit, offset))

    def put_task(self, task: Task, errors: Sequence[ErrorCost], noted: int) -> None:
        """A run that went on is learned again, and replaces what it was."""
        with self.database.write() as db:
            db.execute(
                """INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                   time = min(time, excluded.time), grouped = excluded.grouped, steps = excluded.steps,
                   outcome = coalesce(excluded.outcome, outcome), tokens = excluded.tokens""",
                (*task[:-1], json.dumps(task.place), noted),
            )
            db.execute("DELETE FROM errors WHERE run = ?", (task.run,))
            gone = {
                digest for (digest,) in db.execute("SELECT digest FROM forgotten WHERE run = ?", (task.run,))
            }
            kept = [error for error in errors if _digest(error.signature) not in gone]
            db.executemany("INSERT INTO errors VALUES (?, ?, ?, ?, ?)", kept)

    def judge(self, run: str, outcome: float) -> None:
        with self.database.write() as db:
            db.execute("UPDATE tasks SET outcome = ? WHERE run = ?", (outcome, run))

    def first_noted(self, run: str) -> int | None:
        with self.database.read() as db:
            row = db.execute("SELECT noted FROM tasks WHERE run = ?", (run,)).fetchone()
        return row[0] if row else None

    def add_correction(self, run: str, rule: bytes) -> None:
        with self.database.write() as db:
            db.execute("INSERT OR IGNORE INTO corrections VALUES (?, ?)", (run, rule))

    def tasks_since(self, time: int) -> list[Task]:
        with self.database.read() as db:
            rows = db.execute("SELECT * FROM tasks WHERE time >= ? ORDER BY time, rowid", (time,))
            return [Task._make([*fields, tuple(json.loads(place))]) for *fields, place, _ in rows]

    def note_holdout(self, share: float, time: int) -> None:
        if share != next((last for _, last in reversed(self.holdouts())), 0):
            with self.database.write() as db:
                db.execute("INSERT INTO holdouts VALUES (?, ?)", (time, share))

    def holdouts(self) -> list[tuple[int, float]]:
        with self.database.read() as db:
            return db.execute("SELECT since, share FROM holdouts ORDER BY rowid").fetchall()

    def errors(self) -> list[ErrorCost]:
        """Of every task that is kept, oldest first."""
        query = "SELECT errors.* FROM tasks JOIN errors USING (run) ORDER BY time, tasks.rowid"
        with self.database.read() as db:
            return list(map(ErrorCost._make, db.execute(query)))

    def corrections(self) -> dict[str, list[bytes]]:
        rules = defaultdict(list)
        with self.database.read() as db:
            for run, rule in db.execute("SELECT run, rule FROM corrections"):
                rules[run].append(rule)
        return dict(rules)

    def expire(self, before: int) -> None:
        old_runs = "SELECT run FROM tasks WHERE time < ?"
        with self.database.write() as db:
            db.execute("DELETE FROM offers WHERE time < ?", (before,))
            for table in ("errors", "corrections", "forgotten", "tasks"):
                db.execute(f"DELETE FROM {table} WHERE run IN ({old_runs})", (before,))

    def forget(self, is_unwanted: Callable[[str], bool]) -> None:
        """Erases such signatures, and leaves no trace of them in the files."""
        query = "SELECT signature FROM errors UNION SELECT signature FROM offers WHERE signature != ''"
        with self.database.write() as db:
            unwanted = json.dumps([signature for (signature,) in db.execute(query) if is_unwanted(signature)])
            among = "signature IN (SELECT value FROM json_each(?))"
            gone = db.execute(f"DELETE FROM errors WHERE {among} RETURNING run, signature", (unwanted,))
            rows = [(run, _digest(signature)) for run, signature in gone]
            db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", rows)
            db.execute(f"UPDATE offers SET signature = '' WHERE {among}", (unwanted,))
        self.database.forget_history()

    def _offers(self, clause: str, *values: Any) -> Iterator[Offer]:
        with self.database.read() as db:
            for row in db.execute(f"SELECT * FROM offers {clause}", values):
                joined = row[4]
                units = tuple(joined[at : at + 32] for at in range(0, len(joined), 32))
                yield Offer._make(row)._replace(units=units)


def reported_outcomes(store: Database, since: int) -> dict[str, float]:
    """What `feedback` was told, by receipt."""
    with store.read() as db:
        return dict(db.execute("SELECT id, outcome FROM outcomes WHERE time >= ?", (since,)))


def _digest(signature: str) -> bytes:
    return sha256(signature.encode()).digest()[:8]


def _turn_of(db: sqlite3.Connection, offer: Offer) -> str:
    """The brief comes before the first request, and belongs to that request's turn."""
    latest = db.execute(
        "SELECT turn FROM offers WHERE conversation = ? AND conversation != x'' ORDER BY rowid DESC LIMIT 1",
        (offer.conversation,),
    ).fetchone()
    if latest is None:
        return offer.receipt
    asked = db.execute("SELECT 1 FROM offers WHERE turn = ? AND moment = 'request'", latest).fetchone()
    return offer.receipt if asked and offer.moment == "request" else str(latest[0])
