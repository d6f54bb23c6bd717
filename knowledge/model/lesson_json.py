"""Reads a lesson from JSON: as a person or a program wrote it, and as a node keeps it in its own tables."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, get_args

from .lesson import Cues, InvalidLesson, Lesson, LessonKind, check_limits
from .scope import SYSTEMS, THIS_REPOSITORY, Scope, package_name, repository_name
from .versions import is_range

FIELDS = ("task", "workflow", "corrections", "kind", "why", "when", "scope", "framework", "tools")
_CUE_FIELDS = ("commands", "paths", "errors", "forbids")
_SCOPE_FIELDS = ("repo", "packages", "os")
# Where a name belongs that is easily put at the top level.
_MISPLACED = {
    **{name: f"when.{name}" for name in _CUE_FIELDS},
    **{name: f"scope.{name}" for name in _SCOPE_FIELDS},
    **{name: name for name in ("workflow", "corrections", "kind", "why", "when", "scope")},
    "repository": "scope.repo",
    "steps": "workflow",
    "reason": "why",
    "cues": "when",
}
_SYSTEM_SPELLINGS = {"darwin": "macos", "mac": "macos", "osx": "macos", "win32": "windows"}


def read_lesson(value: Any) -> Lesson:
    """A field that is misspelt or misplaced is refused. `ignored_fields` names any others."""
    if not isinstance(value, dict):
        raise InvalidLesson('a lesson is an object such as {"task": "...", "workflow": ["..."]}')
    if "task" not in value:
        raise InvalidLesson("`task` is missing")
    for name in value.keys() - FIELDS:
        meant = get_close_matches(str(name)[:20].lower(), _MISPLACED, n=1, cutoff=0.85)
        if (
            meant
            and isinstance(value[name], str | list | dict | bool)
            and not value.get(_MISPLACED[meant[0]])
        ):
            raise InvalidLesson(f"`{str(name)[:20]}` would be ignored; the field is `{_MISPLACED[meant[0]]}`")
    lesson = Lesson(
        task=_text(value["task"], "task"),
        workflow=_texts(value.get("workflow"), "workflow"),
        corrections=_texts(value.get("corrections"), "corrections"),
        framework=_text(value.get("framework") or "", "framework"),
        tools=_texts(value.get("tools"), "tools"),
        kind=_kind(value.get("kind")),
        why=_text(value.get("why") or "", "why"),
        when=_cues(value.get("when")),
        scope=_scope(value.get("scope")),
    )
    check_limits(lesson)
    return lesson


def ignored_fields(value: Mapping[Any, Any]) -> set[str]:
    """For telling the writer. A unit as `list` shows it may be added again, and has more by design."""
    if "id" in value and "score" in value:
        return set()
    return {str(name)[:40] for name in value.keys() - FIELDS}


def _kind(value: Any) -> Any:
    kind = _text(value or "", "kind").lower()
    if kind not in get_args(LessonKind):
        raise InvalidLesson('`kind` must be "fix", "rule" or "workflow"')
    return kind


def _cues(value: Any) -> Cues:
    given = _object(value, "when", _CUE_FIELDS)
    forbids = given.get("forbids") or False
    if not isinstance(forbids, bool):
        raise InvalidLesson("`when.forbids` must be true or false")
    commands, paths, errors = (_texts(given.get(name), f"when.{name}") for name in _CUE_FIELDS[:3])
    if forbids and not (commands or paths):
        raise InvalidLesson("`when.forbids` needs the `commands` or `paths` that are forbidden")
    return Cues(commands, paths, errors, forbids)


def _scope(value: Any) -> Scope:
    given = _object(value, "scope", _SCOPE_FIELDS)
    system = _text(given.get("os") or "", "scope.os").lower()
    system = _SYSTEM_SPELLINGS.get(system, system)
    if system and system not in SYSTEMS:
        raise InvalidLesson(f"`scope.os` must be one of {', '.join(SYSTEMS)}")
    repo = _text(given.get("repo") or "", "scope.repo")
    if repo == THIS_REPOSITORY:
        scope = Scope(repo, (repo,))
    else:
        scope = Scope.of_repository((repository_name(repo),) if repo else ())
    return replace(scope, packages=_packages(given.get("packages")), os=system)


def _packages(value: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(value or {}, Mapping):
        raise InvalidLesson('`scope.packages` must be an object such as {"vite": ">=5"}')
    packages = {}
    for name, given in (value or {}).items():
        versions = _text(given or "*", "scope.packages")
        if not is_range(versions):
            raise InvalidLesson(f"{versions[:40]!r} in `scope.packages` is no range of versions, such as >=5")
        packages[package_name(_text(name, "scope.packages"))] = versions
    return tuple(sorted(packages.items()))


def _object(value: Any, field: str, known: Collection[str]) -> Mapping[str, Any]:
    if not isinstance(given := value or {}, Mapping):
        raise InvalidLesson(f"`{field}` must be an object with any of: {', '.join(known)}")
    if unknown := given.keys() - known:
        raise InvalidLesson(f"`{field}` has no `{min(map(str, unknown))[:20]}`. It has: {', '.join(known)}")
    return given


def _text(value: Any, field: str) -> str:
    if not isinstance(value, str):
        raise InvalidLesson(f"`{field}` must be text")
    return value.replace("\r\n", "\n").strip()


def _texts(value: Any, field: str) -> tuple[str, ...]:
    items = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise InvalidLesson(f"`{field}` must be a list of texts")
    return tuple(filter(None, (_text(item, field) for item in items)))


def extras_of(lesson: Lesson) -> dict[str, Any]:
    """The optional fields that are set, as records and a node's tables hold them."""
    extras = {
        "kind": lesson.kind,
        "why": lesson.why,
        "when": lesson.when.to_json(),
        "scope": lesson.scope and lesson.scope.to_json() | {"repo_ids": list(lesson.scope.repo_ids)},
        "origin": lesson.origin,
        "approved": lesson.approved,
        "source": lesson.source,
    }
    return {name: value for name, value in extras.items() if value}


def pack_lesson(lesson: Lesson) -> str:
    """Every field, for a node's own tables."""
    parents = [parent.hex() for parent in lesson.parents]
    fields = [lesson.task, lesson.workflow, lesson.corrections, lesson.framework, lesson.tools]
    extras = extras_of(lesson)
    return json.dumps([*fields, lesson.verified, parents, *([extras] if extras else [])], ensure_ascii=False)


def unpack_lesson(packed: str) -> Lesson:
    task, workflow, corrections, framework, tools, verified, parents, *rest = json.loads(packed)
    extras = rest[0] if rest else {}
    if when := extras.get("when"):
        commands, paths, errors = (tuple(when[name]) for name in _CUE_FIELDS[:3])
        extras["when"] = Cues(commands, paths, errors, when["forbids"])
    if scope := extras.get("scope"):
        packages = tuple(scope.get("packages", {}).items())
        ids = tuple(scope.get("repo_ids", ()))
        extras["scope"] = Scope(scope.get("repo", ""), ids, packages, scope.get("os", ""))
    parent_ids = tuple(map(bytes.fromhex, parents))
    return Lesson(
        task, tuple(workflow), tuple(corrections), framework, tuple(tools), verified, parent_ids, **extras
    )
