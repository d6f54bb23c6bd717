"""From a run to a teammate's guidance, with the agent's own model scripted as the writer."""

import json
import re
import sqlite3

import pytest

from fedke.node.remote.writing import write_lessons
from fedke.node.service.caller import client_name

HERE = {"repository": ["example.org/acme/web"]}
PNPM = {
    "kind": "rule",
    "from": "teammate",
    "task": "Add a JavaScript dependency",
    "workflow": ["Run `pnpm add <package>`"],
    "corrections": ["Never use npm here"],
    "when": {"commands": ["npm install"], "forbids": True},
}


def corrected(run_id="one", words="No, we use pnpm here, never npm.", better="pnpm add ms"):
    return {
        "run_id": run_id,
        "task": "Add the ms package",
        "steps": [
            {"action": "npm install ms", "observation": "added 1"},
            {"action": better, "observation": "ok"},
        ],
        "follow_ups": [{"text": words, "before": 1, "answers": "Installed."}],
        "teammate": True,
        **HERE,
    }


def write(node, ask):
    return write_lessons(
        lambda verb, **given: getattr(node, verb)(**given), "mine", ask, False, lambda _: None
    )


def replying(*lessons, relation=None):
    def ask(instructions, prompt):
        known = re.search(r"^(L\d+) \(", prompt, re.MULTILINE)
        judged = {"relation": relation, "other": known[1]} if relation else {}
        return json.dumps({"lessons": [lesson | judged for lesson in lessons]}), 900

    return ask


def teach(node, run, ask, **options):
    node.learn([run], writer="mine", **options)
    return write(node, ask)


def brief(node):
    return node.guide(moment="start", place=HERE)["text"]


def test_a_correction_serves_its_own_client_at_once_and_the_team_once_approved(team):
    node, teammate = team.founder, team.join()

    assert teach(node, corrected(), replying(PNPM)) == {"runs": 1, "lessons": 1, "error": ""}
    team.share()
    assert "pnpm add" in brief(node)
    assert not brief(teammate)
    assert node.status()["writer"]["tokens_today"] == 900
    assert "1 lesson waits" in node.guide(moment="start", conversation="c", place=HERE)["notice"]
    assert not node.guide(moment="start", conversation="c", place=HERE)["notice"]
    token = client_name.set("another laptop")
    assert not brief(node)
    client_name.reset(token)

    [waiting] = node.pending()
    node.approve([waiting["id"]])
    team.share()
    assert teammate.guide(moment="action", command="npm install x", can_stop=True, place=HERE)["stop"]
    assert node.show(waiting["id"][:12])["origin"] == "correction"


def test_a_rejected_lesson_is_served_no_more_and_leaves_no_trace(team):
    node = team.founder
    teach(node, corrected(), replying(PNPM))
    assert brief(node)

    node.reject([node.pending()[0]["id"]])

    assert not brief(node)
    assert not any(
        b"Never use npm" in file.read_bytes() for file in node.home.folder.rglob("*") if file.is_file()
    )


def test_a_repeated_correction_confirms_and_a_changed_one_supersedes(team):
    node, teammate = team.founder, team.join()
    teach(teammate, corrected(), replying(PNPM), trusted=True)
    team.share()

    teach(node, corrected("two"), replying(PNPM, relation="confirms"))
    assert teach(node, corrected("two"), replying(PNPM, relation="confirms"))["runs"] == 0
    team.share()
    assert [unit["confirmations"] for unit in teammate.list()] == [1]
    assert "confirmed once" in brief(teammate)

    bun = PNPM | {"workflow": ["Run `bun add <package>`"], "corrections": []}
    teach(
        node,
        corrected("three", "We moved to bun, always use that now.", "bun add ms"),
        replying(bun, relation="supersedes"),
    )
    assert node.pending()[0]["other"]["workflow"] == PNPM["workflow"]
    node.approve([node.pending()[0]["id"]])
    team.share()
    assert "bun add" in brief(teammate)
    assert "pnpm" not in brief(teammate)


def test_a_run_with_no_moment_costs_nothing(team):
    run = {"task": "List the files", "steps": [{"action": "ls", "observation": "a"}], "teammate": True}

    assert teach(team.founder, run, replying(PNPM))["runs"] == 0


def test_a_customers_words_give_no_rule(team):
    teach(team.founder, corrected() | {"teammate": False}, replying(PNPM))

    assert (team.founder.pending(), team.founder.list()) == ([], [])


def broken(instructions, prompt):
    raise ConnectionError("no route")


@pytest.mark.parametrize(
    ("config", "ask"),
    [
        ({"own_model": False}, replying(PNPM)),
        ({"daily_tokens": 100}, replying(PNPM)),
        ({}, broken),
        ({}, lambda *_: "Hm."),
    ],
)
def test_without_the_model_the_persons_own_words_are_kept(team, config, ask):
    node = team.join(**config)

    teach(node, corrected(), ask)

    [waiting] = node.pending()
    assert waiting["origin"] == "person"
    assert "we use pnpm here, never npm" in json.dumps(waiting).lower()
    assert node.status()["writer"]["queued"] == 0


def test_a_released_home_is_told_once_and_stays_off(team):
    node = team.founder
    assert node.status()["writer"]["enabled"]
    node.close()
    with sqlite3.connect(node.home.store) as db:
        db.execute(
            "INSERT INTO predates_own_model VALUES (0)"
        )  # As the migration does where there are records.

    notices = []
    for _ in range(2):
        node.reopen()
        notices.append(node.status()["writer"]["notice"])
        assert not node.status()["writer"]["enabled"]
        node.close()
    node.reopen()

    assert "--own-model" in notices[0]
    assert not notices[1]


def test_learning_a_changed_rules_file_updates_its_lessons(team):
    node, teammate = team.founder, team.join()
    before = "# Rules\n\n- Money is integer cents.\n- Deploy only from the release branch.\n"
    node.rules_file(before, "AGENTS.md", place=HERE)
    team.share()
    assert {unit["state"] for unit in teammate.rules_file(before, "AGENTS.md", place=HERE)["units"]} == {
        "known"
    }

    changed = node.rules_file(before.replace("release", "main"), "AGENTS.md", place=HERE)
    team.share()
    assert sorted(unit["state"] for unit in changed["units"]) == ["known", "published"]
    assert "main branch" in brief(teammate)
    assert "release branch" not in brief(teammate)

    node.rules_file(before, "AGENTS.md", place=HERE)
    assert "release branch" in brief(node)


def test_the_writer_sees_a_doubted_lesson_and_so_does_not_queue_it_again(team):
    node, invented = team.founder, PNPM | {"workflow": ["Run `pnpm add <package>`, then `frobnicate --all`"]}
    teach(node, corrected(), replying(invented), trusted=True)
    assert node.pending()[0]["doubt"]
    assert not brief(node)

    teach(node, corrected("two"), replying(PNPM, relation="confirms"), trusted=True)

    assert (len(node.pending()), node.list()) == (1, [])
