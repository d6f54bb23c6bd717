import json

import pytest

from fedke.knowledge.model.trajectory import Step, Turn

from .runs import bad, call, edit, learn, ok, text_of, write


def refund(name, order, outcome="success"):
    record = {"first_name": name, "orders": [order], "status": "open"}
    return learn(
        call("find_customer", json.dumps(record), email=f"{name}@example.com"),
        call("think", "", thought="Look at the order."),
        call("refund", "Error: no such order", order_id="Q00000"),
        call("get_order", "{}", order_id=order),
        call("cancel_order", "Done", order_id=order),
        task=f"Hello! I'd like to cancel order {order} for {name.lower()}, placed on March 3rd, please.",
        outcome=outcome,
    )


def test_calls_become_a_procedure_with_slots():
    (lesson,) = refund("Imre", "W88123")
    assert lesson.task == "Cancel order <order_id> for <first_name>, placed on <date>"
    assert lesson.workflow == (
        "Call `find_customer(<email>)`",
        "Call `get_order(<order_id>)`, with <order_id> from `find_customer`",
        "Call `cancel_order(<order_id>)`, with <order_id> from `find_customer`",
    )
    assert lesson.tools == ("find_customer", "get_order", "cancel_order")
    assert refund("Oksana", "W10457") == [lesson]


def test_asking_and_confirming_are_steps():
    (lesson,) = learn(
        call("get_order", '{"card": "visa_4417"}', order_id="W88123"),
        call("cancel_order", "Done", order_id="W88123", card="visa_4417"),
        task="Cancel my order",
        turns=(Turn("It is W88123."), Turn("Yes, back to visa_4417.")),
        outcome="success",
    )
    assert lesson.workflow == (
        "Ask the user for <order_id>",
        "Call `get_order(<order_id>)`",
        "Tell the user what will change, and wait for them to confirm",
        "Call `cancel_order(<order_id>, <card>)`, with <card> from `get_order`",
    )


def test_a_dead_end_is_no_step():
    fails = bad("npm start", "Error: Cannot find module 'left-pad'")
    steps = fails, ok("rm -rf dist"), fails, ok("npm install left-pad"), ok("npm start")
    workflow = learn(*steps, outcome="success")[-1]
    assert workflow.lines == ("Run `npm install left-pad`", "Run `npm start`")


@pytest.mark.parametrize(
    ("task", "step"),
    [("Who built the dam?", call("search", "A page", query="dam")), ("Run seq 1 9 for me", ok("seq 1 9"))],
)
def test_one_look_up_or_a_dictated_command_is_no_procedure(task, step):
    assert learn(step, task=task, outcome="success") == []


@pytest.mark.parametrize("outcome", ["unknown", "failure"])
def test_only_success_gives_a_workflow(outcome):
    assert refund("Imre", "W88123", outcome) == []


def test_a_coding_run_loses_its_browsing_and_its_patch():
    (lesson,) = learn(
        ok("ls -la && git status"),
        ok("pip install -e ."),
        write("/srv/app/try.py", "print(total([]))"),
        ok("python try.py", "None"),
        bad("make docs", "make: *** No rule to make target 'docs'.  Stop."),
        edit("return None", "return 0"),
        ok("python try.py", "0"),
        ok("rm try.py"),
        task="total() of an empty list is wrong\n\nHi all, see below.",
        outcome="success",
    )
    assert lesson.task == "total() of an empty list is wrong"
    assert lesson.workflow == (
        "Run `pip install -e .`",
        "Write a scratch script that exercises the behaviour",
        "Run `python <file>.py` to see the problem",
        "Make the change in the source",
        "Run `python <file>.py` to check the change",
        "Remove the scratch files",
    )


def test_the_answer_is_not_given_away():
    lessons = learn(ok("checker --guess walrus"), outcome="success", answer="walrus")
    assert lessons[0].workflow == ("Run `checker --guess <value>`",)


@pytest.mark.parametrize(
    ("task", "step"),
    [
        ("Fix it", call("mcp__fedke__guide", "advice", task="Fix it")),
        ("Fix it", ok("fedke query 'fix it' -k 3")),
        ("Fix it", call("TodoWrite", "Saved", todos=[])),
        ("heartbeat", call("get_status", "fine")),
        ("<fedke-guidance>Do this</fedke-guidance>", call("get_status", "fine")),
    ],
)
def test_idle_runs_teach_nothing(task, step):
    assert learn(step, task=task, outcome="success") == []


def play(task, *moves):
    return learn(
        *(Step(action=action, observation=seen) for action, seen in moves), task=task, outcome="success"
    )


def sharpen(tool, place, *search):
    return play(
        f"sharpen a {tool} and hang it on the rack.",
        *search,
        (f"walk to {place}", f"You see a {tool} 2."),
        (f"take {tool} 2 from {place}", "Taken."),
        (f"hone {tool} 2 with grindstone 1", "Nothing happens."),
        ("walk to grindstone 1", "It turns."),
        (f"hone {tool} 2 with grindstone 1", "Sharp."),
        (f"hang {tool} 2 on rack 4", "Done."),
    )


def test_episodes_of_one_kind_give_one_text():
    (lesson,) = sharpen("chisel", "bench 1")
    assert lesson.task == "sharpen a <object> and hang it on the <target>"
    assert lesson.workflow == (
        "find the <place> that has <object>",
        "take <object> from <place>",
        "walk to grindstone <n>",
        "hone <object> with grindstone <n>",
        "hang <object> on <target>",
    )
    assert sharpen("saw", "crate 7", ("walk to bench 1", "Empty."), ("look around", "A shed.")) == [lesson]


def test_an_episode_folds_repeats_and_keeps_its_verdict_back():
    lessons = play(
        "Weigh the parcel. If it is heavy, drop it in the steel bin. If it is light, drop it "
        "in the paper bin.",
        ("pick up parcel", "Taken."),
        *[("read scale", "Settling.")] * 4,
        ("drop parcel in paper bin", "Done."),
    )
    assert lessons[0].workflow == (
        "pick up <object>",
        "read scale (4 times)",
        "drop <object> in <bin> or <bin_2>",
    )
    assert "paper" not in text_of(lessons)
