"""Evidence goes to the lessons that a run followed, once, and to no others."""

import pytest

from fedke.knowledge.guidance.credit import Credit
from fedke.knowledge.model.lesson import Cues, Lesson
from fedke.knowledge.model.trajectory import Step, Trajectory

TASK = "The nightly build cannot find its compiler"
NO_YAML = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"
NO_PYTHON = "bash: python: command not found"
FIX = {
    "kind": "fix",
    "task": "ModuleNotFoundError: No module named 'yaml'",
    "workflow": ["Run `pip install pyyaml`"],
}
FAILS, INSTALLS, WORKS = ("python app.py", NO_YAML), "pip install pyyaml", "python app.py"
IGNORED = "ignored"


def steps(actions):
    """A pair is an action with its error."""
    pairs = [each if isinstance(each, tuple) else (each, "") for each in actions]
    return [
        {"action": action, "observation": error or "Done", "failed": bool(error)} for action, error in pairs
    ]


def followed(lessons, actions):
    calls = tuple(each if isinstance(each, Step) else Step("bash", **steps([each])[0]) for each in actions)
    return Credit(Trajectory("test", TASK, calls)).followed(dict(enumerate(lessons)))


def fix(error, step):
    return Lesson(error, (step,), kind="fix", when=Cues(errors=(error,)))


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([FAILS, INSTALLS, WORKS], True),
        ([FAILS, "python -m pip install PyYAML==6.0", "ls", WORKS], True),
        ([FAILS, INSTALLS, FAILS, "pip install --user pyyaml", WORKS], False),
        ([FAILS, INSTALLS], None),
        ([FAILS, INSTALLS, "python other.py"], None),
        ([INSTALLS, WORKS], None),
        ([FAILS, "pip install ruamel", WORKS], IGNORED),
        ([INSTALLS, FAILS], IGNORED),
        ([FAILS, Step("bash", action=INSTALLS, observation="Denied", refused=True), FAILS], IGNORED),
        ([FAILS, Step("think", {"thought": f"I could {INSTALLS}"}), FAILS], IGNORED),
    ],
)
def test_a_fix_is_judged_by_the_first_retry_after_it(actions, expected):
    assert followed([fix(FIX["task"], *FIX["workflow"])], actions).get(0, IGNORED) is expected


def test_a_remedy_may_be_the_retry_itself_or_an_edit():
    other = fix("python: command not found", "Run `python3` instead of `python`")
    assert followed([other], [(WORKS, NO_PYTHON), "python3 app.py"]) == {0: True}
    assert followed([other], [(WORKS, NO_PYTHON), "which python", (WORKS, NO_PYTHON)]) == {}
    shorter = fix(
        FIX["task"], "If `python` and `pytest` differ here, run `pytest` instead of `python -m pytest`"
    )
    fails = ("python -m pytest tests", NO_YAML)
    assert (followed([shorter], [fails, "pytest tests"]), followed([shorter], [fails, fails])) == (
        {0: True},
        {},
    )
    renamed = fix(FIX["task"], "Replace `import yaml` with `import tomllib` in `app.py`")
    for new, expected in (("import tomllib", {0: True}), ("import json", {})):
        edit = Step("Edit", {"file_path": "app.py", "old_string": "import yaml", "new_string": new})
        assert followed([renamed], [FAILS, edit, WORKS]) == expected


GCC, CLEAN, CLANG = "Run `apt install gcc`", "Run `make clean`", "Run `export CC=clang`"
ANY = "Run `make <target>`"
LONG = [GCC, CLEAN, CLANG, "Run `make docs`", "Run `make install`"]


@pytest.mark.parametrize(
    ("workflows", "actions", "expected"),
    [
        ([[GCC], [CLANG]], ["ls"], []),
        ([[GCC], [CLANG]], ["make", "export CC=clang", "make"], [1]),
        ([[CLANG, "Run `make`"]], ["make"], []),
        ([[GCC, CLEAN], [GCC, CLEAN, CLANG]], ["apt install gcc", "make clean"], [0]),
        ([[GCC, CLEAN], [GCC, CLEAN, CLANG]], ["apt install gcc", "make clean", "export CC=clang"], [1]),
        ([[GCC, CLEAN, CLANG]], [("apt install gcc", "E: Unable to locate package gcc")], [0]),
        ([LONG], ["apt install gcc", ("make clean", "make: *** No rule to make target"), "ls"], [0]),
        ([LONG], ["apt install gcc", "make clean"], [0]),
        ([LONG], ["apt install gcc", "make clean", "ls"], []),
        ([LONG], ["apt install gcc"], []),
        ([LONG], [("make docs", "make: *** No rule to make target")], []),
        ([[GCC, ANY], [GCC, CLEAN, ANY]], ["apt install gcc", "make clean"], [1]),
        ([[GCC, ANY], [GCC, CLEAN, ANY]], ["apt install gcc", "make docs"], [0]),
        ([[GCC], ["Put the toolchain on the search path"]], ["apt install gcc", "PATH=/opt/bin make"], [0]),
        ([["take <tool>", "open door", "go to kitchen"]], ["take key", "open door", "go to kitchen"], [0]),
        ([["Call `get_order(<id>)`", "Call `refund(<id>)`"]], [Step("get_order"), Step("refund")], [0]),
        ([["Check, and then warm the cache"]], ["npm run check"], []),
        ([["Do not run `make clean`"]], ["make clean"], []),
    ],
)
def test_a_workflow_is_followed_only_if_the_run_shows_it(workflows, actions, expected):
    assert list(followed([Lesson(TASK, tuple(each)) for each in workflows], actions)) == expected


def run_of(actions):
    return {"task": TASK, "run_id": "one", "steps": steps(actions)}


def reports(node, unit):
    return [(each["uses"], each["average"]) for each in node.show(unit)["reports"]]


@pytest.mark.parametrize("late", [False, True])
def test_a_verdict_goes_once_to_what_was_followed_and_never_to_a_persons_rule(team, late):
    ignored, used = (team.founder.teach(TASK, step) for step in (GCC, CLANG))
    [rule] = team.founder.add([{"kind": "rule", "task": TASK, "workflow": [CLEAN]}])["ids"]
    member = team.join()
    answers = [member.guide(TASK, k=5) for _ in range(2)]
    assert all(set(answer["units"]) == {ignored, used, rule} for answer in answers)
    for _ in range(2):
        run = run_of(["make clean", "export CC=clang", "make"])
        member.learn([run], None if late else "failure", [answer["receipt"] for answer in answers])
        if late:
            member.report("one", "failure")
    team.share()
    assert [reports(team.founder, unit) for unit in (ignored, used, rule)] == [[], [(1, -0.5)], []]
    assert [day["runs"] for day in member.outcomes()] == [1]
    assert set(member.feedback(member.guide(TASK, k=5)["receipt"], "success")["units"]) == {ignored, used}


@pytest.mark.parametrize(("retry", "verdict", "delta"), [(WORKS, "failure", 0.5), (FAILS, "success", -0.5)])
def test_an_error_that_clears_or_comes_back_is_evidence_with_no_verdict(team, retry, verdict, delta):
    [unit], member = team.founder.add([FIX])["ids"], team.join()
    receipt = member.guide(NO_YAML, moment="error", command=WORKS, failed=True)["receipt"]
    member.learn([run_of([FAILS, INSTALLS, retry])], receipts=[receipt])
    team.share()
    assert reports(team.founder, unit) == [(1, delta)]
    member.learn([run_of([FAILS, INSTALLS, retry, "ls"])], receipts=[receipt])
    member.report("one", verdict)
    assert reports(member, unit) == [(1, delta)]
