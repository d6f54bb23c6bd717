"""Times the index at two sizes, in CPU time and with no network: catch-up, status, retract and search.

The units are those of a stopped node's home. Past their number, tasks and steps are paired anew. One in a
thousand is scoped to the repository that is searched, and the rest of the scoped pool to others.
"""

import argparse
import itertools
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
from benchmarks.source import recombined, within

from fedke.knowledge.embedding.embedder import load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL
from fedke.knowledge.index.cued import RULE
from fedke.knowledge.index.tables import search_vectors
from fedke.knowledge.model.scope import Place, Scope
from fedke.knowledge.model.unit import UNIT_KINDS, unit_in
from fedke.node.home.paths import Home, model_cache
from fedke.node.storage.store import Store
from tests.offline import Team

_BATCH = 1024
_REPOSITORIES = 1000
_QUERIES, _TOP, _WRITES = 100, 5, 21


class _NoPreferences:
    def leanings(self, units):
        return dict.fromkeys(units, 0)

    def serve_for(self, representative):
        return representative


def cpu_milliseconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - began)


def in_repository(unit, number):
    return within(Scope(f"repository-{number}", (f"#{number:032x}",)), unit)


def writes(node):
    status, retract = [], []
    for number in range(_WRITES):
        unit = node.teach(f"Rotate key {number} of the build farm", f"Run `rotate {number}`")
        status.append(cpu_milliseconds(node.status))
        [old] = node.replica.catalogue.sample(node.identity.key, 10**9, 1)
        retract.append(cpu_milliseconds(node.retract, [old.hex() if number % 2 else unit]))
    return f"status {median(status):.2f} ms, retract {median(retract):.1f} ms (worst {max(retract):.0f})"


def searches(node, own, queries):
    """Recall is against an exact search of `own`, over the neighbours that are well clear of the floor."""
    catalogue, place = node.replica.catalogue, Place(own[0].lesson.scope.repo_ids)
    stored = [unit.vectors.task + unit.vectors.lesson for unit in own]
    tasks, blends = search_vectors(stored, len(own[0].vectors.task))
    found = wanted = 0
    times, cues = [], []
    for text, vector in queries:
        began = time.process_time()
        matches = catalogue.search(text, vector, _TOP, _NoPreferences(), place)
        times.append(1000 * (time.process_time() - began))
        cues.append(cpu_milliseconds(catalogue.cued, [RULE, "error modulenotfounderror"], place))
        cosines = np.maximum(tasks @ vector, blends @ vector)
        exact = {own[row].lesson.task for row in np.argsort(-cosines)[:_TOP] if cosines[row] >= 0.75}
        wanted += len(exact)
        found += len(exact & {match.entry.lesson.task for match in matches})
    return f"search {median(times):.2f} ms, recall {found} of {wanted}, cues {median(cues):.3f} ms"


def measure(folder, embedder, units, size):
    own, began = [], time.process_time()
    with Team(folder, embedder) as team:
        node, scoped = team.founder, []
        for number, unit in enumerate(itertools.islice(recombined(units), size)):
            # The searched repository has as many units at either size, so only the rest of the pool grows.
            is_own = number % max(size // _QUERIES, 1) == 0
            scoped.append(in_repository(unit, 0 if is_own else 1 + number % _REPOSITORIES))
            own += scoped[-1:] * is_own
        for start in range(0, size, _BATCH):
            node.replica.publish((unit.kind, unit.body()) for unit in scoped[start : start + _BATCH])
        print(
            f"{size:,} units, {len(own)} in scope: signed and indexed in {time.process_time() - began:.1f} s"
        )
        texts = [f"How do I {unit.lesson.task.lower()}" for unit in own]
        print(" ", searches(node, own, zip(texts, embedder.runtime.encode(texts), strict=True)))
        print(" ", writes(node))


def main():
    parser = argparse.ArgumentParser("scripts/trial index", description=__doc__)
    parser.add_argument("home", type=Path, help="a stopped node's home, with a few thousand units or more")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    options = parser.parse_args()
    embedder = load_embedder(DEFAULT_MODEL, model_cache())
    with closing(Store(Home(options.home).store)) as store:
        found = (unit_in(record, embedder.card.dimensions) for record in store.of_kinds(UNIT_KINDS))
        units = list(filter(None, found))
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), embedder, units, size)


if __name__ == "__main__":
    main()
