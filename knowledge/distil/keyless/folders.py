"""The remedy for naming a folder from inside it, in a shell that keeps its folder between calls."""

import posixpath
from collections.abc import Iterator

from ...reading.actions import Action, Kind
from ...reading.edits import file_name, path_in
from ...reading.programs import Role
from ...reading.shell import unquote
from ...reading.words import code
from .remedy import Recovery, Remedy

_MAX_LOOKS = 4  # Such as `pwd` and `ls`, between the failure and the command that worked.
_WHY = "The shell keeps its folder between calls, so it is in that folder already."


def entered_twice(actions: list[Action]) -> Iterator[tuple[Recovery, Remedy]]:
    """For `cd app && make`, then `cd app && make test` that finds no `app`, then `make test` that works.

    `git -C app status` or `pip install -e app` may miss the folder in the same way.
    """
    current = ""
    for index, action in enumerate(actions):
        failure, command = action.failure, action.command
        if action.folder and not action.refused:
            current = file_name(posixpath.normpath(unquote(action.folder)))
        if not (failure and current) or action.folder or current not in _paths(action):
            continue
        following = actions[index + 1 : index + 2 + _MAX_LOOKS]
        if command and command.program == "cd":
            after = next(
                (later for later in following if later.kind is not Kind.LOOK and later.command), None
            )
            step = f"Leave out {code(f'cd {current}')} if an earlier command went there"
        elif command and command.has_role(Role.VIEWS):
            continue  # `ls app` is how an agent asks whether there is such a folder, and often there is none.
        elif current in (word.strip("'\":") for word in failure.signature.split()):
            after = next((later for later in following if _is_again_without(current, action, later)), None)
            step = f"If an earlier command went into {code(current)}, give `.` in its place"
        else:
            continue
        if after and after.conclusive and not (after.failure or after.folder):
            remedy = Remedy((step,), "in the folder already", (), is_of_project=True, why=_WHY)
            yield Recovery(failure, action, [], after), remedy


def _paths(action: Action) -> list[str]:
    given = action.command.operands if action.command else [path_in(action.arguments)]
    return [posixpath.normpath(unquote(word)) for word in given]


def _is_again_without(folder: str, failed: Action, later: Action) -> bool:
    programs = {action.command.program if action.command else action.tool for action in (failed, later)}
    return len(programs) == 1 and set(_paths(later)) - {"."} == set(_paths(failed)) - {folder, "."}
