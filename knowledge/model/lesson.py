"""A lesson: what to do, why, where it applies and when it should be said."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import product
from typing import Any, Literal

from .scope import THIS_REPOSITORY, Scope

MAX_TASK_CHARS = 2_000
MAX_LINE_CHARS = 4_000
MAX_LINES = 100
MAX_TOTAL_CHARS = 20_000
MAX_NAME_CHARS = 100
MAX_TOOLS = 50
MAX_PARENTS = 32
MAX_CUES = 32  # Of each sort. It also bounds a scope's packages, and a repository's names.
MAX_CUE_CHARS = 500

# A fix answers an error, a rule is a standing fact or convention, and a workflow is how to do a kind of task.
LessonKind = Literal["fix", "rule", "workflow", ""]
# person: in a person's own words. correction: a model's wording of what a person said.
# model: a model's reading of a run. log: inferred from a run, with no model.
Origin = Literal["person", "correction", "model", "log", ""]


class InvalidLesson(ValueError):
    """The message says which field is wrong, and how."""


@dataclass(frozen=True, slots=True)
class Cues:
    """What brings a lesson up, matched by structure and not by meaning."""

    commands: tuple[str, ...] = ()  # A program and its leading words, such as `npm install`.
    paths: tuple[str, ...] = ()  # Globs from the repository's root. One with no slash matches in any folder.
    errors: tuple[str, ...] = ()  # An error's line, with a <slot> for whatever may differ.
    forbids: bool = False  # The cued action is itself the mistake.

    def __bool__(self) -> bool:
        return bool(self.commands or self.paths or self.errors)

    @property
    def texts(self) -> tuple[str, ...]:
        return self.commands + self.paths + self.errors

    def to_json(self) -> dict[str, Any]:
        if not self:
            return {}
        lists = {"commands": list(self.commands), "paths": list(self.paths), "errors": list(self.errors)}
        return lists | {"forbids": self.forbids}


@dataclass(frozen=True, slots=True)
class Lesson:
    task: str  # The situation: a kind of task, or an error's signature.
    workflow: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    framework: str = ""
    tools: tuple[str, ...] = ()  # The tools that the text names, so that guidance can translate them.
    verified: bool = False  # The author saw it work. That is only a claim, and earns a small prior.
    parents: tuple[bytes, ...] = ()  # The ids of the units that it was edited or merged from.
    kind: LessonKind = ""
    why: str = ""
    when: Cues = Cues()
    scope: Scope = Scope()  # noqa: RUF009
    origin: Origin = ""
    approved: bool = False  # A person on its author's node wrote or approved this very text.
    source: str = ""  # The rules file that it was read from, by its path in the repository.

    @property
    def lines(self) -> tuple[str, ...]:
        return self.workflow + self.corrections

    @property
    def text(self) -> str:
        """All that a reader could see of it."""
        extras = (self.why, *self.when.texts, self.scope.repo, self.source)
        return "\n".join((self.task, *self.lines, *filter(None, extras)))

    @property
    def is_from_a_person(self) -> bool:
        return self.origin in ("person", "correction")

    @property
    def is_a_persons_rule(self) -> bool:
        """It holds whether or not tasks pass, so it takes no verdicts, and only a person withdraws it."""
        return self.kind == "rule" and (self.is_from_a_person or self.approved)

    @property
    def fingerprint(self) -> bytes:
        """Equal for lessons that read the same and apply alike, whoever wrote them."""
        parts: list[Any] = [self.task, self.workflow, self.corrections]
        # Homes hold the fingerprints of retracted texts, so that of a plain lesson never changes.
        if self.kind or self.why or self.when or self.scope:
            parts += [
                self.kind,
                self.why,
                self.when.to_json(),
                self.scope.repo_ids,
                self.scope.packages,
                self.scope.os,
            ]
        return sha256(json.dumps(parts).encode()).digest()[:16]

    def for_repository(self, names: tuple[str, ...]) -> "Lesson":
        """Scoped to the repository of these names, unless it is for another."""
        ids = self.scope.repo_ids
        if not names or (ids and ids != (THIS_REPOSITORY,) and set(ids).isdisjoint(names)):
            return self
        own = Scope.of_repository(names)
        label = self.scope.repo if ids and ids != (THIS_REPOSITORY,) else own.repo
        return replace(self, scope=replace(self.scope, repo=label, repo_ids=own.repo_ids))

    def continues(self, earlier: "Lesson") -> bool:
        """Whether it says all that `earlier` does, and has further steps or answers further errors."""
        return any(earlier.fingerprint == shorter.fingerprint for shorter in self.beginnings())

    def beginnings(self) -> Iterator["Lesson"]:
        """What it was as its steps and its corrections, or its errors, came one by one."""
        for errors in range(1, len(self.when.errors)):
            yield replace(self, when=replace(self.when, errors=self.when.errors[:errors]))
        for steps, corrections in product(range(1, len(self.workflow)), range(len(self.corrections) + 1)):
            yield replace(self, workflow=self.workflow[:steps], corrections=self.corrections[:corrections])

    def to_json(self) -> dict[str, Any]:
        """What a person may write, and `read_lesson` reads."""
        fuller = {
            "kind": self.kind,
            "why": self.why,
            "when": self.when.to_json(),
            "scope": self.scope.to_json(),
        }
        return {
            "task": self.task,
            "workflow": self.workflow,
            "corrections": self.corrections,
            "framework": self.framework,
            "tools": self.tools,
            **{name: value for name, value in fuller.items() if value},
        }

    def map_text(self, change: Callable[[str], str]) -> "Lesson":
        """A copy with `change` applied to every piece of text."""
        when, scope = self.when, self.scope
        return replace(
            self,
            task=change(self.task),
            workflow=tuple(map(change, self.workflow)),
            corrections=tuple(map(change, self.corrections)),
            framework=change(self.framework),
            tools=tuple(map(change, self.tools)),
            why=self.why and change(self.why),
            source=self.source and change(self.source),
            when=replace(
                when,
                commands=tuple(map(change, when.commands)),
                paths=tuple(map(change, when.paths)),
                errors=tuple(map(change, when.errors)),
            ),
            scope=replace(
                scope,
                repo=scope.repo and change(scope.repo),
                packages=tuple((change(name), versions) for name, versions in scope.packages),
            ),
        )


def check_limits(lesson: Lesson) -> None:
    """Every peer voids a unit that fails this, so the limits are part of the record format."""
    lines, when, scope = lesson.lines, lesson.when, lesson.scope
    if not lesson.task:
        raise InvalidLesson("`task` is empty")
    if not lines:
        raise InvalidLesson("it needs at least one step in `workflow` or one entry in `corrections`")
    labels = [*when.texts, scope.repo, *scope.repo_ids, lesson.source]
    labels += [text for package in scope.packages for text in package]
    for what, size, limit in (
        ("characters in `task`", len(lesson.task), MAX_TASK_CHARS),
        ("steps and corrections", len(lines), MAX_LINES),
        ("characters in one step or correction", max(map(len, lines)), MAX_LINE_CHARS),
        ("characters in all", len(lesson.task) + sum(map(len, lines)), MAX_TOTAL_CHARS),
        ("tools", len(lesson.tools), MAX_TOOLS),
        ("parents", len(lesson.parents), MAX_PARENTS),
        ("characters in a name", max(map(len, (lesson.framework, *lesson.tools))), MAX_NAME_CHARS),
        ("characters in `why`", len(lesson.why), MAX_TASK_CHARS),
        ("cues of one sort", max(map(len, (when.commands, when.paths, when.errors))), MAX_CUES),
        ("packages or names in `scope`", max(len(scope.packages), len(scope.repo_ids)), MAX_CUES),
        ("characters in one cue or part of `scope`", max(map(len, labels)), MAX_CUE_CHARS),
    ):
        if size > limit:
            raise InvalidLesson(f"it has {size:,} {what}, and the limit is {limit:,}")
