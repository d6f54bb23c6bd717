"""The remedy for entering a folder twice, in a shell that keeps its folder from one call to the next."""

import posixpath
from collections.abc import Iterator

from ...reading.actions import Action, Kind
from ...reading.edits import file_name
from ...reading.shell import unquote
from ...reading.words import code
from .remedy import Recovery, Remedy

_MAX_LOOKS = 4  # Such as `pwd` and `ls`, between the failure and the command that worked.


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
            step = f"Leave out {code(f'cd {current}')} if an earlier command went there"
            why = "The shell keeps its folder between calls, so it is in that folder already."
            remedy = Remedy((step,), "no second cd", (), is_of_project=True, why=why)
            yield Recovery(failure, action, [], after), remedy
