"""Values in a command that exist only in one run, such as a process's id, and where the run read them.

Repeating such a command elsewhere would hit whatever has that id there.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .actions import Action
from .shell import Command, unquote
from .words import vocabulary

_TOKEN = re.compile(r"(?<![\w.-])\w[\w-]*+(?!\.\w)")
# Not a word, a number, or a name such as ed25519.
_HEX_ID = re.compile(r"(?:[\w-]{1,60}-)?(?![a-f]{0,2}+\d*+\b|[a-f]++\b)[0-9a-f]{7,64}(?:-\w{1,12}){0,4}")
_SHORT_ID_CHARS = range(4, 13)
# An account's id is a setting, and the same in the next run.
_ID = r"(?<!user)(?<!user[ _])(?<!group)(?<!group[ _])id"
_LABELLED = re.compile(
    rf"(?:\b(?i:p?pid|process|job|(?:\w{{1,20}}_)?{_ID})|[a-z](?=I)(?i:{_ID}))[ \"':=#(\[]{{1,4}}(\d++)"
)
_ID_HEADING = re.compile(rf"p?pid|(?:job|run|\w+_)?{_ID}", re.IGNORECASE)
# What comes before a number that is an id: an operand, an option named for one, or a path.
_BEFORE_NUMBER = re.compile(r"(?:^[^-]\S* |(?:id|job|process|run)[ =]|/)$", re.IGNORECASE)
_HEADING_LINES = 3
_PRINTS_NO_ID = vocabulary("true sleep echo printf")


class _Kind(NamedTuple):
    slot: str
    before: str  # The command, up to the id.
    value: str
    takes_several: bool = True
    must_be_read: bool = False  # A name that no output gave may be the project's own, and the same next time.


def _options(switches: str) -> str:
    """Any option but these is presumed to take the next word as its value."""
    return rf"(?: (?:{switches}|-[\w-]++=\S*+)(?= )| -[^ -]\S*+ \S++| --\S++ \S++)*+"


_PID = r"(?![01]$)(\d+)"  # 0 and 1 mean the same everywhere.
_KILL = "kill" + _options(r"-(?![sn] |l )\w+|--")
_DOCKER = r"(?:docker|podman|nerdctl)(?: container)?"
_CONTAINER = r"([0-9a-f]{4,}|[a-z0-9]+[_-][\w-]+)"
_KUBE_OPTIONS = _options("-[itfp]+|--(?:stdin|tty|follow|previous|force)")
_KUBECTL = f"(?:kubectl|oc){_KUBE_OPTIONS}"
_POD = r"(?:pods?/)?([\w-]+-[b-df-hj-np-tv-z2-9]{5})"
_KINDS = (
    _Kind("<job_id>", f"{_KILL}|fg|bg|wait|disown(?: -h)?", r"%(\d+)"),
    _Kind("<pid>", rf"{_KILL}|wait|pwdx|stop-process|renice(?: -n)? [+-]?\d+(?: -p)?", _PID),
    _Kind("<pid>", r"(?:pstree|jstack|jcmd)(?: -\w+)*+", _PID, takes_several=False),
    _Kind(
        "<pid>",
        r"(?:ps|strace|gdb|lldb|lsof|py-spy|prlimit|taskkill|stop-process)(?: \S++)*? (?:-p|--pid|/pid|-id)",
        _PID,
    ),
    _Kind(
        "<job_id>",
        r"(?:scancel|scontrol \w+(?: job)?|qdel|bkill|atrm|lprm|cancel|gh run \w+)"
        + _options("-f|--(?:log|log-failed|failed|exit-status)"),
        r"(\d[\d_]*)(?:\.[\w.-]+)?",
    ),
    _Kind(
        "<container>",
        f"{_DOCKER} (?:stop|kill|rm|restart|start)" + _options("-[afiv]+|--(?:force|volumes|attach)"),
        _CONTAINER,
        must_be_read=True,
    ),
    _Kind(
        "<container>",
        f"{_DOCKER} (?:exec|logs)" + _options("-[dfit]+|--(?:interactive|tty|detach|follow|timestamps)"),
        _CONTAINER,
        takes_several=False,
        must_be_read=True,
    ),
    _Kind(
        "<pod>",
        rf"{_KUBECTL} \w+{_KUBE_OPTIONS}(?: pods?{_KUBE_OPTIONS}|(?= pods?/))",
        _POD,
        must_be_read=True,
    ),
    _Kind(
        "<pod>",
        f"{_KUBECTL} (?:logs|exec|attach|debug|port-forward|rsh){_KUBE_OPTIONS}",
        _POD,
        takes_several=False,
        must_be_read=True,
    ),
)
_Place = tuple[int, str]  # A word's position in its command, and a token in that word.


class Transient(NamedTuple):
    slot: str
    source: Action | None


class _Sighting(NamedTuple):
    source: Action
    is_id: bool  # By its shape, or because the output calls it one.


def transients(actions: list[Action]) -> dict[tuple[str, ...], dict[_Place, Transient]]:
    """For each command's words, the values among them that another run must look up for itself."""
    found: dict[tuple[str, ...], dict[_Place, Transient]] = {}
    lines = [" ".join(action.command.words) if action.command else "" for action in actions]
    wanted = {token for line in lines for token in _TOKEN.findall(line)}
    sightings: dict[str, _Sighting] = {}
    chosen: set[str] = set()  # Typed before any output showed them.
    for index, (action, line) in enumerate(zip(actions, lines, strict=True)):
        typed = set(_TOKEN.findall(line))
        chosen |= typed - sightings.keys()
        read = {token: sightings[token] for token in typed - chosen}
        if command := action.command:
            values = {
                (at, token): Transient("<id>", read[token].source)
                for at, token in _possible_ids(command.words)
                if token in read and read[token].is_id
            }
            for at, token, kind in _operand_ids(command):
                if token in read or not kind.must_be_read:
                    seen = sightings.get(token)
                    values[at, token] = Transient(kind.slot, seen.source if seen else None)
            found[tuple(command.words)] = values
        # In `lsof -i :80 || true`, the line's output is kept with its last command.
        is_silent = action.command and action.command.program in _PRINTS_NO_ID
        source = actions[index - 1] if is_silent and index and not actions[index - 1].output else action
        for token, is_id in _tokens_in(action.output, wanted).items():
            if token not in typed:
                sightings[token] = _Sighting(source, is_id)
    return found


def with_slots(word: str, at: int, values: dict[_Place, Transient]) -> str:
    return _TOKEN.sub(lambda token: value.slot if (value := values.get((at, token[0]))) else token[0], word)


def _possible_ids(words: list[str]) -> Iterator[_Place]:
    """Every token, but for a number that stands where a size, a port or an owner would."""
    for at, word in enumerate(words[1:], 1):
        for token in _TOKEN.finditer(word):
            before = words[at - 1][:40] + " " + word[max(0, token.start() - 40) : token.start()].strip("\"'")
            if not token[0].isdigit() or (
                _BEFORE_NUMBER.search(before) and not word.startswith(":", token.end())
            ):
                yield at, token[0]


def _operand_ids(command: Command) -> Iterator[tuple[int, str, _Kind]]:
    words = [word[:200].replace(" ", "\0") for word in (command.program, *map(unquote, command.core[1:]))]
    line, skipped = " ".join(words), len(command.words) - len(command.core)
    for kind in _KINDS:
        if before := re.match(f"(?:{kind.before}) ", line, re.IGNORECASE):
            first = before[0].count(" ")
            for at in range(first, len(words) if kind.takes_several else first + 1):
                if words[at].startswith("-"):
                    break
                if value := re.fullmatch(kind.value, words[at]):
                    yield skipped + at, value[1], kind


def _tokens_in(output: str, wanted: set[str]) -> dict[str, bool]:
    """Those that some command holds, and whether each is an id. Other numbers are sizes, ports or modes."""
    tokens = set(_TOKEN.findall(output))
    hexadecimal = set(filter(_HEX_ID.fullmatch, tokens))
    short = {token[:size] for token in hexadecimal if token.isalnum() for size in _SHORT_ID_CHARS}
    ids = hexadecimal | {token for token in short if len(token) >= 7}
    # A small number would be mistaken for any count that happens to equal it.
    ids.update(number for number in (*_LABELLED.findall(output), *_id_column(output)) if len(number) > 2)
    return {token: token in ids for token in (tokens | short | ids) & wanted}


def _id_column(output: str) -> Iterator[str]:
    rows = [line.replace("|", " ").split() for line in output.splitlines()]
    headings = (heading for row in rows[:_HEADING_LINES] for heading in enumerate(row))
    columns = (at for at, name in headings if _ID_HEADING.fullmatch(name))
    if (column := next(columns, None)) is not None:
        yield from (row[column] for row in rows if len(row) > column and row[column].isdigit())
