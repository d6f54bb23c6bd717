"""An outcome goes to the lessons that the run followed."""

import pytest

TASK = "The nightly build cannot find its compiler"


def credited(team, workflows, actions, late=False):
    """The numbers of the lessons that a failed run's outcome reached."""
    units = [team.founder.teach(TASK, *workflow) for workflow in workflows]
    member = team.join()
    guidance = member.guide(TASK, k=5)
    assert sorted(guidance["units"]) == sorted(units)
    run = {"task": TASK, "run_id": "one", "steps": [{"action": a, "observation": "Done"} for a in actions]}
    member.learn([run], None if late else "failure", [guidance["receipt"]])
    if late:
        member.report("one", "failure")
    return [number for number, unit in enumerate(units) if member.show(unit)["reports"]]


@pytest.mark.parametrize("late", [False, True])
def test_a_lesson_that_was_passed_over_is_not_blamed(team, late):
    workflows = [["Run `apt install gcc`"], ["Run `export CC=clang`"]]
    assert credited(team, workflows, ["make", "export CC=clang", "make"], late) == [1]


@pytest.mark.parametrize(("actions", "expected"), [(["rm -rf /opt"], [1]), ([], [0])])
def test_of_two_that_differ_by_a_step_the_run_tells_which(team, actions, expected):
    sound = ["Run `apt install gcc`", "Run `make clean`"]
    workflows = [sound, [*sound, "Run `rm -rf <path>`"]]
    assert credited(team, workflows, ["apt install gcc", "make clean", *actions]) == expected


def test_with_no_trace_of_any_all_share_the_outcome(team):
    assert credited(team, [["Run `apt install gcc`"], ["Run `export CC=clang`"]], ["ls"]) == [0, 1]


def test_prose_may_have_been_followed_in_other_words(team):
    workflows = [["Run `apt install gcc`"], ["Put the toolchain on the search path"]]
    assert credited(team, workflows, ["apt install gcc", "PATH=/opt/bin make"]) == [0, 1]
