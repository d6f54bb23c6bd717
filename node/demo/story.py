"""A correction on one node guides an agent on another, and a node that joins late has every lesson."""

import json
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..cli.printing import lesson, short
from ..client import Client
from ..daemon.temporary import converge, start_node

_RUNS = Path(__file__).parent / "runs"
_CORRECTION = _RUNS / "corrected-pnpm.json"
_REPOSITORY = {"repository": ["example.org/acme/web"]}
_COMMAND = "npm install dayjs"
_QUESTION = "pandas says read_csv got an unexpected keyword argument error_bad_lines"


def run_demo(say: Callable[[str], None]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="fedke-demo-") as folder, ExitStack() as running:
        nodes: dict[str, Client] = {}

        def start(name: str) -> None:
            ticket = nodes["A"].invite()["ticket"] if nodes else None
            nodes[name] = start_node(Path(folder, name), ticket, running)
            began = "joins with a ticket from A" if ticket else "founds a private network"
            say(f"   {name} {began}, as {nodes[name].status()['id']}")

        def learn(name: str, file: Path) -> None:
            for run in nodes[name].learn(file)["trajectories"]:
                say(f"   {name} reads a run of {run['actions']} actions, in the {run['format']} format:")
                for line in (line for unit in run["units"] for line in lesson(unit, indent="     ")):
                    say(line)

        say("1. Three nodes start, each a process of its own on this machine.")
        for name in "ABC":
            start(name)

        say("\n2. On A, a person corrects their agent. The rule waits for them, and they approve it.")
        say(f'   "{json.loads(_CORRECTION.read_text())["follow_ups"][0]["text"]}"')
        learn("A", _CORRECTION)
        nodes["A"].approve(*(waiting["id"] for waiting in nodes["A"].pending()))

        say("\n3. B and C each learn a fix from another framework's run. Only the lessons leave them.")
        learn("B", _RUNS / "openai-tool-loop.json")
        learn("C", _RUNS / "smolagents-pandas.json")

        say("\n4. A fourth node joins late, and catches up.")
        start("D")
        converge(list(nodes.values()))
        states = {name: node.status() for name, node in nodes.items()}
        for name, state in states.items():
            say(f"   {name} has {state['units']} units, digest {short(state['digest'])}")

        say(f"\n5. D never saw a run. Its agent, in the same repository, is about to run `{_COMMAND}`:")
        guided = nodes["D"].guide(moment="action", command=_COMMAND, can_stop=True, place=_REPOSITORY)
        for line in guided["text"].splitlines():
            say(f"   {line}")

        say(f"\n6. Later it asks: {_QUESTION}")
        results = nodes["D"].query(_QUESTION)["results"]
        names = {state["id"]: name for name, state in states.items()}
        for unit in results:
            for line in (*lesson(unit, indent="   "), f"       Learned by {names[unit['author']]}."):
                say(line)
    say("\nThe nodes have stopped, and their folders are gone.")
    return {
        "digests": {name: state["digest"] for name, state in states.items()},
        "guidance": guided,
        "query": _QUESTION,
        "results": results,
    }
