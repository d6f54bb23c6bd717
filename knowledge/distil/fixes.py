"""Error-and-fix lessons: what changed between an action's failure and its getting past that error."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..lesson import Lesson
from ..trajectory import Trajectory
from .actions import Action, Kind
from .attempts import Struggle, struggles
from .calls import call_fix, outage_lesson
from .edits import Change, Edit, changes
from .errors import Failure
from .shell import Command
from .slots import Slots, file_slot
from .words import code, words_in

_MAX_FIX_STEPS = 3
_MAX_WARNINGS = 3
_NARROWS_TESTS = re.compile(
    r"-k|-m|--(?:ignore|deselect|skip|exclude|collect|co\b|no-verify|passWithNoTests)"
)
_SWEEP_WARNING = "A broad search and replace broke other code; change whole names only, and check each place"


def fix_lessons(run: Trajectory, actions: list[Action], slots: Slots) -> Iterator[Lesson]:
    patch = run.answer if re.search(r"^(?:diff --git|\+\+\+ )", run.answer, re.MULTILINE) else ""
    side_effects: set[int | None] = set()
    swept: set[str] = set()
    for struggle in struggles(actions):
        first = actions[struggle.failed[0]]
        if struggle.failed[0] in side_effects:
            continue
        if culprits := _edits_that_backfired(struggle, actions):
            side_effects.add(struggle.passed)
            if any(edit.sweeping for edit in culprits):
                swept.add(struggle.failure.signature)
            continue
        if struggle.passed is None:
            lesson = outage_lesson(struggle, actions)
        elif first.command or first.kind is Kind.CODE:
            lesson = _program_fix(struggle, struggle.passed, actions, slots, patch)
        else:
            lesson = call_fix(struggle, struggle.passed, actions)
        if lesson:
            generalise = slots.in_code if first.command or not lesson.tools else slots.in_prose
            warnings = (_SWEEP_WARNING,) if struggle.failure.signature in swept else ()
            yield replace(lesson, task=generalise(lesson.task), corrections=lesson.corrections + warnings)


def _edits_that_backfired(struggle: Struggle, actions: list[Action]) -> list[Edit]:
    """Edits after which the old error went only because they broke the code before it was reached."""
    after = actions[struggle.passed].failure if struggle.passed is not None else None
    if not after:
        return []
    edits = [edit for action in actions[struggle.failed[-1] + 1 : struggle.passed] for edit in action.edits]
    if after.is_broken_code and re.search("Syntax|Indentation|expected", after.signature):
        return edits
    names = after.names

    def brought_in(edit: Edit) -> bool:
        if edit.sweeping and after.is_broken_code:  # It may have hit the start of a longer name.
            return any(name.startswith(word) for name in names for word in words_in(edit.new))
        return bool(names & (words_in(edit.new) - words_in(edit.old))) and bool(edit.old)

    return [edit for edit in edits if brought_in(edit)]


def _program_fix(
    struggle: Struggle, passed: int, actions: list[Action], slots: Slots, patch: str
) -> Lesson | None:
    failure, last = struggle.failure, struggle.failed[-1]
    before, after = actions[last], actions[passed]
    if after.failure and after.failure.signature and not _got_further(before, after):
        return None
    between = actions[last + 1 : passed]
    worked = [action for action in between if not action.failure]
    edits = [edit for action in worked for edit in action.edits]
    small = [change for edit in edits for change in changes(edit)]
    if before.script != after.script:
        rewritten = changes(Edit("", before.script, after.script))
        small += [change for change in rewritten if change.new and failure.names & words_in(change.line)]
    small = [change for change in small if not slots.holds_answer(change.new)]

    others = [action.command for action in worked if action.kind is Kind.COMMAND and action.command]
    setups = [command for command in others if command.sets_up]
    named_setups = [_only_named(command, failure) for command in setups if _mentions(command, failure)]
    if any("config" in command.words for command in named_setups):  # Settings come in groups.
        named_setups = [command for command in setups if "config" in command.words]
    named_changes = _most_relevant(small, failure)
    plainest = min((actions[index] for index in struggle.failed), key=lambda action: _distance(action, after))
    corrected = _corrected_form(plainest, after, slots)

    # What the error names is the fix. Failing that, a change counts only if nothing else could be.
    commands, fixes = named_setups, named_changes
    if not named_setups and (failure.is_something_missing or not (named_changes or edits or corrected)):
        commands = setups or (others if len(others) == 1 and not edits and not others[0].script else [])
    if not (commands or fixes or corrected or failure.is_broken_code) and len(edits) == len(small) == 1:
        fixes = [] if setups else small
    if patch and not failure.is_changed_api:
        fixes = [change for change in fixes if not _is_in(patch, change)]

    steps = [f"Run {code(slots.in_command(command))}" for command in commands]
    steps += [f"{change}{_where(edits)}" for change in fixes]
    if corrected and not (
        steps and before.command and after.command and _is_incidental(before.command, after.command, failure)
    ):
        steps.append(corrected)
    steps = list(dict.fromkeys(steps))
    if not 0 < len(steps) <= _MAX_FIX_STEPS:
        return None
    warnings = _dead_ends(struggle, passed, actions, slots, steps)
    return Lesson(failure.signature, tuple(steps), warnings, verified=True)


def _distance(first: Action, second: Action) -> int:
    words = [{action.folder, *(action.command.words if action.command else ())} for action in (first, second)]
    return len(words[0] ^ words[1])


def _got_further(before: Action, after: Action) -> bool:
    """A new error is progress only if the same thing was run. A changed command may just fail sooner."""
    assert after.failure
    if re.search(
        r"command not found|unrecognized (?:arg|option)|unknown option|^usage", after.failure.signature
    ):
        return False
    return not before.command or not after.command or before.command.operands == after.command.operands


def _mentions(command: Command, failure: Failure) -> bool:
    text = " ".join(command.words[1:]).lower()
    return any(name in text for name in failure.names if len(name) > 3) or bool(
        failure.names & words_in(text)
    )


def _only_named(command: Command, failure: Failure) -> Command:
    """`pip install a b c` becomes `pip install b` when the error was about b."""
    if "install" not in command.words:
        return command
    start = command.words.index("install") + 1
    packages = [word for word in command.words[start:] if not word.startswith("-")]
    named = [word for word in packages if failure.names & words_in(word)]
    has_options = any(flag not in ("-q", "-y", "--quiet") for flag in command.flags)
    if not named or has_options:
        return command
    kept = [word for word in command.words[start:] if word in named or word == "-y"]
    return replace(command, words=command.words[:start] + kept)


def _most_relevant(candidates: list[Change], failure: Failure) -> list[Change]:
    """Changes to a name in the error or, failing that, to a line that holds one."""
    names = failure.names
    direct = [change for change in candidates if names & (words_in(change.old) ^ words_in(change.new))]
    qualified = [change for change in candidates if names & words_in(f"{change.old} {change.new}")]
    nearby = [change for change in candidates if names & words_in(change.line)]
    relevant = (direct or qualified or nearby) if failure.quoted else direct
    return list({str(change): change for change in relevant}.values())[:_MAX_FIX_STEPS]


def _is_in(patch: str, change: Change) -> bool:
    return all(line in patch for line in (change.new or change.old).split("\n"))


def _where(edits: list[Edit]) -> str:
    files = {file_slot(edit.path) for edit in edits}
    return f" in {code(files.pop())}" if len(files) == 1 and "<" not in min(files) else ""


def _corrected_form(before: Action, after: Action, slots: Slots) -> str:
    if not before.command or not after.command:
        return ""
    old, new = slots.in_command(before.command), slots.in_command(after.command)
    if old == new:
        moved = after.folder and after.folder != before.folder and before.command.words == after.command.words
        lost = before.failure and re.search(
            r"find|found|no such|not a ", before.failure.signature, re.IGNORECASE
        )
        return (
            f"Change to the project's folder, then run {code(new)}"
            if moved and lost and not before.folder
            else ""
        )
    added = set(after.command.words) - set(before.command.words)
    if before.command.is_test and not any(re.match(r"-|\w+=|python", word) for word in added):
        return ""  # Running other tests fixes nothing.
    if any(map(_NARROWS_TESTS.match, added & set(after.command.flags))) and before.command.is_test:
        return ""
    return f"Run {code(new)} instead of {code(old)}"


def _is_incidental(before: Command, after: Command, failure: Failure) -> bool:
    """Beside another fix, a changed command matters only if the error names what changed."""
    return not failure.names & words_in(" ".join(set(before.words) ^ set(after.words)))


def _dead_ends(
    struggle: Struggle, passed: int, actions: list[Action], slots: Slots, fix: list[str]
) -> tuple[str, ...]:
    warnings = []
    for index in range(struggle.failed[0] + 1, passed):
        action = actions[index]
        if action.kind is not Kind.COMMAND or not action.command or not action.command.sets_up:
            continue
        shown = code(slots.in_command(action.command))
        if index in struggle.failed or any(shown in step for step in fix):
            continue
        if action.failure and _mentions(action.command, struggle.failure):
            warnings.append(f"{shown} fails")
        elif not action.failure and index < struggle.failed[-1]:
            warnings.append(f"{shown} alone did not fix it")
    return tuple(dict.fromkeys(warnings))[:_MAX_WARNINGS]
