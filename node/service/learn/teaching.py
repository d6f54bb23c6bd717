"""Decides what becomes of a run's drafts: published, confirmed, held for a person, or kept for agreement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ....knowledge.distil.writer import advises_its_command
from ....knowledge.index.tables import Entry
from ....knowledge.matching.errors import read_error
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.scope import Place
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.safety.values import Vetting
from ...storage.replica import Replica
from ...storage.sightings import Sightings
from ..effect.recording import Recording
from ..guide.choosing import Choosing
from ..guide.library import Library
from ..guide.waiting import is_waiting, shown_id, waiting_id
from ..publish.judging import Judging
from ..publish.publisher import Published, Publisher

_NEIGHBOURS = 10


class Consent(NamedTuple):
    review: bool = False  # The caller wants everything held.
    trusted: bool = False  # The person chose that even their own words need no review.


class Teaching:
    def __init__(
        self,
        replica: Replica,
        publisher: Publisher,
        judging: Judging,
        library: Library,
        review: bool | None,
        recording: Recording,
    ) -> None:
        self._recording = recording
        self._replica, self._publisher, self._judging, self._library = replica, publisher, judging, library
        self._never_reviews = review is False
        self.sightings = Sightings(replica.store.database)

    def take(self, drafts: Sequence[Draft], run: Trajectory, consent: Consent) -> list[Published]:
        """A result for each draft, but for those that no other run has agreed with yet."""
        self._recording.corrections(run, drafts)
        vetting, results = Vetting(run), []
        for draft in drafts:
            if any(map(is_waiting, draft.lesson.parents)):  # It has a text that no person has passed yet.
                continue
            if agreed := self._agreed(draft, run):
                confirmed = self._confirm_if_known(agreed, run.run_id, consent)
                results.append(confirmed or self.take_vetted(vetting.vetted(agreed), run.run_id, consent))
        return results

    def _confirm_if_known(self, draft: Draft, run_id: str, consent: Consent) -> Published | None:
        """A confirmation has none of the draft's text, so it needs no vetting, which reads the whole run."""
        if draft.relation != "new":
            return None
        [lesson] = self._publisher.as_signed([draft.lesson])
        first = self.sightings.first_text(_agreement_key(draft)) if draft.agreement else None
        copies = self._replica.catalogue.copies(first or lesson.fingerprint)
        if not copies:
            return None
        twin = _own_first(copies, self._replica.identity.key)
        hold = consent.review or self._publisher.reviewing
        return self._judging.confirm(twin, replace(draft, lesson=lesson), run_id, hold)

    def take_vetted(self, draft: Draft, run_id: str, consent: Consent) -> Published:
        [lesson] = self._publisher.as_signed([draft.lesson])
        draft = replace(draft, lesson=lesson)
        if draft.relation == "new" and (twin := self._twin(draft)):
            draft = replace(draft, relation="confirms", other=twin)
        if draft.other and is_waiting(draft.other):
            waiting = bytes.fromhex(shown_id(draft.other))
            if draft.relation == "confirms":
                return Published(lesson, "pending", waiting)
            if not draft.doubt:  # Nobody else has seen the earlier wording.
                self._publisher.drafts.drop([waiting])
            draft = replace(draft, relation="new", other=None)
        hold = consent.review or self._publisher.reviewing
        if lesson.is_from_a_person and draft.relation != "confirms":  # A confirmation quotes nobody.
            hold = hold or not (consent.trusted or self._never_reviews)
        return self._judging.publish(draft, run_id, hold)

    def _agreed(self, draft: Draft, run: Trajectory) -> Draft | None:
        if not draft.agreement:
            return draft
        repository = min(draft.lesson.scope.hashed(self._replica.membership.id).repo_ids, default="")
        self.sightings.note([draft.agreement], run.run_id, repository)
        others = self.sightings.others(draft.agreement, run.run_id)
        if not others:
            return None
        if (
            draft.lesson.kind == "fix"
            and repository
            and any(other not in ("", repository) for other in others)
        ):
            return replace(
                draft, lesson=replace(draft.lesson, scope=replace(draft.lesson.scope, repo="", repo_ids=()))
            )
        return draft

    def _twin(self, draft: Draft) -> bytes | None:
        """A unit that says the same, by any member. A fix's may be in another repository."""
        lesson = draft.lesson
        # Runs that agree on a fix may word it differently, and the first wording stands for them all.
        key = _agreement_key(draft)
        text = self.sightings.agreed_text(key, lesson.fingerprint) if draft.agreement else lesson.fingerprint
        if copies := self._replica.catalogue.copies(text):
            return _own_first(copies, self._replica.identity.key).id
        if text != lesson.fingerprint and self._publisher.drafts.is_pending(text):
            return waiting_id(text)
        if lesson.origin == "log" and (worded := self._worded_by_a_model(lesson)):
            return worded
        if not lesson.scope.repo_ids:
            return None
        place = Place(lesson.scope.repo_ids, everywhere=lesson.kind == "fix")
        for match in self._library.search(lesson.task, _NEIGHBOURS, place):
            if _reads_the_same(match.entry.lesson, lesson):
                return match.entry.id
        return None

    def _worded_by_a_model(self, lesson: Lesson) -> bytes | None:
        """A run whose error has a fix is not put to a model, so the keyless writer finds that fix again."""
        seen = read_error(lesson.task, failed=True) if lesson.kind == "fix" else None
        for entry in Choosing(self._library, Place(lesson.scope.repo_ids)).for_error(seen) if seen else ():
            if entry.lesson.origin == "model" and advises_its_command(entry.lesson, lesson):
                return entry.id
        return None


def _agreement_key(draft: Draft) -> str:
    return f"{draft.agreement} {bool(draft.lesson.scope.repo_ids)}"


def _own_first(copies: list[Entry], own: bytes) -> Entry:
    return next((entry for entry in copies if entry.author == own), copies[0])


def _reads_the_same(known: Lesson, new: Lesson) -> bool:
    same_versions = (known.scope.packages, known.scope.os) == (new.scope.packages, new.scope.os)
    return same_versions and (known.task, known.lines) == (new.task, new.lines)
