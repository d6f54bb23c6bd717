"""Three nodes each learn another framework's run, and a fourth that joins late answers from all of them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..cli.printing import lesson, short
from ..client import Client
from ..errors import FedkeError

_RUNS = Path(__file__).parent / "runs"
_QUESTION = "pandas says read_csv got an unexpected keyword argument error_bad_lines"
_PATIENCE_SECONDS = 60


def run_demo(say: Callable[[str], None]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="fedke-demo-") as folder, ExitStack() as running:
        nodes: dict[str, Client] = {}

        def start(name: str) -> None:
            ticket = nodes["A"].invite()["ticket"] if nodes else None
            nodes[name] = _start(Path(folder, name), ticket, running)
            began = "joins with a ticket from A" if ticket else "founds a private network"
            say(f"   {name} {began}, as {nodes[name].status()['id']}")

        say("1. Three nodes start, each a process of its own on this machine.")
        for name in "ABC":
            start(name)

        say("\n2. Each learns from a different agent's run. Only the lessons leave it.")
        published = 0
        for name, file in zip("ABC", sorted(_RUNS.iterdir()), strict=True):
            for run in nodes[name].learn(file)["trajectories"]:
                say(f"   {name} reads a run of {run['actions']} actions, in the {run['format']} format:")
                published += len(run["units"])
                for line in (line for unit in run["units"] for line in lesson(unit, indent="     ")):
                    say(line)

        say("\n3. A fourth node joins late, and catches up.")
        start("D")
        states = _converged(nodes, published)
        for name, state in states.items():
            say(f"   {name} has {state['units']} units, digest {short(state['digest'])}")

        say(f"\n4. D never saw a run. Its agent asks: {_QUESTION}")
        results = nodes["D"].query(_QUESTION)["results"]
        names = {state["id"]: name for name, state in states.items()}
        for unit in results:
            for line in (*lesson(unit, indent="   "), f"       Learned by {names[unit['author']]}."):
                say(line)
    say(
        "\nThe nodes have stopped, and their folders are gone. `fedke start --detach` starts one of your own."
    )
    return {
        "digests": {name: state["digest"] for name, state in states.items()},
        "query": _QUESTION,
        "results": results,
    }


def _start(home: Path, ticket: str | None, running: ExitStack) -> Client:
    command = [sys.executable, "-P", "-m", "fedke.node", "start", "--json", "--home", str(home)]
    command += ["--listen", "/ip4/127.0.0.1/tcp/0"]
    # The user's own settings, such as a language model or a fixed port, are not for these nodes.
    environment = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith("FEDKE_") or k in ("FEDKE_CACHE", "FEDKE_MODEL")
    }
    environment["FEDKE_BOOTSTRAP"] = ticket or ""
    node = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment))
    running.callback(node.terminate)
    if not (node.stdout and node.stdout.readline()):
        raise FedkeError("The demo's node did not start.")
    return running.enter_context(Client(home))


def _converged(nodes: dict[str, Client], units: int) -> dict[str, Any]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        states = {name: node.status() for name, node in nodes.items()}
        if {(state["digest"], state["units"]) for state in states.values()} == {
            (states["A"]["digest"], units)
        }:
            return states
        time.sleep(0.05)
    raise FedkeError(f"The nodes did not agree within {_PATIENCE_SECONDS} s. Does a firewall block loopback?")
