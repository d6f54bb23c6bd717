"""The ways in which two command lines can be alike, from the same text down to the same program."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...reading.shell import Command, commands, unquote
from ..text import checksum, storable

_MAX_CHARS = 8_000
_MAX_COMMANDS = 4
_MAX_IMPORTS = 3
_FILE = re.compile(r".*(\.[A-Za-z]\w{0,4})(?:::.*)?")
_IMPORT = re.compile(r"(?:^|[;\"'] ?)(?:import|from) ([A-Za-z_]\w*)", re.MULTILINE)


class Shape(NamedTuple):
    level: str
    text: str


@dataclass(frozen=True, slots=True)
class Line:
    shapes: tuple[Shape, ...]
    lead: str  # Of its main command, such as `python -m pytest`.
    targets: frozenset[str]  # The names of the files and tests that its main command is given.
    acts: bool  # It does more than look.
    changes: bool  # It installs, configures or writes something, after which a failure may be over.
    main: Command | None
    setups: tuple[str, ...]  # Its commands that install or configure something, as typed.

    def blame(self, error: str) -> dict[Shape, str]:
        """What each shape that ran came to. `cd web && make` fails at the `cd`, or else the `cd` worked."""
        folders = [shape for shape in self.shapes if shape.level == "folder"]
        if folders and re.search(r"\bcd:", error):
            return dict.fromkeys([self.shapes[0], *folders], error)
        blamed = {}
        for shape in self.shapes:
            is_innocent = shape in folders or (shape.level == "root" and shape.text not in error)
            blamed[shape] = "" if is_innocent else error
        return blamed


@lru_cache(maxsize=64)  # A command is read before it runs, and again with its result.
def read_line(text: str) -> Line:
    text = storable(text, _MAX_CHARS)
    parts = [part for part in commands(text) if part.core]
    acting = [part for part in parts if not part.only_looks and part.program != "cd"]
    shapes = [Shape("line", str(checksum(text.strip())))]
    for part in parts[-_MAX_COMMANDS:]:
        shapes += _shapes_of(part)
    changes = any(part.writes or "-i" in part.flags or part.sets_up for part in parts)
    if not parts:
        return Line(tuple(shapes), "", frozenset(), False, changes, None, ())
    main = (acting or parts)[-1]
    targets = {unquote(word).rstrip("/").rpartition("/")[2] for word in main.operands}
    shapes += [Shape("import", name) for name in _IMPORT.findall(main.script)[-_MAX_IMPORTS:]]
    unique = tuple(dict.fromkeys(shapes))
    setups = tuple(" ".join(part.words) for part in acting if part.sets_up)
    return Line(unique, _lead(main), frozenset(targets), bool(acting), changes, main, setups)


def _shapes_of(command: Command) -> list[Shape]:
    operands = [unquote(word)[:100] for word in command.operands[:2]]
    if command.program == "cd":
        return [Shape("folder", " ".join(operands))]
    role = "look" if command.only_looks else "act"
    shapes = [
        Shape(f"{role} program", _launch(command)[0]),
        Shape(f"{role} lead", _lead(command)),
        Shape(f"{role} target", " ".join([*_launch(command), *operands])),
    ]
    # `ls build`, `cd build` and `make -C build` all fail where there is no such folder.
    for path in operands:
        if root := re.match(r"(?:\.{0,2}/)?[\w-]+(?=/|$)", path):
            shapes.append(Shape("root", root[0].removeprefix("./")))
    return shapes


def _launch(command: Command) -> list[str]:
    """The program as it was started: `pytest` may work where `python -m pytest` does not."""
    start = len(command.words) - len(command.core)
    launcher = command.words[max(0, start - 2) : start]
    return [*launcher, command.core[0]] if launcher[1:] in (["-m"], ["run"], ["exec"]) else command.core[:1]


def _lead(command: Command) -> str:
    """The program and what it is asked to do: `git push`, `python <file>.py`, `python -m pytest`."""
    words = _launch(command)
    if command.script:
        return f"{words[0]} -c"
    for operand in command.operands[:1] if len(words) == 1 and not command.only_looks else ():
        if file := _FILE.fullmatch(operand):
            words = [*words, f"<file>{file[1]}"]
        elif operand.isalpha():
            words = [*words, operand]
    return " ".join(words)[:100]
