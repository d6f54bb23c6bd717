"""Splits what was typed at a shell into simple commands, and says what each is for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from .words import parts_of, vocabulary

_TOKEN = re.compile(
    r"(?P<skip>[ \t]++|\\\r?\n|#[^\n]*+|\d?>&\d|\(\([^()\n]{0,200}+\)\)|[()])"
    r"|(?P<errors>2>>? ?[^\s;|&]++)"
    r"""|<<-?[ \t]*+(?P<heredoc>(?:[^\s;|&<>()'"]|'[^'\n]*+'|"[^"\n]*+")++)"""
    r"|(?P<operator>[&1]?>>?|&&|\|\||[;|&\n])"
    r"""|(?P<word>(?:\$\(\([^()]{0,500}+\)\)|\$\([^()]{0,500}+\)|<<<"""
    r"""|(?!<<)[^\s;|&>()'"\\]|\\.|'[^']*+'?|"(?:[^"\\]|\\.)*+"?)++)""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
# What stands before the program: a variable, a keyword, or a wrapper with its options and their numbers.
_PREFIX = re.compile(
    r"\w+=.*|do|then|else|sudo|env|time|timeout|nice|nohup|xargs|npx|-.*|\d[\d.]*[smh]?", re.DOTALL
)
_OPTIONS_WITH_VALUE = vocabulary("-u -g -I")  # As in `sudo -u postgres` and `xargs -I {}`.
_VIEWERS = vocabulary(
    "ls dir cat head tail less more grep egrep rg ag find fd tree pwd which whereis type wc file stat du df "
    "echo printf yes nl sed awk sort uniq cut diff jq ps whoami id date printenv uname od xxd hexdump "
    "strings sleep true clear test [ [[ for if while done fi { } set exit man journalctl dmesg lsof history "
    "realpath pgrep pidof ss netstat jobs top tasklist squeue qstat bjobs atq "
    # SWE-agent's own commands.
    "open goto scroll_up scroll_down find_file search_dir search_file"
)
_VIEWING_VERBS = vocabulary(
    "status log logs diff show list ls ps blame grep freeze info describe inspect help"
)
_VIEWING_FLAGS = vocabulary("--version --help --list --get --markers --fixtures --dry-run")
_CHANGERS = vocabulary("chmod chown mkdir cp mv ln rm touch export unset source . kill ulimit tar unzip venv")
_CHANGING_VERBS = vocabulary(
    "install uninstall reinstall add remove update upgrade config configure init set clean "
    "sync tidy get pull "
    "fetch clone checkout switch stash rebase merge restore reset migrate generate start restart up build "
    "rebuild login create enable activate link ci develop"
)
_UNDONE_BY = {"rm": ("touch", "mkdir", "cp", "ln"), "rmdir": ("mkdir",), "unset": ("export",)}
# Flags for how much is shown, how fast it goes, or when it gives up.
_PRESENTATION = re.compile(
    r"-[vqxs]+|-j\d*|--(?:verbose|quiet|silent|(?:no-)?colou?r|tb|jobs|maxfail)(?:=.*)?"
)
_BUILDERS = vocabulary("make cmake ninja meson mvn gradle")
_COMPILING_VERBS = vocabulary("build check run test")
_TEST_RUNNERS = vocabulary("pytest unittest tox nox jest vitest mocha rspec phpunit ctest test")
_SCRIPT_FLAGS = ("-c", "-e", "-")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|bash|sh|php|Rscript")
_PASSES_ERRORS = vocabulary("head tail tee cat")


def unquote(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace("'\"'\"'", "'")
    return word


@dataclass
class Command:
    words: list[str] = field(default_factory=list)  # As typed, with their quotes.
    stdin: str = ""  # A here-document.
    writes: str = ""  # The file that its output goes to.
    appends: bool = False
    redirected: bool = False  # Its output or its errors go to a file, but its exit code still shows.
    filtered: bool = False  # By a pipe, or by running in the background: its exit code is lost as well.
    trimmed: bool = False  # By `head` or `tail`, which may cut the error off.
    excused: bool = False  # What follows `||` gives the exit code.
    pipeline: list["Command"] = field(default_factory=list, compare=False, repr=False)  # The other stages.

    @cached_property
    def core(self) -> list[str]:
        """The words from the program on, without `sudo`, variables or a launcher such as `python -m`."""
        start = 0
        while start < len(self.words) and _PREFIX.fullmatch(self.words[start]):
            start += 2 if self.words[start] in _OPTIONS_WITH_VALUE else 1
        words = self.words[start:]
        launched = words[1:2] == ["-m"] and _INTERPRETER.fullmatch(words[0].rpartition("/")[2])
        if len(words) > 2 and (
            launched or words[:2] in (["uv", "run"], ["poetry", "run"], ["bundle", "exec"])
        ):
            return words[2:]
        return words

    def would_show_failure(self, line_passed: bool) -> bool:
        """Whether seeing no error proves that it worked. `line_passed` means an exit code of 0."""
        return not self.filtered and (not self.redirected or (line_passed and not self.excused))

    @cached_property
    def program(self) -> str:
        return self.core[0].rpartition("/")[2] if self.core else ""

    @cached_property
    def flags(self) -> list[str]:
        return [word for word in self.core[1:] if word.startswith("-")]

    @cached_property
    def operands(self) -> list[str]:
        return [] if self.script else [word for word in self.core[1:] if not word.startswith("-")]

    @cached_property
    def interprets(self) -> bool:
        return bool(_INTERPRETER.fullmatch(self.program))

    @cached_property
    def script(self) -> str:
        """Code given inline to an interpreter."""
        if not self.interprets:
            return ""
        core = self.core
        return self.stdin or (unquote(core[2]) if len(core) > 2 and core[1] in _SCRIPT_FLAGS else "")

    @cached_property
    def gist(self) -> list[str]:
        """The words that say what is done."""
        return [word for word in self.words if not _PRESENTATION.fullmatch(word)]

    @cached_property
    def builds(self) -> bool:
        if self.program in ("cargo", "go"):
            return not _COMPILING_VERBS.isdisjoint(self.operands[:1])
        return self.program in _BUILDERS and self.operands[-1:] != ["clean"]

    @cached_property
    def is_module(self) -> bool:
        """Whether it is launched as by `python -m`."""
        return "-m" in self.words[: len(self.words) - len(self.core)]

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
        asks_about_itself = not (runs_a_file or _VIEWING_FLAGS.isdisjoint(self.flags))
        viewing_verb = not _VIEWING_VERBS.isdisjoint(self.operands[:1])
        viewing_verb |= self.program in ("kubectl", "oc") and "get" in self.operands[:2]
        viewing_verb |= self.program == "fuser" and not any("k" in flag for flag in self.flags)
        return self.program in _VIEWERS or viewing_verb or asks_about_itself

    @cached_property
    def is_test(self) -> bool:
        return self.program in _TEST_RUNNERS or "test" in self.operands[:2]

    @cached_property
    def sets_up(self) -> bool:
        """Whether it changes the environment, as opposed to trying something in it."""
        verbs = {part for word in self.operands[:2] if "." not in word for part in parts_of(word)[:1]}
        return not self.core or self.program in _CHANGERS or not _CHANGING_VERBS.isdisjoint(verbs)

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
    """Each pipeline in `text` as one command, without the stages that only trim or filter its output."""
    for first, *rest in _pipelines(text):
        main = next((stage for stage in (first, *rest) if not stage.only_looks or "-i" in stage.flags), first)
        for stage in rest:
            if stage is not main and stage.program not in _PASSES_ERRORS:
                main.filtered = True
            main.trimmed |= stage.program in ("head", "tail")
        if main.program == "tee" and main.operands:
            first.writes, first.appends = main.operands[0], "-a" in main.flags
            main = first if first.only_looks else main
        main.pipeline = [stage for stage in (first, *rest) if stage is not main]
        if main.words:
            yield main


def _pipelines(text: str) -> list[list[Command]]:
    # Not shlex: it knows nothing of here-documents, and gives up at a stray quote.
    pipelines = [[Command()]]
    waiting: list[tuple[Command, str]] = []
    position, redirect = 0, ""
    while token := _TOKEN.search(text, position):
        position, current, operator = token.end(), pipelines[-1][-1], token["operator"]
        if token["heredoc"]:
            waiting.append((current, re.sub(r"['\"\\]", "", token["heredoc"])))
        elif token["errors"]:
            current.redirected = True
        elif token["word"] and redirect:
            current.writes, current.appends, redirect = unquote(token["word"]), redirect.endswith(">>"), ""
            current.redirected = True
        elif token["word"]:
            current.words.append(token["word"])
        elif operator == "|":
            pipelines[-1].append(Command())
        elif operator and operator.endswith(">"):
            redirect = operator
        elif operator:
            current.filtered |= operator == "&"
            current.excused = operator == "||"
            pipelines.append([Command()])
            if operator == "\n":
                for reader, marker in waiting:
                    reader.stdin, position = _here_document(text, position, marker)
                waiting.clear()
    return pipelines


def _here_document(text: str, start: int, marker: str) -> tuple[str, int]:
    """Its body, and where the commands go on."""
    end = re.compile(rf"^[ \t]*+{re.escape(marker)}\r?$", re.MULTILINE).search(text, start)
    return (text[start : end.start()], end.end()) if end else (text[start:], len(text))
