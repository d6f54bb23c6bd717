"""Follows a failed action to the attempt that got past its error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from ...reading.actions import Action, Kind
from ...reading.edits import file_name
from ...reading.errors import Failure, tests_ran
from ...reading.shell import Command
from ...reading.words import overlap, parts_of, vocabulary, words_in

# After this many actions too much has changed to say what helped. It also keeps long runs linear.
MAX_GAP = 60
_NEVER_STARTED = re.compile(r"command not found|unrecognized (?:arg|option)|unknown option|^usage")
_CALLED = re.compile(r"(?<![\w.])(?<!def )(?<!class )([a-z]+(?:_[a-z]+)+)\(")
_IN_ANY_TEST_S_NAME = vocabulary("test tests py js ts spec src run")


@dataclass(frozen=True, slots=True)
class Struggle:
    """The attempts that gave one error, as positions among the actions, and the one that no longer did."""

    failure: Failure
    failed: tuple[int, ...]
    passed: int | None
    detours: tuple[int, ...] = ()  # Attempts in another form, which gave another error.


def struggles(actions: list[Action]) -> Iterator[Struggle]:
    followed: set[int] = set()
    for start, action in enumerate(actions):
        if start in followed or not action.failure or not action.failure.signature:
            continue
        struggle = _follow(start, action.failure, actions)
        for index in struggle.failed:
            failure = actions[index].failure
            if failure and failure.signature == action.failure.signature:
                followed.add(index)
        yield struggle


def _follow(start: int, failure: Failure, actions: list[Action]) -> Struggle:
    failed = [start]
    detours: list[int] = []
    for index in range(start + 1, len(actions)):
        if index >= failed[-1] + MAX_GAP:
            break
        last, later = actions[failed[-1]], actions[index]
        if later.refused or not (is_retry(last, later) or is_retry(actions[start], later)):
            continue
        if later.failure and failure.signature in later.failure.all_signatures:
            failed.append(index)
        elif _got_past(last, later, actions[failed[-1] + 1 : index]):
            return Struggle(failure, tuple(failed), index, tuple(detours))
        elif later.failure:
            detours.append(index)
    return Struggle(failure, tuple(failed), None, tuple(detours))


def _got_past(before: Action, after: Action, between: list[Action]) -> bool:
    """Whether a retry that does not show the error has got past it."""
    old, new = before.command, after.command
    if not (old and new) or (new.script and after.failure):
        return bool(after.failure) or after.conclusive
    if not after.failure:
        if not new.is_test:
            return after.conclusive
        was_mended = any(action.edits or action.kind is Kind.COMMAND for action in between)
        # `| head` can cut off the error, so there the runner must say that tests ran.
        was_seen = tests_ran(after.output) if new.trimmed else after.conclusive
        return was_seen and (was_mended or runs_same_tests(old, new))
    if _NEVER_STARTED.search(after.failure.signature) or (new.trimmed and not after.failure.signature):
        return False
    # A new error is progress only if the same thing was run. A changed command may just fail in other words.
    if before.failure and _NEVER_STARTED.search(before.failure.signature):
        return old.operands == new.operands
    return old.gist == new.gist or (not after.failure.signature and tests_ran(after.output))


def runs_same_tests(first: Command, second: Command) -> bool:
    """`pytest tests/cart/test_tax.py` and `./runtests.py cart.test_tax` do. So do two that name none."""
    old, new = _tests_named(first), _tests_named(second)
    return not new or bool(old & new)


def _tests_named(command: Command) -> set[str]:
    operands = command.operands[1:] if command.interprets else command.operands
    return set(parts_of(" ".join(operands))) - _IN_ANY_TEST_S_NAME


def is_retry(first: Action, second: Action) -> bool:
    """Whether `second` does the job of `first` again, perhaps in another way."""
    if first.command and second.command:
        return does_same_job(first.command, second.command, first.failure or Failure())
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


def does_same_job(first: Command, second: Command, failure: Failure) -> bool:
    if first.only_looks != second.only_looks:
        return False
    if first.is_test and second.is_test:
        return True
    if first.script or second.script:
        return bool(first.script and second.script) and _alike(first.script, second.script)
    if first.target and first.target == second.target:
        return first.program != second.program or first.operands[1:] == second.operands[1:]
    if first.program != second.program:
        # Another program with the same arguments: `docker compose up db` for `docker-compose up db`.
        arguments = first.core[1:]
        return bool(arguments) and second.core[-len(arguments) :] == arguments and _are_akin(first, second)
    if first.builds and second.builds:
        return True
    if not first.operands:
        return not second.operands or bool(second.flags)
    # Each operand is still there, or is respelled because the error objected to it.
    objected, kept = words_in(failure.signature), set(map(file_name, second.operands))
    for word in first.operands:
        is_respelled = words_in(word) & objected and any(resembles(word, new) for new in second.operands[:20])
        if file_name(word) not in kept and not is_respelled:
            return False
    return True


def _are_akin(first: Command, second: Command) -> bool:
    """`rm a.py` after `python a.py` has the same arguments, and is no retry."""
    return resembles(first.program, second.program) or (first.installs and second.installs)
