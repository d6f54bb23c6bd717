from fedke.knowledge.model.trajectory import Step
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


def lesson_of(task, *turns):
    (lesson,) = learn(*(Step(action=a, observation=seen) for a, seen in turns), task=task, outcome="success")
    return lesson


def test_watching_ends_with_what_was_waited_for_and_not_with_a_count():
    def watch(*sights):
        looks = [("look at kettle", sight) for sight in sights]
        return lesson_of("Make tea", ("go to galley", "Done."), *looks, ("pour kettle", "Done.")).workflow[1]

    warming = [f"The kettle is {degrees} degrees." for degrees in range(20, 90, 10)]
    expected = 'look at kettle, until you see "whistling loudly"'
    assert watch(*warming, "The kettle is whistling loudly.") == expected
    assert watch(*warming[:2], "The kettle is whistling loudly.") == expected
    assert watch(*warming) == "look at kettle (7 times)"


def test_a_thing_that_the_world_calls_by_the_tasks_name_becomes_its_slot():
    lesson = lesson_of(
        "Chill the cider.",
        ("go to cellar", "Done."),
        ("taste liquid in vat", "You taste the cider."),
        ("open hatch", "The hatch is already open."),
        ("fan liquid in vat", "It cools."),
    )
    assert lesson.task == "Chill the <object>"
    assert lesson.workflow == ("go to cellar", "taste <object>", "fan <object>")


def test_a_slot_is_named_for_its_role_so_that_two_tasks_give_one_lesson():
    def chill(thing):
        return lesson_of(f"Chill the {thing}.", ("go to cellar", "Done."), (f"fan {thing}", "It cools."))

    assert chill("pear cider") == chill("mint tea")
