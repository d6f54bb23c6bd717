"""Simulated networks end at the naive rule's digest. `scripts/trial simulation` is the full size."""

from collections import Counter
from unittest.mock import patch

import pytest

from tests.faults.crowd import converge
from tests.faults.simulation import simulate
from tests.history import near_copies


@pytest.fixture(scope="module")
def units(embedder):
    return near_copies(embedder)


def test_members_agree_and_go_quiet_after_any_storm(tmp_path_factory, embedder, units):
    seen = Counter()
    for seed in range(6):
        seen.update(simulate(seed, tmp_path_factory.mktemp("storm"), embedder, units)[1])
    assert all(seen[act] for act in ("publish", "report", "retract", "grant", "revoke", "crash", "partition"))
    assert all(seen[f"units {how}"] for how in ("hidden behind a copy", "hidden by a judgement"))
    assert seen["units that follow a leader"]


def test_a_seed_replays_exactly(tmp_path_factory, embedder, units):
    first, second = (simulate(8, tmp_path_factory.mktemp("replay"), embedder, units) for _ in range(2))
    assert first == second


def test_the_simulation_notices_a_sync_that_skips_records(tmp_path, embedder, units):
    with patch("fedke.gossip.reconcile.Search.learn", return_value=[]), pytest.raises(AssertionError):
        simulate(0, tmp_path, embedder, units)


def test_a_crowd_converges_and_receives_each_record_once(tmp_path, embedder, units):
    outcome = converge(0, 50, 2, tmp_path, embedder.card, units)
    assert outcome.record_bytes == 49 * outcome.news_bytes
    assert outcome.rounds < 30
