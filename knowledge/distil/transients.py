"""Values in a command that exist only in one run, such as a process's id, and where the run read them.

Repeating such a command elsewhere would hit whatever has that id there.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .actions import Action
from .shell import Command, unquote
from .words import vocabulary

TOKEN = re.compile(r"(?<![\w.-])\w[\w-]*+(?!\.\w)")
_HEX_ID = re.compile(r"(?:[\w-]{1,60}-)?(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{7,64}(?:-\w{1,12}){0,4}")
_SHORT_ID_CHARS = range(4, 13)
_LABELLED = re.compile(r"(?:\b(?i:p?pid|process|job|(?:\w{1,20}_)?id)|[a-z]I[dD])[ \"':=#(\[]{1,4}(\d++)")
_ID_HEADING = re.compile(r"(?i:p?pid|(?:job|run|\w+_)?id)")
_HEADING_LINES = 3
_PRINTS_NO_ID = vocabulary("true sleep echo printf")


class _Kind(NamedTuple):
    slot: str
    command: str  # How the command starts.
    value: str  # Which of its later words are the id.
    must_be_read: bool = False  # A name that no output gave may be the project's own, and the same next time.


_KINDS = (
    _Kind("<job_id>", r"kill|fg|bg|wait|disown", r"%(\d+)"),
    _Kind("<pid>", r"kill|taskkill|stop-process|renice|wait|pstree|jstack|jcmd|pwdx", r"(\d+)"),
    _Kind("<pid>", r"(?:ps|strace|gdb|lldb|lsof|py-spy|prlimit).* (?:-p|--pid)", r"(\d+)"),
    _Kind(
        "<job_id>", r"scancel|scontrol|qdel|bkill|atrm|lprm|cancel|gh run \w+", r"(\d[\d_]*)(?:\.[\w.-]+)?"
    ),
    _Kind(
        "<container>",
        r"(?:docker|podman|nerdctl)(?: container)? (?:stop|kill|rm|restart|start|exec|logs)",
        r"([0-9a-f]{4,}|[a-z0-9]+[_-][\w-]+)",
        must_be_read=True,
    ),
    _Kind("<pod>", r"kubectl|oc", r"(?:pods?/)?([\w-]+-[b-df-hj-np-tv-z2-9]{5})", must_be_read=True),
)
_TAKE_A_NUMBER = vocabulary("-s -n -t --signal --time --tail")


class Transient(NamedTuple):
    slot: str
    source: Action | None


class _Sighting(NamedTuple):
    source: Action
    is_id: bool  # By its shape, or because the output calls it one.


def transients(actions: list[Action]) -> dict[tuple[str, ...], dict[str, Transient]]:
    """For each command's words, the values among them that another run must look up for itself."""
    found: dict[tuple[str, ...], dict[str, Transient]] = {}
    lines = [" ".join(action.command.words) if action.command else "" for action in actions]
    wanted = {token for line in lines for token in TOKEN.findall(line)}
    sightings: dict[str, _Sighting] = {}
    chosen: set[str] = set()  # Typed before any output showed them.
    for index, (action, line) in enumerate(zip(actions, lines, strict=True)):
        typed = set(TOKEN.findall(line))
        chosen |= typed - sightings.keys()
        read = {token: sightings[token] for token in typed - chosen}
        if command := action.command:
            values = {token: Transient("<id>", seen.source) for token, seen in read.items() if seen.is_id}
            for token, kind in _operand_ids(command):
                if token in read or not kind.must_be_read:
                    seen = sightings.get(token)
                    values[token] = Transient(kind.slot, seen.source if seen else None)
            found[tuple(command.words)] = values
        # In `lsof -i :80 || true`, the line's output is kept with its last command.
        is_silent = action.command and action.command.program in _PRINTS_NO_ID
        source = actions[index - 1] if is_silent and index and not actions[index - 1].output else action
        for token, is_id in _tokens_in(action.output, wanted).items():
            if token not in typed:
                sightings[token] = _Sighting(source, is_id)
    return found


def _operand_ids(command: Command) -> Iterator[tuple[str, _Kind]]:
    words = [command.program, *map(unquote, command.core[1:])]
    for kind in _KINDS:
        if re.match(rf"(?:{kind.command})(?: |$)", " ".join(words[:8]), re.IGNORECASE):
            for before, word in pairwise(words):
                if before not in _TAKE_A_NUMBER and (value := re.fullmatch(kind.value, word[:200])):
                    yield value[1], kind


def _tokens_in(output: str, wanted: set[str]) -> dict[str, bool]:
    """Those that some command holds, and whether each is an id. Other numbers are sizes, ports or modes."""
    tokens = set(TOKEN.findall(output))
    hexadecimal = set(filter(_HEX_ID.fullmatch, tokens))
    ids = hexadecimal | {token[:size] for token in hexadecimal if token.isalnum() for size in _SHORT_ID_CHARS}
    # A small number would be mistaken for any count that happens to equal it.
    ids.update(number for number in (*_LABELLED.findall(output), *_id_column(output)) if len(number) > 2)
    return {token: token in ids for token in (tokens | ids) & wanted}


def _id_column(output: str) -> Iterator[str]:
    rows = [line.replace("|", " ").split() for line in output.splitlines()]
    headings = (heading for row in rows[:_HEADING_LINES] for heading in enumerate(row))
    columns = (at for at, name in headings if _ID_HEADING.fullmatch(name))
    if (column := next(columns, None)) is not None:
        yield from (row[column] for row in rows if len(row) > column and row[column].isdigit())
