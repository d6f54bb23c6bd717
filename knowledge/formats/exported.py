"""The Markdown export of a pool: its wording, which `guidance/markdown.py` writes, and its reader."""

import re
from collections.abc import Iterator
from typing import Any

from ..model.lesson import InvalidLesson, Lesson
from ..model.lesson_json import read_lesson
from .json_object import Fault

TITLE = "# Lessons from other agents"
LINE_BREAK = "&#10;"  # Every text is on one line, so that none can pose as a heading or a field.

_STEP = re.compile(r"\d+\. (.*)")
_FIELD = re.compile(r"- ([A-Z][a-z ]+): (.*)")
_ESCAPED = re.compile(rf"\\([!-/:-@\[-`{{-~])|(`[^`]+`)|{LINE_BREAK}")


def is_export(text: str) -> bool:
    return text.lstrip().partition("\n")[0].rstrip() == TITLE


def exported_lessons(text: str) -> Iterator[Lesson]:
    for section in text.split("\n## ")[1:]:
        task, *lines = (line.strip() for line in section.split("\n"))
        fields: dict[str, list[str]] = {}
        for line in lines:
            if step := _STEP.fullmatch(line):
                fields.setdefault("Step", []).append(step[1])
            elif field := _FIELD.fullmatch(line):
                fields.setdefault(field[1], []).append(field[2])
            elif line.startswith("- "):  # A person added it.
                fields.setdefault("Note", []).append(line[2:])
        try:
            yield read_lesson(_as_json(task, fields))
        except InvalidLesson as error:
            raise Fault(f"the lesson {task[:60]!a}: {error}") from None


def _as_json(task: str, fields: dict[str, list[str]]) -> dict[str, Any]:
    def texts(label: str) -> list[str]:
        return [_text(value) for value in fields.get(label, ())]

    def codes(*labels: str) -> list[str]:
        values = [value for label in labels for value in fields.get(label, ())]
        return [value[1:-1] if re.fullmatch("`[^`]+`", value) else _text(value) for value in values]

    return {
        "task": _text(task),
        "workflow": texts("Step"),
        "corrections": texts("Note"),
        "kind": "".join(texts("Kind")),
        "why": " ".join(texts("Why")),
        "when": {
            "commands": codes("Command", "Forbidden command"),
            "paths": codes("Path", "Forbidden path"),
            "errors": codes("Error"),
            "forbids": "Forbidden command" in fields or "Forbidden path" in fields,
        },
        "scope": {
            "repo": "".join(codes("Repository")),
            "packages": dict(package.partition(" ")[::2] for package in codes("Package")),
            "os": "".join(texts("System")),
        },
    }


def _text(escaped: str) -> str:
    return _ESCAPED.sub(lambda found: found[1] or found[2] or "\n", escaped)
