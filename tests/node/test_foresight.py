"""The world model as part of a node: its verbs, its loop, and its rules between peers."""

import json
from types import SimpleNamespace

import pytest

from fedke.crypto.authority import Retract
from fedke.crypto.records import Kind
from fedke.node.adapters.foresight import run_episode
from fedke.node.client import Client
from fedke.node.errors import FedkeError
from tests.llm_server import llm_server
from tests.node.test_publishing import files_with
from tests.nodes import converged, eventually
from tests.offline import Offline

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


def test_a_rule_that_is_held_back_shows_as_unpublished_and_goes_once_the_term_is_lifted(team):
    node = team.founder
    node.home.private_terms.write_text("Acme Corp\n")
    practise(node, "Acme Corp says that the {} is open.")
    node.configure("house", share=True)
    assert not any(rule["published"] for rule in node.rules("house"))
    node.home.private_terms.unlink()
    node.do_chores()
    assert any(rule["published"] for rule in node.rules("house"))


def test_a_private_term_that_is_cut_into_tokens_keeps_a_rule_at_home(team):
    careful = team.join()
    careful.home.private_terms.write_text("山田\n", "utf-8")
    for thing in THINGS[:9]:
        careful.observe("house", [], f"山田 {thing}", f"The {thing} is now open.")
    careful.configure("house", share=True)
    team.share()
    assert careful.rules("house") and team.founder.rules("house") == []


def test_in_review_mode_no_rule_leaves_even_if_sharing_was_switched_on_before(team, embedder):
    node = team.join()
    node.configure("house", share=True)
    node.close()
    team.nodes[-1] = node = Offline(node.home.folder, embedder, node.identity, review=True)
    practise(node)
    node.do_chores()
    team.share()
    assert team.founder.rules("house") == [] and not node.environments()[0]["share"]
    with pytest.raises(FedkeError, match="review mode"):
        node.configure("house", share=True)


def test_a_damaged_memory_does_not_stop_the_others_from_being_shared(team):
    node = team.founder
    for name in ("attic", "house"):
        node.configure(name, share=True)
    (node.home.foresight / f"{b'attic'.hex()}.sqlite").write_text("not a database" * 99)
    practise(node)
    node.do_chores()
    assert any(rule["published"] for rule in node.rules("house"))


def test_when_a_seats_latest_record_is_retracted_its_earlier_one_counts_again(team):
    teacher, pupil = team.join(), team.join()
    rule = {"kind": "ring", "pattern": ["ring", 0], "template": ["It rings."]}
    body = {"version": 1, "environment": "house", "rule": rule, "hits": 9, "cues": [], "weights": []}

    def seats_after(kind, body):
        [record] = teacher.replica.publish([(kind, body)])
        pupil.pull(teacher)
        return record, [rule["seats"] for rule in pupil.rules("house")]

    assert seats_after(Kind.RULE, body | {"evidence": 1000})[1] == [1]
    against, seats = seats_after(Kind.RULE, body | {"evidence": 0})
    assert seats == [-1]
    assert seats_after(Kind.RETRACT, Retract(against).body())[1] == [1]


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


def test_evaluate_names_a_bad_batch_or_a_failing_model_in_a_line(cluster, tmp_path):
    steps = [{"action": "open box", "observation": "It opens."}]
    episodes = tmp_path / "episodes"
    episodes.write_text(json.dumps({"task": "Open it", "initial_observation": "A room.", "steps": steps}))
    home, words = cluster.home(), ("foresight", "evaluate", "--train", episodes, "--test", episodes)
    assert "1 to 32" in home.fails(*words, "--batch", 0)
    with llm_server(lambda request: 400) as server:
        model = ("--llm", "hosted_vllm/scripted", "--llm-api-base", server.url)
        assert "Traceback" not in home.fails(*words, "--mode", "full", *model)
