"""Hiding and clusters as members see them."""

import json
from collections import defaultdict

from fedke.crypto.records import Kind
from fedke.knowledge.pool.judgements import Judgement
from fedke.knowledge.pool.utility import ONE, Report
from tests.knowledge.lesson_pairs import SAME
from tests.knowledge.pool.near_misses import REWORDINGS
from tests.shared import CORPORA, needs_shared

TASK = "Clear a stuck queue"


def cluster(node, unit):
    return [other["id"] for other in node.show(unit)["cluster"]]


def test_remedies_for_one_situation_are_all_served_and_feedback_picks_the_leader(team):
    tasks = (TASK, TASK, "Clear a queue that is stuck")
    steps = ("Restart one worker", "Restart every worker", "Restart some workers")
    units = [team.founder.teach(*lesson) for lesson in zip(tasks, steps, strict=True)]
    judge = team.join()
    team.share()
    digests = {judge.status()["digest"]}
    for unit, outcome in zip(units, (0.6, 0.8, 1), strict=True):
        judge.replica.publish([_report(unit, outcome)])
        team.share()
        digests.update(node.status()["digest"] for node in team.nodes)
        for node in team.nodes:
            assert {cluster(node, other)[0] for other in units if other != unit} == {unit}
            assert node.status()["pool"] == len(node.list()) == len(node.query(TASK)["results"]) == 3
    assert len(digests) == 4
    assert [found["id"] for found in judge.query(TASK)["results"] if found["task"] == TASK] == units[1::-1]


def test_an_error_that_resembles_another_keeps_its_lesson(team):
    errors = [f"ModuleNotFoundError: No module named '{name}'" for name in "ab"]
    units = [team.founder.teach(error, "Install the missing package") for error in errors]
    assert cluster(team.founder, units[0]) == units[1:]
    assert [team.founder.query(error)["results"][0]["id"] for error in errors] == units


def test_clusters_and_copies_never_cross_scopes(team):
    scopes = [{}, {"os": "linux"}, {"repo": "example.org/a/web"}, {"repo": "example.org/a/api"}]
    units = team.founder.add([{"task": TASK, "workflow": ["Restart it"], "scope": each} for each in scopes])["ids"]
    assert team.founder.status()["pool"] == 4
    assert [cluster(team.founder, unit) for unit in units] == [[]] * 4


def test_replacing_ones_own_copy_does_not_bury_anothers(team):
    member = team.join()
    original = team.founder.teach(TASK, "Restart one worker")
    copy, newer = member.teach(TASK, "restart one worker."), member.teach(TASK, "Delete the queue")
    member.replica.publish([(Kind.JUDGEMENT, Judgement("supersedes", *map(bytes.fromhex, (copy, newer))).body())])
    team.founder.replica.publish([_report(copy, 1)])
    team.share()
    assert {unit["id"] for unit in member.list()} == {original, newer}
    assert cluster(member, original) == [newer, copy]


def test_five_of_six_rewordings_share_a_cluster(team):
    for pairs in (SAME, REWORDINGS):
        shared = 0
        for pair in pairs:
            one, other = team.founder.add([lesson.to_json() for lesson in pair])["ids"]
            shared += other in cluster(team.founder, one)
        print(shared, len(pairs))
        assert shared >= 5 / 6 * len(pairs)


@needs_shared
def test_alfworlds_runs_form_few_clusters_and_mix_no_kinds(team):
    episodes = [json.loads(line) for line in (CORPORA / "alfworld-episodes.jsonl").read_text().splitlines()]
    taught = []
    for episode, run in zip(episodes, team.founder.learn(episodes)["trajectories"], strict=True):
        if run["outcome"] == "success":
            taught += [(unit["id"], episode["game"].partition("-")[0]) for unit in run["units"][-1:]]
    kinds = defaultdict(set)
    for unit, kind in set(taught):
        kinds[team.founder.replica.catalogue.cluster(bytes.fromhex(unit), 1)[0].id].add(kind)
    print(len(taught), len(set(taught)), len(kinds))
    assert len(kinds) <= 40 and all(len(each) == 1 for each in kinds.values())
    assert len(set().union(*kinds.values())) == 6


def _report(unit, average):
    return Kind.FEEDBACK, Report(bytes.fromhex(unit), round(average * ONE), 0, "", 0).body()
