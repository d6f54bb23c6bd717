from fedke.knowledge.trajectory import Step
from tests.knowledge.distil.runs import learn


def workflow(task, *actions, opening=""):
    steps = (Step(action=action, observation="Done.") for action in actions)
    (lesson,) = learn(*steps, task=task, outcome="success", initial_observation=opening)
    return lesson.workflow


def test_a_journey_keeps_only_its_end_wherever_it_began():
    work = ("pick up lantern", "light lantern")
    far = ("open gate to yard", "go to yard", "go to barn", "go to yard", "open hatch to loft", "go to loft")
    assert workflow("Get some light", *far, *work) == ("go to loft", *work)
    assert workflow("Get some light", "go to loft", *work, opening="You are in a yard.") == (
        "go to loft",
        *work,
    )
    assert workflow("Get some light", *work, opening="You are in the loft. It is dark.") == (
        "go to loft",
        *work,
    )
    assert workflow("Get some light", *work, opening="You are in a state of dread.") == work


def test_what_was_opened_or_done_on_the_way_stays():
    actions = ("go to yard", "open sluice", "go to barn", "pick up rope", "go to yard", "tie rope")
    assert workflow("Make it fast", *actions) == actions


def test_directions_are_kept_since_each_depends_on_the_last():
    actions = ("go north", "go north", "go east", "take coin")
    assert workflow("Get rich", *actions) == actions


def test_no_later_step_hints_at_the_answer():
    task = "Find the odd one out and point at it."
    assert workflow(task, "go to barn", "point at goose", "take grey goose feather") == (
        "go to barn",
        "point at <choice>",
        "take <choice>",
    )
    assert "fern" not in str(workflow(task, "point at fern", "take pot 2", "drop pot 2 containing fern"))


def test_a_last_wait_has_no_count():
    def brew(*ending):
        return workflow("Get it going", "go to cellar", "light stove", *ending)[2:]

    tending = ("stir vat", "wait", "wait", "wait")
    expected = ("repeat until the task is done: stir vat; wait (3 times)",)
    assert brew(*tending * 2) == brew(*tending * 5, "stir vat") == expected
    assert brew("wait") == ("repeat until the task is done: wait",)
    assert brew("examine vat") == ("examine vat",)
    assert brew(*["stir vat"] * 3) == ("stir vat (3 times)",)
