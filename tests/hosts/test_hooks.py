import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from fedke.node.assistants.hooks.handing_over import _writer_name
from fedke.node.assistants.hosts import host_named
from fedke.node.assistants.hosts.table import Event
from fedke.node.home.paths import model_cache
from tests.hosts.laptop import Conversation, add_worktree, context, git, repository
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
    helped, harmed = teach(shared, *({"task": task, "workflow": ["Run `make`"]} for task in (good, bad)))
    folder = shared.bind(f"verdicts-{prompt_ids}", "alpha", "--check", "test -e passing")
    talk = Conversation(shared, folder, prompt_ids)
    for task in (bad, good):
        assert task in context(talk.prompt(task))
        talk.build()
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
        talk.state_rule(module)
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
    assert handed == [(task, None, True) for task in ("Run the app", "What is YAML?", "Format the code")]
    assert "systemMessage" in Conversation(laptop, talk.folder).prompt("A new session")


def test_a_task_that_carries_on_is_handed_over_whole_under_the_same_id(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "test -e passing"))
    for prompt in ("Run the app", "It still fails"):
        talk.prompt(prompt)
        talk.build()
        talk.stop()
        talk.settle()
        (talk.folder / "passing").touch()
    calls = laptop.handed("app")
    assert [(len(c["runs"][0]["steps"]), c["outcome"]) for c in calls] == [(1, "failure"), (2, "success")]
    assert len({call["runs"][0]["run_id"] for call in calls}) == 1


def test_a_task_that_goes_twice_teaches_once_and_counts_once(laptop, team):
    talk = Conversation(laptop, laptop.bind("app", "app", "--no-review", "--check", "test -e passing"))
    for prompt in ("Build the app. Always use `bazel` in this repository.", "It still fails"):
        talk.prompt(prompt)
        talk.build("bazel build")
        talk.stop()
        talk.settle()
        (talk.folder / "passing").touch()
    for call in laptop.handed("app"):
        team.founder.learn(**call)
    assert [unit["kind"] for unit in team.founder.list()].count("rule") == 1
    assert [(day["runs"], day["mean"]) for day in team.founder.outcomes()] == [(1, 1)]


def test_it_waits_for_a_transcript_that_lags(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "true"))
    talk.prompt("Run the app")
    talk.build()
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
        talk.build()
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
    wrong = [event | {"prompt": 7}, event | {"cwd": None}, event | {"hook_event_name": "PreToolUse"}, [], {}]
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


def test_a_ban_stops_the_call_once_and_no_answer_ever_allows_one(shared):
    folder = repository(shared.bind("banned", "alpha"), "git@example.org:acme/banned.git")
    rule = {"kind": "rule", "task": "Add a package", "corrections": ["Never npm: use pnpm"]}
    where = {
        "when": {"commands": ["npm install"], "forbids": True},
        "scope": {"repo": "example.org/acme/banned"},
    }
    teach(shared, rule | where)
    talk = Conversation(shared, add_worktree(folder, shared.root / "banned-worktree"))
    assert talk.before("ls") == {}
    said = talk.before("npm install left-pad")["hookSpecificOutput"]
    assert said["permissionDecision"] == "deny" and "use pnpm" in said["permissionDecisionReason"]
    assert "permissionDecision" not in json.dumps(talk.before("npm install left-pad"))


def test_the_brief_comes_at_the_start_or_else_with_the_first_prompt_and_again_after_compaction(shared):
    folder = repository(shared.bind("briefed", "alpha"), "git@example.org:acme/briefed.git")
    rule = {"kind": "rule", "task": "Money", "workflow": ["Amounts are integer cents"]}
    teach(shared, rule | {"scope": {"repo": "example.org/acme/briefed"}})
    talk = Conversation(shared, folder)
    starts = [talk.event("SessionStart", source=source) for source in ("startup", "resume", "compact")]
    assert ["integer cents" in context(output) for output in starts] == [True, False, True]
    with_released_settings = Conversation(shared, folder)
    assert "integer cents" in context(with_released_settings.prompt("Hello"))
    (folder / "AGENTS.md").write_bytes(b"\xef\xbb\xbf# Rules\r\n- Amounts are integer cents\r\n")
    assert context(Conversation(shared, folder).event("SessionStart", source="startup")) == ""


def test_an_error_that_exits_with_0_gets_guidance_even_beside_half_an_emoji(shared):
    error = "ModuleNotFoundError: No module named 'quokka'"
    teach(shared, {"task": error, "corrections": ["Install quokka-binary"]})
    talk = Conversation(shared, shared.bind("piped", "alpha"))
    assert "quokka-binary" in context(talk.after("pytest 2>&1 | tail # \ud83d", f"\ud83d\n{error}\n"))


def test_forty_agents_at_once_all_get_their_guidance(shared):
    task = "Defragment the herbarium catalogue"
    teach(shared, {"task": task, "workflow": ["Lock the drawers first"]})
    folder = shared.bind("crowded", "alpha")
    with ThreadPoolExecutor(40) as agents:
        outputs = list(agents.map(lambda _: Conversation(shared, folder).prompt(task), range(40)))
    assert ["Lock the drawers" in context(output) for output in outputs] == [True] * 40


def test_a_laptop_with_an_access_key_uses_the_teams_node(laptop, cluster):
    team = cluster.found("--share-api", "127.0.0.1:0", "--holdout", "0")
    team.client.add({"task": "Prune the orchard database", "workflow": ["Run vacuum"]})
    talk = Conversation(laptop, laptop.bind("app", "default"))
    talk.env = {"FEDKE_ACCESS": team.client.access("laptop", "127.0.0.1")["key"]}
    assert "vacuum" in context(talk.prompt("Prune the orchard database"))
    talk.stop()
    talk.prompt("From now on, always use pnpm here, never npm.")
    talk.stop("Noted.")
    talk.settle()
    eventually(lambda: "pnpm" in json.dumps(team.client.pending()))


def test_a_node_that_died_is_started_again_but_not_one_that_a_person_stopped(laptop):
    node = laptop.start("app")
    node.client.add({"task": "Prune the orchard database", "workflow": ["Run vacuum"]})
    node.stop(signal.SIGKILL)
    talk = Conversation(laptop, laptop.bind("app", "app"))
    talk.env = {"FEDKE_CACHE": str(model_cache().parent), "FEDKE_HOLDOUT": "0"}
    try:
        talk.event("SessionStart", source="startup")
        eventually(lambda: node.run("status").returncode == 0)
    finally:
        node.run("stop")
    (node.home / "waking").unlink()  # Or it would be too soon to try again, whatever else held.
    assert "fedke start" in Conversation(laptop, talk.folder).prompt("Hello")["systemMessage"]
    assert not (node.home / "waking").exists()


def test_the_check_runs_in_the_tasks_own_worktree(laptop):
    folder = laptop.bind("app", "app", "--check", "test -e built")
    talk = Conversation(laptop, add_worktree(folder, laptop.root / "app-fix"))
    talk.prompt("Build the app")
    talk.build()
    talk.stop()
    talk.settle()
    assert [call["outcome"] for call in laptop.handed("app")] == ["success"]


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("cat app.py", None),
        ("mkdir __pycache__ && touch __pycache__/app.pyc ignored.log", None),
        ("echo more >> app.py", "failure"),
        ("git rm -q app.py", "failure"),
    ],
)
def test_a_task_that_changed_nothing_gets_no_verdict(laptop, monkeypatch, command, outcome):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00")
    folder = repository(laptop.bind("app", "app", "--check", "false"))
    (folder / "app.py").touch()
    (folder / ".gitignore").write_text("*.log")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Add the app")
    talk = Conversation(laptop, folder)
    talk.prompt("Look at the app")
    subprocess.run(command, shell=True, cwd=folder, check=True)
    talk.bash(command)
    talk.stop()
    talk.settle()
    assert [call["outcome"] for call in laptop.handed("app")] == [outcome]


def test_the_check_waits_for_background_tasks(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app", "--check", "test -e passing"))
    talk.prompt("Build the app")
    talk.build()
    talk.stop("It is building.", background_tasks=[{"id": "1", "type": "shell", "status": "running"}])
    talk.settle()
    (talk.folder / "passing").touch()
    talk.event("UserPromptSubmit", prompt="<task-notification>", source="system")
    talk.stop("It is built.", background_tasks=[])
    talk.event("SessionEnd")
    talk.settle()
    assert [call["outcome"] for call in laptop.handed("app")] == [None, "success"]


def test_a_stop_reads_only_the_latest_tasks(laptop):
    talk = Conversation(laptop, laptop.bind("app", "app"))
    tasks = [f"Paint the {thing} of the harbour office" for thing in ("door", "roof", "walls", "fence")]
    for task in tasks:
        if task == tasks[-1]:  # Were the first task read again, it would be handed over as a new one.
            first = json.loads(talk.transcript.read_text().splitlines()[0])["uuid"]
            talk.transcript.write_text(talk.transcript.read_text().replace(first, first[::-1]))
        talk.prompt(task)
        talk.bash("make")
        talk.stop()
        talk.settle()
    assert [call["runs"][0]["task"] for call in laptop.handed("app")] == tasks


def test_no_two_sessions_or_models_share_a_writers_queue():
    host, event = host_named("opencode"), Event("stop", "one", "/work", model="local/small")
    others = event._replace(session="two"), event._replace(model="cloud/large")
    assert len({host.name, *(_writer_name(host, each) for each in (event, *others))}) == 4
    assert _writer_name(host, event) == _writer_name(host, event._replace(kind="end", text="Done."))


def test_learn_runs_the_bindings_check_in_the_worktree_that_it_is_in(laptop):
    folder = laptop.bind("app", "app", "--check", "touch checked")
    talk = Conversation(laptop, add_worktree(folder, laptop.root / "app-fix"))
    talk.state_rule("bazel")
    laptop.run(talk.folder, "learn", talk.transcript, "--dry-run", "--check")
    assert (talk.folder / "checked").exists() and not (folder / "checked").exists()


def test_only_the_host_that_ran_the_hook_is_its_writer(laptop):
    decoy = laptop.folder("bin") / "claude"
    decoy.write_text("#!/bin/sh\nexit 1\n")
    decoy.chmod(0o755)
    talk = Conversation(laptop, laptop.bind("app", "app"))
    talk.env = {"PATH": f"{decoy.parent}:/usr/bin:/bin"}
    talk.prompt("Always use pnpm here")
    talk.stop()
    talk.settle()
    assert [call["writer"] for call in laptop.handed("app")] == [""]


@pytest.mark.parametrize(("fields", "env"), [({"cursor_version": "2.4"}, {}), ({}, {"FEDKE_WRITING": "1"})])
def test_cursor_and_our_own_writer_get_no_answer_and_leave_nothing(laptop, fields, env):
    talk = Conversation(laptop, laptop.bind("app", "app"))
    talk.agent, talk.env = fields, env
    assert talk.prompt("Run the app") == talk.event("preToolUse") == {}
    talk.stop()
    assert not laptop.home_of("app").exists()
