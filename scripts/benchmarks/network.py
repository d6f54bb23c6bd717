"""Catching up, spreading a unit, idling, and the pool rule's worst case."""

import itertools
import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import psutil

from fedke.node.client import NotFound

from .measure import Node, megabytes, seconds, spread, timed, wait_for
from .search import asking
from .source import recombined

_PEERS, _MESSAGES = 8, 40


@contextmanager
def _module(name, *arguments):
    command = [sys.executable, "-m", f"{__package__}.{name}", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(folder, prepared):
    """Yields a ticket to a copy of this source, which a joiner's own records would otherwise change."""
    copy = shutil.copytree(prepared, folder / "source")
    with _module("source", copy) as process:
        yield json.loads(process.stdout.readline())
    shutil.rmtree(copy)


def await_units(node, units):
    wait_for(lambda: node.client.status()["units"] >= units, pause=0.2)


def catch_up(folder, sources, sizes):
    """A new node each time, timed from its start until every unit is verified, indexed and folded."""
    for size in sizes:
        prepared = sources.get(
            f"plain-{size}", lambda units, size=size: itertools.islice(recombined(units), size)
        )
        with serving(folder, prepared) as ticket, Node(folder / "joiner") as node:
            taken = seconds(lambda size=size: await_units(node.start(ticket), size))
            yield (
                size,
                {
                    "seconds": taken,
                    "a second": size / taken,
                    "CPU seconds": node.cpu_seconds(),
                    "memory": megabytes(node.process.pid),
                },
            )
        shutil.rmtree(node.home)


def under_load(folder, lessons, queries):
    """Query times on a node that is idle, adding in bulk, learning in bulk, and catching up."""
    runs = [
        {"task": lesson["task"], "steps": [
            {"action": "make", "observation": f"ValueError: {lesson['task']}", "failed": True},
            {"action": f"pip install package{number}"},
            {"action": "make", "observation": lesson["workflow"][0]},
        ]}
        for number, lesson in enumerate(lessons[:1000])
    ]  # fmt: skip
    with Node(folder / "fedke").start() as node:
        units = min(node.client.status()["units"], 20_000)
        with asking(node, queries) as idle:
            time.sleep(10)
        with asking(node, queries) as adding:
            node.client.add(lessons)
        with asking(node, queries) as learning:
            node.client.learn(runs)
        with (
            Node(folder / "busy").start(node.client.invite()["ticket"]) as joiner,
            asking(joiner, queries) as joining,
        ):
            await_units(joiner, units)
    return {"idle": idle, "adding": adding, "learning": learning, "catching up": joining}


def spreading(folder, lessons):
    with ExitStack() as stack:
        first = stack.enter_context(Node(folder / "peer").start())
        tickets = (first.client.invite()["ticket"] for _ in range(_PEERS - 1))
        others = [
            stack.enter_context(Node(folder / f"peer{n}").start(ticket)) for n, ticket in enumerate(tickets)
        ]
        wait_for(lambda: all(node.client.status()["peers"] == _PEERS - 1 for node in others), pause=0.5)
        time.sleep(3)

        def has(node, unit):
            try:
                return node.client.history(unit) is not None
            except NotFound:
                return False

        def publish(lesson):
            [unit] = first.client.add(lesson)["ids"]
            for node in others:
                wait_for(lambda node=node: has(node, unit), pause=0.002)

        times = [time.sleep(0.25) or seconds(publish, lesson) for lesson in lessons[:_MESSAGES]]
        # The eight that it is connected to.
        stack.enter_context(Node(folder / "ninth").start(first.client.invite()["ticket"]))
        time.sleep(10)
        idle = psutil.Process(first.process.pid).cpu_percent(interval=20)
    return {"publish": spread(times), "bare GossipSub": _bare_gossip(), "idle percent of a core": idle}


def _bare_gossip():
    with ExitStack() as stack:
        peers, addresses = [], []
        for _ in range(_PEERS):
            peers.append(stack.enter_context(_module("bare_gossip", *addresses)))
            addresses.append(peers[-1].stdout.readline().strip())
        times = []
        time.sleep(3)
        for _ in range(_MESSAGES):
            time.sleep(0.25)
            sent = time.time()
            print(file=peers[0].stdin, flush=True)
            times.append(max(float(peer.stdout.readline()) for peer in peers) - sent)
    return spread(times)


def near_copies(folder, sizes=(1000, 10_000)):
    """Rewordings of one lesson, which all fold; then feedback that changes their representative."""
    words = [
        ("Fix", "Repair", "Resolve", "Mend", "Correct"), ("a", "the"), ("failing build", "broken build"),
        ("Check", "Verify", "Confirm", "Validate"), ("the cache folder", "the cache directory"),
        ("Remove", "Delete", "Erase", "Discard"), ("the old", "the stale", "the outdated", "the obsolete"),
        ("Run", "Rerun", "Execute", "Invoke"), ("the tests", "the tests again"),
    ]  # fmt: skip
    lessons = [
        {
            "task": " ".join(w[:3]),
            "workflow": [" ".join(w[3:5]), " ".join(w[5:7]) + " files", " ".join(w[7:])],
        }
        for w in itertools.product(*words)
    ]
    for size in sizes:
        with Node(folder / f"copies{size}").start() as node:
            figures = {
                "add seconds": seconds(node.client.add, lessons[:size]),
                "pool": node.client.status()["pool"],
            }
            with Node(folder / f"judge{size}").start(node.client.invite()["ticket"]) as judge:
                figures["catch-up seconds"] = seconds(await_units, judge, size)
                figures["query"] = timed(judge.client.query, ["Fix a failing build"] * 20)
                receipt = judge.client.query("Fix a failing build", k=1)["receipt"]
                figures["flip seconds"] = seconds(judge.client.feedback, receipt, "failure")
        yield size, figures
