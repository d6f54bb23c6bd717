"""Matches what an agent is about to do against a lesson's `when.commands` and `when.paths`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise, product
from posixpath import basename, normpath
from typing import NamedTuple

from ..model.lesson import Cues, Lesson
from ..reading.edits import edits_in_command
from ..reading.shell import Command, commands, unquote

_MAX_COMMAND_CHARS = 100_000
_MAX_ALTERNATIVES = 64
_SLOT = re.compile(r"<[\w -]+>")
_WILD = re.compile(r"[*?\[]")
_CODE = re.compile(r"`([^`]+)`")
_INTERPRETERS = ("python", "sh", "bash", "node", "ruby")
_ANY_FILE = "path *"


class Call(NamedTuple):
    words: tuple[str, ...]  # A program's bare name, then its arguments.
    launchers: frozenset[str]  # What stood before it: `sudo`, `uv run`, or a variable's name.


@dataclass(frozen=True, slots=True)
class Intent:
    """An action that has not run yet."""

    calls: tuple[Call, ...] = ()
    paths: tuple[str, ...] = ()  # The files that it would write, from the repository's root where known.

    @property
    def handles(self) -> set[str]:
        handles = {f"command {call.words[0]}" for call in self.calls}
        for path in self.paths:
            handles.update(f"path {part}" for part in path.split("/"))
            handles.update((f"path .{path.rpartition('.')[2]}", _ANY_FILE))
        return handles

    def specificity(self, cues: Cues) -> int:
        """0 if no cue matches. Otherwise, the more of the action a cue spells out, the higher."""
        best = 0
        for cue, call in product(filter(None, map(_cue, cues.commands)), self.calls):
            if _call_matches(cue, call):
                best = max(best, 1 + _length(cue))
        for glob, path in product(_globs(cues.paths), self.paths):
            if _path_matches(glob, path):
                best = max(best, 1 + sum(not _WILD.search(part) for part in glob.split("/")))
        return best

    def breaks(self, lesson: Lesson) -> bool:
        """Whether it does what is forbidden. A rule against bare `pytest` may advise `uv run pytest`."""
        if not lesson.when.forbids:
            return False
        if self.specificity(Cues(paths=lesson.when.paths)):
            return True
        advised = [_cue(span) for step in lesson.workflow for span in _CODE.findall(step)]
        for cue, call in product(filter(None, map(_cue, lesson.when.commands)), self.calls):
            is_advised = any(a and _length(a) > _length(cue) and _call_matches(a, call) for a in advised)
            if _call_matches(cue, call) and not is_advised:
                return True
        return False


def intent_of(command_line: str, paths: Sequence[str] = (), folder: str = "") -> Intent:
    """`folder` is where the line runs, and `paths` are given, from the repository's root."""
    calls: list[Call] = []
    written = list(paths)
    for command in commands(command_line[:_MAX_COMMAND_CHARS]) if command_line else ():
        if command.program == "cd" and command.operands:
            folder = normpath(f"{folder or '.'}/{unquote(command.operands[0])}")
        calls += _readings(command)
        for edit in edits_in_command(command):
            if edit.path:
                written.append(edit.path if edit.path.startswith("/") else f"{folder or '.'}/{edit.path}")
    return Intent(tuple(calls), tuple(map(normpath, written)))


def action_handles(cues: Cues) -> list[str]:
    """The keys under which the index files a lesson with these cues."""
    handles = [f"command {cue.words[0]}" for cue in map(_cue, cues.commands) if cue]
    for glob in _globs(cues.paths):
        parts = glob.split("/")
        literal = [part for part in parts if not _WILD.search(part)]
        extension = parts[-1].rpartition(".")[2]
        if literal:
            handles.append(f"path {literal[-1]}")
        else:
            handles.append(_ANY_FILE if _WILD.search(extension) else f"path .{extension}")
    return handles


def _readings(command: Command) -> Iterator[Call]:
    """`sh deploy.sh` also counts as `deploy.sh`, and `python -m pytest` as `pytest`."""
    if not command.core:
        return
    program, *arguments = map(unquote, command.core)
    before = command.before_program
    launchers = frozenset(_program(word.partition("=")[0]) for word in before if word[0] != "-")
    yield Call((_program(program), *arguments), launchers)
    if _program(program) in _INTERPRETERS and arguments and not arguments[0].startswith("-"):
        yield Call((_program(arguments[0]), *arguments[1:]), launchers)


def _program(word: str) -> str:
    """`python3.11` is `python`, and `/usr/bin/pip3` is `pip`."""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", basename(word))


@lru_cache(maxsize=4096)
def _cue(text: str) -> Call | None:
    """A <slot> would read as a redirection, so it becomes a wildcard first."""
    for command in commands(_SLOT.sub("*", text.strip("` "))):
        if command.program not in ("", "cd"):
            return list(_readings(command))[-1]
    return None


def _length(call: Call) -> int:
    return len(call.words) + len(call.launchers)


def _call_matches(cued: Call, call: Call) -> bool:
    """The cue's words lead the command's. Its flags may stand anywhere, as in `git push origin --force`."""
    cue, words = cued.words, call.words
    if cue[0] != words[0] or not cued.launchers <= call.launchers:
        return False
    given = _flags(words)
    if not all(flag in given for flag in _flags(cue, with_names=False)):
        return False
    wanted = [word for word in cue[1:] if not word.startswith("-")]
    for before, word in pairwise(words):
        if not wanted or word.startswith("-"):
            continue
        if word == wanted[0] or fnmatchcase(normpath(word), normpath(wanted[0])):
            wanted.pop(0)
        elif not before.startswith("-"):  # After a flag it may be that flag's value: `git -C web push`.
            return False
    return not wanted


def _flags(words: tuple[str, ...], with_names: bool = True) -> set[str]:
    """`-rf` is `-r` and `-f`. A command's `--tag=x` also counts as `--tag`."""
    flags: set[str] = set()
    for word in words[1:]:
        if re.fullmatch(r"-[A-Za-z]{2,3}", word):
            flags.update(f"-{letter}" for letter in word[1:])
        elif word.startswith("-"):
            flags.add(word.removesuffix("=*"))
            if with_names:
                flags.add(word.partition("=")[0])
    return flags


def _globs(cues: Sequence[str]) -> Iterator[str]:
    """With `{ts,tsx}` spelt out."""
    for cue in cues:
        pieces = re.split(r"\{([^{}]*)\}", _SLOT.sub("*", cue).removeprefix("./").strip("/"))
        options = [piece.split(",") if at % 2 else [piece] for at, piece in enumerate(pieces)]
        for _, chosen in zip(range(_MAX_ALTERNATIVES), product(*options), strict=False):
            if glob := "".join(chosen):
                yield glob


def _path_matches(glob: str, path: str) -> bool:
    """As in .gitignore, a glob with no slash matches at any depth, and a folder covers all that it holds."""
    parts = path.split("/")
    is_rooted = "/" in glob and not path.startswith(("/", "../"))
    reached = {0} if is_rooted else set(range(len(parts)))  # How many of the path's parts may be used up.
    for pattern in glob.split("/"):
        if not reached:
            break
        if pattern == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], pattern)}
    return bool(reached)
