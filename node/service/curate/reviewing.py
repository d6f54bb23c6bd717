"""Verbs for the lessons that wait to be signed: pending, approve and reject."""

from typing import Annotated

from pydantic import Field

from ...errors import FedkeError, NotFound
from ..learn.learning import Added, LessonJson, added, amended
from ..learn.reports import LessonView, lesson_view
from ..publish.publisher import Pending, Publisher
from ..views import timestamp


class PendingView(LessonView):
    run_id: str
    created: str


class Reviewing:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher

    def pending(self, limit: Annotated[int | None, Field(ge=0, le=2**31)] = None) -> list[PendingView]:
        """The lessons that wait for approval, oldest first."""
        return [
            {
                **lesson_view(item.lesson, "pending", item.id.hex()),
                "run_id": item.run,
                "created": timestamp(item.time),
            }
            for item in self._publisher.pending(-1 if limit is None else limit)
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
        reworded = [
            item.id
            for item, done in zip(waiting, results, strict=True)
            if done.fate != "published" or done.lesson.fingerprint != item.id
        ]
        self._publisher.dismiss(reworded, with_workflow=False)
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
