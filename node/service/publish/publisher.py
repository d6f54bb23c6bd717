"""The only path from a lesson to a signature: scrubbed, checked, perhaps held for review, and signed once."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from ....crypto.records import Record
from ....knowledge.embedding.embedder import Embedder
from ....knowledge.index.tables import Entry
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import MAX_PARENTS, InvalidLesson, Lesson, check_limits
from ....knowledge.model.unit import Unit
from ....knowledge.pool.advice import advice_key
from ...errors import FedkeError
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.clock import now
from ...storage.drafts import Drafts
from ...storage.replica import Replica
from ..caller import client_name
from ..learn.reports import Fate

_BATCH = 512  # Lessons to a transaction. Other writers get their turn in between.


class Published(NamedTuple):
    lesson: Lesson  # As scrubbed.
    fate: Fate
    id: bytes | None  # The unit's; for one that is pending, its id in the review queue.


class Publisher:
    def __init__(self, home: Home, replica: Replica, embedder: Embedder, review: bool | None) -> None:
        self.reviewing = replica.membership.is_open if review is None else review
        self.drafts = Drafts(replica.store.database)
        self._home, self._replica, self._embedder = home, replica, embedder
        # Makes the check for a text that is already published, and the signing, one step.
        self._lock = Lock()

    def as_signed(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """Scrubbed, with their repositories' names hashed."""
        scrub, network = Scrubber(self._home), self._replica.membership.id
        clean = []
        for number, lesson in enumerate(lessons, 1):
            lesson = lesson.map_text(scrub)
            if lesson.scope:
                lesson = replace(lesson, scope=lesson.scope.hashed(network))
            try:
                check_limits(lesson)
            except InvalidLesson as error:
                raise FedkeError(f"Lesson {number} cannot be published once redacted: {error}.") from error
            clean.append(lesson)
        return clean

    def publish(
        self, drafts: Sequence[Draft], run: str = "", *, hold: bool | None = None, again: bool = False
    ) -> list[Published]:
        """One result a draft. `hold` overrides review mode, and `again` lets an edited text return."""
        lessons = self.as_signed([draft.lesson for draft in drafts])
        clean = [replace(draft, lesson=lesson) for draft, lesson in zip(drafts, lessons, strict=True)]
        hold = self.reviewing if hold is None else hold
        results = []
        for start in range(0, len(clean), _BATCH):
            with self._lock:
                results += self._publish(clean[start : start + _BATCH], run, hold, again)
        return results

    def hold(self, draft: Draft, run: str) -> None:
        """For a confirmation, which waits under the text of a lesson that is published already."""
        self.drafts.hold({draft.lesson.fingerprint: draft}, run, client_name.get(), now())

    def _publish(self, drafts: Sequence[Draft], run: str, hold: bool, again: bool) -> list[Published]:
        texts = [draft.lesson.fingerprint for draft in drafts]
        self._replica.catch_up()  # An earlier call may have stored a unit, and then failed to index it.
        known = self._replica.catalogue.published_by(self._replica.identity.key, texts)
        fates: dict[bytes, tuple[Fate, bytes | None]] = {text: ("known", id_) for text, id_ in known.items()}
        earlier = self.drafts.units_of_run(run) if run else []
        unwanted = self.drafts.unwanted_among(texts, again)
        held: dict[bytes, Draft] = {}
        ready: dict[bytes, Lesson] = {}
        for text, draft in zip(texts, drafts, strict=True):
            if text in known:
                continue
            is_unwanted = text in unwanted or (run and self._repeats_erased_advice(draft.lesson))
            if is_unwanted or (earlier and self._began_as_unwanted(draft.lesson, again)):
                fates[text] = ("withheld", None)
                continue
            lesson = (
                _as_continued(draft.lesson, self._replica.catalogue.get(earlier)) if earlier else draft.lesson
            )
            if hold or draft.doubt:
                held[text], fates[text] = replace(draft, lesson=lesson), ("pending", text)
            else:
                ready[text] = lesson
        if held:
            self.drafts.hold(held, run, client_name.get(), now())
        for text, record in zip(ready, self._sign(ready, run), strict=True):
            fates[text] = ("published", record.id)
        if run and known:
            self.drafts.note_known(run, known)
        return [Published(draft.lesson, *fates[text]) for text, draft in zip(texts, drafts, strict=True)]

    def _repeats_erased_advice(self, lesson: Lesson) -> bool:
        """Only a node that held the text can tell, since no hash of an erased text is ever published."""
        is_a_persons = lesson.is_from_a_person or lesson.approved
        return not is_a_persons and bool(self.drafts.unwanted_among([advice_key(lesson)]))

    def _began_as_unwanted(self, lesson: Lesson, again: bool) -> bool:
        """A run that went on after its workflow was retracted would say it all again."""
        return bool(self.drafts.unwanted_among((each.fingerprint for each in lesson.beginnings()), again))

    def _sign(self, lessons: dict[bytes, Lesson], run: str) -> list[Record]:
        def note(db: sqlite3.Connection, records: Sequence[Record]) -> None:
            self.drafts.note_signed(db, run, dict(zip(lessons, (r.id for r in records), strict=True)))

        if not lessons:
            return []
        units = map(Unit, lessons.values(), self._embedder.embed_lessons(list(lessons.values())))
        try:
            return self._replica.publish([(unit.kind, unit.body()) for unit in units], note)
        finally:
            self.drafts.note_change()


def _as_continued(lesson: Lesson, earlier: list[Entry]) -> Lesson:
    """A run that went on is learned again. Its longer lesson then takes the place of the earlier."""
    shorter = tuple(entry.id for entry in earlier if lesson.continues(entry.lesson))
    return replace(lesson, parents=lesson.parents or shorter[:MAX_PARENTS])
