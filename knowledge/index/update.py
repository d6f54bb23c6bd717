"""Applies a batch of changes to the catalogue's tables, and brings the scores and the folding up to date."""

import sqlite3
from collections.abc import Collection
from hashlib import sha256

import numpy as np

from ..model.lesson_json import pack_lesson
from ..model.unit import Unit
from ..pool.family import Family, Placed
from ..pool.judgements import Judgement
from ..pool.redundancy import Profile, outline, profile, redundant
from ..pool.settings import Settings
from ..pool.utility import Rating, Report, rate
from . import cued, judged, tables
from .keywords import keywords
from .tables import Signed

_KEEP_FAMILIES_OF = 16  # Smaller ones are as quick to read again.
_KEPT_FAMILIES, _KEPT_PROFILES = 256, 512


class Updater:
    """Belongs to the catalogue's one writer. It caches what it wrote, so a failed transaction ends it."""

    def __init__(self, db: sqlite3.Connection, dimensions: int, settings: Settings) -> None:
        self.settings = settings
        self._db = db
        self._outline_width = 1 + (dimensions + 63) // 64
        self._families: dict[bytes, Family] = {}  # Least recently used first, as are the profiles.
        self._profiles: dict[bytes, Profile] = {}
        self._unsettled: dict[bytes, Family] = {}
        self._reported: set[bytes] = set()
        self._judged: set[bytes] = set()  # Units that came or went, or whose judgements did.

    def add_unit(self, signed: Signed, unit: Unit) -> None:
        lesson, vectors = unit.lesson, unit.vectors
        seen = self._remember(signed.id, profile(unit))
        shape = outline(seen)
        rating = self._rate(signed.id, signed.seat, lesson.verified)
        scope = tables.scope_key(lesson.scope)
        family = sha256(seen.family + scope.encode()).digest()[:16]
        self._family(family).add(signed.id, rating.score, shape)
        label = self._db.execute(
            "INSERT INTO units VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, NULL)",
            (signed.id, signed.author, signed.seat, signed.time, lesson.fingerprint, family,
             lesson.verified, lesson.framework, rating.score, rating.harmful, lesson.kind, scope),
        ).lastrowid  # fmt: skip
        assert label is not None
        cued.file(self._db, label, lesson)
        self._judged.add(signed.id)
        for parent in lesson.parents:
            self._db.execute("INSERT OR IGNORE INTO lineage VALUES (?, ?)", (parent, signed.id))
        task_words = keywords(lesson.task)
        words = " ".join(
            dict.fromkeys(task_words + keywords("\n".join((*lesson.lines, lesson.why, *lesson.when.texts))))
        )
        self._db.execute(
            "INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?, ?)",
            (label, vectors.task + vectors.lesson, " ".join(task_words), words, shape.tobytes(),
             b"".join(vectors.lines), pack_lesson(lesson)),
        )  # fmt: skip
        self._db.execute("INSERT INTO keywords (rowid, words) VALUES (?, ?)", (label, words))

    def add_report(self, signed: Signed, report: Report) -> None:
        """A report may arrive before its unit, and counts once both are here. A guest's never does."""
        if signed.seat is not None:
            self._db.execute(
                "INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (signed.id, report.unit, signed.seat, signed.sequence.to_bytes(8) + signed.id, signed.author,
                 signed.time, report.average, report.round, report.framework, report.task_kind, report.note),
            )  # fmt: skip
            self._reported.add(report.unit)

    def add_judgement(self, signed: Signed, judgement: Judgement) -> None:
        if signed.seat is not None:
            judged.add(self._db, signed, judgement)
            self._judged.add(judgement.unit)

    def note_admins(self, admins: Collection[bytes]) -> None:
        self._judged.update(judged.set_admins(self._db, admins))

    def remove(self, record: bytes) -> None:
        """Takes out the unit, report or judgement with this id, if there is one."""
        db = self._db
        self._judged.update(judged.remove(db, record))
        for (unit,) in db.execute("SELECT unit FROM reports WHERE id = ?", (record,)).fetchall():
            db.execute("DELETE FROM reports WHERE id = ?", (record,))
            self._reported.add(unit)
        for label, family in db.execute("SELECT label, family FROM units WHERE id = ?", (record,)).fetchall():
            self._family(family).remove(record)
            self._profiles.pop(record, None)
            self._judged.add(record)
            cued.unfile(db, label)
            db.execute("DELETE FROM keywords WHERE rowid = ?", (label,))
            db.execute("DELETE FROM contents WHERE label = ?", (label,))
            db.execute("DELETE FROM units WHERE label = ?", (label,))
            db.execute("INSERT INTO removed VALUES (?)", (label,))

    def note_standing(self, author: bytes, standing: bytes) -> bool:
        """Remembers the terms on which an author's records were let in. Returns whether they changed."""
        statement = """INSERT INTO standings VALUES (:author, :digest)
                       ON CONFLICT DO UPDATE SET digest = :digest WHERE digest != :digest"""
        return bool(
            self._db.execute(statement, {"author": author, "digest": sha256(standing).digest()}).rowcount
        )

    def held_by(self, author: bytes) -> dict[bytes, bytes | None]:
        """The author's records, each with the seat under which it counts."""
        query = """SELECT id, seat FROM units WHERE author = :author
                   UNION ALL SELECT id, seat FROM reports WHERE author = :author
                   UNION ALL SELECT id, seat FROM judgements WHERE author = :author"""
        return dict(self._db.execute(query, {"author": author}))

    def start_over(self) -> None:
        """Scores and folds every unit again, for new settings."""
        for unit, key, score in self._db.execute("SELECT id, family, score FROM units").fetchall():
            self._family(key).rescore(unit, score)
            self._reported.add(unit)

    def settle(self) -> None:
        for unit in self._reported:
            self._rescore(unit)
        self._reported.clear()
        judged.settle(self._db, self._judged)
        self._judged.clear()
        while self._unsettled:
            key, family = self._unsettled.popitem()
            self._db.executemany(
                "UPDATE units SET parent = :parent WHERE id = :id AND parent IS NOT :parent",
                ({"id": unit, "parent": parent} for unit, parent in family.settle().items()),
            )
            if len(family) >= _KEEP_FAMILIES_OF:
                self._families[key] = family
                if len(self._families) > _KEPT_FAMILIES:
                    del self._families[next(iter(self._families))]

    def _rescore(self, unit: bytes) -> None:
        query = "SELECT seat, verified, family, score FROM units WHERE id = ?"
        for seat, verified, family, score in self._db.execute(query, (unit,)).fetchall():
            rating = self._rate(unit, seat, verified)
            if rating.score != score:
                self._family(family).rescore(unit, rating.score)
            self._db.execute(
                "UPDATE units SET score = ?, harmful = ? WHERE id = ?", (rating.score, rating.harmful, unit)
            )

    def _rate(self, unit: bytes, seat: bytes | None, verified: bool) -> Rating:
        return rate([voice.report for voice in tables.voices(self._db, unit, seat)], verified, self.settings)

    def _family(self, key: bytes) -> Family:
        """Call it before changing any of the family's rows, so that it is read as it was last settled."""
        if key not in self._unsettled:
            self._unsettled[key] = (
                self._families.pop(key) if key in self._families else self._read_family(key)
            )
        return self._unsettled[key]

    def _read_family(self, key: bytes) -> Family:
        rows = self._db.execute(
            "SELECT id, score, outline, parent FROM units JOIN contents USING (label) WHERE family = ?",
            (key,),
        )
        return Family(
            lambda a, b: redundant(self._profile(a), self._profile(b), self.settings),
            (
                Placed(unit, score, np.frombuffer(shape, np.uint64).reshape(-1, self._outline_width), parent)
                for unit, score, shape, parent in rows
            ),
        )

    def _profile(self, unit: bytes) -> Profile:
        kept = self._profiles.pop(unit, None)
        return self._remember(unit, kept or profile(tables.load_unit(self._db, unit)))

    def _remember(self, unit: bytes, seen: Profile) -> Profile:
        self._profiles[unit] = seen
        if len(self._profiles) > _KEPT_PROFILES:
            del self._profiles[next(iter(self._profiles))]
        return seen
