"""Commands about who belongs to the network."""

import argparse
import re
from collections.abc import Iterator
from functools import partial

from ..client import Client, NodeNotRunning
from ..errors import SharedSeat
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch, tell
from .printing import Json, how_to_join, table

_MEMBER = option("id", metavar="ID", help="the id that the member's status shows, or its name")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_CONSTANTS = {
    "similarity": "δ: the least cosine between units of one cluster",
    "rate": "η: the weight of the newest report",
    "utility_weight": "λ1",
    "transfer_weight": "λ2",
}


def duration(text: str) -> float:
    if text == "never":
        return 0
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw]?)", text)) or float(found[1]) == 0:
        raise argparse.ArgumentTypeError("give a time such as 30m, 12h or 7d, or never")
    return float(found[1]) * _SECONDS[found[2] or "s"]


@command(
    option("--name", default="", help="what to call the seat; every member sees it"),
    option("--expires", type=duration, metavar="TIME", help="such as 30m, 12h or never (default: 7d)"),
    option(
        "--uses",
        type=int,
        default=1,
        metavar="N",
        help="how many nodes may share the seat, and its one voice",
    ),
    option(
        "--fleet", dest="uses", action="store_const", const=0, help="any number may, as short-lived jobs need"
    ),
)
def invite(arguments: Arguments) -> Result:
    """Make a ticket for one seat. Whoever holds it can join."""
    client = Client(arguments.home)
    answer = client.invite(arguments.name, arguments.uses, arguments.expires)
    uses = counted(arguments.uses, "use") if arguments.uses else "any number of uses"
    until = f"until {answer['expires']}" if answer["expires"] else "with no expiry"
    lines = how_to_join(answer["ticket"], f"{uses}, {until}", client.status()["addresses"], by_setup=True)
    return Result(answer, [*lines, f"To withdraw it: {program(arguments.home)} revoke {answer['seat']}"])


@command()
def tickets(arguments: Arguments) -> Result:
    """List the tickets with which a node can still join."""
    found = Client(arguments.home).tickets()
    if not found:
        return Result(found, ["No ticket is open."])
    rows = [
        (t["seat"], t["name"], f"{t['used']} of {t['uses'] or 'any number'}", t["expires"] or "never")
        for t in found
    ]
    advice = f"To withdraw one: {program(arguments.home)} revoke SEAT"
    return Result(found, [*table([("SEAT", "NAME", "USED", "EXPIRES"), *rows]), advice])


@command()
def members(arguments: Arguments) -> Result:
    """List the members, and who is connected."""
    everyone = Client(arguments.home).members()
    rows = [
        (m["id"], m["name"], m["role"], m["standing"], m["units"], m["joined"][:10], m["link"])
        for m in everyone
    ]
    return Result(everyone, table([("ID", "NAME", "ROLE", "STATE", "UNITS", "JOINED", "LINK"), *rows]))


@command(_MEMBER, switch("--remove", "remove the admin; its acts so far stand"))
def admin(arguments: Arguments) -> Result:
    """Name an admin, who can invite, revoke and retract. Only the founder can."""
    answer = Client(arguments.home).admin(arguments.id, arguments.remove)
    return Result(
        answer, [f"{answer['id']} is now {'an' if answer['role'] == 'admin' else 'a'} {answer['role']}."]
    )


@command(
    _MEMBER,
    switch("--compromised", "also void everything that it ever wrote, its invites included"),
    switch("--accept-late", "on a closed seat: also count what has reached this node since"),
    switch("--dry-run", "only say who and what would go"),
    YES,
)
def revoke(arguments: Arguments) -> Result:
    """Close a member's seat, or that of an unused ticket."""
    client = Client(arguments.home)
    close = partial(client.revoke, arguments.id, arguments.compromised, accept_late=arguments.accept_late)
    if arguments.dry_run:
        plan = close(dry_run=True)
        return Result(plan, [*plan["consequences"], "Nothing was done."])
    if arguments.compromised and not arguments.yes and len((plan := close(dry_run=True))["members"]) > 1:
        confirm("Go on?", plan["consequences"])
        arguments.yes = True
    try:
        answer = close(alone=not arguments.yes)
    except SharedSeat as error:
        confirm(f"{error} Go on?")
        answer = close()
    said = [line.replace("`fedke ", f"`{program(arguments.home)} ") for line in answer["consequences"]]
    return Result(answer, ["Closed the seat.", *said])


@command(
    *(
        option(f"--{name.replace('_', '-')}", type=float, metavar="X", help=text)
        for name, text in _CONSTANTS.items()
    )
)
def settings(arguments: Arguments) -> Result:
    """Show the pool rule's constants. The founder can change them for every peer."""
    answer = Client(arguments.home).settings(**{name: getattr(arguments, name) for name in _CONSTANTS})
    return Result(answer, table((name, value, _CONSTANTS[name]) for name, value in answer.items()))


@command(switch("--wipe", "also delete this node's key and its copy of the records"), YES)
def leave(arguments: Arguments) -> Result:
    """Stop the node and take its home out of the network. What it published stays with the others."""
    from ..home.backup import leave_network

    client = Client(arguments.home)
    try:
        state = client.status()
    except NodeNotRunning:
        state = None
    for warning in _before_leaving(client, state):
        tell(warning)
    if not arguments.yes:
        confirm(
            "Leave, and delete the key and the records for good?" if arguments.wipe else "Leave the network?"
        )
    # Closing a seat that is shared would remove the others too.
    closable = state and not state["founder"] and not _shares_its_seat(client.members())
    if state:
        client.farewell()
        client.stop()
    leave_network(client.home, arguments.wipe)
    kept = (
        "Its key and records are deleted."
        if arguments.wipe
        else f"What it held is kept in {client.home.former}."
    )
    advice = [f"To close its seat, an admin runs: fedke revoke {state['id']}"] if state and closable else []
    return Result({"left": True, "wiped": arguments.wipe}, [f"This node has left. {kept}", *advice])


def _before_leaving(client: Client, state: Json | None) -> Iterator[str]:
    if not (state and (state["members"] == 1 or client.sync()["stored_by"])):
        yield "No peer has confirmed that it holds this node's latest records."
    if not state:
        return
    if state["pending"]:
        yield f"Never published: {counted(state['pending'], 'lesson')} waiting for review."
    if waiting := state["llm"]["queued"] + state["llm"]["failed"]:
        yield f"Never distilled: {counted(waiting, 'run')} waiting for the language model."
    if state["founder"]:
        yield f"This node is the founder. Without its key (`{program()} backup`), nobody can name admins."


def _shares_its_seat(everyone: list[Json]) -> bool:
    [seat] = [member["seat"] for member in everyone if member["you"]] or [None]
    return any(seat and m["seat"] == seat and m["state"] == "active" and not m["you"] for m in everyone)
