"""Remembers which units each answer held, so that an outcome can be credited to them later."""

import logging
import secrets
import sqlite3
from pathlib import Path
from typing import NamedTuple

from ...knowledge.database import open_or_start_afresh
from ..errors import NotFound
from .clock import now
from .conversations import Conversations

log = logging.getLogger(__name__)

KEPT_DAYS = 30


class Receipt(NamedTuple):
    task: bytes | None  # The sign bits of the task's vector. Its text is never stored.
    framework: str
    units: tuple[bytes, ...]
    withheld: tuple[bytes, ...] = ()  # They matched, and were left out to see how the run goes without.


def new_receipt() -> str:
    """Starts with the time, so that receipts are stored, and expire, in order."""
    return f"{now():011x}{secrets.token_hex(5)}"


def oldest_receipt() -> str:
    return f"{now() - KEPT_DAYS * 86_400_000:011x}"


def _ids(joined: bytes) -> tuple[bytes, ...]:
    return tuple(joined[at : at + 32] for at in range(0, len(joined), 32))


def _make_table(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE IF NOT EXISTS receipts (
            id TEXT PRIMARY KEY, task BLOB, framework TEXT, units BLOB) WITHOUT ROWID"""
    )
    if not db.execute("SELECT 1 FROM pragma_table_info('receipts') WHERE name = 'withheld'").fetchone():
        db.execute("ALTER TABLE receipts ADD COLUMN withheld BLOB NOT NULL DEFAULT x''")


class Receipts:
    """In a file of their own, and not synced to disk one by one, so that a query waits for no write."""

    def __init__(self, path: Path) -> None:
        self._database, _ = open_or_start_afresh(path, _make_table)
        self.conversations = Conversations(self._database)

    def close(self) -> None:
        self._database.close()

    def release_memory(self) -> None:
        self._database.release_memory()

    def keep(self, id_: str, receipt: Receipt) -> None:
        try:
            with self._database.write() as db:
                row = (
                    id_,
                    receipt.task,
                    receipt.framework,
                    b"".join(receipt.units),
                    b"".join(receipt.withheld),
                )
                db.execute("INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", row)
        except sqlite3.Error as error:  # On a full disk, the answer is still worth having.
            log.warning("Could not keep a receipt: %s", error)

    def find(self, id_: str) -> Receipt:
        with self._database.read() as db:
            row = db.execute(
                "SELECT task, framework, units, withheld FROM receipts WHERE id = ?", (id_,)
            ).fetchone()
        if row is None:
            raise NotFound(
                "This node has no such receipt. Give one that its `query` or `guide` returned "
                f"within the last {KEPT_DAYS} days."
            )
        task, framework, units, withheld = row
        return Receipt(task, framework, _ids(units), _ids(withheld))

    def expire(self) -> None:
        self.conversations.expire(now() - KEPT_DAYS * 86_400_000)
        with self._database.write() as db:
            db.execute("DELETE FROM receipts WHERE id < ?", (oldest_receipt(),))
