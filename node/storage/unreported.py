"""The table `unreported`: units on which this node must sign its report again, since the last one is gone."""

import sqlite3
from collections.abc import Iterable

from ...knowledge.database import Database


def add(db: sqlite3.Connection, unit: bytes) -> None:
    db.execute("INSERT OR IGNORE INTO unreported VALUES (?)", (unit,))


def units(database: Database) -> list[bytes]:
    with database.read() as db:
        return [unit for (unit,) in db.execute("SELECT unit FROM unreported")]


def remove(database: Database, reported: Iterable[bytes]) -> None:
    with database.write() as db:
        db.executemany("DELETE FROM unreported WHERE unit = ?", zip(reported))
