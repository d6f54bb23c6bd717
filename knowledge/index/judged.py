"""The table of judgements, and the `successor` that they give a unit."""

import sqlite3
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from ..pool.judgements import Judgement, Signature, successor
from .tables import Signed

_SIGNATURES = """
    SELECT judgements.newer, judgements.seat,
           judgements.seat IS old.seat OR judgements.author IN (SELECT key FROM admins)
    FROM judgements JOIN units AS old ON old.id = judgements.unit
                    JOIN units AS new ON new.id = judgements.newer
    WHERE judgements.unit = ? AND claim IN ('refines', 'supersedes') AND old.scope = new.scope"""
_ROWS = "SELECT id, author, seat, time, claim, unit, newer, repository, framework, header FROM judgements"


class Judged(NamedTuple):
    id: bytes
    author: bytes
    seat: bytes
    time: int
    judgement: Judgement


def add(db: sqlite3.Connection, signed: Signed, judgement: Judgement) -> None:
    db.execute(
        "INSERT INTO judgements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (signed.id, signed.author, signed.seat, signed.time, judgement.claim, judgement.unit, judgement.by,
         judgement.repository, judgement.framework, judgement.header),
    )  # fmt: skip


def remove(db: sqlite3.Connection, record: bytes) -> list[bytes]:
    """Returns the unit that it was about, if the record is a judgement."""
    return [unit for (unit,) in db.execute("DELETE FROM judgements WHERE id = ? RETURNING unit", (record,))]


def set_admins(db: sqlite3.Connection, admins: Collection[bytes]) -> list[bytes]:
    """Returns the units whose replacements may have gained or lost their force."""
    changed = {key for (key,) in db.execute("SELECT key FROM admins")}.symmetric_difference(admins)
    if changed:
        db.execute("DELETE FROM admins")
        db.executemany("INSERT INTO admins VALUES (?)", zip(admins))
    query = "SELECT unit FROM judgements WHERE author = ? AND newer != x''"
    return [unit for key in changed for (unit,) in db.execute(query, (key,))]


def settle(db: sqlite3.Connection, changed: Iterable[bytes]) -> None:
    """For units that came or went, or whose judgements did. The rule looks two links ahead."""
    if not db.execute("SELECT 1 FROM judgements WHERE newer > x''").fetchone():
        db.execute("UPDATE units SET successor = NULL WHERE successor IS NOT NULL")
        return
    affected = newest = set(changed)
    for _ in range(2):
        query = "SELECT unit FROM judgements WHERE newer = ?"
        newest = {older for unit in newest for (older,) in db.execute(query, (unit,))}
        affected |= newest

    @cache
    def signatures_on(unit: bytes) -> list[Signature]:
        return [Signature(*row) for row in db.execute(_SIGNATURES, (unit,))]

    db.executemany(
        "UPDATE units SET successor = :successor WHERE id = :id AND successor IS NOT :successor",
        [{"id": unit, "successor": successor(unit, signatures_on)} for unit in affected],
    )


def about(db: sqlite3.Connection, unit: bytes) -> list[Judged]:
    """Those on this unit, and those by which it would replace another, oldest first."""
    rows = db.execute(f"{_ROWS} WHERE unit = ?1 UNION {_ROWS} WHERE newer = ?1 ORDER BY time, id", (unit,))
    return [Judged(id_, author, seat, time, Judgement(*rest)) for id_, author, seat, time, *rest in rows]
