"""A knowledge unit's payload: a lesson, and the vectors that its author computed for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .lesson import InvalidLesson, Lesson, check_limits


@dataclass(frozen=True, slots=True)
class Vectors:
    task: bytes  # int8
    lesson: bytes  # int8: the sum of the vectors of its steps and corrections.
    lines: tuple[bytes, ...]  # The sign bits of each of those vectors.


@dataclass(frozen=True, slots=True)
class Unit:
    lesson: Lesson
    vectors: Vectors

    def body(self) -> dict[str, Any]:
        lesson, vectors = self.lesson, self.vectors
        return {
            "task": lesson.task,
            "workflow": list(lesson.workflow),
            "corrections": list(lesson.corrections),
            "framework": lesson.framework,
            "tools": list(lesson.tools),
            "verified": lesson.verified,
            "parents": list(lesson.parents),
            "vectors": [vectors.task, vectors.lesson, list(vectors.lines)],
        }


def read_unit(body: Mapping[str, Any] | None, dimensions: int) -> Unit | None:
    """None for a payload that is void. Fields that a later version adds are ignored."""
    match body:
        case {
            "task": str(task),
            "workflow": list(workflow),
            "corrections": list(corrections),
            "framework": str(framework),
            "tools": list(tools),
            "verified": bool(verified),
            "parents": list(parents),
            "vectors": [bytes(task_vector), bytes(lesson_vector), list(line_signs)],
        }:
            pass
        case _:
            return None
    sign_bytes = (dimensions + 7) // 8
    if not (
        all(type(text) is str for text in (*workflow, *corrections, *tools))
        and all(type(parent) is bytes and len(parent) == 32 for parent in parents)
        and len(task_vector) == len(lesson_vector) == dimensions
        and len(line_signs) == len(workflow) + len(corrections)
        and all(type(bits) is bytes and len(bits) == sign_bytes for bits in line_signs)
    ):
        return None
    lesson = Lesson(
        task, tuple(workflow), tuple(corrections), framework, tuple(tools), verified, tuple(parents)
    )
    try:
        check_limits(lesson)
    except InvalidLesson:
        return None
    return Unit(lesson, Vectors(task_vector, lesson_vector, tuple(line_signs)))
