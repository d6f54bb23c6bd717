"""Which payloads must be erased, and which are missing. On disk, because retracts pile up for good."""

import sqlite3
from collections.abc import Collection, Iterable

from ...crypto.membership import Membership
from ...crypto.records import Kind, Record, from_parts
from ...crypto.retractions import Retraction, read_retraction
from ...knowledge.database import Database, ids_starting
from ...knowledge.index import batches

_FIELDS = "id, target, author, by_author, successor"
_NOTE_MISSING = """
    INSERT OR IGNORE INTO missing SELECT id FROM records WHERE payload IS NULL
    AND NOT EXISTS (SELECT 1 FROM retracts WHERE target = records.id AND holds)"""


def note(db: sqlite3.Connection, records: Iterable[Record], membership: Membership) -> set[bytes]:
    """Takes records of any kind, and returns the ids that the retracts among them name."""
    targets = set()
    for retraction in filter(None, map(read_retraction, records)):
        row = (*retraction, retraction.holds(membership))
        db.execute("INSERT OR IGNORE INTO retracts VALUES (?, ?, ?, ?, ?, ?)", row)
        targets.add(retraction.target)
    return targets


def note_stored(db: sqlite3.Connection, membership: Membership) -> set[bytes]:
    """As `note`, for records that were written to the store directly."""
    db.execute(_NOTE_MISSING)
    query = """SELECT header, signature, payload FROM records
               WHERE kind = ? AND id NOT IN (SELECT id FROM retracts)"""
    return note(db, (from_parts(*row) for row in db.execute(query, (Kind.RETRACT,))), membership)


def judge_again(db: sqlite3.Connection, membership: Membership) -> set[bytes]:
    """After a grant. Returns the targets of the retracts that gained or lost their authority."""
    rows = db.execute(f"SELECT holds, {_FIELDS} FROM retracts WHERE NOT by_author")
    turned = [each for held, *row in rows if (each := Retraction(*row)).holds(membership) != held]
    db.executemany("UPDATE retracts SET holds = NOT holds WHERE id = ?", ((each.id,) for each in turned))
    return {each.target for each in turned}


def retracted_among(db: sqlite3.Connection, ids: Iterable[bytes]) -> set[bytes]:
    query = "SELECT target FROM retracts WHERE target IN ({}) AND holds"
    return {id_ for (id_,) in batches.for_keys(db, query, list(ids))}


def without_successor(database: Database, target: bytes) -> list[bytes]:
    """The ids of its retracts that hold, other than those of an edit."""
    query = "SELECT id FROM retracts WHERE target = ? AND holds AND successor IS NULL"
    with database.read() as db:
        return [id_ for (id_,) in db.execute(query, (target,))]


def note_missing(db: sqlite3.Connection, ids: Collection[bytes]) -> None:
    """For records whose payload came or went, or whose retracts changed."""
    batches.for_keys(db, "DELETE FROM missing WHERE id IN ({})", list(ids))
    batches.for_keys(db, _NOTE_MISSING + " AND id IN ({})", list(ids))


def missing(db: sqlite3.Connection, start: bytes, limit: int) -> list[bytes]:
    """The ids from `start` on, and then those before it."""
    query = """SELECT * FROM (SELECT id FROM missing WHERE id >= ?1 ORDER BY id)
               UNION ALL SELECT id FROM missing WHERE id < ?1 LIMIT ?2"""
    return [id_ for (id_,) in db.execute(query, (start, limit))]


def first_of(db: sqlite3.Connection, hex_prefix: str) -> Retraction | None:
    """A retract that holds, of a record whose id starts so."""
    query = f"SELECT {_FIELDS} FROM retracts WHERE target BETWEEN ? AND ? AND holds ORDER BY target, id"
    row = db.execute(query, ids_starting(hex_prefix)).fetchone()
    return Retraction(*row) if row else None
