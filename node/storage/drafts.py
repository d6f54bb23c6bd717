"""Lessons that this node has not signed, and what it remembers of those it has. All of it is local."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ...knowledge.database import Database
from ...knowledge.model.draft import Draft
from ...knowledge.model.lesson import Lesson
from ...knowledge.model.lesson_json import pack_lesson, unpack_lesson
from . import unjudged


class Pending(NamedTuple):
    id: bytes  # Its lesson's fingerprint.
    time: int
    run: str
    client: str
    draft: Draft

    @property
    def lesson(self) -> Lesson:
        return self.draft.lesson


class Drafts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.version = 0  # Rises after each change to the review queue.

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with self._database.write() as db:
            yield db
        self.note_change()

    def note_change(self) -> None:
        self.version += 1

    def hold(self, drafts: Mapping[bytes, Draft], run: str, client: str, time: int) -> None:
        """A run that went on is learned again, and its longer lessons take the place of the earlier."""
        with self._changing() as db:
            query = "SELECT fingerprint, lesson FROM pending WHERE run = ?"
            for text, packed in db.execute(query, (run,)).fetchall() if run else ():
                earlier = unpack_lesson(packed)
                if any(draft.lesson.continues(earlier) for draft in drafts.values()):
                    db.execute("DELETE FROM pending WHERE fingerprint = ?", (text,))
            for text, draft in drafts.items():
                db.execute(
                    "INSERT OR IGNORE INTO pending VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        text,
                        time,
                        run,
                        pack_lesson(draft.lesson),
                        client,
                        draft.doubt,
                        draft.relation,
                        draft.other,
                    ),
                )

    def pending(self, limit: int = -1) -> list[Pending]:
        with self._database.read() as db:
            query = """SELECT fingerprint, time, run, client, lesson, relation, other, doubt
                       FROM pending ORDER BY rowid LIMIT ?"""
            rows = db.execute(query, (limit,)).fetchall()
        return [
            Pending(id_, time, run, client, Draft(unpack_lesson(packed), *rest))
            for id_, time, run, client, packed, *rest in rows
        ]

    def is_pending(self, text: bytes) -> bool:
        with self._database.read() as db:
            return bool(db.execute("SELECT 1 FROM pending WHERE fingerprint = ?", (text,)).fetchone())

    def count_pending(self, client: str | None = None) -> int:
        with self._database.read() as db:
            query = "SELECT count(*) FROM pending WHERE ?1 IS NULL OR client = ?1"
            return int(db.execute(query, (client,)).fetchone()[0])

    def unsigned(self) -> list[Pending]:
        """What waits for review, or for its run's verdict."""
        with self._database.read() as db:
            waiting = unjudged.lessons(db)
        return self.pending() + [Pending(id_, 0, run, "", Draft(lesson)) for id_, run, lesson in waiting]

    def drop(self, texts: Iterable[bytes]) -> None:
        """Takes them out of the queue, with nothing held against them."""
        with self._changing() as db:
            db.executemany("DELETE FROM pending WHERE fingerprint = ?", zip(texts))

    def dismiss(self, texts: Sequence[bytes], *, with_workflow: bool = True) -> None:
        """Drops unsigned texts, so that learning their run again does not bring them back."""
        with self._changing() as db:
            for text in zip(texts):
                if with_workflow:  # It would say the same again.
                    for (run,) in db.execute(
                        "SELECT run FROM pending WHERE fingerprint = ?", text
                    ).fetchall():
                        unjudged.drop_lessons_of(db, run)
                dropped = db.execute("DELETE FROM pending WHERE fingerprint = ?", text).rowcount
                if unjudged.drop_lesson(db, *text) or dropped:
                    db.execute("REPLACE INTO retracted_texts VALUES (?, 0)", text)
        self._database.forget_history()

    def unwanted_among(self, texts: Iterable[bytes], unless_only_edited: bool = False) -> set[bytes]:
        """Those that were retracted or rejected."""
        query = "SELECT 1 FROM retracted_texts WHERE fingerprint = ? AND NOT (superseded AND ?)"
        with self._database.read() as db:
            return {text for text in texts if db.execute(query, (text, unless_only_edited)).fetchone()}

    def allow_again(self, texts: Iterable[bytes]) -> None:
        with self._database.write() as db:
            db.executemany("DELETE FROM retracted_texts WHERE fingerprint = ?", zip(texts))

    def note_signed(self, db: sqlite3.Connection, run: str, units: Mapping[bytes, bytes]) -> None:
        """Within the transaction that stores them. `units` gives each text's id."""
        db.executemany("DELETE FROM pending WHERE fingerprint = ?", zip(units))
        if run:
            db.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?)", ((run, u) for u in units.values()))

    def note_known(self, run: str, units: Mapping[bytes, bytes]) -> None:
        with self._changing() as db:
            self.note_signed(db, run, units)

    def units_of_run(self, run: str) -> list[bytes]:
        with self._database.read() as db:
            return [unit for (unit,) in db.execute("SELECT unit FROM origins WHERE run = ?", (run,))]

    def units_from_runs(self) -> set[bytes]:
        with self._database.read() as db:
            return {unit for (unit,) in db.execute("SELECT unit FROM origins")}

    def has_spoken_for(self, run: str, unit: bytes) -> bool:
        """Whether that run wrote or confirmed the unit already, so that learning it again adds nothing."""
        query = """SELECT 1 FROM origins WHERE run = ?1 AND unit = ?2
                   UNION ALL SELECT 1 FROM confirmed WHERE run = ?1 AND unit = ?2"""
        with self._database.read() as db:
            return bool(db.execute(query, (run, unit)).fetchone())

    def note_confirmed(self, db: sqlite3.Connection, run: str, unit: bytes) -> None:
        db.execute("INSERT OR IGNORE INTO confirmed VALUES (?, ?)", (run, unit))

    def note_approved(self, units: Mapping[bytes, bytes]) -> None:
        with self._database.write() as db:
            db.executemany("REPLACE INTO approved_drafts VALUES (?, ?)", units.items())

    def approved_as(self, hex_prefix: str) -> list[bytes]:
        """The units that waiting lessons with such an id became."""
        bounds = [bytes.fromhex(hex_prefix[:32].ljust(32, filler)) for filler in "0f"]
        with self._database.read() as db:
            query = "SELECT unit FROM approved_drafts WHERE draft BETWEEN ? AND ? LIMIT 2"
            return [unit for (unit,) in db.execute(query, bounds)]


def drop_copies(db: sqlite3.Connection, unit: bytes, text: bytes) -> None:
    """For an erased unit: what waits for a verdict with its text, or came from one of its runs."""
    unjudged.drop_lesson(db, text)
    for (run,) in db.execute("SELECT run FROM origins WHERE unit = ?", (unit,)).fetchall():
        unjudged.drop_lessons_of(db, run)


def bar(db: sqlite3.Connection, text: bytes, was_edited: bool) -> None:
    """Keeps this node from publishing an erased text again. Another edit may bring back an edited one."""
    db.execute("REPLACE INTO retracted_texts VALUES (?, ?)", (text, was_edited))
