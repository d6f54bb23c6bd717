"""One node joins a very large network, and then guides. Another does the same in a network of 10,000.

Every lesson belongs to one of 1,000 repositories. The agent's own has 1,000 lessons at either size, which is
0.1% of a million: 300 that come with the catch-up, and the 700 rules and fixes that `guidance` adds.
"""

import random
import shutil
import time
from functools import partial
from itertools import islice

from fedke.knowledge.model.scope import Scope

from . import guidance, recall, source
from .measure import Node, megabytes, timed, wait_for
from .network import await_units, serving

SMALL = 10_000
_REPOSITORIES, _OWN = 1000, 300


def scoped(size, units):
    """The agent's repository gets the first of `units`, spread evenly. Its last is the last of all."""
    others, chance = source.recombined(units), random.Random(0)
    for number, own in enumerate(units[:_OWN]):
        for unit in islice(others, (number + 1) * size // _OWN - number * size // _OWN - 1):
            name = f"{guidance.REPOSITORY}-{chance.randrange(1, _REPOSITORIES)}"
            yield source.within(Scope(name, (name,)), unit)
        yield source.within(Scope(guidance.REPOSITORY, (guidance.REPOSITORY,)), own)


def prepare(sources, size):
    return [sources.get(f"scoped-{each}", partial(scoped, each)) for each in (SMALL, size)]


def compare(folder, sources, size, unseen):
    """Yields each group of figures as soon as it has them."""
    times = []
    for count, prepared in zip((SMALL, size), prepare(sources, size), strict=True):
        with Node(folder / "joiner") as node:
            with serving(folder, prepared) as ticket:
                yield f"{count:,}: joining", _join(node, ticket, count)
            found = recall.scoped_recall(node, guidance.REPOSITORY, guidance.project_of(node))
            yield f"{count:,}: recall", {"in the repository": found}
            node.client.add(guidance.team_lessons(unseen[:700]))
            requests = [lesson["task"] for lesson in unseen[700:]]
            everywhere = partial(node.client.query, place={"everywhere": True})
            times.append(guidance.moments(node, unseen[:700], requests))
            times[-1]["a query of every repository"] = timed(everywhere, requests[200:])
            yield f"{count:,}: guidance", times[-1]
        graph = recall.graph_recall(node.home, requests[:100], in_repository=True)
        yield f"{count:,}: the graph's recall", {"in every repository": graph}
        shutil.rmtree(node.home)
    yield (
        f"{size:,} against {SMALL:,}",
        {name: times[1][name]["p50"] / times[0][name]["p50"] for name in times[0]},
    )


def _join(node, ticket, size):
    """Seconds from the start of the process."""
    began, project = time.perf_counter(), guidance.project_of(node)
    node.start(ticket).client.guide(moment="start", folder=project)
    wait_for(lambda: node.client.list(1, _OWN - 1, repo=guidance.REPOSITORY, folded=True), pause=1)
    own = time.perf_counter() - began
    await_units(node, size)
    return {
        "seconds, own repository": own,
        "seconds": time.perf_counter() - began,
        "CPU seconds": node.cpu_seconds(),
        "memory": megabytes(node.process.pid),
    }
