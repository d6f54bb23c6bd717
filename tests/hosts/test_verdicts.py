"""What a lesson's author, on another node, hears of an assistant's task."""

from tests.hosts.laptop import Conversation, add_worktree, context, repository
from tests.hosts.test_hooks import reports, teach
from tests.nodes import eventually


def guided(laptop, folder, task):
    """A conversation that has been told to run `make`, and that lesson's id."""
    [unit] = teach(laptop, {"task": task, "workflow": ["Run `make`"]})
    talk = Conversation(laptop, folder)
    assert task in context(talk.prompt(task))
    return talk, unit


def test_a_fix_that_clears_its_error_is_reported_with_no_check(shared):
    error = "ModuleNotFoundError: No module named 'cartopy'"
    [unit] = teach(shared, {"kind": "fix", "task": error, "workflow": ["Run `pip install cartopy`"]})
    talk = Conversation(shared, shared.bind("unchecked", "alpha"))
    talk.prompt("Draw the map")
    talk.fix_import("cartopy")
    talk.stop()
    assert eventually(lambda: reports(shared.teammate, unit)) == [0.5]


def test_a_task_in_a_worktree_is_judged_there_once_its_background_work_has_ended(shared):
    main = shared.bind("orrery", "alpha", "--check", "test -e passing")
    talk, unit = guided(shared, add_worktree(main, shared.root / "orrery-fix"), "Regear the brass orrery")
    talk.build()
    talk.stop("It is building.", background_tasks=[{"id": "1", "type": "shell", "status": "running"}])
    talk.settle()
    (talk.folder / "passing").touch()
    talk.event("UserPromptSubmit", prompt="<task-notification>", source="system")
    talk.stop("It is built.", background_tasks=[])
    assert eventually(lambda: reports(shared.teammate, unit))[0] > 0


def test_a_question_where_the_check_already_fails_costs_a_lesson_nothing(shared):
    folder = repository(shared.bind("red", "alpha", "--check", "false"))
    asking, unit = guided(shared, folder, "List the targets that bake the sourdough")
    asking.bash("make")
    asking.stop()
    asking.settle()
    working, blamed = guided(shared, folder, "Restring the concert harp")
    working.build()
    working.stop()
    # A node learns runs in order, so this report comes after any on the question.
    assert eventually(lambda: reports(shared.teammate, blamed))[0] < 0
    assert not reports(shared.teammate, unit)
