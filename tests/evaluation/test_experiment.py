import json
from contextlib import ExitStack

import pytest

from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.safety.values import doubt_about
from fedke.node.evaluation.experiment import run_experiment
from fedke.node.evaluation.memories import Nodes
from fedke.node.evaluation.plan import Plan, Trial
from fedke.node.evaluation.plots import draw
from tests.evaluation.locks import Locks

TRIAL = Trial(clients=2, rounds=1, demonstrations=2, tasks=2, tests=8)


def run(benchmark, plan, folder):
    return run_experiment(benchmark, plan, folder, say=lambda _: None)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    return folder, run(Locks(), Plan(TRIAL), folder)


def test_only_sharing_opens_the_locks_that_another_client_was_shown(finished):
    folder, summary = finished
    arms = summary["arms"]
    assert (arms["none"], arms["plain"], arms["full"]) == (0, 100, 100)
    assert 0 < arms["own"] < 100
    assert json.loads((folder / "results.json").read_text())["arms"] == arms
    assert not list((folder / "trials").iterdir()), "the nodes' homes were left behind"


def test_a_finished_experiment_is_not_run_again(finished):
    assert run(Locks(interrupt_at=0), Plan(TRIAL), finished[0]) == finished[1]


def test_both_plots_are_drawn(finished):
    pytest.importorskip("matplotlib")
    folder, summary = finished
    draw(summary, folder)
    assert sorted(path.name for path in folder.glob("*.png")) == ["by-clients.png", "by-round.png"]


@pytest.mark.parametrize("arm", ["plain", "full"])
def test_an_interrupted_trial_keeps_its_memory_and_repeats_no_task(tmp_path, arm):
    first, second = Locks(interrupt_at=10), Locks()
    with pytest.raises(KeyboardInterrupt):
        run(first, Plan(TRIAL, [arm]), tmp_path)
    assert run(second, Plan(TRIAL, [arm]), tmp_path)["arms"] == {arm: 100}
    assert len(first.attempts + second.attempts) == 8 + 4 + 8


def test_feedback_weeds_out_harmful_units_and_a_plain_store_keeps_them(tmp_path):
    def scores(arm):
        trial = Trial(clients=2, rounds=2, demonstrations=2, tasks=4, tests=8, harmful=0.5)
        (condition,) = run(Locks(), Plan(trial, [arm]), tmp_path)["conditions"]
        return [each["mean"] for each in condition["by_round"]]

    assert scores("full")[-1] == 100
    assert max(scores("plain")) < 100


def test_a_seeded_lesson_that_a_node_holds_for_review_reaches_its_agents(tmp_path):
    held = Lesson("Get past the garden gate", ("unlock gate with marigold",))
    assert doubt_about(held)
    with ExitStack() as running:
        memory = Nodes(tmp_path, Trial(clients=1), running)
        memory.seed(0, [held])
        assert memory.settle() == 1 and "marigold" in memory.guide(0, "", held.task, None, None).text
