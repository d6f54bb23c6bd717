"""Commands with which a person decides on lessons: review, and prune."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..client import Client
from ..errors import FedkeError
from .changes import CHANGES, changes_given, changes_in_editor
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch, tell
from .printing import Json, added, headline, lesson, short

_KEYS = "[a]pprove  [r]eject  [e]dit  [s]kip  [q]uit "


@command(
    option(
        "action",
        nargs="?",
        choices=["approve", "reject", "list"],
        help="without it, go through them with one key each; with no terminal, list them",
    ),
    option("ids", nargs="*", metavar="ID", help="of waiting lessons"),
    switch("--all", "every lesson of this node's that waits; never other members' risky advice"),
    *CHANGES,
)
def review(arguments: Arguments) -> Result:
    """Approve or reject the lessons that wait for a person."""
    client = Client(arguments.home)
    if arguments.action in (None, "list"):
        waiting = [*client.pending(), *client.risky()]
        if (
            waiting
            and not (arguments.action or arguments.json)
            and sys.stdin.isatty()
            and sys.stderr.isatty()
        ):
            return _one_by_one(client, waiting)
        advice = f"`{program()} review approve ID` publishes one, and `reject` drops it."
        lines = [line for item in waiting for line in (*_described(item), "")]
        return Result(waiting, [*lines, advice] if waiting else ["Nothing waits for review."])
    if bool(arguments.ids) == arguments.all:
        raise FedkeError(f"Give the ids to {arguments.action}, or --all.")
    ids = arguments.ids or [unit["id"] for unit in client.pending()]
    if arguments.action == "approve":
        changes = changes_given(arguments, lambda: _waiting(client, ids))
        return added(client.approve(*ids, **changes))
    answer = client.reject(*ids)
    return Result(answer, [f"Rejected {counted(len(answer['ids']), 'lesson')}."])


def _waiting(client: Client, ids: list[str]) -> Json:
    return next((item for item in client.pending() if item["id"].startswith(tuple(ids))), {})


def _described(item: Json) -> Iterator[str]:
    yield from lesson(item)
    if names := [name for name in (item["framework"], *item.get("tools", ())) if name]:
        yield f"    Names that go with it: {', '.join(names)}"
    if other := item.get("other"):
        closing = "." if item["relation"] == "confirms" else ":"
        yield f"    It {item['relation']} {short(other['id'])}{closing}"
        if item["relation"] != "confirms":
            yield from lesson(other, indent="      ")
    if "state" not in item:
        yield "    Another member published it. No agent here gets it until you approve."


def _one_by_one(client: Client, waiting: list[Json]) -> Result:
    done: Counter[str] = Counter()
    for number, item in enumerate(waiting, 1):
        tell(f"\n{number} of {len(waiting)}")
        for line in _described(item):
            tell(line)
        decision = _decide(client, item)
        if decision == "quit":
            break
        done[decision] += 1
    left = len(waiting) - done["approved"] - done["rejected"]
    return Result(
        dict(done), [f"Approved {done['approved']}, rejected {done['rejected']}; {left} still waiting."]
    )


def _decide(client: Client, item: Json) -> str:
    while True:
        try:
            match _key(_KEYS):
                case "a" | "y":
                    client.approve(item["id"])
                    return "approved"
                case "r" | "n":
                    client.reject(item["id"])
                    return "rejected"
                case "e":
                    client.approve(item["id"], **changes_in_editor(item))
                    return "approved"
                case "s" | " ":
                    return "skipped"
                case "q" | "\x04" | "":
                    return "quit"
        except FedkeError as error:
            tell(str(error))


def _key(question: str) -> str:
    """Whatever was typed before the lesson showed is dropped, so that a double press decides only one."""
    import os
    import termios
    import tty

    terminal = sys.stdin.fileno()
    settings = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSAFLUSH)
        print(question, end="", file=sys.stderr, flush=True)
        # An arrow key sends ESC [ A, which must not read as "a".
        return os.read(terminal, 32).decode(errors="replace")[:1].lower()
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, settings)
        tell("")


@command(
    switch("--stale", "those that are withdrawn or replaced, or that nobody has followed lately"),
    switch("--unused", "those that nobody has ever followed or confirmed"),
    switch("--conflicts", "the older of two that give different advice for one situation"),
    option("--days", type=int, metavar="N", help="for --stale and --unused (default: 90)"),
    option("--keep", action="append", default=[], metavar="ID", help="leave this one; may be repeated"),
    switch("--dry-run", "only list what would go"),
    YES,
)
def prune(arguments: Arguments) -> Result:
    """Retract lessons that have had their day; by default, the first release's junk. It asks first."""
    client = Client(arguments.home)
    kinds = [kind for kind in ("stale", "unused", "conflicts") if getattr(arguments, kind)]
    kept = tuple(client.show(id_)["id"] for id_ in arguments.keep)  # A mistyped id must not spare nothing.
    found = [each for each in client.junk(*kinds, days=arguments.days) if each["unit"]["id"] not in kept]
    me = next(member for member in client.members() if member["you"])
    own = [each for each in found if me["role"] in ("founder", "admin") or each["unit"]["author"] == me["id"]]
    lines = [line for each in own for line in (*lesson(each["unit"]), f"    {each['reason']}", "")]
    others = len(found) - len(own)
    rest = [f"{counted(others, 'other')} can be pruned only by their authors or an admin:"] if others else []
    rest += [f"  {headline(each['unit'])}" for each in found if each not in own]
    answer: dict[str, Any] = {"found": own, "not_permitted": others, "retracted": []}
    if not own or arguments.dry_run:
        return Result(answer, [*lines, f"{counted(len(own), 'lesson')} would be retracted.", *rest])
    if not arguments.yes:
        confirm(f"Retract {counted(len(own), 'lesson')} on every peer? --keep ID spares one.", lines)
    ids = [each["unit"]["id"] for each in own]
    answer["retracted"] = client.retract(*ids, alone=True)["units"]
    return Result(
        answer, [*map(headline, answer["retracted"]), f"Retracted {counted(len(ids), 'lesson')}.", *rest]
    )
