from dataclasses import replace

import pytest

from fedke.node.errors import FedkeError
from fedke.node.evaluation.plan import Plan, Trial, deal
from fedke.node.evaluation.protocol import Answer, Round
from fedke.node.evaluation.results import estimate, summarise, table
from tests.evaluation.locks import TOOLS, Locks
from tests.nodes import run_fedke

TRIAL = Trial(clients=4, rounds=2, demonstrations=1, tasks=2, tests=8)


def test_no_task_is_dealt_twice_and_kinds_come_evenly():
    hands, tests = deal(Locks(), TRIAL, 4)
    dealt = [task for hand in hands for tasks in (hand.demonstrations, *hand.rounds) for task in tasks]
    assert len(set(dealt + tests)) == 4 * 5 + 8
    assert {hand.demonstrations[0].partition("/")[0] for hand in hands} == set(TOOLS)


def test_only_the_seed_changes_the_deal():
    hands, tests = deal(Locks(), TRIAL, 4)
    assert deal(Locks(), replace(TRIAL, clients=2, arm="own"), 4) == (hands[:2], tests)
    assert deal(Locks(), replace(TRIAL, seed=1), 4)[0] != hands


def test_too_few_tasks_are_refused():
    with pytest.raises(FedkeError, match="needs 9 test tasks, and there are 8"):
        deal(Locks(), replace(TRIAL, tests=9), 4)


def test_the_interval_is_students():
    assert estimate([10, 20, 30]) == {"mean": 20, "interval": 24.84, "seeds": [10, 20, 30]}
    assert estimate([10])["interval"] is None
    assert estimate([None, None])["mean"] is None


def test_arms_have_final_scores_and_differences_are_paired():
    def seeds(*scores):
        return [[Round(1, [Answer("a", score, "")]) for score in (99, final)] for final in scores]

    plan = Plan(replace(TRIAL, rounds=1), arms=["own", "full"], seeds=2)
    summary = summarise(plan, list(zip(plan.conditions(), [seeds(10, 50), seeds(15, 55)], strict=True)))
    assert summary["arms"] == {"own": 30, "full": 35}
    assert "full - own: 5.0 ± 0.0" in table(summary)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scienceworld --clients 0", "0 is not from 1 to 64"),
        ("scienceworld --harmful nan", "nan is not from 0 to 0.5"),
        ("scienceworld --sweep delta=1", "NAME is one of"),
        ("scienceworld --sweep k=1,2", "--split dev"),
        ("gaia", "give --data and --llm"),
        ("gaia --harmful 0.3", "needs scienceworld"),
    ],
)
def test_bad_options_are_refused_in_a_line(tmp_path, words, cause):
    done = run_fedke(tmp_path, "evaluate", *words.split(), "--out", tmp_path / "out")
    assert done.returncode and not done.stdout
    assert cause in done.stderr and done.stderr.count("\n") == 1
