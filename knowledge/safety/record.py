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
_BEFORE_NAME = re.compile(
    r"(?:\b(?:def|class|import|function|fn|func|struct|interface|const|let|var|raise|except|extends) "
    r"|\b(?:module|named|package|attribute|argument|column|table|relation|property|fixture|option|extension"
    r"|requirement|target|symbol|variable|Collecting) ['\"`‘]?|(?:require\(|from )['\"]|[\w)]\.|::|->"
    r"|\$\{?|(?:^|\s)--|^\s*@|(?:choose from|one of|valid \w+ are|did you mean)\b.*)$",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(r"\(|\[|::|\.[A-Za-z_]|=[^\s=]| = |(?:[=<>~]=|@\^?)v?\d+\.\d| import |\": ")
_IN_PATH = re.compile(r"(?:^|[\s'\"`(=])(?!\S*://)[\w.~@/-]*$")
_BEFORE_VALUE = re.compile(r"(?:=>? ?|(?<!rror)(?<!tion)(?<!ning)[\w\"']: ?|\s--?[\w-]+ |[,|\t] *)[\"']?$")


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

    @cached_property
    def folded(self) -> str:
        return self.text.lower()

    @cached_property
    def _command_words(self) -> tuple[set[str], set[str]]:
        """Those that name a program, a package or a file, and those given to any other program."""
        names: set[str] = set()
        values: set[str] = set()
        for command in (command for act in self.acts for command in act.commands):
            names.update(TOKEN.findall(command.program))
            takes_names = command.program in _TAKE_NAMES and not re.search(
                r"login|auth|config|token|pass| run | -- |=", " ".join(command.core).replace("==", "")
            )
            for word in command.operands:
                (names if takes_names else values).update(TOKEN.findall(unquote(word).replace("@", " ")))
        return names, values

    def sightings(self, token: str) -> Iterator[tuple[str, str]]:
        """What stands before and after it on its line, wherever it stands whole."""
        text = self.text
        for found in islice(re.finditer(rf"{re.escape(token)}(?!\w)", text), _MAX_SIGHTINGS):
            before = text[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
            if not before[-1:].isalnum():
                yield before, text[found.end() : found.end() + 40].partition("\n")[0]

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

    def gives_as_value(self, token: str) -> bool:
        """Whether it is assigned, passed to a program, in a table's cell or alone on a line."""
        return token in self._command_words[1] or any(
            _BEFORE_VALUE.search(before) or not (before + after).strip()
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
