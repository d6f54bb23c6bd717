"""Text that a retract must reach, though it lies outside the unit that was named."""

import pytest

from fedke.node.errors import NotFound
from tests.node.test_publishing import MARKER, RUN, files_with
from tests.nodes import converged


def test_a_retract_reaches_the_last_of_many_edits_on_a_peer_that_saw_none(team):
    member, unit = team.join(), team.founder.teach(f"Deploy {MARKER}", "make")
    team.share()
    latest = unit
    for number in range(40):
        latest = member.edit(latest, {"workflow": [f"make -j{number}"]})["id"]
    team.share()
    assert [each["id"] for each in team.founder.retract([unit])["units"]] == [unit, latest]
    team.share()
    assert not any(files_with(node, MARKER) for node in team.nodes)


def test_a_runs_lesson_is_found_after_it_was_edited(team):
    node = team.founder
    [unit] = node.learn([RUN])["trajectories"][0]["units"]
    edited = node.edit(unit["id"], {"task": "A build lacks a package"})["id"]
    assert [each["id"] for each in node.retract(run="release-1")["units"]] == [edited]
    assert not files_with(node, MARKER)


@pytest.mark.parametrize("by", ["ids", "author", "matching"])
def test_what_no_longer_counts_can_still_be_erased(team, by):
    member, other = team.join(), team.join()
    unit = member.teach(f"Deploy {MARKER}", "make")
    team.share()
    team.founder.revoke(member.id, compromised=True)
    team.share()
    condition = {"ids": [unit[:8]], "author": member.id, "matching": MARKER}[by]
    assert [each["id"] for each in team.founder.retract(**{by: condition})["units"]] == [unit]
    team.share()
    assert not files_with(other, MARKER)
    with pytest.raises(NotFound, match="retracted by"):
        team.founder.retract([unit])


@pytest.mark.parametrize("by_admin", [False, True])
def test_the_reason_for_a_flag_goes_with_its_unit(team, by_admin):
    author, flagger = team.join(), team.join()
    unit, kept = author.teach("Deploy the site", "make"), author.teach("Bake bread", "Knead it")
    team.share()
    flagger.flag(unit, f"It names {MARKER}")
    flagger.flag(kept, "It burns")
    team.share()
    (team.founder if by_admin else author).retract([unit])
    team.share()
    if not by_admin:
        flagger.do_chores()
        team.share()
    assert not any(files_with(node, MARKER) for node in team.nodes)
    assert [report["note"] for report in author.show(kept)["reports"]] == ["It burns"]


def test_a_fleet_is_named_as_one_author(team):
    ticket = team.founder.invite("jobs", uses=0)["ticket"]
    units = {team.join(ticket=ticket).teach(f"Run job {number}", "make") for number in range(2)}
    team.founder.teach("Bake bread", "Knead it")
    team.share()
    assert {each["id"] for each in team.founder.retract(author="jobs")["units"]} == units


def test_matching_finds_a_reason_and_fails_where_text_must_stay(cluster):
    first = cluster.found()
    member = cluster.join(first)
    [unit] = member.client.add({"task": "Deploy the site", "workflow": ["make"]})["ids"]
    converged(first, member, units=1)
    first.client.flag(unit, f"It fails at {MARKER}")
    converged(first, member)
    refused = member.run("retract", "--matching", MARKER, "--yes")
    assert refused.returncode == 1 and "Only its author or an admin" in refused.stdout
    assert "0 units and 1 reason" in first.run("retract", "--matching", MARKER, "--yes").stdout
    converged(first, member, units=1)
    assert [(each["flag"], each["note"]) for each in member.client.show(unit)["reports"]] == [("person", "")]


def test_a_private_term_is_matched_in_every_spelling_that_it_hides(team):
    node = team.founder
    unit = node.teach("Deploy AcmeCorpClient", "cd acme_corp")
    assert not node.retract(matching="Acme Corp", dry_run=True)["units"]
    node.home.private_terms.write_text("Acme Corp\n")
    node.teach("Bill Acme Corp", "Send the invoice")
    assert [each["id"] for each in node.retract(matching="acme corp")["units"]] == [unit]


def test_matching_drops_what_waits_for_review(team):
    node = team.join(review=True)
    node.learn([RUN])
    node.add([{"task": "Bake bread", "workflow": ["Knead it"]}])
    assert [each["kind"] for each in node.retract(matching=MARKER)["remarks"]] == ["draft"]
    assert [each["task"] for each in node.pending()] == ["Bake bread"]


def test_matching_drops_what_waits_for_a_verdict(team):
    node = team.founder
    node.learn([run_of(3)])
    assert [each["kind"] for each in node.retract(matching="make docs")["remarks"]] == ["draft"]
    assert node.report("r", "success")["ids"] == []


def test_a_flag_stays_when_its_reason_is_erased(team):
    unit = team.founder.teach("Deploy the site", "make")
    members = [team.join(), team.join()]
    for member in members:
        member.feedback(member.query("Deploy the site")["receipt"], "success")
        member.flag(unit, f"It wiped {MARKER}")
    team.share()
    assert len(team.founder.retract(matching=MARKER)["remarks"]) == 2
    team.share()
    for member in members:
        member.do_chores()
    team.share()
    assert not team.founder.show(unit)["served"] and not files_with(team.founder, MARKER)


def run_of(count):
    targets = ["setup", "docs", "assets", "build", "test", "package"][:count]
    steps = [{"action": f"make {target}", "observation": "Done"} for target in targets]
    return {"task": "Build the site", "run_id": "r", "steps": steps}


def learn_steps(node, count):
    [unit] = node.learn([run_of(count)], "success")["trajectories"][0]["units"]
    return unit


def test_a_workflow_that_grew_goes_whole_and_does_not_return_as_its_run_goes_on(team):
    shorter, longer = learn_steps(team.founder, 3), learn_steps(team.founder, 5)
    assert {each["id"] for each in team.founder.retract([longer["id"]])["units"]} == {
        shorter["id"],
        longer["id"],
    }
    assert learn_steps(team.founder, 6)["state"] == "withheld"


def test_editing_a_leak_out_of_a_workflow_erases_its_shorter_version_too(team):
    shorter, longer = learn_steps(team.founder, 3), learn_steps(team.founder, 5)
    plan = team.founder.edit(longer["id"], {"workflow": ["Run `make all`"]}, dry_run=True)
    assert (plan["id"], plan["also_retracted"], len(team.founder.list())) == (None, [shorter["id"]], 2)
    edited = team.founder.edit(longer["id"], {"workflow": ["Run `make all`"]})
    assert [each["id"] for each in team.founder.list(folded=True)] == [edited["id"]]
    assert not files_with(team.founder, "make docs")


@pytest.mark.parametrize("retracted_by_admin", [False, True])
def test_an_edit_that_crossed_a_retract_is_erased(team, retracted_by_admin):
    author, editor = team.join(), team.join()
    unit = author.teach(f"Deploy {MARKER}", "make")
    team.share()
    (team.founder if retracted_by_admin else author).retract([unit])
    editor.edit(unit, {"workflow": ["make -j"]})
    team.share()
    (team.founder if retracted_by_admin else editor).do_chores()
    team.share()
    assert not any(files_with(node, MARKER) for node in team.nodes)


def test_a_tip_that_the_retract_knew_of_is_named_and_left_to_its_author(team):
    author, editor = team.join(), team.join()
    unit = author.teach("Deploy the site", "make")
    team.share()
    tip = editor.edit(unit, {"corrections": ["Warm the cache first"]})["id"]
    team.share()
    assert [each["id"] for each in author.retract([unit])["not_permitted"]] == [tip]
    team.share()
    editor.do_chores()
    assert [each["id"] for each in editor.list()] == [tip]


def test_a_third_member_does_not_learn_a_retracted_text_again_but_may_add_it(team):
    third = team.join()
    unit = learn_steps(team.founder, 3)
    team.share()
    team.founder.retract([unit["id"]])
    team.share()
    assert learn_steps(third, 3)["state"] == "withheld"
    assert third.add([{name: unit[name] for name in ("kind", "task", "workflow")}])["new"] == 1
