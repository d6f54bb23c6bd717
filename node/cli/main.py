"""Parses the command line, runs the command, and prints its result or its error."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..errors import FedkeError
from .command import Command, emit, tell

# Each module's commands, in the order of the help. Only the module of the one that runs is loaded.
GROUPS = {
    "running": ("start", "stop", "status", "demo"),
    "learning": ("learn", "report", "retry", "merge"),
    "writing": ("add", "review", "edit", "retract", "private"),
    "asking": ("query", "guide", "feedback", "flag", "list", "show", "topics"),
    "foreseeing": ("predict", "observe", "foresight"),
    "membership": ("invite", "members", "admin", "revoke", "settings", "leave"),
    "projects": ("init", "access"),
    "hosts": ("mcp", "hook", "connect"),
    "evaluation": ("evaluate",),
    "viewing": ("ui", "completion"),
    "upkeep": ("sync", "doctor", "export", "import", "backup", "restore"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")
        sys.exit(2)


def commands(only: str | None = None) -> list[Command]:
    found = []
    for module, names in GROUPS.items():
        if only is None or only in names:
            declared = vars(import_module(f"{__package__}.{module}")).values()
            by_name = {value.name: value for value in declared if isinstance(value, Command)}
            found += [by_name[name] for name in names if only in (None, name)]
    return found


def parser(offered: Sequence[Command]) -> argparse.ArgumentParser:
    top = _Parser(prog="fedke", description="Shared memory for AI agents, with no server.")
    top.add_argument("--version", action="store_true", help="print the version")
    choices = top.add_subparsers(title="commands", metavar="COMMAND")
    parsers = [top]
    for command in offered:
        parsers.append(choices.add_parser(command.name, help=command.summary, description=command.summary))
        parsers[-1].set_defaults(command=command)
        for names, settings in command.options:
            parsers[-1].add_argument(*names, **settings)
    for each in parsers:
        each.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON value"
        )
        each.add_argument(
            "--home", default=argparse.SUPPRESS, help="the node's folder (default: $FEDKE_HOME)"
        )
    return top


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    top = parser((commands(words[0]) if words else None) or commands())
    arguments = top.parse_args(words, argparse.Namespace(json=False, home=None, command=None))
    if arguments.version:
        from importlib.metadata import version

        print(f"fedke {version('fedke')}")
        return 0
    if arguments.command is None:
        top.print_help()
        return 2
    try:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        result = arguments.command.run(arguments)
        if result:
            emit(result, arguments.json)
        return 0 if result is None or result.ok else 1
    except BrokenPipeError:  # As under `head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (FedkeError, OSError) as error:
        tell(str(error))
        return 1
    except ModuleNotFoundError as error:
        tell(
            f"{error.name} is missing. If fedke is installed as a client only, install it without --no-deps."
        )
        return 1
    except KeyboardInterrupt:
        return 130
