"""From a ticket to a guided assistant, and what a hook then costs around each tool call.

fedke is copied into an empty environment, since an editable install slows Python's own start, which would
flatter the ratios.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
import venv
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from fedke.node.client import Client
from tests.hosts.laptop import Conversation, context
from tests.hosts.newcomer import Newcomer

ROOT = Path(__file__).parents[2]
RULE = "- Always use `pnpm` to install packages, never `npm install`.\n"


def plain_python(folder):
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for name in ("crypto", "gossip", "knowledge", "node"):
        shutil.copytree(ROOT / name, packages / "fedke" / name)
    subprocess.run([folder / "bin/python", "-m", "compileall", "-q", packages], check=True)
    return folder / "bin/python"


def time_joining(person, ticket):
    began = time.perf_counter()
    person.setup(ticket)
    assert "pnpm" in context(Conversation(person, person.shop).event("SessionStart", source="startup"))
    return time.perf_counter() - began


def time_hooks(person, python, rounds):
    """The cases take turns, so that other load on the machine falls on all alike."""
    hook, alone = [python, "-P", "-m", "fedke.node", "hook"], {"FEDKE_STANDBY": "0"}
    node, times = Client(person.home, folder=person.shop), defaultdict(list)
    for number in range(rounds):
        command = f"git log -{number + 1}"
        before = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(person.shop)}
        before |= {"tool_name": "Bash", "tool_input": {"command": command}}
        after = before | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "commit 1\n" * 20}}
        for name, words, event, variables in (
            ("python -c pass", [python, "-c", "pass"], {}, {}),
            ("before a command", hook, before, {}),
            ("after a command", hook, after, {}),
            ("before, with no standby", hook, before, alone),
            ("after, with no standby", hook, after, alone),
        ):
            began = time.perf_counter()
            done = subprocess.run(
                words, input=json.dumps(event).encode(), env=person.env | variables, capture_output=True
            )
            times[name].append(time.perf_counter() - began)
            assert not done.stderr and b"no guidance" not in done.stdout, done
        began = time.perf_counter()
        node.guide(moment="action", command=command, conversation="direct")
        times["the node's answer alone"].append(time.perf_counter() - began)
    floor = statistics.median(times["python -c pass"])
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name}: median {median * 1000:.1f} ms, {median / floor:.2f}x")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--joins", type=int, default=3)
parser.add_argument("--rounds", type=int, default=100)
parser.add_argument("--cold", action="store_true", help="also join with the model still to be compiled")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:

    def newcomer(name):
        stack.callback((person := Newcomer(Path(scratch, name))).stop)
        return person

    founder = newcomer("founder")
    (founder.shop / "AGENTS.md").write_text(RULE)
    founder.setup()
    for name in [*(f"warm-{n}" for n in range(options.joins)), *(["cold"] if options.cold else [])]:
        joiner = newcomer(name)
        if name == "cold":
            joiner.env["FEDKE_CACHE"] = str(joiner.folder("cache"))
            joiner.env["HF_HOME"] = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        seconds = time_joining(joiner, Client(founder.home).invite()["ticket"])
        print(f"Ticket to guidance, {name}: {seconds:.1f} s (load {os.getloadavg()[0]:.1f})", flush=True)
        joiner.stop()
    time_hooks(founder, plain_python(Path(scratch, "plain")), options.rounds)
    print(f"Load {os.getloadavg()[0]:.1f}")
