"""Parses the command line, runs the command, and prints its result or its error."""

import argparse
import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import pairwise
from typing import NoReturn

from ..errors import FedkeError
from .command import Arguments, Command, capitalised, emit, program, tell

# Each module's heading and commands, in the help's order. Only the module of the one that runs is loaded.
GROUPS = {
    "setup": ("Begin", ("setup",)),
    "running": ("Run a node", ("start", "stop", "status", "demo")),
    "service": ("Keep it running", ("service", "restart")),
    "learning": ("Learn from runs", ("learn", "report", "retry", "merge")),
    "writing": ("Write and withdraw lessons", ("add", "edit", "pin", "retract", "private")),
    "reviewing": ("Decide on lessons", ("review", "prune")),
    "asking": ("Use the pool", ("query", "guide", "feedback", "flag", "list", "show", "topics")),
    "foreseeing": ("Foresight", ("predict", "observe", "foresight")),
    "membership": ("The network", ("invite", "tickets", "members", "admin", "revoke", "settings", "leave")),
    "projects": ("Projects and remote clients", ("init", "access")),
    "hosts": ("Assistants", ("mcp", "hook", "connect")),
    "evaluation": ("Experiments", ("evaluate",)),
    "viewing": ("See what it does", ("effect", "told", "ui", "completion")),
    "upkeep": ("Upkeep", ("sync", "doctor", "export", "import", "backup", "restore")),
}
_NAMES = [name for _, names in GROUPS.values() for name in names]
_OTHER_WORDS = {"join": "start --bootstrap TICKET", "search": "query", "dashboard": "ui", "peers": "members"}
_ABOUT = "Shared memory for AI agents, with no server."


def _refuse(fault: str, prog: str = "fedke") -> NoReturn:
    tell(f"{fault} See `{prog} --help`.")
    sys.exit(2)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _refuse(f"{capitalised(message)}.", self.prog)

    def format_help(self) -> str:
        return _overview() if self.prog == "fedke" else super().format_help()


def commands(only: str | None = None) -> list[Command]:
    found = []
    for module, (_, names) in GROUPS.items():
        if only is None or only in names:
            declared = vars(import_module(f"{__package__}.{module}")).values()
            by_name = {value.name: value for value in declared if isinstance(value, Command)}
            found += [by_name[name] for name in names if only in (None, name)]
    return found


def parser(offered: Sequence[Command]) -> argparse.ArgumentParser:
    top = _Parser(prog="fedke", description=_ABOUT, allow_abbrev=False)
    top.add_argument("--version", action="store_true", help="print the version")
    choices = top.add_subparsers(metavar="COMMAND")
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


def _overview() -> str:
    """argparse can list commands only under one heading."""
    lines = ["usage: fedke [--version] [--json] [--home HOME] COMMAND ...", "", _ABOUT]
    for heading, names in GROUPS.values():
        lines += ["", f"{heading}:"]
        lines += [
            f"  {name:<11} {commands(name)[0].summary.partition('. ')[0].rstrip('.')}" for name in names
        ]
    return "\n".join([*lines, "", "`fedke COMMAND --help` says more. Begin with `demo`, or `setup`.\n"])


def _parse(words: list[str]) -> Arguments:
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    bare = (word for before, word in pairwise(["", *words]) if word[:1] != "-" and before != "--home")
    name = next(bare, None)
    if name is not None and name not in _NAMES:
        _refuse(f"There is no command {_quoted(name)}.{_suggestion(_OTHER_WORDS.get(name), name, _NAMES)}")
    offered = commands(name) if name else []
    defaults = argparse.Namespace(json=False, home=None, command=None)
    arguments, strays = parser(offered).parse_known_args(words, defaults)
    if strays:
        known = [names[0] for command in offered for names, _ in command.options] + ["--json", "--home"]
        meant = "--bootstrap TICKET" if name == "start" and strays[0].startswith("fedke1") else None
        prog = f"fedke {name}" if name else "fedke"
        _refuse(f"`{prog}` does not take {_quoted(strays[0])}.{_suggestion(meant, strays[0], known)}", prog)
    return arguments


def _quoted(word: str) -> str:
    """Cut short, since it may be a ticket, which is a secret."""
    return repr(word if len(word) <= 30 else f"{word[:12]}…")


def _suggestion(meant: str | None, typed: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = [meant] if meant else get_close_matches(typed[:30], list(known), n=1, cutoff=0.7)
    return f" Did you mean `{close[0]}`?" if close else ""


def _advice(error: Exception, home: str | None) -> str:
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{error.name} is missing. If fedke is installed as a client only, install it without --no-deps."
        )
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    # Pasted without this --home, the advice would start or stop another node.
    return re.sub(r"(?<=`)fedke(?= (start|restart|stop)\b)", lambda _: program(home), str(error))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    if arguments.version:
        from importlib.metadata import version

        print(f"fedke {version('fedke')}")
        return 0
    if arguments.command is None:
        print(_overview(), end="")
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
    except (FedkeError, OSError, ModuleNotFoundError) as error:
        tell(_advice(error, arguments.home))
        return 1
    except KeyboardInterrupt:
        return 130
    except BaseExceptionGroup as group:  # trio wraps a Ctrl-C that comes while the node starts or stops.
        if group.split(KeyboardInterrupt)[1]:
            raise
        return 130
