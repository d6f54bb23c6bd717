"""Gathers what members have reported on a unit, on its copies and on its earlier versions.

    its score       reports and confirmations on it, and on the versions that it only rewords
    its doubts      the same, and the reports on every live copy of its advice
    its flags       those too, and failing any word from a seat there, that seat's flag on any parent

Only a unit's own `parents` count, never a copy's. Otherwise a member could withdraw any lesson, by editing
a flagged one into a copy of it.
"""

import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..pool.judgements import Judgement
from ..pool.utility import Confirmation, Report, Testimony
from .tables import REPORT_COLUMNS, Voice


class Kin(NamedTuple):
    versions: list[bytes]  # The unit, and then the earlier ones whose authors signed that it says the same.
    copies: list[bytes]  # The other live units with its advice, if anyone has reported on them.
    parents: list[bytes]  # The rest of those that it was made from.


class Evidence(NamedTuple):
    voices: list[Voice]  # Each seat's latest report on its versions, but for its author's.
    confirmations: list[Confirmation]  # Its author's too.
    testimony: Testimony
    witnesses: list[Voice]  # Whose reports the testimony holds.


def kin(db: sqlite3.Connection, unit: bytes, known: dict[bytes, list[bytes]] | None = None) -> Kin:
    """`known` keeps each advice's copies between calls, since a fleet may have published thousands."""
    parents = [parent for (parent,) in db.execute("SELECT parent FROM lineage WHERE child = ?", (unit,))]
    versions = [unit]
    query = """SELECT unit, header, author, author IN (SELECT key FROM admins) FROM judgements
               WHERE newer = ? AND claim = 'rewords' ORDER BY unit"""
    for newer in versions if parents else ():  # It grows meanwhile.
        for older, header, signer, is_admin in db.execute(query, (newer,)).fetchall():
            may_sign = is_admin or signer == Judgement("rewords", older, header=header).unit_author
            if may_sign and older in parents and older not in versions:
                versions.append(older)
    known, copies = {} if known is None else known, []
    query = "SELECT id FROM units WHERE advice = ? AND EXISTS (SELECT 1 FROM reports WHERE unit = units.id)"
    for (advice,) in db.execute("SELECT advice FROM units WHERE id = ?", (unit,)).fetchall():
        if advice not in known:
            known[advice] = [copy for (copy,) in db.execute(query, (advice,))]
        copies = [copy for copy in known[advice] if copy != unit]
    return Kin(versions, copies, [parent for parent in parents if parent not in versions])


def gather(
    db: sqlite3.Connection,
    unit: bytes,
    author_seat: bytes | None,
    known: dict[bytes, list[bytes]] | None = None,
) -> Evidence:
    versions, copies, parents = kin(db, unit, known)
    latest = _latest(db, versions)
    voices = [voice for seat, voice in latest.items() if seat != author_seat]
    if copies:
        latest = _latest(db, versions + copies)
    for seat, voice in _latest(db, parents).items():
        # A member who flags a lesson and then corrects it has answered their own flag.
        if voice.report.flag and seat != author_seat:
            latest.setdefault(seat, voice._replace(report=voice.report.as_a_bare_flag()))
    query = "SELECT seat, repository, framework FROM judgements WHERE unit = ? AND claim = 'confirms'"
    confirmations = [Confirmation(*row) for each in versions for row in db.execute(query, (each,))]
    witnesses = [latest[seat] for seat in sorted(latest)]
    testimony = Testimony(author_seat, {voice.seat: voice.report for voice in witnesses})
    return Evidence(sorted(voices, key=lambda voice: voice.seat), confirmations, testimony, witnesses)


def bearing_on(db: sqlite3.Connection, units: Iterable[bytes]) -> set[bytes]:
    """The units whose evidence may have changed with what is known of these."""
    query = """SELECT id FROM units WHERE advice = (SELECT advice FROM units WHERE id = ?1)
               UNION ALL SELECT child FROM lineage WHERE parent = ?1"""
    return {found for unit in units for (found,) in db.execute(query, (unit,))}


def _latest(db: sqlite3.Connection, units: Collection[bytes]) -> dict[bytes, Voice]:
    query = (
        f"SELECT max(recency), seat, author, time, {REPORT_COLUMNS} FROM reports WHERE unit = ? GROUP BY seat"
    )
    found = []
    for unit in units:
        for recency, seat, author, time, *report in db.execute(query, (unit,)):
            found.append((recency, Voice(seat, author, time, Report(unit, *report))))
    return {voice.seat: voice for _, voice in sorted(found, key=lambda pair: pair[0])}
