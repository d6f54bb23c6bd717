"""Scores, flags and edits as three members meet them, each with a running node."""

import pytest

from tests.node.test_credit import FAILS, FIX, INSTALLS, NO_YAML, WORKS, run_of
from tests.nodes import Cluster, converged, eventually


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("scores")) as cluster:
        admin = cluster.found()
        yield admin, cluster.join(admin), cluster.join(admin)


def teach(node, nodes, task, step, **more):
    [unit] = node.client.add({"task": task, "workflow": [step], **more})["ids"]
    converged(*nodes)
    return unit


def served(node, task):
    return [unit["id"] for unit in node.client.query(task)["results"] if unit["task"] == task]


def test_an_ignored_fix_gets_nothing_and_a_followed_one_needs_no_check(nodes):
    admin, ann, _ = nodes
    unit = teach(admin, nodes, FIX["task"], *FIX["workflow"], kind="fix")
    ann.client.learn(run_of([FAILS]), "failure", receipts=[ann.client.guide(NO_YAML)["receipt"]])
    assert not ann.client.show(unit)["reports"]
    ann.client.learn(run_of([FAILS, INSTALLS, WORKS]), receipts=[ann.client.guide(NO_YAML)["receipt"]])
    converged(*nodes)
    assert "It scores +0.47 because it helped 1 of the 1 member" in admin.run("show", unit).stdout


def test_harm_is_told_from_luck_and_query_says_why_and_trials_reverse_it(nodes):
    admin, *members = nodes
    task = "Rotate the staging certificates"
    unit = teach(admin, nodes, task, "Restart the proxy")
    for member in members * 3:
        member.client.feedback(member.client.query(task, k=1)["receipt"], "failure")
    converged(*nodes)
    assert all(served(node, task) == [unit] for node in nodes)

    def work(with_it, without_it):
        for member in members:
            answer = member.client.guide(task, k=1)
            member.client.feedback(answer["receipt"], with_it if answer["text"] else without_it)
        return served(admin, task)

    eventually(lambda: not work("failure", "success"))
    said = admin.run("query", task).stdout
    assert "is withdrawn" in said and "went worse than runs without it" in said and "No lesson" not in said
    eventually(lambda: work("success", 0.8))


def test_flags_and_retracts_reach_every_copy(nodes):
    admin, ann, bob = nodes
    task = "Shrink the container image"
    first, second = (
        teach(ann, nodes, task, "Squash the layers"),
        teach(bob, nodes, task, "Squash the  layers"),
    )
    assert "1 more with the same advice" in admin.run("flag", first, "--reason", "It breaks caching").stdout
    eventually(lambda: "It breaks caching" in bob.client.guide(task)["text"])
    assert not served(admin, task)
    ann.client.flag(second)
    third = teach(admin, nodes, task, "Squash the layers.")
    eventually(lambda: not any(served(node, task) for node in nodes))
    assert "2 members flagged it (It breaks caching)" in bob.client.show(second)["explanation"]

    said = ann.run("retract", first, "--yes").stdout
    assert second[:8] in said and third[:8] in said and "Retracted 1 unit" in said
    converged(*nodes)
    assert {each["id"] for each in admin.json("retract", second, "--yes")["units"]} == {second, third}


def test_flagging_ones_own_lesson_reaches_everyone(nodes):
    _, ann, bob = nodes
    unit = teach(ann, nodes, task := "Resize the search cluster", "Double the shards")
    assert "No node serves it now" in ann.run("flag", unit, "--reason", "I was wrong").stdout
    eventually(lambda: not served(bob, task))
    assert "its author flagged it (I was wrong)" in bob.run("query", task).stdout


def test_mending_a_typo_keeps_the_score_and_the_flags(nodes):
    admin, ann, bob = nodes
    unit = teach(ann, nodes, task := "Publish the monthly invoices", "Check teh totals")
    bob.client.feedback(bob.client.query(task, k=1)["receipt"], 1, baseline=0.2)
    admin.client.flag(unit, "Too slow")
    eventually(lambda: len(ann.client.show(unit)["reports"]) == 2)
    score = ann.client.show(unit)["score"]
    assert "keeps its score" in ann.run("edit", unit, "--step", "Check the totals", "--dry-run").stdout
    edited = ann.json("edit", unit, "--step", "Check the totals")["id"]
    converged(*nodes)
    assert bob.client.show(edited)["score"] == score != 0
    assert "Too slow" in bob.client.guide(task)["text"] and not served(admin, task)


def test_a_tip_on_anothers_lesson_refines_it_and_is_no_flag(nodes):
    admin, ann, bob = nodes
    unit = teach(ann, nodes, task := "Translate the help pages", "Export the strings")
    tip = bob.json("edit", unit, "--correction", "Keep the placeholders")["id"]
    eventually(lambda: admin.client.show(unit)["judgements"])
    shown = admin.client.show(unit)
    assert [(each["claim"], each["by"]) for each in shown["judgements"]] == [("refines", tip)]
    assert not shown["reports"] and admin.client.guide(task)["units"][0] == tip


def test_the_newer_of_two_leads_and_prune_retires_the_older(nodes):
    admin, ann, bob = nodes
    task = "Schedule the nightly export"
    old, new = teach(ann, nodes, task, "Use cron"), teach(bob, nodes, task, "Use a systemd timer")
    assert served(admin, task) == [new, old]
    assert "only by their authors or an admin" in bob.run("prune", "--conflicts", "--dry-run").stdout
    others = [each["unit"]["id"] for each in admin.client.junk("conflicts") if each["unit"]["id"] != old]
    keep = [word for unit in others for word in ("--keep", unit)]
    assert "is newer, and gives other advice" in admin.run("prune", "--conflicts", *keep).stderr
    assert served(admin, task) == [new, old]
    assert "No live unit" in admin.fails("prune", "--conflicts", "--keep", "abcdef123456", "--yes")
    assert [each["id"] for each in admin.json("prune", "--conflicts", *keep, "--yes")["retracted"]] == [old]
    eventually(lambda: served(ann, task) == [new])


def test_what_nobody_used_is_listed_and_retired_everywhere(nodes):
    admin, ann, bob = nodes
    unused = teach(ann, nodes, task := "Polish the trophy cabinet", "Use a soft cloth")
    assert unused in [each["unit"]["id"] for each in ann.client.junk("unused", days=0)]
    assert unused not in [each["unit"]["id"] for each in ann.client.junk("unused")]
    others = {each["unit"]["id"] for each in admin.client.junk("unused", days=0)} - {unused}
    keep = [word for unit in others for word in ("--keep", unit)]
    retired = admin.json("prune", "--unused", "--days", 0, *keep, "--yes")["retracted"]
    assert [each["id"] for each in retired] == [unused]
    eventually(lambda: not served(bob, task))


@pytest.mark.parametrize(
    ("task", "steps"),
    [
        ("Clear a stuck queue", ("Restart one worker", "Restart every worker")),
        ("Evict the stale pages", ("Purge all of the cache", "Purge some of the cache")),
        ("Choose a base image", ("You must pin its digest", "You may pin its digest")),
    ],
)
def test_different_advice_stays_visible_and_feedback_changes_its_leader_on_every_peer(nodes, task, steps):
    _, ann, bob = nodes
    units = {teach(ann, nodes, task, step) for step in steps}
    assert all(set(served(node, task)) == units for node in nodes)
    leader, last = sorted(units)  # At equal scores, the lower id leads.
    bob.client.feedback(bob.client.query(task)["receipt"], "success", units=[last])
    converged(*nodes)
    for node in nodes:
        assert served(node, task) == [last, leader]
        assert node.client.show(last)["score"] > node.client.show(leader)["score"]
