"""What a run shows of its project and its machine, and how to quote a command for another."""

import posixpath
import re
from functools import cached_property

from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.edits import file_name, path_in
from ...reading.errors import DEPENDENCY_FOLDER
from ...reading.programs import family
from ...reading.remotes import without_remotes
from ...reading.shell import Command, unquote

_MAX_LINE_CHARS = 160
_DEFINITION = re.compile(r"\b(?:def|class|fn|func|function|struct|enum|interface) (\w+)|\bself\.(\w+) = ")
_ABSOLUTE = re.compile(r"(?<![\w.}/*-])(?:~|\$PWD|\$\(pwd\))?/[^\s:'\"]*|\$PWD|\$\(pwd\)")
_SYSTEM_FOLDERS = ("/etc/", "/usr/", "/dev/")
# What a process, a job or a container is known by in one run only.
_ID = re.compile(
    r"(?<![\w.])(?:\d{3,}|(?=[a-f]*\d)[0-9a-f]{7,})(?![\w.])|\b[a-z]+(?:-[a-z0-9]+)*-(?=[a-z]*\d)[a-z0-9]{5}\b"
)


class Project:
    def __init__(self, run: Trajectory, actions: list[Action]) -> None:
        self._run, self._actions = run, actions

    def relative(self, path: str, folder: str) -> str | None:
        """A path from the project's root, as typed after `cd folder`. None if it lies outside the project."""
        whole = posixpath.normpath(posixpath.join(unquote(folder), unquote(path)))
        roots, start = self._roots, self._run.folder.rstrip("/")
        if start and whole.startswith(f"{start}/"):  # In /srv/shop/shop/cart.py, the second is a package.
            whole, roots = whole.removeprefix(f"{start}/"), roots - {file_name(start)}
        parts = whole.split("/")
        for at in reversed(range(len(parts))):
            if parts[at] in roots:
                return "/".join(parts[at + 1 :]) or "."
        return None if parts[0] in ("", "~", "..") else "/".join(parts)

    def portable(self, words: list[str], folder: str) -> list[str] | None:
        """The words with the project's paths made relative. None if one only means something in this run."""
        shown = []
        for word in words:
            for path in _ABSOLUTE.findall(word):
                if path.startswith(_SYSTEM_FOLDERS):
                    continue
                inside = self.relative(re.sub(r"^\$(?:PWD|\(pwd\))", ".", path), folder)
                if inside is None:
                    return None
                word = word.replace(path, inside, 1)
            if any(value in self._ids_read for value in _ID.findall(word)):
                return None
            shown.append(word)
        return shown

    def line_of(self, command: Command) -> str | None:
        """The command as a reader could run it. None if it needs a script, a pipe, a host or a message."""
        words = command.gist
        if (
            command.script
            or command.stdin
            or command.reads
            or "xargs" in words
            or len(words) > _MAX_LINE_CHARS
        ):
            return None
        is_fed = bool(command.pipeline) and command.ends_pipeline
        if is_fed or command.writes or without_remotes(words, command) != words:
            return None
        shown = self.portable(words, "")
        line = " ".join(shown or ())
        return line if 0 < len(line) <= _MAX_LINE_CHARS and "\n" not in line else None

    def defines(self, name: str) -> bool:
        """Whether the run saw the project define this class, function or package."""
        return name.partition(".")[0] in self._defined

    def version_of(self, program: str, output: str) -> str:
        """By the run's `program --version`, or by a path such as lib/python2.7/ in its own output."""
        stem = re.escape(family(file_name(program)))
        attempts = self._run.attempts
        for action in self._actions:
            if action.command and action.command.core == [program, "--version"]:
                said = re.findall(
                    rf"(?im)^(?:{stem} |v)(\d+\.\d+(?:\.\d+)?)", attempts[action.step].observation
                )
                # Two answers may come in either order, as one program may print its own to stderr.
                if len(said) == attempts[action.step].action.count("--version") == 1:
                    return str(said[0])
        in_paths = set(re.findall(rf"/lib/{stem}(\d\.\d+)/", output))
        return in_paths.pop() if len(in_paths) == 1 else ""

    @cached_property
    def _roots(self) -> set[str]:
        """The names of the project's folder: where the run started, and where it cloned to."""
        roots = {file_name(self._run.folder.rstrip("/"))}
        for action in self._actions:
            if action.command and action.command.core[:2] == ["git", "clone"]:
                roots.add(file_name(action.command.operands[-1].rstrip("/")).removesuffix(".git"))
        return roots - {"", "."}

    @cached_property
    def _ids_read(self) -> set[str]:
        """Values that an output showed before the agent ever typed them."""
        wanted: set[str] = set()
        for action in self._actions:
            wanted.update(_ID.findall(" ".join(action.command.words)) if action.command else ())
        read = set()
        for action in self._actions:
            wanted.difference_update(_ID.findall(" ".join(action.command.words)) if action.command else ())
            if not wanted:
                break
            shown = {value for value in wanted if value in action.output}
            read |= shown
            wanted -= shown
        return read

    @cached_property
    def _defined(self) -> set[str]:
        defined: set[str] = set()
        for action in self._actions:
            paths = action.command.operands if action.command else [path_in(action.arguments)]
            paths = [*(paths if action.kind is Kind.LOOK else ()), *(edit.path for edit in action.edits)]
            if any(map(DEPENDENCY_FOLDER.search, paths)):
                continue
            texts = [action.script, *(edit.old + "\n" + edit.new for edit in action.edits)]
            texts += [action.output] if action.kind is Kind.LOOK else []
            defined.update(map("".join, _DEFINITION.findall("\n".join(texts))))
            for path in paths:  # A file or a folder is a module.
                if re.search(r"\.(?:py|[jt]sx?|rs)$", path):
                    defined.update(re.findall(r"\w+", path.rpartition(".")[0]))
        return defined
