"""Verbs that put lessons in: add, learn, report and retry."""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from threading import RLock
from typing import Annotated, Any, Literal

from pydantic import Field, validate_call
from typing_extensions import TypedDict

from ....knowledge.distil import distil
from ....knowledge.formats import UnreadableRun
from ....knowledge.formats.documents import cleaned
from ....knowledge.formats.reader import read_values
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.plain import plain
from ....knowledge.pool.utility import ONE
from ...errors import FedkeError, Unavailable
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...remote.inbox import Inbox
from ...remote.inputs import parse_lesson
from ...storage.replica import Replica
from ..feedback.feedback import Share
from ..feedback.verdicts import Verdict, Verdicts, outcome_of
from ..publish.publisher import Published, Publisher
from ..views import node_id
from .distilling import DistillingQueue
from .reports import LessonView, RunView, lesson_view, preview, run_view

LessonJson = Annotated[
    Any,
    Field(
        description='{"task": text, "workflow": [text], "corrections": [text]}',
        json_schema_extra={"type": "object"},
    ),
]


class Added(TypedDict):
    ids: list[str]  # In the order given, whether new or known.
    new: int
    pending: list[str]
    withheld: int


class Learned(TypedDict):
    trajectories: list[RunView]
    unknown_receipts: list[str]  # Another node's, or too old. They get no feedback.


class Learning:
    def __init__(
        self, home: Home, replica: Replica, publisher: Publisher, verdicts: Verdicts, queue: DistillingQueue
    ) -> None:
        self._home, self._replica, self._publisher = home, replica, publisher
        self._verdicts, self._queue = verdicts, queue
        self._inbox, self._delivering = Inbox(home.inbox), RLock()

    def add(self, lessons: list[LessonJson], review: bool = False) -> Added:
        """Publishes lessons, redacted. One bad lesson refuses them all. `review` holds them for approval."""
        parsed = [parse_lesson(value, f"Lesson {number}") for number, value in enumerate(lessons, 1)]
        return added(self._publisher.publish(parsed, hold=review or None))

    def learn(
        self,
        runs: Annotated[list[Any], Field(description="JSON values in any format that fedke reads.")],
        outcome: Verdict | Literal["unknown"] | None = None,
        receipts: Annotated[list[str], Field(description="Of the guidance that the runs used.")] = [],  # noqa: B006
        baseline: Share | None = None,
        dry_run: bool = False,
        review: bool = False,
    ) -> Learned:
        """Distils runs into lessons and publishes those. A run with an outcome reports on its receipts."""
        placed = ((f"run {n}", cleaned(value)) for n, value in enumerate(runs, 1))
        try:
            read = list(read_values(placed, "The request"))
        except UnreadableRun as error:
            raise FedkeError(str(error)) from error
        scrub, views = Scrubber(self._home), []
        for run in read:
            verdict = run.outcome if outcome is None or outcome == "unknown" else outcome
            run = replace(
                run,
                run_id=plain(run.run_id),
                outcome=verdict if verdict == "unknown" else outcome_of(verdict),
            )
            if dry_run:
                views.append(preview(run, scrub))
                continue
            built_in = cache(partial(distil, run))  # With a language model, it may never be needed.
            if self._queue.model_name:
                views.append(run_view(run, [], scrub, queued=self._queue.put(run, review, scrub)))
            else:
                results = self._publisher.publish(built_in(), run.run_id, hold=review or None)
                views.append(run_view(run, [self._view(result) for result in results], scrub))
            if verdict == "unknown":
                # Where one lesson of a run was taken back, its workflow would only say it again.
                unwanted = any(unit["state"] == "withheld" for unit in views[-1]["units"])
                self._verdicts.expect(
                    run, [] if unwanted else _earned_by_success(run, built_in(), scrub), receipts, review
                )
            else:
                self._verdicts.take(run, receipts, verdict, baseline)
        return {"trajectories": views, "unknown_receipts": self._verdicts.unknown_among(receipts)}

    def report(self, run_id: str, outcome: Verdict, baseline: Share | None = None) -> Added:
        """Gives the verdict on a run that was learned without one: its receipts, and its workflow."""
        self.empty_inbox()  # The run itself may still be waiting there.
        return self._report(run_id, outcome, baseline)

    def retry(self) -> dict[str, int]:
        """Tries again the runs that the language model failed on, and those handed over and refused."""
        return {"runs": self._queue.retry() + self._inbox.retry()}

    def empty_inbox(self) -> None:
        with self._delivering:
            self._inbox.deliver(self._take)

    def _take(self, verb: str, arguments: Mapping[str, Any]) -> None:
        take = validate_call(self._report if verb == "report" else self.learn)
        try:
            self._replica.healing(lambda: take(**arguments))
        except sqlite3.OperationalError as error:
            raise Unavailable(f"The node could not use its disk: {error}") from error

    def _report(self, run_id: str, outcome: Verdict, baseline: Share | None) -> Added:
        lessons, review = self._verdicts.arrive(run_id, outcome, baseline)
        return added(self._publisher.publish(lessons, run_id, hold=review or None))

    def _view(self, result: Published) -> LessonView:
        if result.id is None or result.fate == "pending":
            return lesson_view(result.lesson, result.fate, result.id.hex() if result.id else None)
        score = sum(entry.score for entry in self._replica.catalogue.get([result.id])) / ONE
        return lesson_view(
            result.lesson, result.fate, result.id.hex(), node_id(self._replica.identity.key), score
        )


def _earned_by_success(run: Trajectory, already: list[Lesson], scrub: Scrubber) -> list[Lesson]:
    earned = set(distil(replace(run, outcome="success"))) - set(already)
    return [lesson.map_text(scrub) for lesson in earned]


def amended(lesson: Lesson, changes: Any) -> Lesson:
    fields = lesson.to_json()
    if isinstance(changes, dict) and (unknown := changes.keys() - fields.keys()):
        raise FedkeError(f"A lesson has no field {min(unknown)[:20]!r}. It has: {', '.join(fields)}.")
    return parse_lesson(fields | changes if isinstance(changes, dict) else changes, "The changed lesson")


def added(results: list[Published]) -> Added:
    return {
        "ids": [r.id.hex() for r in results if r.id and r.fate != "pending"],
        "new": len({r.id for r in results if r.fate == "published"}),
        "pending": [r.id.hex() for r in results if r.id and r.fate == "pending"],
        "withheld": sum(r.fate == "withheld" for r in results),
    }
