"""Reads where and when a model says that its lesson applies. A bad part is left out, and costs no lesson."""

import re
from dataclasses import replace
from typing import Any

from ...llm.phrases import content_words
from ...llm.replies import clean
from ...model.lesson import MAX_CUE_CHARS, Cues, Lesson
from ...model.scope import SYSTEMS, Scope, package_name
from ...model.versions import is_range
from ..moments.trail import within
from .grounds import Grounds, recommended

_MAX_CUES = 8
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]*)[ @:]*(.*)")


def cues_in(value: Any, lesson: Lesson, grounds: Grounds, folder: str) -> Cues:
    given = value if isinstance(value, dict) else {}
    # A cue is a command's leading words, so `pytest <file> -q` is `pytest`.
    commands = [re.split(r"\s*(?:<|\.\.\.|…|\*)", text)[0] for text in _texts(given.get("commands"))]
    # Told to use only pnpm, a model rightly cues yarn too, though the run never had it.
    commands = [c for c in commands if c and (lesson.is_from_a_person or grounds.has_words(c.split()[0]))]
    paths = [re.sub(r"<[\w -]+>", "*", within(text, folder)) for text in _texts(given.get("paths"))]
    paths = [f"{path}**" if path.endswith("/") else path for path in paths if path.strip("*/.")]
    errors = [error for text in _texts(given.get("errors")) if (error := grounds.error_meant_by(text))]
    cues = Cues(_few(commands), _few(paths), _few(errors))
    return _forbidding(cues, lesson) if given.get("forbids") is True else cues


def _forbidding(cues: Cues, lesson: Lesson) -> Cues:
    """What the lesson recommends is never cued as the mistake."""
    advised = [code for line in lesson.workflow for code in recommended(line)]
    commands = tuple(c for c in cues.commands if not any(f"{code} ".startswith(f"{c} ") for code in advised))
    paths = tuple(path for path in cues.paths if path not in advised)
    return Cues(commands, paths, cues.errors, forbids=True) if commands or paths else cues


def scope_in(item: dict[str, Any], lesson: Lesson, grounds: Grounds, repository: tuple[str, ...]) -> Scope:
    travels = item.get("holds") == "anywhere" and lesson.kind != "rule"
    scope = Scope() if travels else Scope.of_repository(repository)
    given = item.get("packages")
    entries = [f"{name} {versions}" for name, versions in given.items()] if isinstance(given, dict) else given
    packages = {}
    for entry in _texts(entries)[:_MAX_CUES]:
        found = _PACKAGE.fullmatch(entry)
        if found and found[2] and is_range(found[2]) and grounds.has_words(found[1]):
            packages[package_name(found[1])] = found[2]
    system = str(item.get("os")).lower()
    return replace(scope, packages=tuple(sorted(packages.items())), os=system if system in SYSTEMS else "")


def _few(cues: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cues))[:_MAX_CUES]


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    texts = [clean(item).strip("`") for item in items[:50] if isinstance(item, str)]
    return [
        t for t in texts if len(t) <= MAX_CUE_CHARS - 2 and "\n" not in t and (content_words(t) or "*" in t)
    ]
