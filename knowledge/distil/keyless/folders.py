"""The remedy for entering a folder twice, in a shell that keeps its folder from one call to the next."""

import posixpath
from collections.abc import Iterator

from ...reading.actions import Action, Kind
from ...reading.edits import file_name, path_in
from ...reading.shell import unquote
from ...reading.words import code
from .remedy import Recovery, Remedy

_MAX_LOOKS = 4  # Such as `pwd` and `ls`, between the failure and the command that worked.
_MAX_ERRORS = 8


def entered_twice(actions: list[Action]) -> Iterator[tuple[Recovery, Remedy]]:
    """For `cd app && make`, then `cd app && make test` that finds no `app`, then `make test` that works."""
    current = ""
    for index, action in enumerate(actions):
        failure, command = action.failure, action.command
        if action.folder and not action.refused:
            current = file_name(posixpath.normpath(unquote(action.folder)))
        if not (failure and command and command.program == "cd") or action.folder:
            continue
        if not current or [posixpath.normpath(unquote(word)) for word in command.operands] != [current]:
            continue
        following = actions[index + 1 : index + 2 + _MAX_LOOKS]
        after = next((later for later in following if later.kind is not Kind.LOOK), None)
        if after and after.command and after.conclusive and not (after.failure or after.folder):
            step = (
                f"If an earlier command went into {code(current)}, leave out {code(f'cd {current}')}, "
                f"and {code(f'{current}/')} at the start of a path"
            )
            why = "The shell keeps its folder between calls, so it is in that folder already."
            errors = _errors_about(current, actions)
            remedy = Remedy((step,), "no second cd", (), is_of_project=True, why=why, errors=errors)
            yield Recovery(failure, action, [], after), remedy


def _errors_about(folder: str, actions: list[Action]) -> tuple[str, ...]:
    """Every program misses the folder just as `cd` does: most in the system's words, some in their own."""
    errors = [f"{folder}: No such file or directory"]
    for action in actions:
        given = action.command.operands if action.command else [path_in(action.arguments)]
        if action.failure and folder in (posixpath.normpath(unquote(word)) for word in given):
            signature = action.failure.signature
            if folder in signature.split() and not signature.endswith(errors[0]):
                errors.append(signature)
    return tuple(errors[:_MAX_ERRORS])
