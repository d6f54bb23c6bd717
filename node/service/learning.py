"""Verbs that put lessons in: add, learn and the review queue."""

from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ...knowledge.distil import distil
from ...knowledge.formats import UnreadableRun
from ...knowledge.formats.reader import read_values
from ...knowledge.lesson import InvalidLesson, Lesson, read_lesson
from ...knowledge.pool.utility import ONE
from ...knowledge.trajectory import Trajectory
from ..errors import FedkeError, NotFound
from ..home import Home
from ..reports import LessonView, RunView, lesson_view, preview, run_view
from ..scrubbing import Scrubber
from ..storage.replica import Replica
from .feedback import Feedback
from .publisher import Pending, Published, Publisher
from .views import node_id, timestamp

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


class PendingView(LessonView):
    run_id: str
    created: str


class Learning:
    def __init__(self, home: Home, replica: Replica, publisher: Publisher, feedback: Feedback) -> None:
        self._home, self._replica, self._publisher, self._feedback = home, replica, publisher, feedback

    def add(self, lessons: list[LessonJson], review: bool = False) -> Added:
        """Publishes lessons, redacted. One bad lesson refuses them all. `review` holds them for approval."""
        parsed = [parse_lesson(value, f"Lesson {number}") for number, value in enumerate(lessons, 1)]
        return added(self._publisher.publish(parsed, hold=review or None))

    def learn(
        self,
        runs: Annotated[list[Any], Field(description="JSON values in any format that fedke reads.")],
        outcome: Literal["success", "failure"] | None = None,
        receipts: Annotated[list[str], Field(description="Of the guidance that the runs used.")] = [],  # noqa: B006
        dry_run: bool = False,
        review: bool = False,
    ) -> Learned:
        """Distils runs into lessons and publishes those. A run with an outcome reports on its receipts."""
        try:
            read = list(read_values(((f"run {n}", value) for n, value in enumerate(runs, 1)), "The request"))
        except UnreadableRun as error:
            raise FedkeError(str(error)) from error
        scrub, views = Scrubber(self._home), []
        for run in read:
            run = replace(run, outcome=outcome or run.outcome)
            if dry_run:
                views.append(preview(run, scrub))
                continue
            results = self._publisher.publish(distil(run), run.run_id, hold=review or None)
            self._report(run, receipts)
            views.append(run_view(run, [self._view(result) for result in results], scrub))
        return {"trajectories": views}

    def pending(self) -> list[PendingView]:
        """The lessons that wait for approval, oldest first."""
        return [
            {
                **lesson_view(item.lesson, "pending", item.id.hex()),
                "run_id": item.run,
                "created": timestamp(item.time),
            }
            for item in self._publisher.pending()
        ]

    def approve(self, ids: list[str], lesson: LessonJson = None) -> Added:
        """Signs and publishes waiting lessons. With one id, `lesson` gives fields to change first."""
        waiting = self._waiting(ids)
        if lesson is not None and len(waiting) != 1:
            raise FedkeError("To change a lesson while approving it, give exactly one id.")
        results = []
        for item in waiting:
            text = item.lesson if lesson is None else amended(item.lesson, lesson)
            results += self._publisher.publish([text], item.run, hold=False)
        self._publisher.dismiss([item.id for item in waiting])  # Those that were published in other words.
        return added(results)

    def reject(self, ids: list[str]) -> dict[str, list[str]]:
        """Drops waiting lessons. This node will not offer the same text again."""
        waiting = [item.id for item in self._waiting(ids)]
        self._publisher.dismiss(waiting)
        return {"ids": [id_.hex() for id_ in waiting]}

    def _waiting(self, typed: list[str]) -> list[Pending]:
        queue = {item.id.hex(): item for item in self._publisher.pending()}
        found = {}
        for prefix in typed:
            matches = [prefix] if prefix in queue else [id_ for id_ in queue if id_.startswith(prefix)]
            if len(matches) != 1 or not prefix:
                raise NotFound(
                    f"{prefix[:40]!r} is not the id of one waiting lesson. `fedke review` lists them."
                )
            found[matches[0]] = queue[matches[0]]
        return list(found.values())

    def _report(self, run: Trajectory, receipts: list[str]) -> None:
        if run.outcome == "unknown":
            return
        for receipt in dict.fromkeys(receipts):
            # The receipt may be another node's, or too old. The run still teaches.
            with suppress(NotFound):
                self._feedback.feedback(receipt, run.outcome)
        if not receipts and run.steps:
            name = sha256(f"{run.run_id}\0{run.task}".encode(errors="replace")).hexdigest()[:32]
            self._feedback.note_unguided(name, run.task, run.outcome)

    def _view(self, result: Published) -> LessonView:
        if result.id is None or result.fate == "pending":
            return lesson_view(result.lesson, result.fate, result.id.hex() if result.id else None)
        score = sum(entry.score for entry in self._replica.catalogue.get([result.id])) / ONE
        return lesson_view(
            result.lesson, result.fate, result.id.hex(), node_id(self._replica.identity.key), score
        )


def parse_lesson(value: Any, name: str) -> Lesson:
    try:
        return read_lesson(value)
    except InvalidLesson as error:
        raise FedkeError(f"{name}: {error}. Nothing was published.") from error


def amended(lesson: Lesson, changes: Any) -> Lesson:
    return parse_lesson(
        lesson.to_json() | changes if isinstance(changes, dict) else changes, "The changed lesson"
    )


def added(results: list[Published]) -> Added:
    return {
        "ids": [r.id.hex() for r in results if r.id and r.fate != "pending"],
        "new": len({r.id for r in results if r.fate == "published"}),
        "pending": [r.id.hex() for r in results if r.id and r.fate == "pending"],
        "withheld": sum(r.fate == "withheld" for r in results),
    }
