"""The only path from a lesson to a signature: scrubbed, checked, perhaps held for review, and signed once."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from ....crypto.records import Record
from ....knowledge.embedding.embedder import Embedder
from ....knowledge.index.tables import Entry
from ....knowledge.model.lesson import MAX_PARENTS, InvalidLesson, Lesson, check_limits
from ....knowledge.model.lesson_json import pack_lesson, unpack_lesson
from ....knowledge.model.unit import Unit
from ...errors import FedkeError
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.replica import Replica, now
from ..learn.reports import Fate

_BATCH = 512  # Lessons to a transaction. Other writers get their turn in between.


class Published(NamedTuple):
    lesson: Lesson  # As scrubbed.
    fate: Fate
    id: bytes | None  # The unit's; for one that is pending, its id in the review queue.


class Pending(NamedTuple):
    id: bytes
    time: int
    run: str
    lesson: Lesson


class Publisher:
    def __init__(self, home: Home, replica: Replica, embedder: Embedder, review: bool | None) -> None:
        self.reviewing = replica.membership.is_open if review is None else review
        self._home, self._replica, self._embedder = home, replica, embedder
        self._database = replica.store.database
        # Makes the check for a text that is already published, and the signing, one step.
        self._lock = Lock()

    def publish(
        self, lessons: Sequence[Lesson], run: str = "", *, hold: bool | None = None, again: bool = False
    ) -> list[Published]:
        """One result a lesson. `hold` overrides review mode, and `again` lets an edited text return."""
        scrub = Scrubber(self._home)
        clean = [_checked(lesson.map_text(scrub), number) for number, lesson in enumerate(lessons, 1)]
        results = []
        for start in range(0, len(clean), _BATCH):
            with self._lock:
                results += self._publish(
                    clean[start : start + _BATCH], run, self.reviewing if hold is None else hold, again
                )
        return results

    def _publish(self, lessons: Sequence[Lesson], run: str, hold: bool, again: bool) -> list[Published]:
        texts = [lesson.fingerprint for lesson in lessons]
        self._replica.catch_up()  # An earlier call may have stored a unit, and then failed to index it.
        known = self._replica.catalogue.published_by(self._replica.identity.key, texts)
        fates: dict[bytes, tuple[Fate, bytes | None]] = {text: ("known", id_) for text, id_ in known.items()}
        earlier = self.units_of_run(run) if run else []
        with self._database.read() as db:
            query = "SELECT 1 FROM retracted_texts WHERE fingerprint = ? AND NOT (superseded AND ?)"
            for text, lesson in zip(texts, lessons, strict=True):
                # A run that went on after its workflow was retracted would say it all again.
                forms = [text, *(each.fingerprint for each in lesson.beginnings())] if earlier else [text]
                if any(db.execute(query, (form, again)).fetchone() for form in forms):
                    fates.setdefault(text, ("withheld", None))
        fresh = {text: lesson for text, lesson in zip(texts, lessons, strict=True) if text not in fates}
        if fresh and earlier:
            fresh = _as_continued(fresh, self._replica.catalogue.get(earlier))
        if fresh and hold:
            self._hold(fresh, run)
            fates |= {text: ("pending", text) for text in fresh}
        elif fresh:
            fates |= {
                text: ("published", r.id) for text, r in zip(fresh, self._sign(fresh, run), strict=True)
            }
        if run and known:
            with self._database.write() as db:
                _note_origin(db, run, list(known.values()))
        return [Published(lesson, *fates[text]) for text, lesson in zip(texts, lessons, strict=True)]

    def _sign(self, lessons: dict[bytes, Lesson], run: str) -> list[Record]:
        def note(db: sqlite3.Connection, records: Sequence[Record]) -> None:
            db.executemany("DELETE FROM pending WHERE fingerprint = ?", ((text,) for text in lessons))
            if run:
                _note_origin(db, run, [record.id for record in records])

        vectors = self._embedder.embed_lessons(list(lessons.values()))
        units = map(Unit, lessons.values(), vectors)
        return self._replica.publish([(unit.kind, unit.body()) for unit in units], note)

    def _hold(self, lessons: dict[bytes, Lesson], run: str) -> None:
        with self._database.write() as db:
            query = "SELECT fingerprint, lesson FROM pending WHERE run = ?"
            for text, packed in db.execute(query, (run,)).fetchall() if run else ():
                waiting = unpack_lesson(packed)
                if any(lesson.continues(waiting) for lesson in lessons.values()):
                    db.execute("DELETE FROM pending WHERE fingerprint = ?", (text,))
            db.executemany(
                "INSERT OR IGNORE INTO pending VALUES (?, ?, ?, ?)",
                ((text, now(), run, pack_lesson(lesson)) for text, lesson in lessons.items()),
            )

    def pending(self, limit: int = -1) -> list[Pending]:
        with self._database.read() as db:
            query = "SELECT fingerprint, time, run, lesson FROM pending ORDER BY rowid LIMIT ?"
            rows = db.execute(query, (limit,)).fetchall()
        return [Pending(id_, time, run, unpack_lesson(packed)) for id_, time, run, packed in rows]

    def count_pending(self) -> int:
        with self._database.read() as db:
            return int(db.execute("SELECT count(*) FROM pending").fetchone()[0])

    def unsigned(self) -> list[Pending]:
        """What waits for review, or for its run's verdict."""
        with self._database.read() as db:
            rows = db.execute("SELECT fingerprint, run, lesson FROM if_successful").fetchall()
        return [*self.pending(), *(Pending(id_, 0, run, unpack_lesson(packed)) for id_, run, packed in rows)]

    def dismiss(self, texts: Sequence[bytes], *, with_workflow: bool = True) -> None:
        """Drops unsigned texts, so that learning their run again does not bring them back."""
        with self._database.write() as db:
            for text in zip(texts):
                if with_workflow:  # It would say the same again.
                    of_its_run = "run IN (SELECT run FROM pending WHERE fingerprint = ?)"
                    db.execute(f"DELETE FROM if_successful WHERE {of_its_run}", text)
                dropped = db.execute("DELETE FROM pending WHERE fingerprint = ?", text).rowcount
                if db.execute("DELETE FROM if_successful WHERE fingerprint = ?", text).rowcount or dropped:
                    db.execute("REPLACE INTO retracted_texts VALUES (?, 0)", text)
        self._database.forget_history()

    def units_of_run(self, run: str) -> list[bytes]:
        with self._database.read() as db:
            return [unit for (unit,) in db.execute("SELECT unit FROM origins WHERE run = ?", (run,))]


def _as_continued(lessons: dict[bytes, Lesson], earlier: list[Entry]) -> dict[bytes, Lesson]:
    """A run that went on is learned again. Its longer lessons then take the place of the earlier."""

    def shorter(lesson: Lesson) -> tuple[bytes, ...]:
        return tuple(entry.id for entry in earlier if lesson.continues(entry.lesson))[:MAX_PARENTS]

    return {text: replace(each, parents=each.parents or shorter(each)) for text, each in lessons.items()}


def _note_origin(db: sqlite3.Connection, run: str, units: Sequence[bytes]) -> None:
    db.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?)", ((run, unit) for unit in units))


def _checked(lesson: Lesson, number: int) -> Lesson:
    try:
        check_limits(lesson)
    except InvalidLesson as error:
        raise FedkeError(f"Lesson {number} cannot be published once redacted: {error}.") from error
    return lesson
