"""What `learn` says of a run. Light to import, because a dry run builds these without a node."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from ....knowledge.distil import distil
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.trajectory import Outcome, Trajectory
from ...home.scrubbing import Scrubber

# published: signed just now. known: this node had published it already. pending: it waits for review.
# withheld: it was retracted or rejected before. preview: from a dry run.
Fate = Literal["published", "known", "pending", "withheld", "preview"]


class LessonView(TypedDict):
    id: str | None
    task: str
    workflow: list[str]
    corrections: list[str]
    author: str | None
    score: float
    state: Fate


class RunView(TypedDict):
    format: str
    run_id: str
    task: str
    actions: int
    outcome: Outcome
    units: list[LessonView]
    queued: bool  # It waits for the language model, so its units come later.


def lesson_view(
    lesson: Lesson, state: Fate, id_: str | None = None, author: str | None = None, score: float = 0
) -> LessonView:
    return {
        "id": id_,
        "task": lesson.task,
        "workflow": list(lesson.workflow),
        "corrections": list(lesson.corrections),
        "author": author,
        "score": score,
        "state": state,
    }


def run_view(run: Trajectory, units: Sequence[LessonView], scrub: Scrubber, queued: bool = False) -> RunView:
    return {
        "format": run.format,
        "run_id": run.run_id,
        "task": scrub(run.task),
        "actions": len(run.steps),
        "outcome": run.outcome,
        "units": list(units),
        "queued": queued,
    }


def preview(run: Trajectory, scrub: Scrubber) -> RunView:
    return run_view(run, [lesson_view(lesson.map_text(scrub), "preview") for lesson in distil(run)], scrub)
