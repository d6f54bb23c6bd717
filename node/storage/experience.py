"""What this node's own runs showed: of each unit, and of each receipt. None of it is shared as it is."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ...knowledge.database import Database, marks
from ...knowledge.guidance.experience import Experience
from ...knowledge.guidance.harm import Comparison, Runs
from ...knowledge.pool.utility import Flag

# The column `harms` once counted failures in a row, and marked a flag with a count that none could reach.
_FLAG_MARKS: dict[Flag, int] = {"": 0, "person": 1 << 30, "model": 1 << 29}
_MARKED = {mark: flag for flag, mark in _FLAG_MARKS.items()}
_RECENT_UNGUIDED = 2000

FURTHER = 2  # As `guided`. A run has one row that counts, with 0 or 1, and one for each further receipt.


class Graded(NamedTuple):
    receipt: str
    time: int
    task: bytes | None
    guided: int
    grade: float
    baseline: float | None


class Experiences:
    """A method that takes `db` writes within the transaction that stores the signed reports."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, units: Collection[bytes]) -> dict[bytes, Experience]:
        """Those of which this node has any."""
        with self._database.read() as db:
            query = f"SELECT * FROM experience WHERE unit IN ({marks(len(units))})"
            rows = db.execute(query, list(units)).fetchall()
        found = {}
        for unit, average, uses, harms, round_, *runs in rows:
            flag = _MARKED.get(harms, "")
            comparison = Comparison(Runs(*runs[:2]), Runs(*runs[2:]))
            found[unit] = Experience(average if uses or average else None, uses, flag, round_, comparison)
        return found

    def keep(self, db: sqlite3.Connection, changed: Mapping[bytes, Experience]) -> None:
        for unit, own in changed.items():
            followed, controls = own.comparison
            row = (unit, own.average or 0, own.uses, _FLAG_MARKS[own.flag], own.round or 0)
            db.execute(
                "REPLACE INTO experience VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, *followed, *controls)
            )

    def has_outcome(self, receipt: str) -> bool:
        with self._database.read() as db:
            return bool(db.execute("SELECT 1 FROM outcomes WHERE id = ?", (receipt,)).fetchone())

    def keep_outcomes(self, db: sqlite3.Connection, outcomes: Iterable[Graded]) -> None:
        db.executemany("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?)", outcomes)

    def keep_unguided(self, run: str, time: int, task: bytes | None, grade: float) -> None:
        """Learning a run again adds nothing, but may correct it."""
        with self._database.write() as db:
            db.execute(
                """INSERT INTO outcomes VALUES (?, ?, ?, 0, ?, NULL)
                   ON CONFLICT DO UPDATE SET outcome = excluded.outcome WHERE outcome != excluded.outcome""",
                (f"run {run}", time, task, grade),
            )

    def unguided(self) -> list[tuple[bytes | None, float]]:
        """Each run's task and grade, newest first."""
        query = "SELECT task, outcome FROM outcomes WHERE guided = 0 ORDER BY time DESC LIMIT ?"
        with self._database.read() as db:
            return db.execute(query, (_RECENT_UNGUIDED,)).fetchall()

    def days_since(self, time: int) -> list[tuple[str, int, int, float]]:
        """The day, whether with guidance, the number of runs, and their mean."""
        query = """SELECT date(time / 1000, 'unixepoch'), guided, count(*), avg(outcome) FROM outcomes
                   WHERE guided IN (0, 1) AND time > ? GROUP BY 1, 2"""
        with self._database.read() as db:
            return db.execute(query, (time,)).fetchall()

    def credited_on(self, receipts: Iterable[str]) -> set[bytes]:
        """The units that a run with any of these receipts has given its evidence to already."""
        query = "SELECT unit FROM credited WHERE receipt = ?"
        with self._database.read() as db:
            return {unit for receipt in receipts for (unit,) in db.execute(query, (receipt,))}

    def keep_credited(self, db: sqlite3.Connection, pairs: Iterable[tuple[str, bytes]]) -> None:
        db.executemany("INSERT OR IGNORE INTO credited VALUES (?, ?)", pairs)

    def forget_credited(self, before_receipt: str) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM credited WHERE receipt < ?", (before_receipt,))


def forgers(database: Database) -> set[bytes]:
    with database.read() as db:
        return {author for (author,) in db.execute("SELECT author FROM forgers")}


def note_forger(database: Database, author: bytes, unit: bytes) -> None:
    with database.write() as db:
        db.execute("REPLACE INTO forgers VALUES (?, ?)", (author, unit))
