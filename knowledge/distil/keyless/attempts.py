"""Follows a failed action to the attempt that got past its error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from ...reading.actions import Action, Kind, edits_of
from ...reading.edits import Edit, changes, net_changes
from ...reading.errors import Failure
from ...reading.shell import Command
from ...reading.words import overlap, words_added, words_in

# After this many actions too much has changed to say what helped. It also keeps long runs linear.
MAX_GAP = 60
_NEVER_STARTED = re.compile(r"command not found|unrecognized (?:arg|option)|unknown option|^usage")
_CALLED = re.compile(r"(?<![\w.])(?<!def )(?<!class )([a-z]+(?:_[a-z]+)+)\(")


@dataclass(frozen=True, slots=True)
class Struggle:
    """The attempts that gave one error, as positions in the run, and the attempt that no longer did."""

    failure: Failure
    failed: tuple[int, ...]
    passed: int | None
    detours: tuple[int, ...] = ()  # Attempts that gave another error, through a wrong fix or in another form.
    was_swept: bool = False  # One of those was a search and replace.

    def last_seen(self, actions: list[Action]) -> int:
        """Where the error last showed before a change, even under another command, as `sh -c make` is."""
        is_changed = False
        for index in reversed(range(self.failed[-1] + 1, self.passed or 0)):
            action = actions[index]
            if not action.failure:
                sets_up = action.kind is Kind.COMMAND and action.command and action.command.sets_up
                is_changed |= bool(sets_up) or not all(edit.is_paperwork for edit in action.edits)
            elif is_changed and self.failure.signature in action.failure.all_signatures:
                return index
        return self.failed[-1]


def struggles(actions: list[Action]) -> Iterator[Struggle]:
    followed: set[int] = set()
    for start, action in enumerate(actions):
        if start in followed or not action.failure or not action.failure.signature:
            continue
        failed, detours, passed, index = [start], [], None, start + 1
        while passed is None and index < min(len(actions), failed[-1] + MAX_GAP):
            later = actions[index]
            if index not in followed and (is_retry(actions[failed[-1]], later) or is_retry(action, later)):
                if later.failure and action.failure.signature in later.failure.all_signatures:
                    failed.append(index)
                elif _got_past(actions[failed[-1]], later, actions[failed[-1] + 1 : index]):
                    passed = index
                elif later.failure:
                    detours.append(index)
            index += 1
        followed.update(
            i for i in failed if (f := actions[i].failure) and f.signature == action.failure.signature
        )
        yield Struggle(action.failure, tuple(failed), passed, tuple(detours))


def _got_past(before: Action, after: Action, between: list[Action]) -> bool:
    """Whether a retry that does not show the error has got past it."""
    old, new = before.command, after.command
    if not (old and new) or (new.script and after.failure):
        return bool(after.failure) or after.conclusive
    if not after.failure:
        was_mended = any(action.edits or action.kind is Kind.COMMAND for action in between)
        runs_other_tests = new.is_test and not set(new.operands) <= set(old.operands)
        return after.conclusive and (was_mended or not runs_other_tests)
    if _NEVER_STARTED.search(after.failure.signature) or (new.trimmed and not after.failure.signature):
        return False
    # A new error is progress only if the same thing was run. A changed command may just fail in other words.
    if before.failure and _NEVER_STARTED.search(before.failure.signature):
        return old.operands == new.operands
    return old.gist == new.gist or (not after.failure.signature and old.flags == new.flags)


def past_detours(actions: list[Action]) -> Iterator[Struggle]:
    """The struggles, each followed on past any wrong fix that only traded its error for another."""
    starting_at = {struggle.failed[0]: struggle for struggle in struggles(actions)}
    detours: set[int] = set()
    swept: set[str] = set()
    for start, struggle in starting_at.items():
        if start in detours:
            continue
        signature, previous, is_sound = struggle.failure.signature, struggle.failed[-1], True
        while (at := struggle.passed) is not None and (failure := actions[at].failure):
            culprits = [edit for edit in edits_of(actions[previous + 1 : at]) if brought_in(failure, edit)]
            if signature in failure.all_signatures:  # All was put back, and a new struggle starts there.
                is_sound = False
                break
            if not culprits and not failure.names & (
                _command_words(actions[at]) - _command_words(actions[previous])
            ):
                break
            detours.add(at)
            swept.update(signature for edit in culprits if edit.sweeping)
            detour = starting_at.get(at, Struggle(failure, (at,), None))
            standing = set(edits_of(actions[previous + 1 : detour.passed or at]))
            culprits = [edit for edit in culprits if edit in standing]
            repairs = edits_of(actions[at + 1 : detour.passed or at])
            lacked_package = failure.is_something_missing and any(
                a.command and a.command.sets_up and not a.failure and mentions(a.command, failure)
                for a in actions[at + 1 : detour.passed or at]
            )
            is_sound &= detour.passed is not None and (lacked_package or _is_repaired(culprits, repairs))
            struggle = replace(struggle, passed=detour.passed, detours=struggle.detours + detour.failed)
            previous = detour.failed[-1]
        if is_sound:
            yield replace(struggle, was_swept=signature in swept)


def mentions(command: Command, failure: Failure) -> bool:
    text = " ".join(command.words[1:]).lower()
    return any(
        name in text or name in text.replace("-", "_") if len(name) > 3 else name in words_in(text)
        for name in failure.names
    )


def _command_words(action: Action) -> set[str]:
    return words_in(" ".join(action.command.words)) if action.command and not action.script else set()


def brought_in(failure: Failure, edit: Edit) -> bool:
    """Whether an edit that was made just before the failure is to blame for it."""
    if failure.is_broken_code and re.search("Syntax|Indentation|expected", failure.signature):
        return True
    if edit.sweeping and failure.is_broken_code:  # It may have hit the start of a longer name.
        written = tuple(words_in(edit.new))
        return not written or any(name.startswith(written) for name in failure.names)
    return bool(edit.old and failure.names & words_added(edit.old, edit.new))


def _is_repaired(culprits: list[Edit], repairs: list[Edit]) -> bool:
    """Whether the harmful edits were written over, or only lacked an import."""
    added, remaining = net_changes(repairs), set(net_changes(culprits + repairs))
    lacked_import = bool(added) and all(change.is_import and not change.old for change in added)
    return lacked_import or not any(change in remaining for edit in culprits for change in changes(edit))


def is_retry(first: Action, second: Action) -> bool:
    """Whether `second` is `first` again, perhaps corrected."""
    if first.command and second.command:
        return _is_same_command(first.command, second.command, first.failure or Failure())
    if first.tool != second.tool or first.kind is not second.kind:
        return False
    if first.kind is Kind.CODE:
        tools = tools_called(first)
        return bool(set(tools) & set(tools_called(second))) if tools else _alike(first.script, second.script)
    return first.arguments.get("command") == second.arguments.get("command")


def tools_called(action: Action) -> list[str]:
    """The tool itself or, in a block of code, the functions that it calls but does not define or import."""
    if action.kind is not Kind.CODE:
        return [action.tool] if action.kind is Kind.CALL else []
    own = words_in(" ".join(re.findall(r"\b(?:def \w+|import .*)", action.script)))
    without_comments = re.sub(r"#.*", "", action.script)
    return [name for name in dict.fromkeys(_CALLED.findall(without_comments)) if name not in own]


def resembles(first: str, second: str) -> bool:
    return SequenceMatcher(None, first[-100:].lower(), second[-100:].lower()).ratio() >= 0.6


def _alike(first: str, second: str) -> bool:
    return overlap(first, second) >= 0.6


def _is_same_command(first: Command, second: Command, failure: Failure) -> bool:
    if first.target and first.target == second.target and not first.is_test:
        return first.program != second.program or first.operands[1:] == second.operands[1:]
    if first.program != second.program:
        # `python` was not found, and `python3` ran with the same arguments.
        blamed = first.program.lower() in words_in(failure.signature) and failure.is_something_missing
        related = len(first.core) > 1 or resembles(first.program, second.program)
        return (
            blamed
            and related
            and first.core[1:] == second.core[1:]
            and second.program not in ("echo", "which")
        )
    if first.script or second.script:
        return bool(first.script and second.script) and _alike(first.script, second.script)
    if first.only_looks != second.only_looks:
        return False
    if (first.is_test and second.is_test) or (first.builds and second.builds):
        return True
    old, new = first.operands, second.operands
    if not old:
        return not new or bool(second.flags)
    # Each operand is still there, or is respelled because the error objected to it.
    objected = words_in(failure.signature)
    kept = set(new)
    return all(
        word in kept or (words_in(word) & objected and any(resembles(word, other) for other in new[:20]))
        for word in old
    )
