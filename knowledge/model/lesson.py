"""The text of a knowledge unit: what a person or an agent reads."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from hashlib import sha256
from itertools import product
from typing import Any

MAX_TASK_CHARS = 2_000
MAX_LINE_CHARS = 4_000
MAX_LINES = 100
MAX_TOTAL_CHARS = 20_000
MAX_NAME_CHARS = 100
MAX_TOOLS = 50
MAX_PARENTS = 32

_FIELDS = ("task", "workflow", "corrections", "framework", "tools")
_SPELLINGS = {"workflow": "workflow", "steps": "workflow", "corrections": "corrections"}


class InvalidLesson(ValueError):
    """The message says which field is wrong, and how."""


@dataclass(frozen=True, slots=True)
class Lesson:
    task: str  # When the lesson applies: a kind of task, or an error's signature.
    workflow: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    framework: str = ""
    tools: tuple[str, ...] = ()  # The tools that the text names, so that guidance can translate them.
    verified: bool = False  # The author saw it work. That is only a claim, and earns a small prior.
    parents: tuple[bytes, ...] = ()  # The ids of the units that it was edited or merged from.

    @property
    def lines(self) -> tuple[str, ...]:
        return self.workflow + self.corrections

    @property
    def text(self) -> str:
        return "\n".join((self.task, *self.lines))

    @property
    def fingerprint(self) -> bytes:
        """Equal for lessons that read the same, whichever framework they came from."""
        return sha256(json.dumps([self.task, self.workflow, self.corrections]).encode()).digest()[:16]

    def continues(self, earlier: "Lesson") -> bool:
        """Whether it says all that `earlier` does, and has further steps."""
        return Lesson(earlier.task, earlier.workflow, earlier.corrections) in self.beginnings()

    def beginnings(self) -> Iterator["Lesson"]:
        """What it was as its steps, and its corrections, came one by one."""
        for steps, corrections in product(range(1, len(self.workflow)), range(len(self.corrections) + 1)):
            yield Lesson(self.task, self.workflow[:steps], self.corrections[:corrections])

    def to_json(self) -> dict[str, Any]:
        """What `read_lesson` reads."""
        return {name: getattr(self, name) for name in _FIELDS}

    def map_text(self, change: Callable[[str], str]) -> "Lesson":
        """A copy with `change` applied to every piece of text."""
        return replace(
            self,
            task=change(self.task),
            workflow=tuple(map(change, self.workflow)),
            corrections=tuple(map(change, self.corrections)),
            framework=change(self.framework),
            tools=tuple(map(change, self.tools)),
        )


def check_limits(lesson: Lesson) -> None:
    """Every peer voids a unit that fails this, so the limits are part of the record format."""
    lines = lesson.lines
    if not lesson.task:
        raise InvalidLesson("`task` is empty")
    if not lines:
        raise InvalidLesson("it needs at least one step in `workflow` or one entry in `corrections`")
    for what, size, limit in (
        ("characters in `task`", len(lesson.task), MAX_TASK_CHARS),
        ("steps and corrections", len(lines), MAX_LINES),
        ("characters in one step or correction", max(map(len, lines)), MAX_LINE_CHARS),
        ("characters in all", len(lesson.task) + sum(map(len, lines)), MAX_TOTAL_CHARS),
        ("tools", len(lesson.tools), MAX_TOOLS),
        ("parents", len(lesson.parents), MAX_PARENTS),
        ("characters in a name", max(map(len, (lesson.framework, *lesson.tools))), MAX_NAME_CHARS),
    ):
        if size > limit:
            raise InvalidLesson(f"it has {size:,} {what}, and the limit is {limit:,}")


def read_lesson(value: Any) -> Lesson:
    """Reads a lesson as a person or a program wrote it in JSON. Other fields are ignored, unless misspelt."""
    if not isinstance(value, dict):
        raise InvalidLesson('a lesson is an object such as {"task": "...", "workflow": ["..."]}')
    if "task" not in value:
        raise InvalidLesson("`task` is missing")
    for name in value.keys() - _FIELDS:
        meant = get_close_matches(str(name)[:20].lower(), _SPELLINGS, n=1, cutoff=0.85)
        if meant and isinstance(value[name], str | list) and not value.get(_SPELLINGS[meant[0]]):
            raise InvalidLesson(f"`{str(name)[:20]}` would be ignored; the field is `{_SPELLINGS[meant[0]]}`")
    lesson = Lesson(
        task=_text(value["task"], "task"),
        workflow=_texts(value.get("workflow"), "workflow"),
        corrections=_texts(value.get("corrections"), "corrections"),
        framework=_text(value.get("framework") or "", "framework"),
        tools=_texts(value.get("tools"), "tools"),
    )
    check_limits(lesson)
    return lesson


def _text(value: Any, field: str) -> str:
    if not isinstance(value, str):
        raise InvalidLesson(f"`{field}` must be text")
    return value.replace("\r\n", "\n").strip()


def _texts(value: Any, field: str) -> tuple[str, ...]:
    items = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise InvalidLesson(f"`{field}` must be a list of texts")
    return tuple(filter(None, (_text(item, field) for item in items)))


def pack_lesson(lesson: Lesson) -> str:
    """Every field, for a node's own tables."""
    fields = [
        lesson.task,
        lesson.workflow,
        lesson.corrections,
        lesson.framework,
        lesson.tools,
        lesson.verified,
    ]
    return json.dumps([*fields, [parent.hex() for parent in lesson.parents]], ensure_ascii=False)


def unpack_lesson(packed: str) -> Lesson:
    task, workflow, corrections, framework, tools, verified, parents = json.loads(packed)
    ids = tuple(map(bytes.fromhex, parents))
    return Lesson(task, tuple(workflow), tuple(corrections), framework, tuple(tools), verified, ids)
