"""Signs what this node has to say about units that are already in the pool."""

from collections.abc import Sequence
from dataclasses import replace

from ....crypto.records import Kind
from ....knowledge.index.tables import Entry
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import MAX_NAME_CHARS, Lesson
from ....knowledge.pool.judgements import REPLACING, Claim, Judgement
from ...storage.replica import Replica
from .one_fix import joined
from .publisher import Published, Publisher


class Judging:
    def __init__(self, replica: Replica, publisher: Publisher) -> None:
        self._replica, self._publisher = replica, publisher

    def publish(self, draft: Draft, run: str, hold: bool) -> Published:
        """Publishes a draft with what it says of another unit. That passes review as a lesson does."""
        draft = joined(draft, self._replica.catalogue, self._replica.identity.key, hold)
        other = next(iter(self._replica.catalogue.get([draft.other])), None) if draft.other else None
        if other and draft.relation == "confirms":
            return self.confirm(other, draft, run, hold)
        if other and _is_same_repository(draft.lesson, other.lesson):
            # Teammates' clones list different remotes, and a judgement counts only between equal scopes.
            scope = replace(draft.lesson.scope, repo_ids=other.lesson.scope.repo_ids)
            draft = replace(draft, lesson=replace(draft.lesson, scope=scope))
        [result] = self._publisher.publish([draft], run, hold=hold)
        if other and result.id and result.fate in ("published", "known") and result.id != other.id:
            self.replace(other.id, result.id, "refines" if draft.relation == "refines" else "supersedes")
            if other.id in result.lesson.parents and result.lesson.continues(other.lesson):
                self.reword(other.id, result.id)
        return result

    def replace(self, old: bytes, new: bytes, claim: Claim) -> None:
        """Replacing is not transitive, so what the old unit hid is named again."""
        hidden = [j.judgement.unit for j in self._replica.catalogue.judgements(old) if j.judgement.by == old]
        older = [entry.id for entry in self._replica.catalogue.get(set(hidden)) if entry.successor == old]
        self.sign([Judgement(claim, unit, new) for unit in (old, *older) if unit != new])

    def reword(self, old: bytes, new: bytes) -> None:
        """Signs that the advice is the same, so that the new unit keeps the old one's record."""
        [record] = self._replica.store.get([old])
        self.sign([Judgement("rewords", old, new, header=record.header)])

    def sign(self, judgements: Sequence[Judgement]) -> None:
        """Each once."""
        if fresh := [judgement for judgement in judgements if not self._has_signed(judgement)]:
            self._replica.publish([(Kind.JUDGEMENT, judgement.body()) for judgement in fresh])

    def _has_signed(self, judgement: Judgement) -> bool:
        own = self._replica.identity.key
        signed = self._replica.catalogue.judgements(judgement.unit)
        return any(each.author == own and each.judgement == judgement for each in signed)

    def confirm(self, entry: Entry, draft: Draft, run: str, hold: bool) -> Published:
        drafts, lesson = self._publisher.drafts, entry.lesson
        if run and drafts.has_spoken_for(run, entry.id):
            return Published(lesson, "known", entry.id)
        if hold:
            # Shown for review as the lesson that it agrees with, in the repository where it held.
            scope = draft.lesson.scope
            waiting = Draft(
                replace(lesson, scope=scope, framework=draft.lesson.framework), "confirms", entry.id
            )
            self._publisher.hold(waiting, run)
            return Published(lesson, "pending", waiting.lesson.fingerprint)
        repository = min(draft.lesson.scope.repo_ids, default="")
        confirmation = Judgement(
            "confirms", entry.id, b"", repository, draft.lesson.framework[:MAX_NAME_CHARS]
        )
        self._replica.publish(
            [(Kind.JUDGEMENT, confirmation.body())], lambda db, _: drafts.note_confirmed(db, run, entry.id)
        )
        # Agreeing with the newer of two lessons in conflict is the second seat's word against the older.
        claims = [each.judgement for each in self._replica.catalogue.judgements(entry.id)]
        self.sign(list({claim for claim in claims if claim.claim in REPLACING and claim.by == entry.id}))
        held_elsewhere = (
            repository and lesson.scope.repo_ids and not _is_same_repository(draft.lesson, lesson)
        )
        if lesson.kind == "fix" and held_elsewhere and not lesson.is_from_a_person:
            self._widen(entry, run)
        return Published(lesson, "confirmed", entry.id)

    def _widen(self, entry: Entry, run: str) -> None:
        """A fix that held in a second repository is about neither."""
        scope = replace(entry.lesson.scope, repo="", repo_ids=())
        wider = replace(entry.lesson, scope=scope, parents=(entry.id,), approved=False)
        if not self._replica.catalogue.copies(wider.fingerprint):
            self._publisher.publish([Draft(wider)], run, hold=False)


def _is_same_repository(one: Lesson, other: Lesson) -> bool:
    return not set(one.scope.repo_ids).isdisjoint(other.scope.repo_ids)
