"""What the finders of fixes are given, and what they give back."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...reading.actions import Action, Kind, edits_of
from ...reading.edits import Edit
from ...reading.errors import Failure
from ...reading.shell import Command
from ...reading.words import parts_of, words_in

_MIN_SHARED_LETTERS = 3
_MESSAGE_CHARS = 1_500


@dataclass(frozen=True)
class Recovery:
    """An error's last appearance, the attempt that got past it, and all that was done in between."""

    failure: Failure
    before: Action
    between: list[Action]
    after: Action

    @cached_property
    def edits(self) -> list[Edit]:
        return [edit for edit in edits_of(self.between) if not edit.is_paperwork]

    @cached_property
    def setups(self) -> list[Command]:
        """The commands in between that changed the environment, and were not taken back."""
        setups: list[Command] = []
        for action in self.between:
            command = action.command
            if action.kind is not Kind.COMMAND or action.failure or not command or not command.sets_up:
                continue
            kept = [earlier for earlier in setups if not command.undoes(earlier)]
            if len(kept) < len(setups):
                setups = kept
            elif not command.is_housekeeping and not _only_prepares(command) and command not in setups:
                setups.append(command)
        return setups

    @property
    def first_change(self) -> Action:
        return next((action for action in self.between if action.kind is not Kind.LOOK), self.after)

    def names(self, text: str) -> bool:
        """Whether the error is about this: `-fopenmp` names NO_OPENMP, and `erfa` names pyerfa."""
        for part in parts_of(text):
            for name in self.failure.names:
                short, long = sorted((part, name), key=len)
                is_affix = long.startswith(short) or long.endswith(short)
                if len(short) >= _MIN_SHARED_LETTERS and is_affix and 4 * len(short) > len(long):
                    return True
        return False

    def spells_out(self, text: str) -> bool:
        """Whether the error itself gave this text, as in "use --no-cache". Then it needs no lesson."""
        return bool(re.search(rf"(?<![\w-]){re.escape(text)}(?![\w-])", self.message))

    @cached_property
    def message(self) -> str:
        """The error with the lines around it. A hint elsewhere in a long build log is easily missed."""
        output = self.before.output
        start = max(re.split(r"<\w+>", self.failure.signature), key=len)[:40]
        at = output.rfind(start)
        return output if at < 0 else output[max(0, at - _MESSAGE_CHARS) : at + _MESSAGE_CHARS]


def _only_prepares(command: Command) -> bool:
    """`apt update` and `git add` come before a remedy or after it, and are none."""
    return command.operands == ["update"] or (
        command.program == "git" and "add" in words_in(" ".join(command.operands))
    )


@dataclass(frozen=True, slots=True)
class Remedy:
    steps: tuple[str, ...]
    key: str  # The same in every run that found this remedy, however it was typed.
    added: tuple[str, ...]  # What is new in it: a flag, a package, a program, a piece of code.
    is_certain: bool = False  # The error names what was changed, so one run is evidence enough.
    is_of_project: bool = False
    is_an_edit: bool = False
    why: str = ""
    tools: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()  # Other errors that have the same cause.
    # It changes how the program starts, so it holds whichever constant the error happens to name.
    is_for_any_constant: bool = False
