"""What `learn` says of a run. Light to import, because a dry run builds these without a node."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from ....knowledge.distil import drafts_of
from ....knowledge.model.lesson import Lesson, LessonKind, Origin
from ....knowledge.model.trajectory import Outcome, Trajectory
from ....knowledge.safety.values import Vetting
from ...home.scrubbing import Scrubber

# published: signed just now. known: this node had published it already. pending: it waits for review.
# confirmed: the pool had it, and this run is signed as agreeing.
# withheld: it was retracted or rejected before. preview: from a dry run.
Fate = Literal["published", "known", "confirmed", "pending", "withheld", "preview"]


class LessonFields(TypedDict):
    task: str
    workflow: list[str]
    corrections: list[str]
    kind: LessonKind
    why: str
    when: dict[str, Any]
    scope: dict[str, Any]
    origin: Origin
    source: str


class LessonView(LessonFields):
    id: str | None
    author: str | None
    score: float
    state: Fate
    doubt: str  # Why a person should read it first.


class RunView(TypedDict):
    format: str
    run_id: str
    task: str
    actions: int
    outcome: Outcome
    units: list[LessonView]
    queued: bool  # It waits for a language model, so its units come later.
    unconfirmed: int  # Possible fixes, which are published if another run finds them too.
    tokens: NotRequired[int]  # In a dry run with a writer: about what that would spend.


def lesson_fields(lesson: Lesson) -> LessonFields:
    return {
        "task": lesson.task,
        "workflow": list(lesson.workflow),
        "corrections": list(lesson.corrections),
        "kind": lesson.kind,
        "why": lesson.why,
        "when": lesson.when.to_json(),
        "scope": lesson.scope.to_json(),
        "origin": lesson.origin,
        "source": lesson.source,
    }


def lesson_view(
    lesson: Lesson, state: Fate, id_: str | None = None, author: str | None = None, score: float = 0
) -> LessonView:
    return {"id": id_, **lesson_fields(lesson), "author": author, "score": score, "state": state, "doubt": ""}


def run_view(
    run: Trajectory, units: Sequence[LessonView], scrub: Scrubber, queued: bool = False, unconfirmed: int = 0
) -> RunView:
    return {
        "format": run.format,
        "run_id": run.run_id,
        "task": scrub(run.task),
        "actions": len(run.steps),
        "outcome": run.outcome,
        "units": list(units),
        "queued": queued,
        "unconfirmed": unconfirmed,
    }


class Previewing:
    """What the keyless writer would publish from some runs, where they alone have to agree."""

    def __init__(self, scrub: Scrubber) -> None:
        self._scrub = scrub
        self._runs_with: defaultdict[str, set[str]] = defaultdict(set)

    def __call__(self, run: Trajectory) -> RunView:
        units, unconfirmed, vetting = [], 0, Vetting(run)
        for draft in drafts_of(run):
            if draft.agreement:
                runs = self._runs_with[draft.agreement]
                is_second = len(runs) == 1 and run.run_id not in runs
                runs.add(run.run_id)
                unconfirmed += len(runs) == 1
                if not is_second:
                    continue
            draft = vetting.vetted(draft)
            units.append(lesson_view(draft.lesson.map_text(self._scrub), "preview"))
            if draft.doubt:
                units[-1]["doubt"] = draft.doubt
        return run_view(run, units, self._scrub, unconfirmed=unconfirmed)
