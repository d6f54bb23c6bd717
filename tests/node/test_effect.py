"""`effect` and `told` on scripted histories. Every expected figure is worked out by hand, beside it."""

import time
from datetime import datetime
from itertools import count

import pytest

from fedke.knowledge.guidance.render import tokens_in
from fedke.node.errors import FedkeError
from fedke.node.home.settings import Config

REPOSITORY = "example.org/acme/web"
HERE = {"repository": [REPOSITORY]}
ENGINE = "AttributeError: 'Engine' object has no attribute 'execute'"
PORT = "OSError: [Errno 98] Address already in use"
FIX = {"kind": "fix", "task": ENGINE, "workflow": ["Use `with engine.connect() as connection`"]}
REQUEST = "Make the report page load faster"
RUN_IDS = count()


@pytest.fixture
def set_clock(monkeypatch):
    """The clock then ticks a millisecond at each reading."""

    def set_to(moment):
        ticks = count(int(datetime.fromisoformat(moment).timestamp()) * 10**9, 10**6)
        monkeypatch.setattr(time, "time_ns", lambda: next(ticks))

    return set_to


def step(action, observation="", failed=False):
    """100 tokens, at three bytes each."""
    return {
        "tool": "bash",
        "action": action,
        "observation": observation.ljust(300 - len(action)),
        "failed": failed,
    }


def run_of(errors=(), task=REQUEST, **more):
    """Each error is (its text, how many steps it costs). One more step, the retry, passes."""
    steps = []
    for error, cost in errors:
        steps += [step("python app.py", f"Traceback (most recent call last):\n{error}\n", failed=True)]
        steps += [step(f"cat part{number}.py", "pass") for number in range(cost - 1)]
    steps.append(step("python app.py", "ready"))
    return {
        "run_id": f"run-{next(RUN_IDS)}",
        "task": task,
        "steps": steps,
        "repository": [REPOSITORY],
        **more,
    }


def ask(node, run, conversation=None):
    """As an agent does during that run. Returns the answers."""
    where = {"conversation": conversation or run["run_id"], "place": HERE}
    answers = [node.guide(moment="start", **where), node.guide(run["task"], moment="request", **where)]
    for each in run["steps"]:
        answers.append(node.guide(each["observation"], moment="error", failed=each["failed"], **where))
    return [answer for place, answer in enumerate(answers) if answer["text"] or place == 1]


def work(node, outcome, errors=(), conversation=None, **more):
    """Returns the tokens of guidance that it was given."""
    run = run_of(errors, **more)
    answers = ask(node, run, conversation)
    node.learn([run], outcome, [answer["receipt"] for answer in answers], baseline=0)
    return sum(tokens_in(answer["text"]) for answer in answers)


def restart(node, **config):
    node.close()
    node._config = Config(**config)
    node.reopen()


def rows(report, name):
    return next(section["rows"] for section in report["words"]["sections"] if section["name"] == name)


def headlines(report):
    return {each["name"]: (each["value"], each["detail"]) for each in report["words"]["headlines"]}


def test_a_scripted_month_gives_the_figures_worked_out_by_hand(team, set_clock):
    node = team.founder
    set_clock("2030-03-10T12:00Z")
    node.learn([run_of([(ENGINE, 9)]) for _ in range(4)], "failure")
    [fix] = node.add([FIX])["ids"]
    set_clock("2030-03-20T12:00Z")
    restart(node, holdout=1)
    for number in range(10):
        assert not work(node, "success" if number < 6 else "failure", [(ENGINE, 7 if number % 2 else 9)])
    for _ in range(3):  # Held out, though nothing would have matched.
        work(node, "failure")
    set_clock("2030-03-28T12:00Z")
    restart(node)
    spent = sum(
        work(node, "success" if n % 5 < 3 else "failure", [(ENGINE, 2 if n % 2 else 4)]) for n in range(10)
    )
    for errors in ([(PORT, 3)], [(PORT, 5)], [], [], []):
        work(node, "failure", errors)
    set_clock("2030-03-31T12:00Z")

    report = node.effect(days=28, zone="UTC")

    assert "2030-03-04 to 2030-03-31, time zone UTC" in report["words"]["period"]
    assert rows(report, "tasks") == [  # Wilson's intervals for 6 of 10, 0 of 8 and 0 of 4.
        ["Guided", "10", "10", "60% (31% to 83%)"],
        ["Held out", "10", "10", "60% (31% to 83%)"],
        ["Matched nothing", "8", "8", "0% (0% to 32%), too few to tell"],
        ["Imported logs", "4", "4", "0% (0% to 49%), too few to tell"],
    ]
    assert rows(report, "over_time") == [
        ["18 Mar to 24 Mar", "13", "10 (77%)", "80", "0 (0%)"],  # 5·7 + 5·9.
        ["25 Mar to 31 Mar", "15", "11 (73%)", "35", "0 (0%)"],  # 5·2 + 5·4, and the second busy port's 5.
    ]
    # Without the fix: nine 9s and five 7s, with mean 8.286 and variance 0.989. With it: mean 3, variance
    # 1.111. So 10·5.286 were saved, give or take t(18)·10·√(0.989/14 + 1.111/10) = 8.96.
    assert report["steps_saved"] == pytest.approx({"value": 52.86, "low": 43.90, "high": 61.81}, abs=0.05)
    assert report["tokens_saved"]["value"] == pytest.approx(5286, abs=1)
    assert headlines(report)["Steps saved"] == ("53", "estimated, 44 to 62")
    assert rows(report, "savings")[0][:4] == [ENGINE, "3.0 in 10 tasks", "8.3 in 14 tasks", "53 (44 to 62)"]
    assert [saving["lesson"] for saving in report["savings"]] == [fix]
    assert report["tokens_spent"] == {"guidance": spent, "writing": 0, "nodes_model": 0} and spent > 0
    [port] = report["unanswered"]
    assert "Address already in use" in port["signature"]
    assert (port["repository"], port["tasks"], port["steps"], port["tokens"]) == (REPOSITORY, 2, 8, 800)
    compared = {name: rest for name, *rest in rows(report, "compared")}
    # Newcombe: √(28.7² + 23.2²) = 37. Steps: 4 against 9, give or take t(18)·√(2·1.111/10) = 1.0.
    assert compared["Succeeded"] == ["60% of 10", "60% of 10", "no clear difference (-37 to +37)"]
    assert compared["Steps a task"] == ["4.0", "9.0", "-5.0 (-6.0 to -4.0)"]

    assert [row[1] for row in rows(node.effect(days=7, zone="UTC"), "tasks")] == ["10", "0", "5", "0"]
    node.add([{"kind": "fix", "task": PORT, "workflow": ["Bind to port 0"]}])
    assert node.effect()["unanswered"] == []


@pytest.mark.parametrize("reported_by", ["learn", "feedback", "report"])
def test_a_task_counts_once_however_many_receipts_it_has(team, reported_by):
    node = team.founder
    node.add([FIX, {"kind": "fix", "task": PORT, "workflow": ["Bind to port 0"]}])
    node.add([{"kind": "workflow", "task": REQUEST, "workflow": ["Profile it with `py-spy`"]}])
    for outcome, errors in (("success", []), ("failure", [(ENGINE, 2), (PORT, 2)])):
        run = run_of(errors)
        receipts = [answer["receipt"] for answer in ask(node, run)]
        assert len(receipts) == 1 + len(errors)
        if reported_by == "feedback":
            for receipt in receipts:
                node.feedback(receipt, outcome)
        else:
            node.learn([run], outcome if reported_by == "learn" else None, receipts)
            if reported_by == "report":
                node.report(run["run_id"], outcome)
            node.learn([run])  # Its log, imported later.

    report = node.effect()
    assert rows(report, "tasks")[0] == ["Guided", "2", "2", "50% (9% to 91%), too few to tell"]
    assert sum(group["tasks"] for group in report["groups"].values()) == 2
    assert node.outcomes()


def test_one_task_on_each_side_claims_nothing(team):
    node = team.founder
    node.add([FIX])
    work(node, "success", [(ENGINE, 2)])
    restart(node, holdout=1)
    work(node, "failure", [(ENGINE, 9)])

    report = node.effect()
    assert rows(report, "compared")[0] == ["Succeeded", "100% of 1", "0% of 1", "too few to tell"]
    assert report["steps_saved"] is None and headlines(report)["Tokens saved"][0] == "too few to tell"


@pytest.mark.parametrize(("with_it", "said"), [((3, 5, 7), "none shown"), ((14, 15, 16), "-27")])
def test_a_lesson_that_saves_nothing_is_not_said_to(team, with_it, said):
    node = team.founder
    node.learn([run_of([(ENGINE, cost)]) for cost in (4, 6, 8)])
    node.add([FIX])
    for cost in with_it:
        work(node, "success", [(ENGINE, cost)])

    assert headlines(node.effect())["Steps saved"][0] == said


def test_each_request_of_a_conversation_is_a_task_and_keeps_the_fixes_said_before(team):
    node = team.founder
    node.add([FIX])
    for _ in range(2):
        work(node, "success", [(ENGINE, 2)], conversation="one")

    report = node.effect()
    assert sum(group["tasks"] for group in report["groups"].values()) == 2
    assert report["savings"][0]["tasks"] == (2, 0)


def test_a_correction_is_repeated_only_if_a_lesson_had_said_it_before_the_task(team, set_clock):
    node = team.founder

    def corrected(words, **more):
        work(node, "success", teammate=True, follow_ups=[{"text": words, "before": 1}], **more)

    set_clock("2030-03-10T12:00Z")
    for _ in range(2):  # The same run, learned again as it goes on.
        corrected("No, we always use pnpm here, never npm.", run_id="first")
    node.approve([each["id"] for each in node.pending()])
    corrected("No, never use floats for money. Always use integer cents.")
    corrected("No! Never use npm in this repo, always pnpm.", task="Add a date picker")

    report = node.effect()
    assert headlines(report)["Repeated corrections"] == ("1 of 3 tasks", "a person stated a rule in 3 tasks")
    [[rule, tasks]] = rows(report, "rules")
    assert "pnpm" in rule and tasks == "1"


def test_days_are_those_of_the_time_zone(team, set_clock):
    node = team.founder
    set_clock("2030-03-10T23:30Z")
    work(node, "success")
    set_clock("2030-03-11T02:00Z")

    assert node.effect(days=1, zone="UTC")["spans"] == []
    assert node.effect(days=1, zone="Europe/Oslo")["spans"][0]["first_day"] == "2030-03-11"
    assert node.effect(days=1, zone="America/New_York")["spans"][0]["first_day"] == "2030-03-10"
    for wrong in ("Mars/Olympus", "../etc", "Europe"):
        with pytest.raises(FedkeError, match="no time zone"):
            node.effect(zone=wrong)


def test_the_ledger_holds_scrubbed_signatures_and_no_request(team):
    node = team.founder
    node.home.private_terms.write_text("Initech\n")
    for _ in range(2):
        work(node, "failure", [("ModuleNotFoundError: No module named 'initech_billing'", 3)])
    node.home.private_terms.write_text("Initech\nbilling\n")

    [error] = node.effect()["unanswered"]
    assert error["signature"] == "ModuleNotFoundError: No module named '<private>_<private>'"
    kept = b"".join(file.read_bytes() for file in node.home.folder.glob("ledger.sqlite*")).lower()
    assert b"no module named" in kept and b"initech" not in kept and b"report page" not in kept


def test_a_damaged_ledger_starts_afresh(team):
    node = team.founder
    node.close()
    node.home.ledger.write_bytes(b"not a database" * 100)
    node.reopen()
    work(node, "success")

    assert node.effect()["groups"]["unmatched"]["tasks"] == 1


def test_told_says_what_each_agent_heard_and_why(team):
    node = team.founder
    rule = {
        "kind": "rule",
        "task": "Add a dependency",
        "workflow": ["Run `pnpm add`"],
        "scope": {"repo": REPOSITORY},
    }
    _, fix = node.add([rule | {"when": {"commands": ["npm install"], "forbids": True}}, FIX])["ids"]
    work(node, "success", [(ENGINE, 2)])
    node.guide(moment="action", command="npm install ms", can_stop=True, conversation="two", place=HERE)
    assert node.told()[1]["signature"] == ENGINE
    node.retract([fix])  # Which erases its error too, as that may be what had to go.

    stop, error, brief = node.told()
    assert "was stopped" in stop["why"] and stop["units"][0]["task"] == "Add a dependency"
    assert (error["signature"], error["units"], error["gone"]) == ("", [], 1)
    assert "standing rules" in brief["why"] and brief["repository"] == REPOSITORY
    assert node.told(limit=1, offset=2) == [brief]


def test_tasks_from_before_a_trial_are_not_compared_with_those_that_it_held_out(team, set_clock, monkeypatch):
    node = team.founder
    set_clock("2030-03-10T12:00Z")
    node.add([FIX])
    for _ in range(4):
        work(node, "failure", [(ENGINE, 2)])
    restart(node, holdout=0.5)
    for chance in (0.1, 0.9, 0.1, 0.9):
        monkeypatch.setattr("random.random", lambda chance=chance: chance)
        work(node, "success", [(ENGINE, 2)])
    report = node.effect()
    assert rows(report, "compared")[0][:3] == ["Succeeded", "100% of 2", "100% of 2"]
    assert report["by_chance"] and report["groups"]["guided"]["tasks"] == 6
