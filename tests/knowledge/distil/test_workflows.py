import json

import pytest

from fedke.knowledge.model.trajectory import Step, Turn

from .runs import bad, call, edit, learn, ok, refused, text_of, write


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


@pytest.mark.parametrize(
    ("task", "step"),
    [("Who built the dam?", call("search", "A page", query="dam")), ("Run seq 1 9 for me", ok("seq 1 9"))],
)
def test_one_look_up_or_a_dictated_command_is_no_procedure(task, step):
    assert learn(step, task=task, outcome="success") == []


@pytest.mark.parametrize("outcome", ["unknown", "failure"])
def test_only_success_gives_a_workflow(outcome):
    assert refund("Imre", "W88123", outcome) == []


RELEASE = ok("git status"), ok("cd /srv/shop/web && make bundle -j4"), ok("shipit publish --channel beta")


def test_plain_commands_are_a_procedure_for_their_repository():
    (lesson,) = learn(
        *RELEASE, task="Cut a beta", outcome="success", folder="/srv/shop", repository=("a.org/b/c",)
    )
    assert lesson.workflow == ("Run `make bundle` in `web`", "Run `shipit publish --channel beta`")
    assert (lesson.kind, lesson.origin, lesson.scope.repo) == ("workflow", "log", "a.org/b/c")


@pytest.mark.parametrize(
    "step",
    [
        edit("return None", "return 0"),
        write("try.py", "print(1)"),
        ok("python -c 'print(1)'"),
        bad("make docs", "make: *** No rule to make target 'docs'.  Stop."),
        ok("rm -rf dist"),
        ok("git push --no-verify"),
        ok("scp dist/app web2:/srv"),
        refused("shipit publish"),
        ok("checker --guess walrus"),
    ],
)
def test_there_is_none_unless_the_commands_say_it_all_and_are_safe_to_repeat(step):
    assert learn(step, *RELEASE, outcome="success", folder="/srv/shop", answer="walrus") == []


def test_a_command_that_the_person_objected_to_is_no_step():
    turns = (Turn("We use pnpm here, never npm.", before=1),)
    steps = ok("npm install ms"), ok("make bundle")
    assert learn(*steps, outcome="success")
    assert learn(*steps, outcome="success", turns=turns) == []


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
