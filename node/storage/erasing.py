"""Stores records so that a retracted payload is never on disk, whether it or its retract comes first."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ...crypto.membership import Membership
from ...crypto.records import Kind, Record
from ...knowledge.model.lesson import Lesson
from ...knowledge.model.unit import unit_in
from ...knowledge.pool.advice import advice_key
from ...knowledge.pool.utility import read_report
from . import drafts, retracts, unreported
from .store import Store


class Written(NamedTuple):
    new: list[Record]
    erased: list[Record]  # As they were.


def write(
    store: Store, db: sqlite3.Connection, arrived: list[Record], membership: Membership, starting: bool
) -> Written:
    """Within a transaction. When `starting`, it also applies the retracts that were stored directly."""
    targets = retracts.note(db, arrived, membership)
    if starting:
        targets |= retracts.note_stored(db, membership)
    if starting or any(record.kind == Kind.GRANT for record in arrived):
        targets |= retracts.judge_again(db, membership)
    retracted = retracts.retracted_among(db, targets.union(record.id for record in arrived))
    new = store.write(db, (each.without_payload() if each.id in retracted else each for each in arrived))
    erased = store.erase(db, retracted & targets)
    # An admin's retract is void if the founder removed that admin before seeing it.
    retracts.note_missing(db, targets.union(record.id for record in new))
    return Written(new, erased)


def tell_local_tables(
    db: sqlite3.Connection, erased: Iterable[Record], own: bytes, dimensions: int
) -> list[Lesson]:
    """Has them drop their copies of the text, and note what has gone of this node's, whose key is `own`.

    Returns the lessons that other files must forget too. One that was only edited lives on.
    """
    lessons = []
    for record in erased:
        if record.author == own and (report := read_report(record.body_if(Kind.FEEDBACK))):
            unreported.add(db, report.unit)
        elif unit := unit_in(record, dimensions):
            retraction = retracts.first_of(db, record.id.hex())
            was_edited = bool(retraction and retraction.successor)
            drafts.drop_copies(db, record.id, unit.lesson.fingerprint)
            # Any member's run may teach the same again. A person may still add it: see `Publisher`.
            drafts.bar(db, advice_key(unit.lesson), was_edited=True)
            if record.author == own:
                drafts.bar(db, unit.lesson.fingerprint, was_edited)
            if not was_edited:
                lessons.append(unit.lesson)
    return lessons
