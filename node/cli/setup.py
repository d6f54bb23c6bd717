"""`fedke setup`: from a repository, and perhaps a ticket, to guided assistants.

It works out a plan, shows it, asks, and only then acts. The node comes first, as the step most likely to
fail, so that a bad ticket changes nothing. What it did is noted, and `--undo` takes back only that.
"""

import argparse
import os
from collections.abc import Iterator
from contextlib import suppress

from ..assistants import installer
from ..client import Client
from ..errors import FedkeError
from ..home.paths import Home
from ..home.projects import save_binding
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch, tell
from .hosts import notes_on
from .printing import Json, short
from .service import bring_up, start_afresh
from .setup_learning import offer_to_learn
from .setup_plan import Plan, make_plan, project_folder
from .setup_undo import Journal, undo

_ASSISTANTS = [name for name in installer.HOSTS if name not in ("json", "claude-desktop")]
_CATCH_UP_SECONDS = 10
_OFFERS = "It then offers to learn the rules files and past conversations here, which --yes accepts."


@command(
    option(
        "ticket",
        nargs="*",  # Mail and chat break a long ticket with spaces.
        metavar="TICKET",
        help="from a teammate's `fedke invite` (default: $FEDKE_BOOTSTRAP)",
    ),
    option("--network", metavar="NAME", help="which of this machine's networks, or a name for a new one"),
    option(
        "--assistant",
        action="append",
        choices=[*_ASSISTANTS, "none"],
        metavar="HOST",
        help=f"connect only this one: {', '.join(_ASSISTANTS)} or none (default: all that are installed)",
    ),
    option("--check", metavar="COMMAND", help="a command whose success here means that a task succeeded"),
    option(
        "--review",
        action=argparse.BooleanOptionalAction,
        help="hold what assistants learn here (default: on)",
    ),
    option("--listen", action="append", metavar="ADDRESS", help="where peers connect, as for `start`"),
    switch("--no-learn", "do not offer to learn from rules files and past conversations"),
    switch("--dry-run", "only show what would change"),
    switch("--undo", "take back what setup changed for this repository"),
    YES,
)
def setup(arguments: Arguments) -> Result:
    """Set up this repository. Founds or joins a network, and connects the assistants that are installed."""
    if arguments.home:  # Bindings, and so the assistants' settings, go by the variable alone.
        os.environ["FEDKE_HOME"] = str(Home(arguments.home).folder)
    folder = project_folder()
    if arguments.undo:
        if arguments.ticket:
            raise FedkeError("--undo takes no ticket.")
        return undo(folder, arguments)
    plan = make_plan(folder, arguments)
    changes = list(plan.changes())
    for problem in plan.problems:
        tell(problem)
    offers = [] if arguments.no_learn else [_OFFERS]
    if arguments.dry_run:
        lines = [*(changes or ["Nothing to change."]), *notes_on(*plan.files), *offers]
        return Result({"changes": changes}, lines, ok=not plan.problems)
    if changes:
        for line in ("Setting up will:", *(f"  - {change}" for change in changes), *notes_on(*plan.files)):
            tell(line)
        if not arguments.yes:
            confirm("Go ahead?")
    _carry_out(plan)
    with Client(folder=folder) as client:
        if plan.node in ("join", "resume"):
            # So that the first prompt is guided, and that the rules which a teammate has read are known.
            with suppress(FedkeError):
                client.sync(wait=_CATCH_UP_SECONDS if plan.node == "join" else None)
        learned = [] if arguments.no_learn else list(offer_to_learn(client, plan.binding, arguments.yes))
        state = client.status()
    answer = {
        "folder": str(plan.binding.folder),
        "network": plan.binding.network,
        "home": None if plan.node == "remote" else str(plan.binding.home.folder),
        "assistants": plan.assistants,
        "changes": changes,
        "problems": plan.problems,
    }
    return Result(answer, [*learned, *_summary(plan, state, program(arguments.home))], ok=not plan.problems)


def _carry_out(plan: Plan) -> None:
    home, journal = plan.binding.home, Journal()
    flags = {"listen": plan.listen} if plan.listen else {}
    if plan.node == "upgrade":
        start_afresh(home, flags)
    elif plan.node not in ("running", "remote"):
        bring_up(home, plan.ticket, flags)
        journal.note_node(plan.binding.network)
    if plan.binding != plan.before:
        journal.note_binding(plan.binding.folder, plan.before)
        save_binding(plan.binding.folder, plan.binding)
    for host in plan.files:
        # Read anew: Claude Code rewrites its file all the time, and the person may have been slow to answer.
        files = installer.plan(host)
        if not installer.is_connected(host):
            journal.note_assistant(host, created=[path for path in files if not path.exists()])
        installer.apply(files)


def _summary(plan: Plan, state: Json, fedke: str) -> Iterator[str]:
    where = "the team's node" if plan.node == "remote" else f"the network {plan.binding.network}"
    size = f"{counted(state['members'], 'member')}, {counted(state['pool'], 'lesson')}"
    yield f"{plan.binding.folder} uses {where} ({short(state['network'])}: {size})."
    yield from state["warnings"]
    if state["writer"]["notice"]:
        yield state["writer"]["notice"]
    if plan.files:
        yield f"Restart these assistants, and they are guided here: {', '.join(plan.assistants)}."
    elif plan.assistants:
        yield f"Guided here: {', '.join(plan.assistants)}."
    else:
        yield f"No assistant is connected. See `{fedke} setup --assistant HOST` and `{fedke} connect --help`."
    if plan.node == "found":
        yield f"This node is the founder: keep its key safe with `{fedke} backup FILE`."
        yield f"`{fedke} invite` makes a ticket, with which a teammate runs `fedke setup TICKET`."
    if plan.node == "remote":
        yield "Assistants reach that node only if FEDKE_ACCESS is set where you start them."
    elif plan.binding.review:
        yield f"What is learned here waits for `{fedke} review`."
    yield f"`{fedke} setup --undo` takes this back."
