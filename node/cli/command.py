"""How a command is declared, and how it talks to the person at the terminal."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ...knowledge.plain import plain
from ..errors import FedkeError

Arguments = argparse.Namespace
Option = tuple[tuple[str, ...], dict[str, Any]]


class Result(NamedTuple):
    value: Any  # What --json prints.
    lines: Iterable[str]  # What is printed otherwise.
    ok: bool = True


class Command(NamedTuple):
    name: str
    summary: str
    options: tuple[Option, ...]
    run: Callable[[Arguments], Result | None]


def option(*names: str, help: str, **settings: Any) -> Option:
    return names, {"help": help, **settings}


def switch(name: str, help: str) -> Option:
    return option(name, help=help, action="store_true")


def command(*options: Option) -> Callable[[Callable[[Arguments], Result | None]], Command]:
    """The function's name and docstring are the command's."""
    return lambda run: Command(run.__name__.rstrip("_"), run.__doc__ or "", options, run)


YES = switch("--yes", "do not ask first")
BASELINE = option(
    "--baseline", type=float, metavar="X", help="the outcome expected without guidance, from 0 to 1"
)


def program(home: str | None = None) -> str:
    """How the user runs fedke, with the --home that they gave, for commands that they can paste."""
    fedke = os.environ.get("FEDKE_COMMAND", "fedke")
    if not home:
        return fedke
    import shlex

    return f"{fedke} --home {shlex.quote(home)}"


def emit(result: Result, as_json: bool) -> None:
    if as_json:
        import json

        print(json.dumps(result.value), flush=True)
    else:
        sys.stdout.writelines(plain(line) + "\n" for line in result.lines)
        sys.stdout.flush()


def tell(message: str) -> None:
    """Progress, questions and errors go to standard error, so that standard output holds only the result."""
    print(plain(message), file=sys.stderr, flush=True)


def confirm(question: str, preview: Iterable[str] = ()) -> None:
    for line in preview:
        tell(line)
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if not sys.stdin.isatty():
        tell("")
        raise FedkeError("Nothing was done, as there is no terminal to ask. Add --yes to go ahead.")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise FedkeError("Nothing was done.")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
