"""Copies the rows that a person's decisions left, for a backup. Each table's owner does all else to it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...knowledge.database import Database, marks

_TABLES = {
    "retracted": ("retracted_texts", "fingerprint, superseded"),
    "opinions": ("experience", "unit, average, uses, harms, round"),
    "risky": ("risky", "unit, state"),
}


def dump_decisions(database: Database) -> dict[str, list[tuple[Any, ...]]]:
    """Each row starts with an id or a fingerprint, in hexadecimal."""
    with database.read() as db:
        return {
            name: [(id_.hex(), *rest) for id_, *rest in db.execute(f"SELECT {columns} FROM {table}")]
            for name, (table, columns) in _TABLES.items()
        }


def add_decisions(database: Database, dumped: Mapping[str, Sequence[tuple[Any, ...]]]) -> None:
    """A row that is there already is newer, and stays."""
    with database.write() as db:
        for name, (table, columns) in _TABLES.items():
            for id_, *rest in dumped[name]:
                insert = f"INSERT OR IGNORE INTO {table} ({columns}) VALUES ({marks(len(rest) + 1)})"
                db.execute(insert, (bytes.fromhex(id_), *rest))
