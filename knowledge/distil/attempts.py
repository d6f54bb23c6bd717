"""Follows a failed action to the attempt that got past its error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from .actions import Action, Kind
from .errors import Failure
from .shell import Command
from .words import overlap, words_in

# After this many actions too much has changed to say what helped. It also keeps long runs linear.
_MAX_GAP = 60
_CALLED = re.compile(r"(?<![\w.])(?<!def )(?<!class )([a-z]+(?:_[a-z]+)+)\(")


@dataclass(frozen=True, slots=True)
class Struggle:
    """The attempts that gave one error, as positions in the run, and the attempt that no longer did."""

    failure: Failure
    failed: tuple[int, ...]
    passed: int | None


def struggles(actions: list[Action]) -> Iterator[Struggle]:
    followed: set[int] = set()
    for start, action in enumerate(actions):
        if start in followed or not action.failure or not action.failure.signature:
            continue
        failed, passed, index = [start], None, start + 1
        while passed is None and index < min(len(actions), failed[-1] + _MAX_GAP):
            later = actions[index]
            if index not in followed and is_retry(actions[failed[-1]], later):
                if later.failure and action.failure.signature in later.failure.all_signatures:
                    failed.append(index)
                elif later.failure or later.conclusive:
                    passed = index
            index += 1
        followed.update(
            i for i in failed if (f := actions[i].failure) and f.signature == action.failure.signature
        )
        yield Struggle(action.failure, tuple(failed), passed)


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
    if first.is_test and second.is_test:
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
