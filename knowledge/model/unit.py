"""A knowledge unit's payload: a lesson, and the vectors that its author computed for it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from ...crypto.records import Kind, Record
from .lesson import Cues, InvalidLesson, Lesson, LessonKind, Origin, check_limits
from .lesson_json import extras_of
from .scope import Scope

# A peer that knows nothing of scopes would serve a scoped lesson anywhere, so that has a kind of its own.
UNIT_KINDS = (Kind.UNIT, Kind.SCOPED_UNIT)
_BARE_FIELDS = 8


@dataclass(frozen=True, slots=True)
class Vectors:
    task: bytes  # int8
    lesson: bytes  # int8: the sum of the vectors of its steps and corrections.
    lines: tuple[bytes, ...]  # The sign bits of each of those vectors.


@dataclass(frozen=True, slots=True)
class Unit:
    lesson: Lesson
    vectors: Vectors

    @property
    def kind(self) -> Kind:
        return Kind.SCOPED_UNIT if self.lesson.scope else Kind.UNIT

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
            **extras_of(lesson),
        }


def unit_in(record: Record, dimensions: int) -> Unit | None:
    """None for a record of another kind, and for one that is void or erased."""
    if record.kind not in UNIT_KINDS:
        return None
    return read_unit(record.body(), dimensions, scoped=record.kind == Kind.SCOPED_UNIT)


def read_unit(body: Mapping[str, Any] | None, dimensions: int, scoped: bool = False) -> Unit | None:
    """None for a payload that is void. Fields that a later version adds are ignored."""
    if body is None:
        return None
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
        _are_texts([*workflow, *corrections, *tools])
        and all(type(parent) is bytes and len(parent) == 32 for parent in parents)
        and len(task_vector) == len(lesson_vector) == dimensions
        and len(line_signs) == len(workflow) + len(corrections)
        and all(type(bits) is bytes and len(bits) == sign_bytes for bits in line_signs)
    ):
        return None
    bare = Lesson(
        task, tuple(workflow), tuple(corrections), framework, tuple(tools), verified, tuple(parents)
    )
    lesson = _with_extras(bare, body, scoped) if len(body) > _BARE_FIELDS else None
    # An unscoped unit counts whatever its optional fields hold, as it does on peers that do not read them.
    if lesson is None and not scoped and _fits(bare):
        lesson = bare
    return Unit(lesson, Vectors(task_vector, lesson_vector, tuple(line_signs))) if lesson else None


def _with_extras(bare: Lesson, extras: Mapping[str, Any], scoped: bool) -> Lesson | None:
    kind, origin = extras.get("kind", ""), extras.get("origin", "")
    why, source = extras.get("why", ""), extras.get("source", "")
    when = _cues(extras["when"]) if "when" in extras else Cues()
    scope = _scope(extras.get("scope")) if scoped else Scope()
    if when is None or scope is None or not _are_texts([why, source]):
        return None
    lesson = replace(
        bare,
        kind=kind if kind in get_args(LessonKind) else "",
        origin=origin if origin in get_args(Origin) else "",
        approved=extras.get("approved") is True,
        why=why,
        source=source,
        when=when,
        scope=scope,
    )
    return lesson if _fits(lesson) else None


def _cues(value: Any) -> Cues | None:
    match value:
        case {
            "commands": list(commands),
            "paths": list(paths),
            "errors": list(errors),
            "forbids": bool(bars),
        }:
            if _are_texts([*commands, *paths, *errors]):
                return Cues(tuple(commands), tuple(paths), tuple(errors), bars)
    return None


def _scope(value: Any) -> Scope | None:
    """A part that this version does not know might exclude the reader, so it voids the unit."""
    if type(value) is not dict or value.keys() - {"repo", "repo_ids", "packages", "os"}:
        return None
    repo, system = value.get("repo", ""), value.get("os", "")
    ids, packages = value.get("repo_ids", []), value.get("packages", {})
    if type(ids) is not list or type(packages) is not dict:
        return None
    if not _are_texts([repo, system, *ids, *packages, *packages.values()]):
        return None
    return Scope(repo, tuple(sorted(set(ids))), tuple(sorted(packages.items())), system) or None


def _are_texts(values: list[Any]) -> bool:
    return all(type(value) is str for value in values)


def _fits(lesson: Lesson) -> bool:
    try:
        check_limits(lesson)
    except InvalidLesson:
        return False
    return True
