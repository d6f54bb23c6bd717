"""Of all that was done between a program's last failure and its passing, which part was the fix."""

import re
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from ...reading.actions import Action, Kind, edits_of
from ...reading.edits import UNSEEN_EDIT, Change, Edit, changes, edits_in_patch, net_changes
from ...reading.errors import Failure
from ...reading.shell import Command
from ...reading.words import code, vocabulary, words_in
from ..slots import Slots
from .attempts import MAX_GAP, Struggle, mentions
from .project import Project

_MAX_CHANGES = 3
_LINE_COMMANDS = 6
_NARROWS_TESTS = re.compile(
    r"-k|-m|--(?:ignore|deselect|skip|exclude|collect|co\b|no-verify|passWithNoTests)"
)
_CHANGE_ACCESS = vocabulary("chmod chown chgrp")
_LOST = re.compile(r"find|found|no such|not a ", re.IGNORECASE)


class Cause(NamedTuple):
    changes: list[Change]
    commands: list[Command]
    corrected: str  # The step that says to run the command in another form.


class Suspects:
    def __init__(
        self, struggle: Struggle, passed: int, actions: list[Action], slots: Slots, project: Project
    ) -> None:
        first, last = struggle.failed[0], struggle.last_seen(actions)
        before, after = actions[struggle.failed[-1]], actions[passed]
        self._failure = failure = struggle.failure
        tried = edits_of(actions[first + 1 : last])
        self._edits = [edit for edit in edits_of(actions[last + 1 : passed]) if not edit.is_paperwork]
        self.all_edits = tried + self._edits
        small = net_changes(self._edits, after=tried) + self._implied(before, after, project)
        self._changes = [change for change in small if not slots.holds_answer(change.new)]
        self._setups, self._others = _commands_between(
            first, last, passed, actions, has_edits=bool(self._changes)
        )
        # A form of the command that had failed too did not pass by itself.
        had_failed = any(
            a.failure and _command_line(a) == _command_line(after)
            for a in actions[max(0, last - MAX_GAP) : passed]
        )
        is_excused = had_failed and (self._edits or self._setups)
        self._corrected = "" if is_excused else _corrected_form(struggle, after, actions, slots)
        reworded = words_in(_command_line(before)) ^ words_in(_command_line(after))
        self._sets_something = any(
            re.match(r"--|.*=", w) for w in {*_command_line(after).split()} - {*_command_line(before).split()}
        )
        self._names_correction = bool(self._corrected and failure.names & reworded)
        self._setups = self._likely_setups()

    def cause(self) -> Cause:
        """What the error names. Failing that, all that may be the fix, since one pick may be a dead end."""
        failure, small = self._failure, self._changes
        fixes, commands = _most_relevant(small, failure), self._named_commands()
        is_named = bool(fixes or commands or self._names_correction)
        # A change to the project's own code is a likelier cause than anything else that was done.
        is_own_work = bool(self._edits) and not (
            small and all(c.is_in_settings or c.is_import for c in small)
        )
        is_open = not (is_named or is_own_work)
        if not commands and (is_open or failure.is_something_missing):
            commands = self._setups or self._only_command()
        if not fixes and not is_own_work and (commands or is_open):
            fixes = [change for change in small if change.is_in_settings or not commands]
        fixes = fixes or (self._earlier_setting() if commands else self._only_change())
        # Beside another fix, a reworded command is only a habit, unless it sets something.
        may_matter = is_open and (self._sets_something or not (fixes or commands))
        return Cause(fixes, commands, self._corrected if may_matter or self._names_correction else "")

    def _likely_setups(self) -> list[Command]:
        """A change of permissions cures only an error about them, unless nothing else can be the fix."""
        failure = self._failure
        likely = [
            command
            for command in self._setups
            if command.program not in _CHANGE_ACCESS
            or failure.is_about_access
            or (failure.is_something_missing and mentions(command, failure))  # A shell skips such a program.
        ]
        is_edited = _most_relevant(self._changes, failure) or any(c.is_in_settings for c in self._changes)
        is_reworded = self._names_correction or (self._corrected and self._sets_something)
        return likely if likely or is_edited or is_reworded else self._setups

    def _implied(self, before: Action, after: Action, project: Project) -> list[Change]:
        """Where the log shows an edit's result and not the edit, only what the error names is evidence."""
        implied = net_changes(edits_in_patch(project.patch)) if UNSEEN_EDIT in self._edits else []
        implied = [change for change in implied if change.old or change.is_import]
        implied += changes(Edit("", before.script, after.script))
        return [change for change in implied if change.new and self._failure.names & words_in(change.line)]

    def _named_commands(self) -> list[Command]:
        named = [_only_named(c, self._failure) for c in self._setups if mentions(c, self._failure)]
        if any("config" in command.words for command in named):  # Settings come in groups.
            return [command for command in self._setups if "config" in command.words]
        return named

    def _only_command(self) -> list[Command]:
        is_alone = len(self._others) == 1 and not (self._edits or self._corrected)
        return self._others if is_alone and not self._others[0].script else []

    def _only_change(self) -> list[Change]:
        has_rivals = self._setups or self._corrected or not all(any(changes(edit)) for edit in self._edits)
        code_changes = [change for change in self._changes if not change.is_import] or self._changes
        if len(code_changes) != 1 or has_rivals or self._failure.is_broken_code:
            return []
        return _with_import(code_changes, self._changes)

    def _earlier_setting(self) -> list[Change]:
        """One that the error asks for may have taken effect only after a later command."""
        asked_for = words_in(self._failure.signature)
        return [c for c in net_changes(self.all_edits) if c.is_in_settings and asked_for & c.added][:1]


def _command_line(action: Action) -> str:
    return " ".join(action.command.words) if action.command else ""


def _commands_between(
    first: int, last: int, passed: int, actions: list[Action], has_edits: bool
) -> tuple[list[Command], list[Command]]:
    """Those that set something up after the last failure, and all that ran then."""
    ran = [
        a.command
        for a in actions[last + 1 : passed]
        if a.kind is Kind.COMMAND and a.command and not a.failure
    ]
    dead_ends = [action.command for action in actions[first + 1 : last] if action.command]
    ran = [command for command in ran if not any(map(command.undoes, dead_ends))]
    setups = [command for command in ran if command.sets_up and not (has_edits and command.is_housekeeping)]
    leading_up = reversed(actions[max(0, last - _LINE_COMMANDS) : last])
    just_run = [action.command for action in takewhile(lambda a: not (a.failure or a.edits), leading_up)]
    if all(command in just_run for command in setups):  # As when a whole line is typed again.
        return [], [command for command in ran if command not in just_run]
    return setups, ran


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
    return _with_import(relevant, candidates)


def _with_import(relevant: list[Change], candidates: list[Change]) -> list[Change]:
    brought = {word for change in relevant for word in change.added}
    needed = [
        change
        for change in candidates
        if change.is_import and change not in relevant
        if (brought - {"import", "from"}) & change.added
    ]
    return needed[:1] + relevant


def _corrected_form(struggle: Struggle, after: Action, actions: list[Action], slots: Slots) -> str:
    before = min((actions[index] for index in struggle.failed), key=lambda action: _distance(action, after))
    if not before.command or not after.command:
        return ""
    signature = struggle.failure.signature
    old, new = slots.in_command(before.command), slots.in_command(after.command)
    if before.command.interprets and before.command.target == after.command.target != "":
        new = new.replace(f"-m {after.command.program}", "-m <module>")
    if old == new:
        moved = after.folder and not before.folder and before.command.words == after.command.words
        was_lost = moved and _LOST.search(signature)
        return f"Change to the project's folder, then run {code(new)}" if was_lost else ""
    dropped = set(before.command.words) - set(after.command.words)
    if before.command.gist == after.command.gist and not any(word in signature for word in dropped):
        return ""
    added = set(after.command.gist) - set(before.command.gist)
    if before.command.is_test:  # Running other tests, or fewer, fixes nothing.
        flags = added & set(after.command.flags)
        removed = set(before.command.flags) - set(after.command.flags)
        is_blamed = any(flag.partition("=")[0] in signature for flag in removed)
        changes_how = is_blamed or any(re.match(r"-|\w+=|python", word) for word in added)
        if not changes_how or any(map(_NARROWS_TESTS.match, flags)):
            return ""
    return f"Run {code(new)} instead of {code(old)}"


def _distance(first: Action, second: Action) -> int:
    words = [{action.folder, *(action.command.words if action.command else ())} for action in (first, second)]
    return len(words[0] ^ words[1])
