"""Same records, same pool: whatever their order, repeats and batching, and on any interpreter settings."""

import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.history import close_replica, live_units, made_up_history, near_copies, open_replica
from tests.naive import naive_digest, naive_pool


@pytest.fixture(scope="module")
def units(embedder):
    return near_copies(embedder)


def deliver(folder, records, seed):
    """Shuffled and repeated, with bare headers and restarts mixed in. Returns the replica."""
    chance = random.Random(seed)
    some = chance.sample(records, len(records) // 4)
    arrivals = [record.encode() for record in (*records, *some, *(r.without_payload() for r in some))]
    chance.shuffle(arrivals)
    replica = open_replica(folder, records[0])
    while arrivals:
        size = chance.choice([1, 1, 2, 5, 40])
        replica.ingest(arrivals[:size])
        del arrivals[:size]
        if chance.random() < 0.04:
            close_replica(replica)
            replica = open_replica(folder, records[0])
            # What waited in memory for its author's join is gone. Sync would bring it again.
            arrivals += [
                r.encode() for r in records if r.encode() not in arrivals and not replica.encoded([r.id])
            ]
    # A retract that was void in the end may have erased a payload for a while. The replica asks for those.
    wanted = set(replica.missing_payloads(10_000))
    replica.ingest([record.encode() for record in records if record.id in wanted])
    return replica


@pytest.mark.parametrize("seed", range(40))
def test_any_order_repetition_and_batching_gives_the_naive_pool(tmp_path, embedder, units, seed):
    records = made_up_history(seed, embedder.card, units)
    expected = naive_pool(records)
    for order in range(2):
        replica = deliver(tmp_path / str(order), records, order)
        got = {entry.id: (entry.score, entry.parent, entry.successor) for entry in live_units(replica)}
        assert got == {id_: placed[:3] for id_, placed in expected.items()}
        for id_, placed in expected.items():
            cluster = [entry.id for entry in replica.catalogue.cluster(id_, 1000)]
            assert id_ in cluster and placed.leader in (cluster[0], None)
        assert replica.catalogue.summary().digest == naive_digest(records)
        replica.rebuild_index()
        assert replica.catalogue.summary().digest == naive_digest(records)
        close_replica(replica)


def test_the_histories_exercise_hiding_clusters_scores_and_removal(embedder, units):
    histories = [made_up_history(seed, embedder.card, units) for seed in range(10)]
    pool = {id_: place for history in histories for id_, place in naive_pool(history).items()}
    placed = list(pool.values())
    written = sum(record.kind.endswith("unit") for history in histories for record in history)
    assert sum(place.parent is not None for place in placed) > 20
    assert sum(place.successor is not None for place in placed) > 10
    assert sum(pool[place.leader].situation != place.situation for place in placed if place.leader) > 20
    assert len({place.score for place in placed}) > 20
    assert written / 4 < len(placed) < written * 0.9


@pytest.mark.parametrize(("hash_seed", "threads"), [("0", "1"), ("1", "2"), ("4242", "8")])
def test_hash_seeds_and_thread_counts_change_nothing(tmp_path, embedder, units, hash_seed, threads):
    records = made_up_history(7, embedder.card, units, length=400)
    (tmp_path / "records").write_bytes(pickle.dumps(records))
    program = """
import pickle, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tests.history import open_replica
folder, threads = Path(sys.argv[1]), int(sys.argv[2])
records = pickle.loads((folder / "records").read_bytes())
replica, shuffled = open_replica(folder, records[0]), list({record.encode() for record in records})
with ThreadPoolExecutor(threads) as pool:
    list(pool.map(replica.ingest, (shuffled[start : start + 7] for start in range(0, len(shuffled), 7))))
wanted = set(replica.missing_payloads(10_000))
replica.ingest([record.encode() for record in records if record.id in wanted])
print(replica.catalogue.summary().digest.hex())
"""
    settings = {"PYTHONHASHSEED": hash_seed, "OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
    printed = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path, threads],
        env=os.environ | settings,
        cwd=Path(__file__).parents[2],
        text=True,
    )
    assert printed.strip() == naive_digest(records).hex()
