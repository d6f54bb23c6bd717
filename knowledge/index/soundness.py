"""Whether a catalogue that was never closed, and so has no checksum, still holds the pool that it claims.

SQLite checks its pages and indexes, but not what a row says. One changed byte there would alter a lesson's
text or score under a digest that still agrees with every peer's.
"""

import sqlite3

from ..model.lesson_json import unpack_lesson
from ..pool.digest import Tally
from .placing import read_tally


def is_sound(db: sqlite3.Connection) -> bool:
    try:
        is_whole = db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        return is_whole and _counted(db) == read_tally(db) and _texts_match(db)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):  # A row no longer parses.
        return False


def _counted(db: sqlite3.Connection) -> Tally:
    tally = Tally()
    for unit in db.execute("SELECT id, score, ifnull(parent, successor), situation FROM units"):
        tally.count_unit(1, *unit)
    for follower in db.execute("SELECT key, leader FROM situations WHERE leader IS NOT NULL"):
        tally.count_follower(1, *follower)
    return tally


def _texts_match(db: sqlite3.Connection) -> bool:
    rows = db.execute("SELECT fingerprint, lesson FROM units LEFT JOIN contents USING (label)")
    return all(unpack_lesson(packed).fingerprint == fingerprint for fingerprint, packed in rows)
