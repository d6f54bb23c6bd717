"""Error-and-fix lessons: what changed between an action's failure and its getting past that error."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.edits import abandoned
from ...reading.words import code
from ..slots import Slots
from .attempts import Struggle, mentions, past_detours
from .calls import call_fix, outage_lesson, restriction_lesson
from .project import Project
from .suspects import Suspects

_MAX_FIX_STEPS = 4
_MAX_WARNINGS = 3
_SWEEP_WARNING = "A broad search and replace broke other code; change whole names only, and check each place"


def fix_lessons(run: Trajectory, actions: list[Action], slots: Slots) -> Iterator[Lesson]:
    project = Project(run, actions)
    for struggle in past_detours(actions):
        first, passed = actions[struggle.failed[0]], struggle.passed
        lesson = None
        if passed is not None and (first.command or first.kind is Kind.CODE):
            lesson = _program_fix(struggle, passed, actions, slots, project)
        elif passed is not None:
            lesson = call_fix(struggle, passed, actions)
        lesson = lesson or restriction_lesson(struggle, actions) or outage_lesson(struggle, actions)
        if lesson:
            generalise = slots.in_code if first.command or not lesson.tools else slots.in_prose
            lesson = lesson.map_text(struggle.failure.with_slots)
            yield replace(lesson, task=generalise(lesson.task))


def _program_fix(
    struggle: Struggle, passed: int, actions: list[Action], slots: Slots, project: Project
) -> Lesson | None:
    failure, suspects = struggle.failure, Suspects(struggle, passed, actions, slots, project)
    fixes, commands, corrected = suspects.cause()
    told = [change for change in fixes if project.is_lesson(change, failure)]
    if told != fixes and all(change.is_import for change in told):  # Alone, its import would fix nothing.
        told = []
    # An edit comes first, because a command beside it usually acts on what it wrote.
    steps = [str(project.portable(change, failure)) for change in told]
    steps += (step for command in commands for step in slots.steps_to_run(command))
    steps = list(dict.fromkeys(filter(None, [*steps, corrected])))
    if not 0 < len(steps) <= _MAX_FIX_STEPS:
        return None
    undone = [project.portable(change, failure).new for change in abandoned(suspects.all_edits)]
    warnings = [*_failed_commands(struggle, passed, actions, slots, steps)]
    warnings += (f"{code(text)} did not work" for text in undone if not slots.holds_answer(text))
    warnings += [_SWEEP_WARNING] * struggle.was_swept
    corrections = tuple(dict.fromkeys(warnings))[-_MAX_WARNINGS:]
    return Lesson(failure.signature, tuple(steps), corrections, verified=True)


def _failed_commands(
    struggle: Struggle, passed: int, actions: list[Action], slots: Slots, fix: list[str]
) -> Iterator[str]:
    first, final = actions[struggle.failed[0]].command, actions[passed].command
    last_seen = struggle.last_seen(actions)
    for index in range(struggle.failed[0] + 1, passed):
        action = actions[index]
        if action.kind is not Kind.COMMAND or not (command := action.command):
            continue
        shown = code(slots.in_command(command))
        if command.is_housekeeping or any(shown in step for step in fix):
            continue
        if index in struggle.failed or index in struggle.detours:
            new_flags = set(command.flags).intersection(command.gist)
            if first and final and new_flags - {*first.flags, *final.flags} and not command.is_test:
                yield f"{shown} fails too"
        elif command.sets_up and action.failure and mentions(command, struggle.failure):
            yield f"{shown} fails"
        elif command.sets_up and not action.failure and index < last_seen:
            yield f"{shown} alone did not fix it"
