"""Turns a learned run into evidence about the lessons that it followed.

A fix is judged by its own error, which cleared or came back. Any other lesson is judged by the task's
verdict, whether that comes with the run or later. Each gets one piece of evidence a run.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ....knowledge.embedding.embedder import Embedder
from ....knowledge.guidance.credit import Credit
from ....knowledge.guidance.experience import Use, similar_runs
from ....knowledge.guidance.harm import Runs
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.trajectory import Outcome, Trajectory
from ....knowledge.model.vectors import task_signs
from ...errors import NotFound
from ...storage import unjudged
from ...storage.clock import now
from ...storage.experience import FURTHER, Graded
from ...storage.receipts import KEPT_DAYS, Receipt, Receipts, oldest_receipt
from ...storage.replica import Replica
from .feedback import Feedback, Share, grade_of

Verdict = Literal["success", "failure"] | Share


def outcome_of(verdict: Verdict) -> Outcome:
    """Only a full grade is a success, since a workflow is learned from it."""
    return "success" if verdict in ("success", 1) else "failure"


class _Seen(NamedTuple):
    """What a run's steps tell."""

    task: bytes | None
    followed: Collection[bytes]
    cleared: Mapping[bytes, bool]  # Whether a unit's error cleared, where it was followed or withheld.


class Verdicts:
    def __init__(self, replica: Replica, embedder: Embedder, feedback: Feedback, receipts: Receipts) -> None:
        self._database, self._embedder, self._opinions = replica.store.database, embedder, feedback.opinions
        self._replica, self._receipts, self._experiences = replica, receipts, feedback.opinions.experiences

    def task_of(self, run: Trajectory, receipts: Sequence[str]) -> bytes | None:
        """The signs by which runs of like tasks are found. Embedding a long task takes 50 ms."""
        asked = next((receipt.task for receipt in self._known(receipts).values() if receipt.task), None)
        return asked or task_signs(self._embedder.embed_query(run.task))

    def take(
        self,
        run: Trajectory,
        task: bytes | None,
        receipts: Sequence[str],
        verdict: Verdict,
        baseline: float | None,
    ) -> None:
        if known := self._known(receipts):
            self._apply(known, self._read(run, task, known), grade_of(verdict), baseline)
        elif run.steps and not receipts:
            self._experiences.keep_unguided(run.run_id, now(), task, grade_of(verdict))

    def expect(
        self,
        run: Trajectory,
        task: bytes | None,
        lessons: Sequence[Lesson],
        receipts: Sequence[str],
        review: bool,
    ) -> None:
        """Reports what needs no verdict, and keeps what a later one needs. That is not the run itself."""
        known = self._known(receipts)
        seen = self._read(run, task, known)
        if seen.cleared:
            self._apply(known, seen, None, None)
        followed: dict[str, list[str] | None] = {receipt.strip(): [] for receipt in receipts}
        for id_, receipt in known.items():
            followed[id_] = [unit.hex() for unit in receipt.units if unit in seen.followed]
        unjudged.keep(
            self._database, run.run_id, unjudged.UnjudgedRun(seen.task, followed, review, lessons), now()
        )

    def arrive(self, run_id: str, verdict: Verdict, baseline: float | None) -> tuple[list[Lesson], bool]:
        """Returns the lessons that the verdict earns, and whether they are to wait for review."""
        if not (run := unjudged.find(self._database, run_id)):
            raise NotFound(
                f"This node learned no run of that id, without an outcome, in the last {KEPT_DAYS} days. "
                "Learn its log again with --outcome."
            )
        followed: set[bytes] = set()
        for id_, receipt in (known := self._known(list(run.followed))).items():
            units = run.followed.get(id_)
            followed.update(receipt.units if units is None else map(bytes.fromhex, units))
        if known:
            self._apply(known, _Seen(run.task, followed, {}), grade_of(verdict), baseline)
        elif not run.followed:
            self._experiences.keep_unguided(run_id, now(), run.task, grade_of(verdict))
        return list(run.lessons) if outcome_of(verdict) == "success" else [], run.review

    def unknown_among(self, receipts: Sequence[str]) -> list[str]:
        known = self._known(receipts)
        return [receipt for receipt in receipts if receipt.strip() not in known]

    def expire(self) -> None:
        unjudged.expire(self._database, now() - KEPT_DAYS * 86_400_000)
        self._experiences.forget_credited(oldest_receipt())

    def _known(self, receipts: Sequence[str]) -> dict[str, Receipt]:
        known = {}
        for receipt in map(str.strip, receipts):
            with suppress(NotFound):  # It may be another node's, or too old. The run still teaches.
                known[receipt] = self._receipts.find(receipt)
        return known

    def _read(self, run: Trajectory, task: bytes | None, receipts: Mapping[str, Receipt]) -> _Seen:
        shown, withheld = map(self._lessons, _shown_and_withheld(receipts.values()))
        if not (shown or withheld):
            return _Seen(task, (), {})
        credit = Credit(run)
        followed = credit.followed(shown)
        results = followed | {unit: credit.cleared_without(lesson) for unit, lesson in withheld.items()}
        cleared = {unit: result for unit, result in results.items() if result is not None}
        return _Seen(task, followed.keys(), cleared)

    def _lessons(self, units: Collection[bytes]) -> dict[bytes, Lesson]:
        live = self._replica.catalogue.get(sorted(units))
        return {entry.id: entry.lesson for entry in live if not entry.lesson.is_a_persons_rule}

    def _apply(
        self, receipts: Mapping[str, Receipt], seen: _Seen, grade: float | None, baseline: float | None
    ) -> None:
        with self._opinions.lock:
            fresh = {id_: each for id_, each in receipts.items() if not self._experiences.has_outcome(id_)}
            shown, withheld = _shown_and_withheld(receipts.values())
            due = {unit for each in fresh.values() for unit in (*each.units, *each.withheld)}
            due -= self._experiences.credited_on(receipts)
            unguided = Runs() if grade is None else similar_runs(seen.task, self._experiences.unguided())
            of_task = None if grade is None else Use(grade, baseline, unguided)
            uses, controls, outcomes = {}, {}, []
            for unit in self._lessons(due):
                use = Use(float(seen.cleared[unit]), None, Runs()) if unit in seen.cleared else of_task
                if use and unit in seen.followed:
                    uses[unit] = use
                elif use and unit in withheld:
                    controls[unit] = use.grade
            if of_task:
                guided = int(bool(shown)) if len(fresh) == len(receipts) else FURTHER
                for id_ in fresh:
                    outcomes.append(Graded(id_, now(), seen.task, guided, of_task.grade, of_task.baseline))
                    guided = FURTHER
            if uses or controls or outcomes:
                framework = next((each.framework for each in receipts.values() if each.framework), "")
                self._opinions.note_run(uses, controls, fresh, outcomes, framework, seen.task)


def _shown_and_withheld(receipts: Collection[Receipt]) -> tuple[set[bytes], set[bytes]]:
    shown = {unit for receipt in receipts for unit in receipt.units}
    return shown, {unit for receipt in receipts for unit in receipt.withheld} - shown
