"""Error-and-fix lessons, without a model.

Each error that the run got past is a `Recovery`. A few finders each know one sort of remedy, and say nothing
where another change could be the cause. The vetoes then drop what must not be taught. What is left is
published at once if the error names what was changed; otherwise it waits until another run agrees.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

from ...model.draft import Draft
from ...model.lesson import Cues, Lesson
from ...model.scope import Scope
from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ..slots import Slots, without_places
from . import vetoes
from .attempts import Struggle, struggles
from .calls import corrected_call, other_tool, restriction_lesson
from .dependencies import missing_dependencies
from .folders import entered_twice
from .other_command import is_run_another_way, leading_words, other_command
from .project import Project
from .remedy import Recovery, Remedy
from .renames import rename
from .settings import preamble, setting
from .setups import setup

MAX_FIXES = 20
_CONSTANT = re.compile(r"(?<=[a-z] )[A-Z][A-Z\d_]{3,}\b")  # As in "no value for TIME_ZONE".


def fix_drafts(run: Trajectory, actions: list[Action], slots: Slots) -> Iterator[Draft]:
    project = Project(run, actions)
    found = list(entered_twice(actions))
    recoveries = []
    for struggle in struggles(actions):
        if struggle.failure.is_restriction:  # What is not allowed gets a warning, and no way around it.
            if warning := restriction_lesson(struggle, actions):
                task = slots.in_prose(warning.task)
                yield Draft(replace(warning, task=task, when=Cues(errors=(task,))))
        elif recovery := _recovery(struggle, actions):
            remedy = other_tool(recovery) if struggle.passed is None else _remedy(recovery, project)
            found += [(recovery, remedy)] if remedy else []
            recoveries.append(recovery)
    found += missing_dependencies(recoveries, project)
    # If an error came back, the later remedy is the one that held.
    latest = {recovery.failure.signature: (recovery, remedy) for recovery, remedy in found}
    for recovery, remedy in list(latest.values())[-MAX_FIXES:]:
        if not (
            vetoes.is_vetoed(remedy, recovery, run, actions) or any(map(slots.holds_answer, remedy.added))
        ):
            yield _draft(remedy, recovery, run, slots)


def _recovery(struggle: Struggle, actions: list[Action]) -> Recovery | None:
    last, passed = struggle.failed[-1], struggle.passed
    if passed is None:  # A tool that stays out of service is never got past, but the next may do its job.
        is_replaceable = struggle.failure.is_outage and not actions[last].command and last + 1 < len(actions)
        return Recovery(struggle.failure, actions[last], [], actions[last + 1]) if is_replaceable else None
    before = actions[last]
    # What was done before the error showed again, even under another command, did not help.
    since = last
    for index in range(last + 1, passed):
        failure = actions[index].failure
        if failure and struggle.failure.signature in failure.all_signatures:
            since = index
    return Recovery(struggle.failure, before, actions[since + 1 : passed], actions[passed])


def _remedy(recovery: Recovery, project: Project) -> Remedy | None:
    if recovery.before.kind is Kind.CALL:
        return corrected_call(recovery)
    if recovery.before.kind in (Kind.LOOK, Kind.EDIT) and "not found" not in recovery.failure.signature:
        return None  # Looking in the wrong place teaches nothing. A viewer that is not installed may.
    if is_run_another_way(recovery):
        return other_command(recovery, project)
    return (
        other_command(recovery, project)
        or setup(recovery, project)
        or rename(recovery, project)
        or setting(recovery)
        or preamble(recovery)
    )


def _draft(remedy: Remedy, recovery: Recovery, run: Trajectory, slots: Slots) -> Draft:
    signature, command = recovery.failure.signature, recovery.before.command
    error = slots.in_prose(signature) if remedy.tools else without_places(signature)
    if remedy.is_for_any_constant:
        error = _CONSTANT.sub("<name>", error, count=1)
    cues = tuple(dict.fromkeys((error, *map(without_places, remedy.errors))))
    scope = Scope.of_repository(run.repository) if remedy.is_of_project else Scope()
    lesson = Lesson(
        task=f"{remedy.tools[0]}: {error}" if remedy.tools else error,
        workflow=remedy.steps,
        tools=remedy.tools,
        verified=True,
        kind="fix",
        why=remedy.why,
        when=Cues(errors=cues, commands=(leading_words(command),) if command and command.core else ()),
        scope=scope,
        origin="log",
    )
    if remedy.is_certain:
        return Draft(lesson)
    # Hashed, since the node stores it, and it holds text from before redaction.
    agreed_on = "\n".join((lesson.task, remedy.key, scope.repo))
    return Draft(lesson, agreement=sha256(agreed_on.encode(errors="replace")).hexdigest()[:32])
