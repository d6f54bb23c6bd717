"""Keeps a run's values out of its lessons: what is private goes, and only what is known harmless stays."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

from ..model.draft import Draft
from ..model.lesson import Lesson
from ..model.trajectory import Trajectory
from ..plain import plain
from ..privacy.redaction import redact
from ..privacy.redaction.keys import SECRET
from ..privacy.runs import redacted, with_texts
from .context import hands_over_a_value, speaks_of_access
from .harmless import Harmless
from .people import details_in, shaped_in
from .private import PrivateValues
from .record import Record
from .secrets import named_in, phrases_in, secrets_of

_SLOT = r"<(?:secret|value|name|number|user|address|personal)>"
# Advice that says nothing without its value: "Replace <secret> with <secret>", or to run `<value>`.
_EMPTIED = re.compile(rf"{_SLOT}\W{{0,3}} (?:with|to|by|not|instead of) \W{{0,3}}{_SLOT}|\b[Rr]un `{_SLOT}")


class Vetting:
    """One for each run. It reads the run only once there is a draft to vet."""

    def __init__(self, run: Trajectory) -> None:
        self._run = run

    @cached_property
    def _record(self) -> Record:
        return Record(self._run)

    @cached_property
    def _found(self) -> list[tuple[str, str]]:
        return _secrets_in(self._record)

    @cached_property
    def _private(self) -> PrivateValues:
        return PrivateValues([*self._found, *details_in(self._record.text)], self._record.names)

    @cached_property
    def _secrets(self) -> PrivateValues:
        return PrivateValues(self._found, self._record.names)

    @cached_property
    def _is_calm(self) -> bool:
        return not (self._found or speaks_of_access(self._record))

    def vetted(self, draft: Draft) -> Draft:
        # A name in a person's rule is often its point, as in "leave Plum Tart out". They decide on that.
        private = self._secrets if draft.lesson.is_from_a_person else self._private
        cleared = draft.lesson.map_text(lambda text: private.removed(redact(plain(text))))
        harmless = Harmless(self._record, cleared.is_from_a_person, self._is_calm)
        unknown: list[str] = []
        slotted = cleared.map_text(lambda text: harmless.slotted(text, unknown))
        # These come from the node and the repository, and not from what the run's steps held.
        slotted = replace(
            slotted,
            framework=cleared.framework,
            tools=cleared.tools,
            scope=cleared.scope,
            source=cleared.source,
        )
        lost = [value for value in unknown if any(value in line for line in cleared.lines)]
        is_emptied = _emptied(slotted) > _emptied(draft.lesson)
        if self._private.removed(cleared.text) != cleared.text:
            doubt = draft.doubt or "it may name a person, or give their details"
            return replace(draft, lesson=_with_usable_cues(cleared, draft.lesson), doubt=doubt)
        # A value in advice is nearly always its point: `?via=<value>` tells nobody what to write. So a person
        # decides on the whole lesson. Only in a call to a tool is a value mere data.
        if lost and (is_emptied or cleared.is_from_a_person or not cleared.tools):
            doubt = f"it needs `{lost[0]}`, which comes from the run and may be private"
            return replace(draft, lesson=_with_usable_cues(cleared, draft.lesson), doubt=draft.doubt or doubt)
        doubt = "it says little without the private values that were taken out" if is_emptied else ""
        return replace(draft, lesson=_with_usable_cues(slotted, draft.lesson), doubt=draft.doubt or doubt)


def doubt_about(lesson: Lesson) -> str:
    """Why a person should look again at text that came with no run, or nothing."""
    text = redact(plain(lesson.text))
    named = [(value, SECRET) for value in (*named_in(text), *phrases_in(text))]
    without = PrivateValues(named, lambda value: "_" in value or "." in value).removed(text)
    if without != text or any(shaped_in(text)) or hands_over_a_value(text):
        return "it seems to hold a secret or a person's details"
    return ""


def _secrets_in(record: Record) -> list[tuple[str, str]]:
    return [(value, SECRET) for value in secrets_of(record)]


def _emptied(lesson: Lesson) -> int:
    return sum(len(_EMPTIED.findall(line)) for line in lesson.lines)


def _with_usable_cues(lesson: Lesson, original: Lesson) -> Lesson:
    """A command's cue is its leading words and a path's is a glob, so neither can hold a slot."""
    when = lesson.when
    if when == original.when:
        return lesson
    heads = (re.split(rf"\S*{_SLOT}", command)[0].strip() for command in when.commands)
    # What is left of a forbidden command would forbid more than was meant.
    commands = tuple(head for head in heads if head and (head in when.commands or not when.forbids))
    paths = tuple(re.sub(_SLOT, "*", path) for path in when.paths if not (when.forbids and "<" in path))
    forbids = when.forbids and bool(commands or paths)
    return replace(lesson, when=replace(when, commands=commands, paths=paths, forbids=forbids))


def redacted_run(run: Trajectory, scrub: Callable[[str], str]) -> Trajectory:
    """`run` for a model's prompt: scrubbed, and without the values that it shows to be private."""
    # In a teammate's run, a name may be what a rule is about. `Vetting` then holds that lesson for them.
    record = Record(run)
    details = () if run.teammate else details_in(record.text)
    removed = cache(PrivateValues([*_secrets_in(record), *details], record.names).removed)
    # Patterns go first: a private word inside a key would otherwise cut it into pieces that look harmless.
    scrubbed = redacted(run, scrub)
    return replace(with_texts(scrubbed, removed), framework=scrubbed.framework, folder=scrubbed.folder)
