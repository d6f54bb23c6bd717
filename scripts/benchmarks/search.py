"""Adding, querying, starting and memory, for fedke and each rival, as one store grows through the sizes."""

import shutil
import threading
from contextlib import contextmanager

from . import guidance, interfaces, recall, rivals
from .measure import Node, megabytes, seconds, spread, timed

_TIMED_ADDS, _QUERIES = 1000, 500


def compare(folder, lessons, unseen, sizes):
    """Yields each size and its figures. Leaves the largest store in `folder`/fedke."""
    held, prose = 0, [unseen.pop() for _ in range(700)]
    with Node(folder / "fedke") as node:
        for size in sizes:
            queries = [unseen.pop()["task"] for _ in range(2 * _QUERIES)]
            asked, others = queries[:_QUERIES], queries[_QUERIES:]
            filling, adding = lessons[held : size - _TIMED_ADDS], lessons[size - _TIMED_ADDS : size]
            node.start().client.add(filling, origin="model")  # What a person adds is not checked for risk.
            ours = {
                "add": len(adding) / seconds(lambda new=adding: node.client.add(new, origin="model")),
                "memory, adding": megabytes(node.process.pid),
            }
            node.stop()
            ours["start"] = seconds(lambda text=others[0]: node.start().client.query(text))
            ours["query"] = timed(node.client.query, asked)
            ours["memory"] = megabytes(node.process.pid)
            ours["interfaces"] = (
                interfaces.through_http(node, others[250:])
                | interfaces.through_client(node, others, [unseen.pop() for _ in range(30)])
                | interfaces.through_mcp(node, others[:200])
                | interfaces.through_processes(node, others)
            )
            ours["interfaces"] |= interfaces.foresight(node, lessons[:1000])
            node.stop()
            # On a copy, so that the rivals are compared on the very same lessons.
            with Node(shutil.copytree(node.home, folder / f"team-{size}" / "home")).start() as team:
                team.client.add(guidance.team_lessons(prose))
                ours["moments"] = guidance.moments(team, prose, others) | guidance.hooks(team, others)
            ours["recall"] = recall.graph_recall(node.home, asked)
            vectors = recall.indexed(node.home)[held : held + len(filling)]
            theirs = {
                name: rivals.measure(
                    name,
                    folder / name,
                    filling[: len(vectors)],
                    vectors,
                    adding,
                    asked[: 30 if name == "mem0" else None],
                )
                for name in rivals.RIVALS
            }
            held = size
            yield size, {"fedke": ours, **theirs}


@contextmanager
def asking(node, queries):
    """Queries 50 times a second while the block runs, and then fills the yielded dict with the times."""
    times, result, done = [], {}, threading.Event()

    def ask():
        while not done.wait(0.02):
            times.append(seconds(node.client.query, queries[len(times) % len(queries)]))

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield result
    finally:
        done.set()
        thread.join()
    result.update(spread(times))
