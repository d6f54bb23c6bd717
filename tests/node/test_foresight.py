"""The world model as part of a node: its verbs, its loop, and its rules between peers."""

import json
from types import SimpleNamespace

import pytest

from fedke.node.adapters.foresight import run_episode
from fedke.node.client import Client
from tests.node.test_publishing import files_with
from tests.nodes import converged, eventually

THINGS = [f"{kind}{letter}" for kind in ("box", "jar", "bag") for letter in "abcdefghijklmnopqrstuvwxyz"]


def practise(node, reply="The {} is now open."):
    for thing in THINGS:
        node.observe("house", [], f"open {thing}", reply.format(thing))


def test_memory_is_kept_for_each_environment_survives_a_restart_and_is_forgotten(team):
    node = team.founder
    practise(node)
    node.close()
    node.reopen()
    assert node.predict("house", [], "open safe")["observation"] == "The safe is now open."
    assert not node.predict("garden", [], "open safe")["shown"]
    assert [(each["name"], each["transitions"]) for each in node.environments()] == [("house", len(THINGS))]
    node.forget("house")
    node.configure("house", remember=False)
    practise(node)
    assert not node.predict("house", [], "open safe")["guess"] and not files_with(node, "jarq")


def test_rules_travel_only_once_shared_and_transitions_never(team):
    teacher, pupil = team.join(), team.join()
    practise(teacher)
    teacher.do_chores()
    digest = team.share()
    assert pupil.rules("house") == []

    teacher.configure("house", share=True)
    assert team.share() == digest
    assert pupil.predict("house", [], "open safe")["guess"] == "The safe is now open."
    assert not any(files_with(pupil, thing) for thing in THINGS[:9])
    pupil.close()
    pupil.reopen()
    assert [rule["seats"] for rule in pupil.rules("house")] == [1]

    assert teacher.forget("house", retract=True)["retracted"]
    team.share()
    assert pupil.rules("house") == [] and not files_with(pupil, "is now open")


def test_a_compromised_seats_rules_go_and_a_private_term_keeps_a_rule_at_home(team):
    teacher, careful = team.join(), team.join()
    careful.home.private_terms.write_text("Acme Corp\n")
    practise(teacher)
    practise(careful, "Acme Corp says that the {} is open.")
    for node in (teacher, careful):
        node.configure("house", share=True)
    team.share()
    assert len(team.founder.rules("house")) == 1 and not files_with(team.founder, "Acme")
    team.founder.revoke(teacher.id, compromised=True)
    assert team.founder.rules("house") == []


def test_the_loop_shows_confident_predictions_and_predicts_the_second_choice():
    calls = []

    def predict(environment, history, action):
        calls.append(f"predict {action}")
        return {"observation": "Locked.", "shown": action == "push"}

    history = run_episode(
        "house",
        lambda history, foreseen: "pull" if foreseen == {"push": "Locked."} else "push",
        lambda action: ("Open.", True),
        node=SimpleNamespace(
            predict=predict, observe=lambda _, h, a, o: calls.append(f"observe {a} {len(h['steps'])}")
        ),
    )
    assert calls == ["predict push", "predict pull", "observe pull 0"]
    assert history["steps"] == [("pull", "Open.")]


def test_the_loop_goes_on_without_a_node():
    assert (
        len(run_episode("house", lambda *_: "wait", lambda _: ("Time passes.", False), max_steps=3)["steps"])
        == 3
    )


def test_between_real_nodes_and_through_the_commands(cluster, tmp_path):
    first = cluster.found()
    second = cluster.join(first)
    with Client(first.home) as node:
        for thing in THINGS:
            run_episode(
                "house",
                lambda *_, t=thing: f"open {t}",
                lambda a: (f"The {a[5:]} is now open.", True),
                node=node,
            )
    assert first.json("foresight", "set", "house", "--share", "--precision", 0.9)["share"]
    converged(first, second)
    eventually(lambda: second.client.rules("house"))
    history = json.dumps([{"action": "look", "observation": "A room."}])
    assert (
        second.json("predict", "house", "open safe", "--history", "-", stdin=history)["guess"]
        == "The safe is now open."
    )
    assert second.json("observe", "house", "open safe", "The safe is now open.")["foreseen"]
    assert (
        "is now open" in second.run("foresight", "rules", "house").stdout
        and "house" in second.run("foresight").stdout
    )
    assert "must hold JSON" in second.fails("predict", "house", "x", "--history", "-", stdin="{")


@pytest.mark.parametrize(("mode", "exact"), [("node", 100), ("copy", 0)])
def test_evaluate_needs_no_node(cluster, tmp_path, mode, exact):
    for name, things in (("train", THINGS[:60]), ("test", THINGS[60:])):
        steps = (
            [{"action": f"open {thing}", "observation": f"The {thing} is now open."}] for thing in things
        )
        episodes = ({"task": "Open it", "initial_observation": "A room.", "steps": each} for each in steps)
        (tmp_path / name).write_text("\n".join(map(json.dumps, episodes)))
    scores = cluster.home().json(
        "foresight", "evaluate", "--train", tmp_path / "train", "--test", tmp_path / "test", "--mode", mode
    )
    assert scores["exact_match"] == exact and {"token_f1", "coverage", "gated_exact_match"} <= scores.keys()
