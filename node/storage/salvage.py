"""Copies what can still be read from a damaged store into a new one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ...crypto.records import InvalidRecord, Record, encode_parts, verify
from ...knowledge.database import marks
from ..home import with_journals
from .migrations import refuse_later_version
from .store import Store

_LEAST_ROW_BYTES = 128  # Of a record. It bounds the positions when the last page cannot be read.
_NOT_COPIED = {"records", "migrations", "retracts", "missing"}  # The replica derives the last two.


def salvage(damaged: Path, fresh: Store) -> int:
    """Returns how many records it saved. Each is verified, as a peer's would be."""
    with closing(sqlite3.connect(damaged)) as old, fresh.database.write() as db:
        refuse_later_version({name for (name,) in _readable(old, "SELECT name FROM migrations")})
        saved = sum(len(fresh.write(db, [record])) for record in _sound_records(old, damaged))
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for table in tables - _NOT_COPIED:
            if rows := list(_readable(old, f"SELECT * FROM {table}")):
                db.execute(f"DELETE FROM {table}")
                db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks(len(rows[0]))})", rows)
    return saved


def _sound_records(old: sqlite3.Connection, file: Path) -> Iterator[Record]:
    """One at a time, since a scan ends at the first bad page."""
    (last,) = next(_readable(old, "SELECT max(position) FROM records"), (None,))
    bound = sum(path.stat().st_size for path in with_journals(file) if path.exists()) // _LEAST_ROW_BYTES
    for position in range(1, min(last or bound, bound) + 1):
        query = "SELECT header, signature, payload FROM records WHERE position = ?"
        for row in _readable(old, query, position):
            with suppress(InvalidRecord):
                yield verify(encode_parts(*row))


def _readable(old: sqlite3.Connection, query: str, *values: Any) -> Iterator[Any]:
    with suppress(sqlite3.DatabaseError):
        yield from old.execute(query, values)
