"""What worked after a command had failed: another way to run it, or something that was set up first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...distil.keyless.attempts import does_same_job
from ...distil.keyless.vetoes import is_drastic, weakens_a_check
from ...reading.errors import Failure
from ...reading.programs import Role, has_role
from ...reading.shell import Command, commands
from ...reading.words import FUNCTION_WORDS, code, words_in
from .shapes import Line

PATIENCE = 8  # Commands after the failure.
_MAX_SETUP_CHARS = 120


class Result(NamedTuple):
    line: Line
    error: str  # Empty if it worked.
    after_refusal: bool = False  # It comes back to a program or a file that a person or a hook had refused.


def remedies(failed: Result, later: Sequence[Result]) -> Iterator[str]:
    """At most one remedy, in words. None gets around a refusal, weakens a check or destroys something."""
    failure = Failure(failed.error, frozenset([failed.error]))
    if failure.is_restriction or failure.is_about_access:
        return
    before, named = failed.line, words_in(failed.error) - FUNCTION_WORDS
    blamed = (shape for shape, error in before.blame(failed.error).items() if error)
    lost = next((shape for shape in blamed if shape.level == "folder"), None)
    setups: list[str] = []
    for after, error, after_refusal in later[:PATIENCE]:
        # Such a step may be what really helped, so nothing after it gets the credit either.
        if after_refusal or _is_unfit(after, before):
            return
        if error == failed.error:
            setups.clear()  # They did not help.
        else:
            setups += [setup for setup in after.setups if named & words_in(setup.partition(" ")[2])]
        if error:
            continue
        if lost:  # The rest of the line never ran, so no change to that was the remedy.
            if after.lead == before.lead and lost not in after.shapes:
                yield f"leaving out {code(f'cd {lost.text}')}"
                return
            continue
        if after.lead == before.lead:
            if setups and before.acts and not before.setups and len(setups[-1]) <= _MAX_SETUP_CHARS:
                yield f"running {code(setups[-1])} first"
            return
        if before.acts and after.acts and not after.setups and before.targets & after.targets:
            # `python a.py` works where `mypy a.py` failed, but only by leaving the check out.
            if before.main and after.main and does_same_job(before.main, after.main, failure):
                yield f"{code(after.lead)} in place of {code(before.lead)}"
            return


def _is_unfit(after: Line, before: Line) -> bool:
    typed_before = set(before.main.words if before.main else ())
    acting = [command for text in after.setups for command in commands(text)]
    acting += [after.main] if after.main and after.acts else []
    return any(_does_harm(command, typed_before) for command in acting)


def _does_harm(command: Command, typed_before: set[str]) -> bool:
    added = [word for word in command.words if word not in typed_before]
    if is_drastic(command) or command.has_role(Role.SETS_ACCESS):
        return True
    if any(has_role(word, Role.RAISES_RIGHTS) for word in added):
        return True
    if command.sets_up and weakens_a_check(" ".join(added)):  # `npm config set strict-ssl false`
        return True
    switches = [word for word in added if word.startswith("-") or "=" in word]
    # The `-m` of `python -m pip` launches it, and leaves no test out.
    return any(weakens_a_check(word) for word in switches if word != "-m" or word in command.flags)
