"""Hiding and clusters as members see them."""

from fedke.crypto.records import Kind
from fedke.knowledge.pool.judgements import Judgement
from fedke.knowledge.pool.utility import ONE, Report
from tests.knowledge.lesson_pairs import SAME
from tests.knowledge.pool.near_misses import REWORDINGS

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
    units = team.founder.add([{"task": TASK, "workflow": ["Restart it"], "scope": each} for each in scopes])[
        "ids"
    ]
    assert team.founder.status()["pool"] == 4
    assert [cluster(team.founder, unit) for unit in units] == [[]] * 4


def test_replacing_ones_own_copy_does_not_bury_anothers(team):
    member = team.join()
    original = team.founder.teach(TASK, "Restart one worker")
    copy, newer = member.teach(TASK, "restart one worker."), member.teach(TASK, "Delete the queue")
    member.replica.publish(
        [(Kind.JUDGEMENT, Judgement("supersedes", *map(bytes.fromhex, (copy, newer))).body())]
    )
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
        assert shared >= 5 / 6 * len(pairs)


def test_two_uses_of_one_template_stay_apart_and_its_rewording_joins_one(team):
    def teach(task, *middle):
        fetch = ("find the <place> that has <object>", "take <object> from <place>")
        return team.founder.teach(task, *fetch, *middle, "go to <target>", "put <object> in/on <target>")

    hot = teach("put a hot <object> in <target>", "go to microwave", "heat <object> with microwave")
    heat = teach(
        "heat some <object> and put it in <target>", "go to microwave", "heat <object> with microwave"
    )
    cool = teach("cool some <object> and put it in <target>", "go to fridge", "cool <object> with fridge")
    plain = teach("put a <object> in <target>")
    assert [cluster(team.founder, unit) for unit in (hot, cool, plain)] == [[heat], [], []]


def _report(unit, average):
    return Kind.FEEDBACK, Report(bytes.fromhex(unit), round(average * ONE), 0, "", 0).body()
