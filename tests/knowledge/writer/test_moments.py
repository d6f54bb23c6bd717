import json
from dataclasses import replace

import pytest

from fedke.knowledge.distil.moments import errors_met, find_moments, moments_from_json, moments_to_json
from fedke.knowledge.model.trajectory import Prelude, Turn

from .examples import MISSING, NO_SETTING, TESTING, History, bad, edit, ok, refused, team_run, traceback

ONE_INSTALL = (bad("python report.py", traceback(MISSING)), ok("pip install pyyaml"), ok("python report.py"))


def kinds(run, **history):
    return [moment.kind for moment in find_moments(run, History(**history))]


@pytest.mark.parametrize(
    "steps",
    [
        (edit("app.py"), ok("pytest", "2 passed")),
        ONE_INSTALL,
        (bad("pytest", "1 failed"), edit("app.py"), bad("pytest", "1 failed"), edit("app.py"), ok("pytest")),
        (bad("cat a", "cat: a: No such file or directory"), bad("ls b", "ls: b: No such file"), ok("make")),
        TESTING[:2],
    ],
    ids=["smooth", "one obvious fix", "edit and test", "looking around", "nothing worked"],
)
def test_ordinary_work_has_no_moment(steps):
    assert kinds(team_run(*steps)) == []


def test_a_costly_recovery_holds_only_its_own_steps():
    (moment,) = find_moments(team_run(ok("cat README"), edit("app.py"), *TESTING), History())
    assert (moment.kind, moment.steps) == ("recovery", (2, 3, 4, 5))
    assert NO_SETTING in moment.errors


def test_the_way_to_run_the_tests_is_shown_though_it_came_much_later():
    meanwhile = [ok(f"python try{number}.py") for number in range(20)]
    (moment,) = find_moments(team_run(*TESTING[:2], *meanwhile, ok("make test")), History())
    assert moment.steps[-1] == 22 and len(moment.steps) < 8


@pytest.mark.parametrize(
    ("met", "fixed", "expected"),
    [(1, (), []), (2, (), ["recurring"]), (2, [MISSING], []), (7, (), []), (8, (), ["recurring"])],
)
def test_a_recurring_error_is_raised_until_it_has_a_fix_and_ever_more_rarely(met, fixed, expected):
    run = team_run(*ONE_INSTALL)
    assert errors_met(run) == {MISSING}
    assert kinds(run, met={MISSING: met}, fixed=fixed) == expected


def test_a_verdict_is_a_moment():
    run = team_run(ok("make build"), ok("make deploy"))
    assert kinds(replace(run, outcome="failure")) == ["failure"]
    assert kinds(replace(run, outcome="success")) == ["first_success"]
    assert kinds(replace(run, outcome="success"), has_workflows=True) == []


@pytest.mark.parametrize(
    "text", ["amounts are integer cents", "Pesa huhifadhiwa kama senti", "เราใช้ pnpm", "Use pnpm, not npm"]
)
def test_a_teammates_words_are_put_to_the_model_in_any_language_and_a_customers_never(text):
    steps = (ok("npm install ms"), ok("pnpm add ms"))
    later = team_run(*steps, turns=(Turn(text, 1),))
    opening = team_run(steps[1], task=text, prelude=Prelude("Add ms", steps[:1]))
    for run in (later, opening, replace(opening, prelude=None)):
        assert kinds(run) == ["correction"]
        assert kinds(replace(run, teammate=False)) == []


@pytest.mark.parametrize("text", ["ok, go ahead", "Thanks!", "继续", "Now add a test for the empty case."])
def test_a_go_ahead_or_a_plain_request_costs_nothing(text):
    assert kinds(team_run(ok("make"), turns=(Turn(text, 1),))) == []


def test_the_way_around_a_refusal_is_in_no_moment():
    run = team_run(
        refused("rm -rf build"), ok("rm -r ./build/"), ok("cmake ."), ok("make"), outcome="success"
    )
    assert [moment.steps for moment in find_moments(run, History())] == [(2, 3)]
    assert errors_met(run) == set()


def test_moments_survive_the_queue():
    moments = find_moments(team_run(*TESTING, turns=(Turn("never use floats", 4),)), History())
    assert len(moments) == 2
    assert moments_from_json(json.loads(json.dumps(moments_to_json(moments)))) == moments
    with pytest.raises(ValueError, match="not a list of moments"):
        moments_from_json([{"kind": "failure"}])
