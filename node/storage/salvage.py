"""Copies what can still be read from a damaged store into a new one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...crypto.records import InvalidRecord, Record, encode_parts, verify
from ...knowledge.database import marks, with_journals
from .migrations import refuse_later_version
from .store import DAMAGE, Store

_LEAST_ROW_BYTES = 128  # Of a record. It bounds the positions when the last page cannot be read.
_NOT_COPIED = {"records", "migrations", "retracts", "missing"}  # The replica derives the last two.


class Salvaged(NamedTuple):
    records: int
    network: bytes | None
    incomplete: list[str]  # Those of the node's own tables that could not be read to the end.


def salvage(damaged: Path, fresh: Store) -> Salvaged:
    """Each record is verified, as a peer's would be."""
    saved, network, incomplete = 0, None, []
    with closing(sqlite3.connect(damaged)) as old, fresh.database.write() as db:
        _read(old, "PRAGMA writable_schema = ON")  # One damaged definition would hide every table.
        refuse_later_version({name for (name,) in _read(old, "SELECT name FROM migrations")[0]})
        for record in _sound_records(old, damaged):
            saved, network = saved + len(fresh.write(db, [record])), record.network_id
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for table in sorted(tables - _NOT_COPIED):
            rows, whole = _read(old, f"SELECT * FROM {table}")
            if rows:
                db.execute(f"DELETE FROM {table}")
                # An earlier version's table lacks the last columns.
                names = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")][: len(rows[0])]
                statement = f"INSERT OR IGNORE INTO {table} ({','.join(names)}) VALUES ({marks(len(names))})"
                db.executemany(statement, (row[: len(names)] for row in rows))
            if not whole:
                incomplete.append(table)
    return Salvaged(saved, network, incomplete)


def _sound_records(old: sqlite3.Connection, file: Path) -> Iterator[Record]:
    """One at a time, since a scan ends at the first bad page."""
    bound = sum(path.stat().st_size for path in with_journals(file) if path.exists()) // _LEAST_ROW_BYTES
    for (last,) in _read(old, "SELECT ifnull(max(position), 0) FROM records")[0]:
        bound = min(bound, last)
    query = "SELECT header, signature, payload FROM records WHERE position = ?"
    for position in range(1, bound + 1):
        for row in _read(old, query, position)[0]:
            with suppress(InvalidRecord):
                yield verify(encode_parts(*row))


def _read(old: sqlite3.Connection, query: str, *values: Any) -> tuple[list[Any], bool]:
    """The rows up to any damage, and whether those are all."""
    rows: list[Any] = []
    try:
        rows.extend(old.execute(query, values))
    except DAMAGE:
        return rows, False
    return rows, True
