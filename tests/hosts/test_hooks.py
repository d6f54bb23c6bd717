import json
import signal

import pytest

from tests.hosts.laptop import Conversation, context
from tests.nodes import converged, eventually

WAITING_CHECK = "touch started; while [ ! -e go ]; do sleep 0.02; done"


def reports(node, unit):
    return [report["average"] for report in node.client.show(unit)["reports"]]


def teach(laptop, *lessons):
    ids = laptop.teammate.client.add(lessons)["ids"]
    converged(laptop.alpha, laptop.teammate)
    return ids


@pytest.mark.parametrize(
    ("prompt_ids", "good", "bad"),
    [
        (True, "Rotate the TLS certificates of the nginx proxy", "Resize the holiday photos to thumbnails"),
        (False, "Translate the invoice template into French", "Calibrate the telescope's tracking motor"),
    ],
)
def test_each_task_reports_its_own_verdict_on_its_own_guidance(shared, prompt_ids, good, bad):
    helped, harmed = teach(shared, *({"task": task, "workflow": ["Read the notes"]} for task in (good, bad)))
    folder = shared.bind(f"verdicts-{prompt_ids}", "alpha", "--check", "test -e passing")
    talk = Conversation(shared, folder, prompt_ids)
    for task in (bad, good):
        assert task in context(talk.prompt(task))
        talk.bash("make")
        talk.stop()
        talk.settle()
        (folder / "passing").touch()
    assert eventually(lambda: reports(shared.teammate, helped))[0] > 0
    assert eventually(lambda: reports(shared.teammate, harmed))[0] < 0


def test_a_failed_tool_gets_guidance_once(shared):
    error = "ImportError: libGL.so.1: cannot open shared object file"
    teach(shared, {"task": error, "corrections": ["Install opencv-python-headless"]})
    talk = Conversation(shared, shared.bind("failing", "alpha"))
    assert talk.prompt("Start the zebra counter") == {}
    assert talk.event("PostToolUseFailure", error=error, is_interrupt=True) == {}
    assert talk.bash("grep needle haystack", failed=True) == {}
    output = talk.bash("python count.py", "noise\n" * 100_000 + error, failed=True)
    assert output["hookSpecificOutput"]["hookEventName"] == "PostToolUseFailure"
    assert "opencv-python-headless" in context(output)
    assert talk.bash("python count.py", error, failed=True) == {}


def test_guidance_is_short_whatever_the_pool_holds(shared):
    task = "Compact the archive of seismograph readings"
    teach(shared, *({"task": f"{task} {n}", "workflow": [f"step {n} " * n]} for n in (200, 250, 300, 440)))
    text = context(Conversation(shared, shared.bind("long", "alpha")).prompt(f"{task}. " * 5000))
    assert 0 < len(text.encode()) <= 3000


def test_what_hooks_learn_waits_for_review_unless_the_binding_says_otherwise(shared):
    for module, options in (("heldback", []), ("outright", ["--no-review"])):
        talk = Conversation(shared, shared.bind(module, "beta", *options))
        talk.prompt("Run the app")
        talk.fix_import(module)
        talk.stop()
    eventually(lambda: "heldback" in json.dumps(shared.beta.client.pending()))
    eventually(lambda: "outright" in json.dumps(shared.beta.client.list()))
    assert "heldback" not in json.dumps(shared.beta.client.list())


def test_a_hung_node_costs_one_time_out(shared):
    talk = Conversation(shared, shared.bind("hung", "beta"))
    shared.beta.client.add({"task": "Prune the orchard database", "workflow": ["Run vacuum"]})
    shared.beta.child.send_signal(signal.SIGSTOP)
    try:
        assert "did not answer" in talk.prompt("Prune the orchard database")["systemMessage"]
    finally:
        shared.beta.child.send_signal(signal.SIGCONT)
    assert talk.prompt("Prune the orchard database") == {}
    assert "vacuum" in context(Conversation(shared, talk.folder).prompt("Prune the orchard database"))


def test_outside_a_bound_folder_nothing_happens(laptop):
    laptop.bind("app", "default")
    before = sorted(laptop.home.rglob("*"))
    talk = Conversation(laptop, laptop.folder("app-notes"))
    assert talk.prompt("Run the app") == {}
    talk.fix_import("yaml")
    talk.stop()
    assert talk.event("SessionEnd") == {}
    talk.settle()
    assert sorted(laptop.home.rglob("*")) == before


def test_with_the_node_down_it_warns_once_and_hands_each_task_over_once(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app"))
    assert "fedke start" in talk.prompt("Run the app")["systemMessage"]
    talk.fix_import("yaml")
    talk.stop()
    for prompt, command in (("What is YAML?", None), ("Format the code", "ruff format")):
        assert talk.prompt(prompt) == {}
        if command:
            talk.bash(command)
        talk.stop(f"So much for: {prompt[:-1]}")
    talk.event("SessionEnd")
    talk.settle()
    handed = [(c["runs"][0]["task"], c["outcome"], c["review"]) for c in laptop.handed("app")]
    assert handed == [("Run the app", None, True), ("Format the code", None, True)]
    assert "systemMessage" in Conversation(laptop, talk.folder).prompt("A new session")


def test_a_task_that_carries_on_is_handed_over_whole_under_the_same_id(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "test -e passing"))
    for prompt in ("Run the app", "It still fails"):
        talk.prompt(prompt)
        talk.bash("make")
        talk.stop()
        talk.settle()
        (talk.folder / "passing").touch()
    calls = laptop.handed("app")
    assert [(len(c["runs"][0]["steps"]), c["outcome"]) for c in calls] == [(1, "failure"), (2, "success")]
    assert len({call["runs"][0]["run_id"] for call in calls}) == 1


def test_a_task_that_goes_twice_teaches_each_fix_once_and_counts_once(laptop, team):
    talk = Conversation(laptop, laptop.bind("app", "app", "--no-review", "--check", "test -e passing"))
    for prompt, module in (("Run the app", "yaml"), ("It still fails", "lxml")):
        talk.prompt(prompt)
        talk.fix_import(module)
        talk.stop()
        talk.settle()
        (talk.folder / "passing").touch()
    for call in laptop.handed("app"):
        team.founder.learn(**call)
    tasks = [unit["task"] for unit in team.founder.list()]
    assert [sum(word in task for task in tasks) for word in ("yaml", "lxml", "Run the app")] == [1, 1, 1]
    assert team.founder.status()["units"] == 3
    assert [(day["runs"], day["mean"]) for day in team.founder.outcomes()] == [(1, 1)]


@pytest.mark.parametrize("options", [["--no-review"], []])
def test_a_task_that_passes_twice_is_taught_by_its_last_workflow(laptop, team, options):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "true", *options))
    for prompt, command in (("Build the app", "make all"), ("It still fails", "npm run bundle")):
        talk.prompt(prompt)
        talk.bash(command)
        talk.stop()
        talk.settle()
    for call in laptop.handed("app"):
        team.founder.learn(**call)
    node = team.founder
    lessons = list(map(node.show, node.guide("Build the app")["units"])) if options else node.pending()
    assert [lesson["workflow"] for lesson in lessons] == [["Run `make all`", "Run `npm run bundle`"]]


def test_it_waits_for_a_transcript_that_lags(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "true"))
    talk.prompt("Run the app")
    talk.bash("make")
    talk.event("Stop", last_assistant_message="It runs.")
    talk.event("SessionEnd")
    talk.bash("make test")
    talk.say("It runs.")
    talk.settle()
    [call] = laptop.handed("app")
    assert (len(call["runs"][0]["steps"]), call["runs"][0]["answer"], call["outcome"]) == (
        2,
        "It runs.",
        "success",
    )


@pytest.mark.parametrize(("works_on", "outcome"), [(False, "success"), (True, None)])
def test_a_slow_check_keeps_nobody_waiting_and_counts_only_if_nothing_was_touched(laptop, works_on, outcome):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", WAITING_CHECK))
    try:
        talk.prompt("Run the app")
        talk.bash("make")
        talk.stop()
        eventually((talk.folder / "started").exists)
        talk.prompt("Rewrite the parser")
        if works_on:
            talk.bash("rm parser.py")
    finally:
        (talk.folder / "go").touch()
    talk.settle()
    assert [call["outcome"] for call in laptop.handed("app")] == [outcome]


def test_an_interrupted_task_is_handed_over_without_a_verdict(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "true"))
    talk.prompt("Run the app")
    talk.bash("make")
    talk.event("SessionEnd")
    talk.settle()
    assert [call["outcome"] for call in laptop.handed("app")] == [None]


def test_bad_events_and_damaged_files_never_fail_the_hook(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app"))
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(talk.folder), "session_id": "s"}
    wrong = [event | {"prompt": 7}, event | {"cwd": None}, event | {"hook_event_name": "Stop"}, [], {}]
    for stdin in ["", "{", "[" * 100_000, *map(json.dumps, wrong)]:
        done = laptop.run(talk.folder, "hook", stdin=stdin)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (0, "", 1)
    assert talk.event("Notification") == talk.event("SessionEnd") == {}
    talk.settle()
    (laptop.home_of("app") / "claude-code" / f"{talk.id}.json").write_text('{"turns": [')
    assert "systemMessage" in talk.prompt("Run the app")
    talk.id = "../../escaped"
    talk.event("UserPromptSubmit", prompt="Run the app")
    assert not list(laptop.root.rglob("escaped*"))
