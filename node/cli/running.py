"""Commands that run a node: start, stop, status and demo."""

import argparse
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..client import Client
from ..errors import NodeNotRunning, Unavailable
from ..home.paths import Home
from ..home.projects import home_of
from .command import Arguments, Result, command, counted, emit, option, program, switch, tell
from .printing import Json, how_to_join, short, table

_ANSWER_SECONDS = 10
_CLOSING_SECONDS = 120  # A node finishes the requests under way before it closes its files.
_SETTINGS = (
    option(
        "--listen",
        action="append",
        metavar="ADDRESS",
        help="where peers connect: PORT, IP:PORT or a multiaddr (default: 0.0.0.0:7341)",
    ),
    option(
        "--announce", action="append", metavar="ADDRESS", help="HOST:PORT or a multiaddr, to give peers first"
    ),
    option("--model", help="the embedding model to found with, or a folder that holds the network's"),
    option("--llm", metavar="MODEL", help="distil with this litellm model; `none` to stop"),
    option("--llm-api-base", metavar="URL", help="where that model is served, for a local server"),
    option("--llm-max-tokens", type=int, metavar="N", help="room for its reply, thinking included"),
    option("--own-model", action=argparse.BooleanOptionalAction, help="agents' own models write the lessons"),
    option("--daily-tokens", type=int, metavar="N", help="the most that they spend a day (default: 200000)"),
    option(
        "--stops", action=argparse.BooleanOptionalAction, help="a person's rule may stop a call (default)"
    ),
    option(
        "--share-api", metavar="HOST:PORT", help="also serve holders of access keys here, over TLS; or `none`"
    ),
    option("--api-port", type=int, metavar="PORT", help="the loopback port of the HTTP API (default: any)"),
    option("--review", action=argparse.BooleanOptionalAction, help="hold lessons until you approve them"),
    option(
        "--holdout",
        type=float,
        metavar="SHARE",
        help="the share of tasks that get no guidance, as a baseline",
    ),
)


@command(
    option(
        "--bootstrap",
        nargs="+",  # Mail and chat break a long ticket with spaces.
        metavar="ADDRESS",
        help="a ticket, or a multiaddr of a network that this node may enter",
    ),
    switch("--detach", "run in the background, and return once the node answers"),
    switch("--open", "found a network that anyone may join"),
    *_SETTINGS,
)
def start(arguments: Arguments) -> Result | None:
    """Found a network, join one, or resume. Settings given here are remembered."""
    home = home_of(arguments.home)
    names = (names[0].removeprefix("--").replace("-", "_") for names, _ in _SETTINGS)
    flags = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if "model" in flags and Path(flags["model"]).is_dir():
        flags["model"] = str(Path(flags["model"]).absolute())
    # Other users can read a command line, and a ticket is a secret.
    from_environment = os.environ.get("FEDKE_BOOTSTRAP") or None
    bootstrap = " ".join(arguments.bootstrap) if arguments.bootstrap else from_environment
    launch: dict[str, Any] = {"bootstrap": bootstrap, "open": arguments.open, "flags": flags}
    if arguments.detach:
        from ..daemon.detach import start_detached

        return _started(arguments, start_detached(home, launch, tell))
    from ..daemon.process import Launch, run

    run(home, Launch(**launch), tell, lambda how: emit(_started(arguments, how), arguments.json))
    return None


def _about_spending(writer: Json, fedke: str) -> list[str]:
    if not writer["enabled"]:
        return [writer["notice"]] if writer["notice"] else []
    return [
        f"Your agents' own models write the lessons, spending up to {writer['daily_tokens']:,} tokens a day. "
        f"`{fedke} start --no-own-model` turns that off."
    ]


def _kind(state: Json) -> str:
    return "open" if state["open"] else "private"


def _started(arguments: Arguments, how: str) -> Result:
    home, detached = home_of(arguments.home), arguments.detach
    with Client(home.folder) as client:
        state = client.status()
        ticket = client.invite()["ticket"] if how == "founded" else None
    fedke, network, kind = program(arguments.home), short(state["network"]), _kind(state)
    lines = [
        {
            "founded": f"Founded a new {kind} network, {network}. This node is its founder: "
            f"keep its key safe with `{fedke} backup FILE`.",
            "joined": f"Joined the {kind} network {network}. Its lessons are on their way.",
            "resumed": f"Resumed in the network {network}, with {counted(state['units'], 'unit')}.",
        }[how],
        f"Node {state['id']} runs in {home.folder}.",
        *_about_spending(state["writer"], fedke),
        *state["warnings"],
    ]
    if ticket:
        lines += ["", *how_to_join(ticket, "one use, within 7 days", state["addresses"], by_setup=False)]
    next_steps = [
        (f"{fedke} learn RUN.json", "distil an agent's log into lessons"),
        (f'{fedke} query "TASK OR ERROR"', "search every member's lessons"),
        (f"{fedke} ui", "open the dashboard"),
        *([(f"{fedke} review", "approve lessons, which wait until you do")] if state["review"] else []),
        *([(f"{fedke} invite", "get a ticket for another machine")] if state["founder"] else []),
        (f"{fedke} stop" if detached else "Ctrl-C", "stop the node"),
    ]
    lines += [
        "",
        "Next:" if detached else "Next, in another terminal:",
        *(f"  {row}" for row in table(next_steps)),
    ]
    return Result({**state, "started": how, "ticket": ticket}, lines)


@command()
def stop(arguments: Arguments) -> Result:
    """Stop the node, and wait until it has closed its files. Hooks do not start it again."""
    Home(arguments.home).standby.unlink(missing_ok=True)
    with _unless_frozen(arguments) as client:
        if client.local_home:  # Also for one that has crashed, which the next hook would start again.
            client.home.mark_stopped()
        client.call("stop")
        client.close()
        deadline = time.monotonic() + _CLOSING_SECONDS
        while client.home.is_owned():
            if time.monotonic() > deadline:
                raise Unavailable(f"The node has not closed its files after {_CLOSING_SECONDS} s.")
            time.sleep(0.02)
    return Result({"stopped": True}, ["Stopped."])


@command()
def status(arguments: Arguments) -> Result:
    """Show the node's id, addresses, peers and pool."""
    with _unless_frozen(arguments) as client:
        state = client.status()
    return Result(state, _status_lines(state))


@contextmanager
def _unless_frozen(arguments: Arguments) -> Iterator[Client]:
    """These commands are how a person finds a frozen node, so they must not wait for it."""
    with Client(arguments.home, timeout=_ANSWER_SECONDS) as client:
        try:
            yield client
        except NodeNotRunning:
            raise
        except Unavailable as error:
            pid = None
            with suppress(OSError, ValueError):
                pid = client.local_home and json.loads(client.home.api.read_bytes()).get("pid")
            if not pid:
                raise
            advice = f"If it stays frozen, `kill -KILL {pid}` ends it, and loses nothing that it confirmed."
            raise Unavailable(f"{error}\n{advice}") from error


def _status_lines(state: Json) -> Iterator[str]:
    network = f"{short(state['network'])}, {_kind(state)}, {counted(state['members'], 'member')}"
    yield from table(
        [
            ("id", state["id"]),
            ("network", network + (", founded by this node" if state["founder"] else "")),
            *(("" if number else "addresses", address) for number, address in enumerate(state["addresses"])),
            ("peers", f"{state['peers']} connected, {state['peers_in_sync']} in sync"),
            *(
                [("fetching", f"{counted(left, 'record')} or more to come")]
                if (left := state.get("to_fetch"))
                else []
            ),
            *([("indexing", f"{counted(left, 'record')} to go")] if (left := state.get("to_index")) else []),
            ("units", f"{state['units']:,} live, {state['pool']:,} in the pool"),
            ("digest", state["digest"]),
            ("model", state["model"]),
            *(
                [("review", f"{counted(state['pending'], 'lesson')} waiting")]
                if state["review"] or state["pending"]
                else []
            ),
        ]
    )
    writer = state["writer"]
    spent = (
        f"{writer['tokens_today']:,} of {writer['daily_tokens']:,} tokens today, {writer['queued']:,} queued"
    )
    yield f"writer     agents' own models: {spent if writer['enabled'] or writer['tokens_today'] else 'off'}"
    if writer["error"]:
        yield f"           {writer['error']}"
    llm = state["llm"]
    if llm["model"] or llm["queued"] or llm["failed"]:
        yield (
            f"llm        {llm['model'] or 'none'}: {llm['queued']:,} queued, {llm['failed']:,} failed; "
            f"{llm['prompt_tokens']:,} prompt and {llm['reply_tokens']:,} reply tokens spent"
        )
        yield from (f"           {error}" for error in llm["errors"])
    yield from (f"Warning: {warning}" for warning in state["warnings"])


@command()
def demo(arguments: Arguments) -> Result:
    """Watch four nodes on this machine teach each other. Needs no key, and leaves nothing behind."""
    from ..demo.story import run_demo

    say = tell if arguments.json else lambda line: emit(Result(None, [line]), as_json=False)
    return Result(run_demo(say), [f"`{program()} start --detach` starts a node of your own."])
