"""Applies a batch of changes to the catalogue's tables, and brings the scores and the pool up to date."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256

from ..model.lesson_json import pack_lesson
from ..model.unit import Unit
from ..pool.advice import advice_key
from ..pool.judgements import Judgement
from ..pool.nearness import situation_key
from ..pool.settings import Settings
from ..pool.utility import Report, from_others, rate, withdrawal
from . import backlog, batches, cued, evidence, judged, postings, tables
from .keywords import keywords
from .placing import Placer
from .tables import Signed

_MOST_UNWRITTEN = 4096
_LAST_LABEL = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'units'"
_ANY_EVIDENCE = "SELECT 1 FROM reports UNION ALL SELECT 1 FROM judgements LIMIT 1"


class Updater:
    """Belongs to the catalogue's one writer. It caches what it wrote, so a failed transaction ends it."""

    def __init__(self, db: sqlite3.Connection, dimensions: int, settings: Settings) -> None:
        self.settings = settings
        self._db = db
        self._placer = Placer(db, dimensions, settings.similarity)
        self._unwritten: list[tuple[Signed, Unit]] = []  # They go in faster together.
        self._added: set[bytes] = set()  # Units that came, or lost a copy.
        self._reported: set[bytes] = set()  # Units whose reports or judgements changed.
        self._judged: set[bytes] = set()  # Units that came or went, or whose judgements did.

    def add_unit(self, signed: Signed, unit: Unit) -> None:
        self._unwritten.append((signed, unit))
        self._judged.add(signed.id)
        self._added.add(signed.id)
        if len(self._unwritten) == _MOST_UNWRITTEN:
            self._write_units()

    def _write_units(self) -> None:
        if not self._unwritten:
            return
        db, units, contents, lineage, lessons = self._db, [], [], [], {}
        holders: dict[bool, defaultdict[str, list[int]]] = {False: defaultdict(list), True: defaultdict(list)}
        unrated = {verified: rate((), verified, self.settings).score for verified in (False, True)}
        (last_label,) = db.execute(_LAST_LABEL).fetchone()
        for label, (signed, unit) in enumerate(self._unwritten, last_label + 1):
            lesson, vectors, in_repository = unit.lesson, unit.vectors, bool(unit.lesson.scope.repo_ids)
            lessons[label] = lesson
            units.append(
                (label, signed.id, signed.author, signed.seat, signed.time, lesson.fingerprint,
                 advice_key(lesson), lesson.verified, lesson.framework, unrated[lesson.verified], "", None,
                 lesson.kind, tables.scope_key(lesson.scope), None, situation_key(unit),
                 lesson.is_a_persons_rule, 0)
            )  # fmt: skip
            task_words = keywords(lesson.task)
            other_words = keywords("\n".join((*lesson.lines, lesson.why, *lesson.when.texts)))
            words = dict.fromkeys(task_words + other_words)
            contents.append(
                (label, in_repository, vectors.task + vectors.lesson, " ".join(task_words), " ".join(words),
                 b"".join(vectors.lines), pack_lesson(lesson))
            )  # fmt: skip
            lineage += [(parent, signed.id) for parent in lesson.parents]
            for word in words:
                holders[in_repository][word].append(label)
        self._unwritten.clear()
        batches.insert(db, "INSERT INTO units", units)
        batches.insert(db, "INSERT INTO contents", contents)
        batches.insert(db, "INSERT OR IGNORE INTO lineage", lineage)
        cued.file(db, lessons)
        for in_repository, labels_by_word in holders.items():
            postings.add(db, labels_by_word, in_repository)

    def put_off(self, units: Mapping[int, Collection[str]]) -> None:
        """Adds to the backlog. Each unit is given by its revision, with its repository's names."""
        backlog.add(self._db, units)

    def take_up(self, revisions: Sequence[int]) -> None:
        backlog.remove(self._db, revisions)

    def add_report(self, signed: Signed, report: Report) -> None:
        """A report may arrive before its unit, and counts once both are here. A guest's never does."""
        if signed.seat is not None:
            self._db.execute(
                "INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (signed.id, report.unit, signed.seat, signed.sequence.to_bytes(8) + signed.id, signed.author,
                 signed.time, report.average, report.round, report.framework, report.task_kind, report.note,
                 report.uses, report.doubt, report.flag),
            )  # fmt: skip
            self._reported.add(report.unit)

    def add_judgement(self, signed: Signed, judgement: Judgement) -> None:
        if signed.seat is not None:
            judged.add(self._db, signed, judgement)
            self._judged.add(judgement.unit)
            self._reported.add(judgement.unit)

    def note_admins(self, admins: Collection[bytes]) -> None:
        units = judged.set_admins(self._db, admins)
        self._judged.update(units)
        self._reported.update(units)

    def remove(self, records: Collection[bytes]) -> None:
        """Takes out the units, reports and judgements that have these ids."""
        self._write_units()
        for table in ("judgements", "reports", "units"):
            for (held,) in batches.for_keys(self._db, f"SELECT id FROM {table} WHERE id IN ({{}})", records):
                self._remove(held)

    def _remove(self, record: bytes) -> None:
        db = self._db
        for unit in judged.remove(db, record):
            self._judged.add(unit)
            self._reported.add(unit)
        for (unit,) in db.execute("SELECT unit FROM reports WHERE id = ?", (record,)).fetchall():
            db.execute("DELETE FROM reports WHERE id = ?", (record,))
            self._reported.add(unit)
        query = "SELECT label, in_repository, words FROM units JOIN contents USING (label) WHERE id = ?"
        for label, in_repository, words in db.execute(query, (record,)).fetchall():
            self._judged.add(record)
            if db.execute("SELECT 1 FROM reports WHERE unit = ?", (record,)).fetchone():
                self._added |= evidence.bearing_on(db, [record])  # Its copies lose what was said of it.
            cued.unfile(db, label)
            postings.remove(db, label, words.split(), in_repository)
            db.execute("DELETE FROM contents WHERE label = ?", (label,))
            db.execute("DELETE FROM units WHERE label = ?", (label,))
            db.execute("INSERT INTO removed VALUES (?, ?)", (label, in_repository))

    def note_standing(self, author: bytes, standing: bytes) -> bool:
        """Remembers the terms on which an author's records were let in. Returns whether they changed."""
        statement = """INSERT INTO standings VALUES (:author, :digest)
                       ON CONFLICT DO UPDATE SET digest = :digest WHERE digest != :digest"""
        return bool(
            self._db.execute(statement, {"author": author, "digest": sha256(standing).digest()}).rowcount
        )

    def held_by(self, author: bytes) -> dict[bytes, bytes | None]:
        """The author's records, each with the seat under which it counts."""
        self._write_units()
        query = """SELECT id, seat FROM units WHERE author = :author
                   UNION ALL SELECT id, seat FROM reports WHERE author = :author
                   UNION ALL SELECT id, seat FROM judgements WHERE author = :author"""
        return dict(self._db.execute(query, {"author": author}))

    def start_over(self) -> None:
        """Scores and clusters every unit again, for new settings."""
        self._placer.start_over()
        self._reported.update(unit for (unit,) in self._db.execute("SELECT id FROM units"))

    def settle(self) -> None:
        self._write_units()
        db, query = self._db, "SELECT 1 FROM reports WHERE unit = ?"
        if self._reported or db.execute(_ANY_EVIDENCE).fetchone():
            # A unit may arrive after its reports, which then bear on its copies too.
            self._reported.update(unit for unit in self._added if db.execute(query, (unit,)).fetchone())
            copies: dict[bytes, list[bytes]] = {}
            for unit in self._added | evidence.bearing_on(db, self._reported):
                self._rescore(unit, copies)
        self._added.clear()
        self._reported.clear()
        judged.settle(self._db, self._judged)
        self._judged.clear()
        self._placer.settle()

    def _rescore(self, unit: bytes, copies: dict[bytes, list[bytes]]) -> None:
        query = (
            "SELECT seat, verified, persons_rule, score, withdrawal, confirmations FROM units WHERE id = ?"
        )
        for seat, verified, is_a_persons_rule, *before in self._db.execute(query, (unit,)).fetchall():
            voices, confirmations, testimony, _ = evidence.gather(self._db, unit, seat, copies)
            reports = [voice.report for voice in voices]
            rating = rate(reports, verified, self.settings, from_others(confirmations, seat))
            after = [rating.score, withdrawal(testimony, is_a_persons_rule), len(confirmations)]
            if after != before:
                statement = "UPDATE units SET score = ?, withdrawal = ?, confirmations = ? WHERE id = ?"
                self._db.execute(statement, (*after, unit))
