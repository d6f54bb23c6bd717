"""The table `merge_attempts`: the groups of units that the language model was asked to merge."""

from collections.abc import Iterable
from hashlib import sha256

from ...knowledge.database import Database


def was_made(database: Database, units: Iterable[bytes]) -> bool:
    with database.read() as db:
        return bool(
            db.execute("SELECT 1 FROM merge_attempts WHERE parents = ?", (_digest(units),)).fetchone()
        )


def note(database: Database, units: Iterable[bytes]) -> None:
    with database.write() as db:
        db.execute("INSERT OR IGNORE INTO merge_attempts VALUES (?)", (_digest(units),))


def _digest(units: Iterable[bytes]) -> bytes:
    return sha256(b"".join(sorted(units))).digest()
