"""Error-and-fix lessons: what changed between an action's failure and its getting past that error."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..lesson import Lesson
from ..trajectory import Trajectory
from .actions import Action, Kind, edits_of
from .attempts import Struggle, past_detours
from .calls import call_fix, outage_lesson, restriction_lesson
from .edits import UNSEEN_EDIT, Change, Edit, abandoned, changes, edits_in_patch, net_changes
from .errors import Failure
from .project import Project
from .shell import Command
from .slots import Slots
from .words import code, words_in

_MAX_CHANGES = 3
_MAX_FIX_STEPS = 4
_MAX_WARNINGS = 3
_LINE_COMMANDS = 6
_NARROWS_TESTS = re.compile(
    r"-k|-m|--(?:ignore|deselect|skip|exclude|collect|co\b|no-verify|passWithNoTests)"
)
_SWEEP_WARNING = "A broad search and replace broke other code; change whole names only, and check each place"
_NEVER_STARTED = re.compile(r"command not found|unrecognized (?:arg|option)|unknown option|^usage")
_LOST = re.compile(r"find|found|no such|not a ", re.IGNORECASE)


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
    failure, last = struggle.failure, struggle.failed[-1]
    before, after = actions[last], actions[passed]
    if after.failure and after.failure.signature and not _got_further(before, after):
        return None
    between = actions[last + 1 : passed]
    edits = edits_of(between)
    tried = edits_of(actions[struggle.failed[0] + 1 : last])
    small = net_changes(edits, after=tried)
    # Where the log shows the result of an edit and not the edit, only what the error names is evidence.
    implied = net_changes(edits_in_patch(project.patch)) if UNSEEN_EDIT in edits else []
    implied = [change for change in implied if change.old or change.is_import]
    implied += changes(Edit("", before.script, after.script))
    small += [change for change in implied if change.new and failure.names & words_in(change.line)]
    small = [change for change in small if not slots.holds_answer(change.new)]

    others = [a.command for a in between if a.kind is Kind.COMMAND and a.command and not a.failure]
    setups = [command for command in others if command.sets_up and not (small and command.is_housekeeping)]
    just_run = [action.command for action in actions[max(0, last - _LINE_COMMANDS) : last]]
    if all(command in just_run for command in setups):  # As when a whole line is typed again.
        setups, others = [], [command for command in others if command not in just_run]
    commands = [_only_named(command, failure) for command in setups if _mentions(command, failure)]
    if any("config" in command.words for command in commands):  # Settings come in groups.
        commands = [command for command in setups if "config" in command.words]
    fixes = _most_relevant(small, failure)
    plainest = min((actions[index] for index in struggle.failed), key=lambda action: _distance(action, after))
    corrected = _corrected_form(plainest, after, slots)

    # What the error names is the fix. Failing that, a change counts only if nothing else could be.
    if not commands and (failure.is_something_missing or not (fixes or edits or corrected)):
        commands = setups or (others if len(others) == 1 and not edits and not others[0].script else [])
    if not (fixes or corrected) and all(change.is_in_settings or change.is_import for change in small):
        fixes = [change for change in small if change.is_in_settings or not commands]
    if not (setups or fixes or corrected or failure.is_broken_code or UNSEEN_EDIT in edits):
        fixes = small if len(small) == 1 and all(any(changes(edit)) for edit in edits) else []
    fixes = [project.portable(change, failure) for change in fixes if project.is_lesson(change, failure)]

    # An edit comes first, because a command beside it usually acts on what it wrote.
    steps = [*map(str, fixes), *(f"Run {code(slots.in_command(command))}" for command in commands)]
    if corrected and not (steps and _is_incidental(before, after, failure)):
        steps.append(corrected)
    steps = list(dict.fromkeys(steps))
    if not 0 < len(steps) <= _MAX_FIX_STEPS:
        return None
    undone = [project.portable(change, failure).new for change in abandoned(tried + edits)]
    warnings = [*_failed_commands(struggle, passed, actions, slots, steps)]
    warnings += (f"{code(text)} did not work" for text in undone if not slots.holds_answer(text))
    warnings += [_SWEEP_WARNING] * struggle.was_swept
    corrections = tuple(dict.fromkeys(warnings))[-_MAX_WARNINGS:]
    return Lesson(failure.signature, tuple(steps), corrections, verified=True)


def _distance(first: Action, second: Action) -> int:
    words = [{action.folder, *(action.command.words if action.command else ())} for action in (first, second)]
    return len(words[0] ^ words[1])


def _got_further(before: Action, after: Action) -> bool:
    """A new error is progress only if the same thing was run. A changed command may just fail sooner."""
    if after.failure and _NEVER_STARTED.search(after.failure.signature):
        return False
    return not before.command or not after.command or before.command.operands == after.command.operands


def _mentions(command: Command, failure: Failure) -> bool:
    text = " ".join(command.words[1:]).lower()
    return any(name in text if len(name) > 3 else name in words_in(text) for name in failure.names)


def _only_named(command: Command, failure: Failure) -> Command:
    """`pip install a b c` becomes `pip install b` when the error was about b."""
    if "install" not in command.words:
        return command
    start = command.words.index("install") + 1
    packages = [word for word in command.words[start:] if not word.startswith("-")]
    named = {word for word in packages if failure.names & words_in(word)}
    has_options = any(flag not in ("-q", "-y", "--quiet") for flag in command.flags)
    if not named or has_options:
        return command
    kept = [word for word in command.words[start:] if word in named or word == "-y"]
    return replace(command, words=command.words[:start] + kept)


def _most_relevant(candidates: list[Change], failure: Failure) -> list[Change]:
    """Changes to a name in the error or, failing that, to a line that holds one; and the import they need."""
    names = failure.names
    direct = [change for change in candidates if names & (change.added | change.removed)]
    qualified = [change for change in candidates if names & words_in(f"{change.old} {change.new}")]
    nearby = [change for change in candidates if names & words_in(change.line)]
    relevant = (direct or qualified or nearby) if failure.quoted else direct
    relevant = list({str(change): change for change in relevant}.values())[:_MAX_CHANGES]
    brought = {word for change in relevant for word in change.added}
    needed = [
        change
        for change in candidates
        if change.is_import and change not in relevant
        if (brought - {"import", "from"}) & change.added
    ]
    return needed[:1] + relevant


def _corrected_form(before: Action, after: Action, slots: Slots) -> str:
    if not before.command or not after.command or not before.failure:
        return ""
    old, new = slots.in_command(before.command), slots.in_command(after.command)
    if old == new:
        moved = after.folder and not before.folder and before.command.words == after.command.words
        was_lost = moved and _LOST.search(before.failure.signature)
        return f"Change to the project's folder, then run {code(new)}" if was_lost else ""
    added = set(after.command.words) - set(before.command.words)
    if before.command.is_test:  # Running other tests, or fewer, fixes nothing.
        flags = added & set(after.command.flags)
        removed = set(before.command.flags) - set(after.command.flags)
        is_blamed = any(flag.partition("=")[0] in before.failure.signature for flag in removed)
        changes_how = is_blamed or any(re.match(r"-|\w+=|python", word) for word in added)
        if not changes_how or any(map(_NARROWS_TESTS.match, flags)):
            return ""
    return f"Run {code(new)} instead of {code(old)}"


def _is_incidental(before: Action, after: Action, failure: Failure) -> bool:
    """Beside another fix, a changed command matters only if the error names what changed."""
    assert before.command and after.command
    return not failure.names & words_in(" ".join(set(before.command.words) ^ set(after.command.words)))


def _failed_commands(
    struggle: Struggle, passed: int, actions: list[Action], slots: Slots, fix: list[str]
) -> Iterator[str]:
    first, final = actions[struggle.failed[0]].command, actions[passed].command
    for index in range(struggle.failed[0] + 1, passed):
        action = actions[index]
        if action.kind is not Kind.COMMAND or not (command := action.command):
            continue
        shown = code(slots.in_command(command))
        if any(shown in step for step in fix):
            continue
        if index in struggle.failed or index in struggle.detours:
            if first and final and set(command.flags) - {*first.flags, *final.flags} and not command.is_test:
                yield f"{shown} fails too"
        elif command.sets_up and action.failure and _mentions(command, struggle.failure):
            yield f"{shown} fails"
        elif command.sets_up and not action.failure and index < struggle.failed[-1]:
            yield f"{shown} alone did not fix it"
