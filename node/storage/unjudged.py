"""Runs that were learned without a verdict: what each followed, and the lessons that success would add."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...knowledge.database import Database
from ...knowledge.model.lesson import Lesson
from ...knowledge.model.lesson_json import pack_lesson, unpack_lesson

# For each receipt, the units that the run followed, in hexadecimal. The first release wrote None for all.
Followed = Mapping[str, list[str] | None]


class UnjudgedRun(NamedTuple):
    task: bytes | None
    followed: Followed
    review: bool
    lessons: Sequence[Lesson]


def keep(database: Database, run_id: str, run: UnjudgedRun, time: int) -> None:
    """A run that went on is learned again, and keeps its earlier receipts."""
    with database.write() as db:
        before = db.execute("SELECT receipts FROM unjudged WHERE run = ?", (run_id,)).fetchone()
        followed = {**(json.loads(before[0]) if before else {}), **run.followed}
        row = (run_id, time, run.task, json.dumps(followed), run.review)
        db.execute("REPLACE INTO unjudged VALUES (?, ?, ?, ?, ?)", row)
        drop_lessons_of(db, run_id)
        rows = ((run_id, lesson.fingerprint, pack_lesson(lesson)) for lesson in run.lessons)
        db.executemany("REPLACE INTO if_successful VALUES (?, ?, ?)", rows)


def find(database: Database, run_id: str) -> UnjudgedRun | None:
    with database.read() as db:
        row = db.execute("SELECT task, receipts, review FROM unjudged WHERE run = ?", (run_id,)).fetchone()
        packed = db.execute("SELECT lesson FROM if_successful WHERE run = ?", (run_id,)).fetchall()
    lessons = [unpack_lesson(lesson) for (lesson,) in packed]
    return UnjudgedRun(row[0], json.loads(row[1]), bool(row[2]), lessons) if row else None


def lessons(db: sqlite3.Connection) -> list[tuple[bytes, str, Lesson]]:
    """Each with its fingerprint and its run."""
    rows = db.execute("SELECT fingerprint, run, lesson FROM if_successful")
    return [(text, run_id, unpack_lesson(packed)) for text, run_id, packed in rows]


def drop_lessons_of(db: sqlite3.Connection, run_id: str) -> None:
    db.execute("DELETE FROM if_successful WHERE run = ?", (run_id,))


def drop_lesson(db: sqlite3.Connection, fingerprint: bytes) -> bool:
    return bool(db.execute("DELETE FROM if_successful WHERE fingerprint = ?", (fingerprint,)).rowcount)


def expire(database: Database, before: int) -> None:
    with database.write() as db:
        db.execute("DELETE FROM unjudged WHERE time < ?", (before,))
        db.execute("DELETE FROM if_successful WHERE run NOT IN (SELECT run FROM unjudged)")
