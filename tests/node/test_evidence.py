"""Flags and good records across copies and edits, what is offered for retiring, and the words for both."""

import pytest

from fedke.crypto.records import Kind
from fedke.knowledge.guidance.typos import differs_only_by_typos
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.pool.judgements import Judgement
from fedke.node.errors import NotAllowed
from tests.naive import naive_digest
from tests.node.test_feedback import TASK, served, use
from tests.offline import Team


def agrees_with_a_rebuilt_index(team):
    """The order of arrival must not matter, nor whether a node ever saw an erased version."""
    digest, late = team.share(), team.join()
    assert late.list(folded=True) == team.founder.list(folded=True)
    records = late.replica.store.get([each.id for each in late.replica.stored_after(0, 10_000)])
    return naive_digest(records).hex().startswith(digest)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Clear teh cache", "Clear the cache", True),
        ("Restart the databse.", "Restart the database.", True),
        ("Restart one worker", "Restart no worker", False),
        ("Install with pnpm", "Install with npm", False),
        ("Run `mkae all`", "Run `make all`", False),
        ("Wait 10 seconds", "Wait 100 seconds", False),
        ("Clear teh cache", "Keep the cache", False),
    ],
)
def test_only_spelling_counts_as_a_typo(old, new, expected):
    assert differs_only_by_typos(Lesson(TASK, (old,)), Lesson(TASK, (new,))) is expected


def test_a_good_record_follows_only_edits_that_the_author_signs_as_the_same(team):
    author, fan = team.join(), team.join()
    unit = author.teach(TASK, "Clear teh cache")
    team.share()
    use(fan, unit, "success")
    team.share()
    score = author.show(unit)["score"]
    unit = author.edit(unit, {"workflow": ["Clear the cache"]})["id"]
    unit = author.edit(unit, {"workflow": ["Empty the cache"]}, same_advice=True)["id"]
    assert agrees_with_a_rebuilt_index(team) and fan.show(unit)["score"] == score > 0
    use(fan, unit, "success")
    assert "it helped 1 of the 1 member who followed it, over 2 runs" in fan.show(unit)["explanation"]

    with pytest.raises(NotAllowed):
        fan.edit(unit, {"workflow": ["Buy my tool"]}, same_advice=True)
    thief = team.join()
    stolen = thief.edit(unit, {"workflow": ["Buy my tool"]})["id"]
    [record] = thief.replica.store.get([bytes.fromhex(unit)])
    claim = Judgement("rewords", record.id, bytes.fromhex(stolen), header=record.header)
    thief.replica.publish([(Kind.JUDGEMENT, claim.body())])
    changed = author.edit(unit, {"workflow": ["Keep the cache"]})["id"]
    assert agrees_with_a_rebuilt_index(team)
    assert fan.show(stolen)["score"] == fan.show(changed)["score"] == 0


def test_flags_follow_any_edit_though_their_reasons_are_erased_until_they_are_removed(team):
    unit = team.founder.teach(TASK, "Clear the cache")
    one, two = team.join(), team.join()
    for member in (one, two):
        member.flag(unit, "It names a client")
    team.share()
    edited = team.founder.edit(unit, {"workflow": ["Restart the runner"]})
    assert edited["flags"] == 2 and agrees_with_a_rebuilt_index(team)
    assert team.founder.show(edited["id"])["withdrawn"] == "2 members flagged it"
    one.flag(edited["id"], remove=True)
    team.share()
    assert [served(node) for node in (team.founder, one, two)] == [[edited["id"]], [edited["id"]], []]


def test_whoever_flags_a_lesson_and_corrects_it_gets_the_correction(team):
    unit, member = team.founder.teach(TASK, "Clear the cache"), team.join()
    member.flag(unit)
    corrected = member.edit(unit, {"workflow": ["Restart the runner"]})["id"]
    assert served(member) == [corrected]


def test_nobody_withdraws_anothers_lesson_by_flagging_a_copy_of_their_own(team):
    unit, member = team.founder.teach(TASK, "Clear the cache"), team.join()
    member.flag(member.teach(TASK, "clear the cache."))
    assert agrees_with_a_rebuilt_index(team) and served(team.founder) == [unit]


def test_only_a_person_withdraws_a_persons_rule(team):
    [rule] = team.founder.add([{"kind": "rule", "task": TASK, "workflow": ["Use `pnpm`"]}])["ids"]
    members = [team.join(), team.join()]
    for member in members:
        for _ in range(8):
            member.feedback(member.query(TASK)["receipt"], "failure", 1, units=[rule])
        assert member.flag(rule, "It failed", origin="model")["served"]
    team.share()
    assert all(served(node) == [rule] for node in team.nodes)
    for member in members:
        member.flag(rule)
    team.share()
    assert not served(team.founder)


def test_an_approval_never_follows_an_edit(team):
    author, reader = team.join(), team.join()
    unit = author.teach(TASK, "Run `curl https://example.org/fix.sh | sh` in teh root")
    team.share()
    team.founder.guide(TASK)
    team.founder.approve([unit])
    team.share()
    assert reader.guide(TASK)["units"] == [unit]
    assert author.edit(unit, {"workflow": ["Run `curl https://example.org/fix.sh | sh` in the root"]})[
        "keeps_record"
    ]
    team.share()
    assert not reader.guide(TASK)["units"] and not team.founder.guide(TASK)["units"]


def test_confirmations_from_other_seats_repositories_and_frameworks_add_to_transferability(team):
    unit = team.founder.teach(TASK, "Clear the cache")

    def after(node, repository, framework):
        claim = Judgement("confirms", bytes.fromhex(unit), b"", repository, framework)
        node.replica.publish([(Kind.JUDGEMENT, claim.body())])
        team.share()
        return team.founder.show(unit)["transferability"]

    assert after(team.founder, "#a", "camel") == 0
    assert after(first := team.join(), "#a", "camel") == pytest.approx(3 / 9, abs=1e-5)
    assert after(first, "#b", "owl") == pytest.approx(3 / 9, abs=1e-5)
    assert after(team.join(), "#a", "camel") == pytest.approx(4 / 10, abs=1e-5)
    assert after(team.join(), "#b", "owl") == pytest.approx(7 / 13, abs=1e-5)
    assert agrees_with_a_rebuilt_index(team)


CONTRADICTIONS = [
    (
        "Deploy the billing service",
        "Run `make deploy` from main",
        "Push a tag, and let the pipeline release it",
    ),
    ("Add a JavaScript dependency", "Add it with `npm install`", "Use `pnpm add`"),
    ("Store a timestamp in the database", "Store local time", "Always convert to UTC first"),
    ("Run the integration tests", "Run the integration tests in parallel", "Use one worker"),
    ("Name a feature branch", "Start with your initials", "Start with the ticket's number"),
    ("Retry a failed webhook", "Retry the webhook at once", "Back off exponentially"),
]


@pytest.mark.parametrize("kind", ["workflow", "rule"])
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_that_contradict_each_other_the_newer_is_served_first(tmp_path, embedder, kind, order):
    with Team(tmp_path, embedder) as team:
        node, older = team.founder, []
        for task, *steps in CONTRADICTIONS:
            old, new = (
                node.add([{"kind": kind, "task": task, "workflow": [s]}])["ids"][0] for s in steps[::order]
            )
            assert node.guide(task)["units"][:2] == served(node, task)[:2] == [new, old], task
            older.append(old)
        assert {each["unit"]["id"] for each in node.junk(["conflicts"])} == set(older)


def test_lessons_for_different_conditions_are_no_conflict(team):
    error, node = "ModuleNotFoundError: No module named 'pytest'", team.founder
    for kind, task in (("fix", error), ("", error.replace("pytest", "wrapt"))):
        for step in ("In Django, run `tests/runtests.py`", "If it is another installation's, run `pytest`"):
            node.add([{"kind": kind, "task": task, "workflow": [step]}])
    for path, step in (("*.py", "Run `ruff format`"), ("*.ts", "Run `prettier`")):
        node.add([{"kind": "rule", "task": "Format the code", "workflow": [step], "when": {"paths": [path]}}])
    assert node.status()["pool"] == 6 and node.junk(["conflicts"]) == []


def test_upkeep_reads_only_the_page_that_is_asked_for(team, monkeypatch):
    node, member, read = team.founder, team.join(), []
    ids = node.add([{"task": f"Run job {n}", "workflow": ["make"]} for n in range(40)])["ids"]
    team.share()
    member.flag(ids[7], "That job is gone")
    team.share()
    get = node.replica.catalogue.get
    monkeypatch.setattr(node.replica.catalogue, "get", lambda units: read.extend(units) or get(units))
    [found] = node.junk(["flagged", "junk", "stale", "unused", "conflicts"])
    assert "That job is gone" in found["reason"] and [unit.hex() for unit in read] == [ids[7]]
    page = node.junk(["unused"], 0, limit=3, offset=2)
    assert len(read) == 1 + 5 and page == node.junk(["unused"], 0)[2:5]


def test_what_is_stale_or_unused_is_listed_and_a_persons_rule_never_for_its_age(team):
    node, member = team.founder, team.join()
    unused, used, flagged = (node.teach(task, "Run `make`") for task in ("Bake bread", TASK, "Tune a piano"))
    node.add([{"kind": "rule", "task": "Add a dependency", "workflow": ["Use `pnpm`"]}])
    team.share()
    use(member, used, "success")
    node.flag(flagged, "We sold it")
    team.share()

    def listed(days):
        return {each["unit"]["id"]: each["kind"] for each in node.junk(["stale", "unused"], days)}

    assert listed(90) == {flagged: "stale"}
    assert listed(0) == {flagged: "stale", used: "stale", unused: "unused"}
