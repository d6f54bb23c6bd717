"""One cause gives many errors, and its remedy stays one lesson."""

import json
import re

from tests.node.test_own_model import teach

SYNTAX = "SyntaxError: Unexpected token '??='"
FETCH = "ReferenceError: structuredClone is not defined"
FIX = {
    "kind": "fix",
    "from": "steps",
    "task": "Run scripts where the default runtime is old",
    "workflow": ["Use `node22 <script>`"],
    "when": {"errors": [SYNTAX]},
    "holds": "anywhere",
}


def run(run_id, error, failures=3):
    failed = [
        {"action": f"node build.js{option}", "observation": error, "failed": True}
        for option in ("", " --fast", " --slow")[-failures:]
    ]
    passed = {"action": "node22 build.js --slow", "observation": "Built", "failed": False}
    return {"run_id": run_id, "task": f"Build the site ({run_id})", "steps": [*failed, passed]}


def writing(_, prompt):
    """Confirms the remedy if it is shown it, and otherwise writes it."""
    known = re.search(r"^(L\d+) \(.*node22", prompt, re.MULTILINE)
    errors = {"when": {"errors": [error for error in (SYNTAX, FETCH) if error in prompt]}}
    confirming = {"relation": "confirms", "other": known[1]} if known else {"why": f"{len(prompt)}"}
    return json.dumps({"lessons": [FIX | errors | confirming]})


def answers(node, error):
    return node.guide(error, moment="error", failed=True)["text"].count("node22")


def test_the_writer_is_shown_a_fix_for_another_error_and_its_confirmation_adds_this_one(team):
    author, reader = team.founder, team.join()
    teach(author, run("one", SYNTAX), writing)
    teach(author, run("two", FETCH), writing)
    reader.pull(author)
    [unit] = reader.list()
    assert (unit["when"]["errors"], unit["confirmations"]) == ([SYNTAX, FETCH], 1)
    assert answers(reader, SYNTAX) == answers(reader, FETCH) == 1
    shown = reader.show(unit["id"])
    assert (shown["cluster"], shown["related"]) == ([], [])

    author.retract([unit["id"]])
    reader.pull(author)
    assert reader.list(folded=True) == []


def test_another_members_fix_is_confirmed_and_not_replaced(team):
    author, other = team.founder, team.join()
    teach(author, run("one", SYNTAX), writing)
    other.pull(author)
    teach(other, run("two", FETCH), writing)
    units = {tuple(unit["when"]["errors"]): unit["confirmations"] for unit in other.list()}
    assert units == {(SYNTAX,): 1, (FETCH,): 0}
    assert answers(other, SYNTAX) == answers(other, FETCH) == 1


def test_a_fix_that_waits_is_not_published_for_a_further_error(team):
    node = team.founder
    teach(node, run("one", SYNTAX), writing, review=True)
    teach(node, run("two", FETCH), writing)
    assert (node.list(), len(node.pending())) == ([], 1)


def test_the_keyless_writer_keeps_one_lesson_too_in_review_or_not(team):
    node = team.founder
    node.learn([run(name, SYNTAX, failures=1) for name in "abc"])
    node.learn([run(name, FETCH, failures=1) for name in "de"], review=True)
    node.approve([item["id"] for item in node.pending()])
    node.learn([run("f", FETCH, failures=1)])
    [unit] = node.list()
    assert (unit["when"]["errors"], unit["confirmations"]) == ([SYNTAX, FETCH], 2)


def test_a_further_error_wipes_no_flag(team):
    author, reader = team.founder, team.join()
    author.learn([run(name, SYNTAX, failures=1) for name in "ab"])
    reader.pull(author)
    reader.flag(reader.list()[0]["id"], "It hides a bug")
    team.share()
    author.learn([run(name, FETCH, failures=1) for name in "cd"])
    team.share()
    assert reader.list()[0]["when"]["errors"] == [SYNTAX, FETCH]
    assert answers(reader, SYNTAX) == answers(reader, FETCH) == 0


def test_the_keyless_writer_confirms_what_a_model_worded(team):
    node = team.founder
    teach(node, run("one", SYNTAX), writing)
    node.learn([run(name, SYNTAX, failures=1) for name in "ab"])
    [unit] = node.list()
    assert (unit["origin"], unit["confirmations"]) == ("model", 1)
