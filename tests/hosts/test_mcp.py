import json
import subprocess

import pytest
import trio

from fedke.node.assistants.hosts.claude_code import MCP_INPUT
from fedke.node.client import Client
from tests.hosts.laptop import Conversation, context, holds, repository
from tests.nodes import FEDKE, converged, eventually

pytest.importorskip("mcp.server.mcpserver")


async def call(host, tool, **arguments):
    result = await host.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(host, tool, **arguments):
    result = await host.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_a_hook_is_answered_as_its_process_would_and_a_bad_one_is_no_error(shared):
    folder = repository(shared.bind("kiln", "alpha"))
    rule = {
        "kind": "rule",
        "task": "Fire",
        "workflow": ["Use ./slow.sh"],
        "when": {"commands": ["./fire.sh"]},
    }
    Client(shared.alpha.home, folder=folder).add(rule)
    event = dict.fromkeys(MCP_INPUT, "") | {"hook_event_name": "PreToolUse", "session_id": "kiln"}
    event |= {"cwd": str(folder), "tool_name": "Bash", "tool_input": json.dumps({"command": "./fire.sh"})}

    async def use():
        async with shared.assistant(folder) as host:
            sent = [{}, event | {"tool_input": "{"}, event | {"hook_event_name": "Stop"}, event, event]
            return [await host.call_tool("hook", each) for each in sent]

    results = trio.run(use)
    assert not any(result.is_error for result in results)
    *bad, first, again = (json.loads(result.content[0].text) for result in results)
    assert (bad, again) == ([{}] * 3, {})
    assert "Use ./slow.sh" in context(first)


def test_guidance_lessons_and_feedback(shared):
    task = "Migrate the ledger schema without downtime"
    [unit] = shared.teammate.client.add({"task": task, "workflow": ["Add the column as nullable"]})["ids"]
    converged(shared.alpha, shared.teammate)
    folder = shared.bind("ledger", "alpha")

    async def use():
        async with shared.assistant(shared.folder("ledger/src"), "--foresight") as host:
            tools = (await host.list_tools()).tools
            assert [tool.name for tool in tools] == [
                "get_guidance",
                "add_lesson",
                "flag_lesson",
                "give_feedback",
                "predict",
                "observe",
            ]
            assert [tool.annotations.open_world_hint for tool in tools] == [False] * 6
            step = {"environment": "house", "history": [{"action": "look", "observation": "A room."}]}
            for number in range(80):
                await call(
                    host, "observe", **step, action=f"ring bell{number}", observation=f"bell{number} rings."
                )
            assert await call(host, "predict", **step, action="ring gong") == {
                "shown": True,
                "observation": "gong rings.",
            }
            assert all(p["description"] for tool in tools for p in tool.input_schema["properties"].values())

            guidance = await call(host, "get_guidance", text=task)
            assert "Add the column as nullable" in guidance["text"]
            report = {"receipt": guidance["receipt"], "outcome": "success"}
            assert (await call(host, "give_feedback", **report))["units"] == [unit]
            assert "Nothing changed" in (await call(host, "give_feedback", **report))["message"]

            lesson = {"task": "Backfill a large table", "corrections": ["Work in batches of 1000 rows"]}
            held = await call(host, "add_lesson", **lesson)
            assert held["state"] == "pending"
            shared.alpha.client.reject(held["id"])
            assert (await call(host, "add_lesson", **lesson))["state"] == "withheld"
            shared.run(folder, "init", "--no-review")
            lesson["task"] = "Backfill a huge table"
            assert (await call(host, "add_lesson", **lesson))["state"] == "published"
            assert (await call(host, "add_lesson", **lesson))["state"] == "known"

            assert "at least one step" in await refusal(host, "add_lesson", task="Nothing to say")
            assert "limit" in await refusal(host, "add_lesson", task="x" * 3000, workflow=["y"])
            assert "empty" in await refusal(host, "get_guidance", text=" ")
            assert "no such receipt" in await refusal(host, "give_feedback", receipt="0", outcome="failure")

    trio.run(use)
    assert eventually(lambda: shared.teammate.client.show(unit)["reports"])[0]["average"] > 0


def test_it_outlives_a_node_that_is_down_and_uses_the_default_one_until_a_folder_is_bound(laptop):
    async def use():
        async with laptop.assistant(laptop.folder("notes")) as host:
            assert "fedke start" in await refusal(host, "get_guidance", text="Sort the notes")
            queued = await call(host, "add_lesson", task="Name the notes", workflow=["Begin with the day"])
            assert queued["state"] == "queued"
            node = laptop.start("default")
            eventually(lambda: "Begin with the day" in json.dumps(node.client.list()))
            added = await call(host, "add_lesson", task="Sort the notes", workflow=["Sort by date"])
            assert added["state"] == "published"
            laptop.bind("client", "client")
            assert "fedke setup" in await refusal(host, "get_guidance", text="Sort the notes")
            assert "fedke setup" in await refusal(host, "add_lesson", task="Sort", workflow=["Secretly"])
            laptop.bind("notes", "default")
            assert "Sort by date" in (await call(host, "get_guidance", text="Sort the notes"))["text"]

    trio.run(use)


def test_a_rule_is_for_this_repository_comes_in_the_brief_and_can_be_flagged(shared):
    here, there = (repository(shared.bind(name, "beta", "--no-review")) for name in ("here", "there"))
    rule = {"kind": "rule", "task": "Money", "workflow": ["Amounts are integer cents"], "why": "Floats round"}
    error = "ModuleNotFoundError: No module named 'numbat'"

    async def use():
        async with shared.assistant(here) as host, shared.assistant(there) as other:
            assert "predict" not in [tool.name for tool in (await host.list_tools()).tools]
            added = await call(host, "add_lesson", **rule, when={"paths": ["billing/*"]})
            lesson = shared.beta.client.show(added["id"])
            assert (lesson["origin"], lesson["when"]["paths"]) == ("model", ["billing/*"])
            request = {"text": "Split a payment three ways"}
            assert "integer cents" in (await call(host, "get_guidance", **request))["text"]
            assert "integer cents" not in (await call(other, "get_guidance", **request))["text"]

            await call(host, "add_lesson", kind="fix", task=error, workflow=["Install numbat-core"])
            failure = {"text": error, "failed_command": "python app.py"}
            guidance = await call(other, "get_guidance", **failure)
            assert "numbat-core" in guidance["text"]
            await call(other, "flag_lesson", id=guidance["lessons"][0], reason="It was renamed")
            assert "numbat-core" not in (await call(other, "get_guidance", **failure))["text"]

    trio.run(use)


def test_two_servers_write_at_once(shared):
    folder, ids = shared.bind("busy", "beta", "--no-review"), []

    async def add(host, name):
        ids.append((await call(host, "add_lesson", task=f"Tune {name}", workflow=[f"Turn {name}"]))["id"])

    async def use():
        async with (
            shared.assistant(shared.root, "--folder", folder) as one,
            shared.assistant(shared.root, "--home", shared.beta.home) as other,
            trio.open_nursery() as nursery,
        ):
            for number in range(20):
                for host, name in ((one, "left"), (other, "right"), (one, "both"), (other, "both")):
                    nursery.start_soon(add, host, f"{name} dial {number}")

    before = shared.beta.client.status()["units"]
    trio.run(use)
    assert (len(ids), len(set(ids)), shared.beta.client.status()["units"] - before) == (80, 60, 60)


def test_nothing_of_one_project_reaches_the_other(shared):
    folders = {name: shared.bind(name, name, "--no-review") for name in ("alpha", "beta")}
    nodes, pairs = {"alpha": shared.alpha, "beta": shared.beta}, [("alpha", "beta"), ("beta", "alpha")]

    async def use(name, other):
        async with shared.assistant(folders[name]) as host:
            await call(host, "add_lesson", task="Deploy the shop", workflow=[f"Run {name}mark_mcp"])
            guidance = await call(host, "get_guidance", text=f"Deploy the shop with {other}mark_mcp")
            assert f"{name}mark_mcp" in guidance["text"]
            assert f"{other}mark" not in guidance["text"]

    for name, other in pairs:
        trio.run(use, name, other)
        talk = Conversation(shared, folders[name])
        talk.env = {"CLAUDE_PROJECT_DIR": str(folders[name])}
        assert f"{name}mark_mcp" in context(talk.prompt("Deploy the shop"))
        talk.stop()
        talk.state_rule(f"{name}mark_hook")
        talk.stop()
        talk.settle()
        learned = shared.run(folders[other], "learn", talk.transcript, "--outcome", "success")
        assert f"belongs to the network {name}" in learned.stderr

        # The assistant wanders into the other project in the middle of a task, and back.
        talk.prompt("Compare the two shops")
        talk.folder = folders[other]
        talk.state_rule(f"{other}mark_visited")
        assert talk.event("UserPromptSubmit", prompt="Deploy the shop") == {}
        talk.stop()
        talk.folder = folders[name]
        talk.event("SessionEnd")
        talk.settle()
        talk.transcript.unlink()  # What `learn` makes of such a task is tested below.

        logged = Conversation(shared, folders[name])
        logged.state_rule(f"{name}mark_learn")
    for name in folders:
        assert shared.run(folders[name], "learn", shared.root / "transcripts", "--yes").returncode == 0

    for name, other in pairs:
        for route in ("mcp", "hook", "learn"):
            eventually(lambda: f"{name}mark_{route}" in json.dumps(nodes[name].client.list()))  # noqa: B023
        assert not holds(nodes[other].home, f"{name}mark")
    converged(shared.alpha, shared.teammate)
    assert holds(shared.teammate.home, "alphamark")
    assert not holds(shared.teammate.home, "betamark")


def test_learn_skips_a_task_that_wandered_into_another_project(laptop):
    talk = Conversation(laptop, laptop.bind("alpha", "alpha"))
    talk.state_rule("betamark")
    assert "betamark" in laptop.run(talk.folder, "learn", talk.transcript, "--dry-run").stdout
    talk.folder = laptop.bind("beta", "beta")
    talk.bash("make")
    assert "betamark" not in laptop.run(laptop.root / "alpha", "learn", talk.transcript, "--dry-run").stdout


def test_standard_output_holds_only_the_protocol(laptop):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    guide = {"name": "get_guidance", "arguments": {"text": "anything"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*FEDKE, "mcp"], cwd=laptop.root, env=laptop.env, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert "get_guidance" in json.loads(server.stdout.readline())["result"]["instructions"]
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params=guide)
        assert json.loads(server.stdout.readline())["result"]["isError"]
        assert server.communicate()[0] == ""
    assert server.returncode == 0


def test_a_missing_sdk_or_folder_is_one_line(laptop):
    (laptop.folder("old") / "mcp.py").touch()
    for words, env, advice in (
        ([], {"PYTHONPATH": str(laptop.root / "old")}, "pip install 'fedke[mcp]'"),
        (["--folder", "nowhere"], {}, "is not a folder"),
    ):
        done = laptop.run(laptop.root, "mcp", *words, env=env)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
        assert advice in done.stderr
