"""Simulates small networks through loss, partitions, crashes and skew, or one large one, until they agree.

It is quickest with TMPDIR on a tmpfs.
"""

import argparse
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from fedke.knowledge.embedding.embedder import load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL
from fedke.node.home.paths import model_cache
from tests.faults.crowd import converge
from tests.faults.simulation import simulate
from tests.history import near_copies


def run_seeds(seeds, embedder, units):
    total, failed = Counter(), []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            try:
                total.update(simulate(seed, Path(folder), embedder, units)[1])
            except Exception:
                failed.append(seed)
                print(f"Seed {seed} failed:\n{traceback.format_exc()}", flush=True)
        if (seed + 1) % 100 == 0:
            print(f"Reached seed {seed}", file=sys.stderr)
    print(f"{len(seeds) - len(failed):,} of {len(seeds):,} seeds ended at the naive digest and went quiet.")
    for what, number in sorted(total.items()):
        print(f"{number:>9,} {what}")
    return bool(failed)


def run_crowd(seed, peers, embedder, units):
    replicas = min(peers, 10)
    with tempfile.TemporaryDirectory() as folder:
        outcome = converge(seed, peers, replicas, Path(folder), embedder.card, units)
    print(
        f"{peers:,} peers converged in {outcome.rounds} rounds, and all {replicas} whole replicas have the "
        f"naive digest.\nThe {outcome.news:,} new records are {outcome.news_bytes / 1e3:,.0f} kB. A peer "
        f"received {outcome.record_bytes / peers / 1e3:,.0f} kB of records, and spent "
        f"{outcome.other_bytes / peers / 1e3:,.0f} kB on finding them."
    )


def main():
    parser = argparse.ArgumentParser("scripts/trial simulation", description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--peers", type=int, help="run one network of this size instead, at least 10")
    options = parser.parse_args()
    embedder = load_embedder(DEFAULT_MODEL, model_cache())
    if options.peers:
        return run_crowd(options.first, options.peers, embedder, near_copies(embedder))
    return run_seeds(range(options.first, options.first + options.seeds), embedder, near_copies(embedder))


sys.exit(main())
