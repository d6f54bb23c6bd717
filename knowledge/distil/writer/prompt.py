"""Puts a run's moments, and the lessons nearest to them, to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ...llm.prompts import as_data
from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ..moments import Moment
from .excerpt import Excerpt
from .instructions import instructions_for, schema_for
from .transcript import clip, transcript

DEFAULT_BUDGET = 8_000  # Characters of a run in a prompt: about 2,300 tokens.
MIN_BUDGET = 1_500
_MAX_KNOWN = 8
_KNOWN_CHARS = 1_500  # For all the known lessons together.
_MAX_ERROR_CHARS = 45
_REQUEST = "Write the lessons, if there are any, as JSON."


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str
    text: str
    schema: Mapping[str, Any]  # A hint. The instructions give the same form in words.


def prompt_for(
    run: Trajectory,
    moments: Sequence[Moment],
    nearest: Mapping[bytes, Lesson],
    *,
    budget: int = DEFAULT_BUDGET,
) -> Prompt:
    """With no moments it shows the whole run. `run` must be redacted, and `nearest` have the best first."""
    excerpt = Excerpt.of(run, moments)
    labels = labels_of(nearest)
    parts = [as_data("run", transcript(excerpt, max(budget, MIN_BUDGET)))]
    if labels:
        known = "\n".join(
            _known(label, nearest[id], _KNOWN_CHARS // max(3, len(labels))) for label, id in labels.items()
        )
        parts.append(as_data("known-lessons", known))
    instructions = instructions_for(
        has_person=bool(excerpt.spoken), has_steps=excerpt.is_about_steps, has_known=bool(labels)
    )
    return Prompt(instructions, "\n\n".join([*parts, _REQUEST]), schema_for(list(labels)))


def labels_of(nearest: Mapping[bytes, Lesson]) -> dict[str, bytes]:
    """Numbered by id, so that a reply is read rightly whatever order the same lessons are then given in."""
    return {f"L{number}": id for number, id in enumerate(sorted(islice(nearest, _MAX_KNOWN)), 1)}


def _known(label: str, lesson: Lesson, size: int) -> str:
    sort = "a teammate's rule" if lesson.is_from_a_person else lesson.kind or "lesson"
    where = f", in {lesson.scope.repo[-40:]}" if lesson.scope.repo else ""
    advice = [*lesson.workflow, *(f"Note: {correction}" for correction in lesson.corrections)]
    text = f"{clip(lesson.task, size // 3)} => {'; '.join(advice)}"
    errors = " | ".join(error[:_MAX_ERROR_CHARS] for error in lesson.when.errors[-3:])
    answers = f" [errors: {errors}]" if errors else ""
    return " ".join(f"{label} ({sort}{where}): {clip(text, size)}{answers}".split())
