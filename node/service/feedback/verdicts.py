"""What a run's outcome is used for, whether it comes with the run or later."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Literal

from ....knowledge.embedding.embedder import Embedder
from ....knowledge.guidance.credit import Credit
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.lesson_json import pack_lesson, unpack_lesson
from ....knowledge.model.trajectory import Outcome, Trajectory
from ....knowledge.model.vectors import task_signs
from ...errors import NotFound
from ...storage.replica import Replica, now
from .feedback import Feedback, Share
from .receipts import KEPT_DAYS, Receipts

Credited = dict[str, list[str] | None]  # For each receipt, the units that the run followed. None means all.
Verdict = Literal["success", "failure"] | Share


def outcome_of(verdict: Verdict) -> Outcome:
    """Only a full grade is a success, since a workflow is learned from it."""
    return "success" if verdict in ("success", 1) else "failure"


class Verdicts:
    def __init__(self, replica: Replica, embedder: Embedder, feedback: Feedback, receipts: Receipts) -> None:
        self._database, self._embedder, self._feedback = replica.store.database, embedder, feedback
        self._replica, self._receipts = replica, receipts

    def take(
        self, run: Trajectory, receipts: Sequence[str], verdict: Verdict, baseline: float | None
    ) -> None:
        if receipts or run.steps:
            task = None if receipts else task_signs(self._embedder.embed_query(run.task))
            self._apply(run.run_id, task, self._credited(run, receipts), verdict, baseline)

    def expect(
        self, run: Trajectory, lessons: Sequence[Lesson], receipts: Sequence[str], review: bool
    ) -> None:
        """Keeps what a later verdict needs. That is not the run, but the lessons that success would add."""
        task = task_signs(self._embedder.embed_query(run.task))
        credited = self._credited(run, receipts)
        with self._database.write() as db:
            before = db.execute("SELECT receipts FROM unjudged WHERE run = ?", (run.run_id,)).fetchone()
            known = (json.loads(before[0]) if before else {}) | credited
            db.execute(
                "REPLACE INTO unjudged VALUES (?, ?, ?, ?, ?)",
                (run.run_id, now(), task, json.dumps(known), review),
            )
            db.execute("DELETE FROM if_successful WHERE run = ?", (run.run_id,))
            db.executemany(
                "REPLACE INTO if_successful VALUES (?, ?, ?)",
                ((run.run_id, lesson.fingerprint, pack_lesson(lesson)) for lesson in lessons),
            )

    def arrive(self, run_id: str, verdict: Verdict, baseline: float | None) -> tuple[list[Lesson], bool]:
        """Returns the lessons that the verdict earns, and whether they are to wait for review."""
        with self._database.read() as db:
            row = db.execute(
                "SELECT task, receipts, review FROM unjudged WHERE run = ?", (run_id,)
            ).fetchone()
            packed = db.execute("SELECT lesson FROM if_successful WHERE run = ?", (run_id,)).fetchall()
        if row is None:
            raise NotFound(
                f"This node learned no run of that id, without an outcome, in the last {KEPT_DAYS} days. "
                "Learn its log again with --outcome."
            )
        task, receipts, review = row
        self._apply(run_id, task, json.loads(receipts), verdict, baseline)
        earned = packed if outcome_of(verdict) == "success" else ()
        return [unpack_lesson(lesson) for (lesson,) in earned], bool(review)

    def unknown_among(self, receipts: Sequence[str]) -> list[str]:
        unknown = []
        for receipt in receipts:
            try:
                self._receipts.find(receipt.strip())
            except NotFound:
                unknown.append(receipt)
        return unknown

    def expire(self) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM unjudged WHERE time < ?", (now() - KEPT_DAYS * 86_400_000,))
            db.execute("DELETE FROM if_successful WHERE run NOT IN (SELECT run FROM unjudged)")

    def _credited(self, run: Trajectory, receipts: Sequence[str]) -> Credited:
        credited: Credited = dict.fromkeys(receipts)
        credit = cache(partial(Credit, run))
        for receipt in credited:
            with suppress(NotFound):
                shown = self._replica.catalogue.get(self._receipts.find(receipt.strip()).units)
                if len(shown) > 1:
                    followed = credit().followed({entry.id: entry.lesson for entry in shown})
                    credited[receipt] = [unit.hex() for unit in followed]
        return credited

    def _apply(
        self, run_id: str, task: bytes | None, credited: Credited, verdict: Verdict, baseline: float | None
    ) -> None:
        for receipt, units in credited.items():
            # One may have been retracted while the verdict was awaited.
            live = units and [e.id.hex() for e in self._replica.catalogue.get(map(bytes.fromhex, units))]
            with suppress(NotFound):  # It may be another node's, or too old. The run still teaches.
                self._feedback.feedback(receipt, verdict, baseline, live)
        if not credited:
            self._feedback.note_unguided(run_id, task, verdict)
