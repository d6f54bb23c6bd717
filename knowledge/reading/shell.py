"""Splits what was typed at a shell into simple commands, and says what each is for."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from .programs import (
    CHANGING_VERBS,
    INSTALLING_VERBS,
    LAUNCHERS,
    VIEWING_FLAGS,
    VIEWING_VERBS,
    Role,
    has_role,
)
from .shell_syntax import tokens
from .words import parts_of, vocabulary

_ASSIGNMENT = re.compile(r"\w+=")
# Besides wrappers, what may stand before the program: a variable, a wrapper's option, or its number.
_BEFORE_PROGRAM = re.compile(r"\w+=.*|-.*|\d[\d.]*[smh]?", re.DOTALL)
_OPTIONS_WITH_VALUE = vocabulary("-u -g -I")  # As in `sudo -u postgres` and `xargs -I {}`.
_UNDONE_BY = {"rm": ("touch", "mkdir", "cp", "ln"), "rmdir": ("mkdir",), "unset": ("export",)}
# Flags for how much is shown, how fast it goes, or when it gives up.
_PRESENTATION = re.compile(
    r"-[vqxs]+|-[jv]\d*|--(?:verbose|verbosity|quiet|silent|(?:no-)?colou?r|tb|jobs|maxfail|parallel)(?:=.*)?"
)
_COMPILING_VERBS = vocabulary("build check run test")
_SCRIPT_FLAGS = ("-c", "-e", "-")
# A project's own way to run its tests, as opposed to one file of tests such as test_cart.py.
_TEST_SCRIPT = re.compile(r"(?:run[_-]?)?tests?|test[_-]?(?:all|runner)")


def unquote(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace("'\"'\"'", "'")
    return word


@dataclass
class Command:
    words: list[str] = field(default_factory=list)  # As typed, with their quotes.
    stdin: str = ""  # A here-document.
    reads: str = ""  # The file, or the text, after `<` or `<<<`.
    writes: str = ""  # The file that its output goes to.
    appends: bool = False
    redirected: bool = False  # Its output or its errors go to a file, but its exit code still shows.
    filtered: bool = False  # By a pipe, or by running in the background: its exit code is lost as well.
    trimmed: bool = False  # By `head` or `tail`, which may cut the error off.
    joined_by: str = ""  # `&&` or `||`, where it runs only if the command before it passed, or failed.
    pipeline: list["Command"] = field(default_factory=list, compare=False, repr=False)  # The other stages.
    ends_pipeline: bool = True  # Otherwise the exit code is another stage's.

    @cached_property
    def core(self) -> list[str]:
        """The words from the program on, without `sudo`, variables or a launcher such as `python -m`."""
        start = 0
        while start < len(self.words):
            word = self.words[start]
            if not (_BEFORE_PROGRAM.fullmatch(word) or has_role(word, Role.WRAPS)):
                break
            start += 2 if word in _OPTIONS_WITH_VALUE else 1
        words = self.words[start:]
        if len(words) > 2 and (words[0], words[1]) in LAUNCHERS:
            words = words[2:]
        if len(words) > 2 and words[1] == "-m" and has_role(words[0].rpartition("/")[2], Role.INTERPRETS):
            words = words[2:]
        return words

    @cached_property
    def program(self) -> str:
        return self.core[0].rpartition("/")[2] if self.core else ""

    def has_role(self, role: Role) -> bool:
        return has_role(self.program, role)

    @cached_property
    def flags(self) -> list[str]:
        return [word for word in self.core[1:] if word.startswith("-")]

    @cached_property
    def operands(self) -> list[str]:
        return [] if self.script else [word for word in self.core[1:] if not word.startswith("-")]

    @cached_property
    def interprets(self) -> bool:
        return self.has_role(Role.INTERPRETS)

    @cached_property
    def script(self) -> str:
        """Code given inline to an interpreter."""
        if not self.interprets:
            return ""
        core = self.core
        return self.stdin or (unquote(core[2]) if len(core) > 2 and core[1] in _SCRIPT_FLAGS else "")

    @cached_property
    def gist(self) -> list[str]:
        """The words that say what is done: without `-q`, `--verbosity 2` and their like."""
        kept = []
        for before, word in zip(["", *self.words], self.words, strict=False):
            is_level = word.isdigit() and _PRESENTATION.fullmatch(before)
            if not (is_level or _PRESENTATION.fullmatch(word)):
                kept.append(word)
        return kept

    @cached_property
    def builds(self) -> bool:
        if self.program in ("cargo", "go"):
            return not _COMPILING_VERBS.isdisjoint(self.operands[:1])
        return self.has_role(Role.BUILDS) and self.operands[-1:] != ["clean"]

    @cached_property
    def installs(self) -> bool:
        return self.has_role(Role.INSTALLS) and not INSTALLING_VERBS.isdisjoint(self.operands[:2])

    @cached_property
    def is_launched(self) -> bool:
        """Whether something else starts the program, as `python -m` and `uv run` do."""
        before = self.before_program
        return self.is_module or tuple(before[-2:]) in LAUNCHERS

    @cached_property
    def is_module(self) -> bool:
        """Whether it is launched as by `python -m`."""
        return "-m" in self.before_program

    @property
    def before_program(self) -> list[str]:
        """Its variables and wrappers, as in `CI=1 timeout 60 pytest`."""
        return self.words[: len(self.words) - len(self.core)]

    @cached_property
    def target(self) -> str:
        """The name of what it runs, on which `./b.py`, `python a/b.py` and `python -m a.b` agree."""
        first = (self.operands if self.interprets else self.core)[:1]
        if not first or not (self.interprets or self.is_module or "/" in first[0]):
            return ""
        return first[0].rpartition(".")[2] if self.is_module else PurePosixPath(first[0]).stem

    @cached_property
    def only_looks(self) -> bool:
        if not self.core:
            return not any(map(_ASSIGNMENT.match, self.words))
        runs_a_file = self.interprets and bool(self.operands)  # Which may fail even at `--version`.
        asks_about_itself = not (runs_a_file or VIEWING_FLAGS.isdisjoint(self.flags))
        # The verb of `git -C app diff` comes after the folder.
        operands = self.operands[1:] if self.core[1:2] == ["-C"] else self.operands
        viewing_verb = not VIEWING_VERBS.isdisjoint(operands[:1])
        viewing_verb |= self.program in ("kubectl", "oc") and "get" in operands[:2]
        viewing_verb |= self.program == "fuser" and not any("k" in flag for flag in self.flags)
        is_viewer = self.has_role(Role.VIEWS) and not self.core[0].startswith(("./", "bin/", "scripts/"))
        return is_viewer or viewing_verb or asks_about_itself

    @cached_property
    def is_test(self) -> bool:
        if self.has_role(Role.TESTS) or _TEST_SCRIPT.fullmatch(self.target):
            return True
        return not self.has_role(Role.CHANGES) and not self.only_looks and "test" in self.operands[:2]

    @cached_property
    def sets_up(self) -> bool:
        """Whether it changes the environment, as opposed to trying something in it."""
        verbs = {part for word in self.operands[:2] if "." not in word for part in parts_of(word)[:1]}
        return not self.core or self.has_role(Role.CHANGES) or not CHANGING_VERBS.isdisjoint(verbs)

    @cached_property
    def restores_files(self) -> bool:
        verb, *rest = self.operands or [""]
        names_files = any(re.search(r"\.[A-Za-z]{1,5}$|^\.$", word) for word in rest)
        return self.program == "git" and (verb == "restore" or (verb == "checkout" and names_files))

    @cached_property
    def is_housekeeping(self) -> bool:
        """Keeping a copy of a file, or putting it back after a dead end."""
        copies = any(word.endswith((".bak", ".backup", ".orig", ".old")) for word in self.operands)
        return copies or self.restores_files or self.core[:2] == ["git", "stash"]

    def undoes(self, earlier: "Command") -> bool:
        """As `rm x` does `touch x`, and `pip uninstall x` does `pip install x`."""
        made = {word.partition("=")[0] for word in earlier.operands}
        verb, *rest = self.operands or [""]
        if verb in ("uninstall", "remove") and self.program == earlier.program:
            return bool(rest) and made.issuperset(rest)
        return earlier.program in _UNDONE_BY.get(self.program, ()) and made.issuperset(self.operands)


def commands(text: str) -> Iterator[Command]:
    """Each pipeline in `text` as one command, without the stages that only trim or filter its output.

    A substitution, such as `$(date)`, stays whole within its word.
    """
    for stages in _pipelines(text):
        first = stages[0]
        main = next((stage for stage in stages if not stage.only_looks or _edits_in_place(stage)), first)
        for stage in stages[1:]:
            if stage is not main and not stage.has_role(Role.TRIMS):
                main.filtered = True
            main.trimmed |= stage.program in ("head", "tail")
        if main.program == "tee" and main.operands:
            first.writes, first.appends = main.operands[0], "-a" in main.flags
            main = first if first.only_looks else main
        main.pipeline = [stage for stage in stages if stage is not main]
        main.joined_by, main.ends_pipeline = first.joined_by, main is stages[-1]
        if main.words:
            yield main


def _edits_in_place(command: Command) -> bool:
    return command.program == "sed" and "-i" in command.flags


def _pipelines(text: str) -> list[list[Command]]:
    pipelines = [[Command()]]
    awaiting_body: deque[Command] = deque()
    redirect = ""
    for kind, typed in tokens(text):
        current = pipelines[-1][-1]
        if kind == "heredoc_start":
            awaiting_body.append(current)
        elif kind == "heredoc_body":
            if awaiting_body:
                awaiting_body.popleft().stdin = typed
        elif kind == "redirect":
            redirect = "" if typed.endswith("-") else typed  # `>&-` closes, and names no file.
        elif kind == "word" and redirect:
            _redirect(current, redirect, unquote(typed))
            redirect = ""
        elif kind == "word":
            current.words.append(typed)
        elif typed in ("|", "|&"):
            pipelines[-1].append(Command())
        else:
            current.filtered |= typed == "&"
            pipelines.append([Command(joined_by=typed if typed in ("&&", "||") else "")])
    return pipelines


def _redirect(command: Command, operator: str, target: str) -> None:
    joins_streams = operator.endswith("&") and target.isdigit()  # As `2>&1` does.
    if joins_streams:
        return
    if "<" in operator:
        command.reads = target
        return
    command.redirected = True
    if not operator.startswith("2"):
        command.writes, command.appends = target, operator.endswith(">>")
