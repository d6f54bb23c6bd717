"""A run as plain text, and what it shows about a token: whether it names something, or is only a value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from ..model.trajectory import Step, Trajectory
from ..plain import plain
from ..reading.shell import Command, commands, unquote
from ..reading.words import vocabulary

TOKEN = re.compile(r"\w++(?:(?:[-.]|[!#$%^&*+~?@]{1,3})\w++)*+")
_SHELL_KEYS = ("command", "cmd", "keystrokes")
_MAX_SIGHTINGS = 200
_MAX_DEPTH = 20
# Programs whose operands are packages, targets, files and branches.
_TAKE_NAMES = vocabulary(
    "pip pip3 pipx uv poetry conda mamba npm pnpm yarn bun apt apt-get apk dnf yum brew cargo go gem bundle "
    "composer make just cmake mvn gradle gradlew pytest tox nox ruff mypy cd ls cat mkdir rm cp mv touch "
    "chmod source which systemctl service rustup nvm pyenv"
)
_SEARCHES = vocabulary("grep rg egrep find")
_BEFORE_NAME = re.compile(
    r"(?:\b(?:def|class|import|function|fn|func|struct|interface|const|let|var|raise|except|extends) "
    r"|\b(?:module|named|package|attribute|argument|column|table|relation|property|fixture|option|extension"
    r"|requirement|target|symbol|variable|Collecting) ['\"`‘]?|(?:require\(|from )['\"]|[\w)]\.|::|->"
    r"|\$\{?|(?:^|\s)--|^\s*@|(?:choose from|one of|valid \w+ are|did you mean)\b.*)$",
    re.IGNORECASE,
)
_BEFORE_PACKAGE = re.compile(
    r"(?:\b(?:import|named|module|Collecting) ['\"]?|^from |-packages/|node_modules/)$"
)
_AFTER_NAME = re.compile(r"\(|\[|::|\.[A-Za-z_]|=[^\s=]| = |(?:[=<>~]=|@\^?)v?\d+\.\d| import |\": ")
_IN_PATH = re.compile(r"(?:^|[\s'\"`(=])(?!\S*://|s/)[\w.~@/-]*$")
_BEFORE_VALUE = re.compile(
    r"(?:=>? ?|(?<!rror)(?<!tion)(?<!ning)[\w\"']: ?|\s--?[\w-]+ |[|\t] *|,| / |\b(?:value|secret|word"
    r"|phrase) )(?:b?[\"'])?$|[,(] ?b?[\"']$"
)
_AFTER_VALUE = re.compile(r"$|[\"',;&@|)\t]| +[-|&#>]| for |\.$")


@dataclass(frozen=True)
class Act:
    """One step."""

    typed: str  # Its action, and each argument as `name: value`.
    shell: str
    shown: str

    @cached_property
    def commands(self) -> list[Command]:
        return [stage for command in commands(self.shell) for stage in (command, *command.pipeline)]


class Record:
    def __init__(self, run: Trajectory) -> None:
        prelude = run.prelude
        steps = (*(prelude.steps if prelude else ()), *run.attempts)
        self.acts = [_act(step) for step in steps]
        # What the person said, each with what it replied to.
        self.turns = [(plain(turn.text), turn.answers) for turn in run.turns]
        self.turns.append((plain(run.task), prelude.answer if prelude else ""))
        if prelude:
            self.turns.append((plain(prelude.task), ""))
        thoughts = (run.answer, *(step.thought for step in steps), *(asked for _, asked in self.turns))
        self.thought = plain("\n".join(thoughts))
        self.opening = plain(run.initial_observation)
        self.said = "\n".join(text for text, _ in self.turns)
        worked = (text for act in self.acts for text in (act.typed, act.shown))
        self.text = "\n".join((self.said, *worked, self.opening, self.thought))
        self._sightings: dict[str, list[tuple[str, str]]] = {}

    @cached_property
    def folded(self) -> str:
        return self.text.lower()

    @cached_property
    def sentences(self) -> list[str]:
        """Of what the person said."""
        return re.split(r"(?<=[.?!]) (?=[A-Z])|\n", self.said)

    @cached_property
    def _command_words(self) -> tuple[set[str], set[str]]:
        """Those that name a program, a package or a file, and those given to any other program."""
        names: set[str] = set()
        values: set[str] = set()
        for command in (command for act in self.acts for command in act.commands):
            names.update(TOKEN.findall(command.program))
            for variable in command.before_program:
                values.update(TOKEN.findall(variable.partition("=")[2]))
            takes_names = command.program in _TAKE_NAMES and not re.search(
                r"login|auth|config|token|pass| run \S+ | -- |=", " ".join(command.core).replace("==", "")
            )
            if command.program in _SEARCHES:
                continue  # What is searched for may be either.
            for word in command.operands:
                (names if takes_names else values).update(TOKEN.findall(unquote(word).replace("@", " ")))
        return names, values

    @cached_property
    def subcommands(self) -> set[str]:
        """As in `alembic downgrade base`. A script's first operand, or a lone one, may be a value."""
        found = set()
        for command in (command for act in self.acts for command in act.commands):
            if len(command.core) > 2 and command.core[0].isalpha() and command.program != "echo":
                found.add(command.core[1])
        return found

    @cached_property
    def settings(self) -> set[str]:
        """What variables were set to, and what a module was told to do, as in `python -m tides restamp`."""
        found = set()
        for command in (command for act in self.acts for command in act.commands):
            for variable in command.operands if command.program == "export" else command.before_program:
                found.add(unquote(variable.partition("=")[2]))
            found.update(command.operands[:1] if command.is_module else ())
        return found

    def sightings(self, token: str) -> list[tuple[str, str]]:
        """What stands before and after it on its line, wherever it stands whole."""
        if token not in self._sightings:
            self._sightings[token] = list(islice(self._around(token), _MAX_SIGHTINGS))
        return self._sightings[token]

    def _around(self, token: str) -> Iterator[tuple[str, str]]:
        text, start = self.text, -1
        while (start := text.find(token, start + 1)) >= 0:
            end = start + len(token)
            if not (text[start - 1 : start].isalnum() or text[end : end + 1].replace("_", "a").isalnum()):
                before = text[max(0, start - 80) : start].rpartition("\n")[2]
                yield before, text[end : end + 40].partition("\n")[0]

    def names(self, token: str) -> bool:
        """Whether it is seen as a program, a package, a flag, part of a path or a name in code."""
        if token in self._command_words[0]:
            return True
        for before, after in self.sightings(token):
            if "://" in before.rpartition(" ")[2]:
                continue
            if _AFTER_NAME.match(after) or _BEFORE_NAME.search(before):
                return True
            if (before.endswith("/") or after.startswith("/")) and _IN_PATH.search(before):
                return True
        return False

    def is_within_a_name(self, word: str) -> bool:
        """As `semicolon` is in `_ends_with_semicolon(`."""
        word = re.escape(word)
        found = islice(re.finditer(rf"{word}(?:_\w+|(?<=_{word}))(?:\(| = |\.py)", self.text), 2)
        return len(list(found)) == 2

    def names_a_package(self, token: str) -> bool:
        """Surer than `names`, and enough for a name that cannot be pronounced, such as `sqlfluff`."""
        sightings = self.sightings(token)
        is_imported = any(_BEFORE_PACKAGE.search(before) for before, _ in sightings)
        return token in self._command_words[0] or is_imported or (len(sightings) > 20 and self.names(token))

    def holds_a_value(self, token: str) -> bool:
        """Whether something that was given to a program is part of it."""
        return any(not value.isascii() and value in token for value in self._command_words[1])

    def gives_as_value(self, token: str) -> bool:
        """Whether it is assigned, passed to a program, in a table's cell or alone on a line."""
        return token in self._command_words[1] or any(
            (_AFTER_VALUE.match(after) and _BEFORE_VALUE.search(before)) or not (before + after).strip()
            for before, after in self.sightings(token)
        )


def _act(step: Step) -> Act:
    given = [step.arguments.get(key) for key in _SHELL_KEYS]
    lines = [" ".join(map(str, each)) if isinstance(each, list) else each for each in given]
    shell = step.action or next((line for line in lines if isinstance(line, str)), "")
    typed = "\n".join((step.action, *_fields(step.arguments)))
    return Act(plain(typed), plain(shell), plain(step.observation))


def _fields(value: Any, key: str = "", depth: int = 0) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, Mapping):
        label = value.get("name") or value.get("key")  # As in {"name": "DB_PIN", "value": ...}.
        for name, item in value.items():
            yield from _fields(item, str(label or key) if name == "value" else str(name), depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _fields(item, key, depth + 1)
    else:
        text = str(value)
        yield f"{key}:\n{text}" if re.search(r'[\n"=]', text) or key in _SHELL_KEYS else f'{key}: "{text}"'
