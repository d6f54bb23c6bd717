"""Real assistants and real nodes, with only the model scripted. `real_hosts.py` says how to run these."""

import json
from contextlib import contextmanager

import pytest

from tests.hosts.laptop import holds, repository
from tests.hosts.real_hosts import ALL, ClaudeCode, Codex, Copilot
from tests.hosts.scripted import Model, offers_tools, serving
from tests.nodes import converged, eventually

pytest.importorskip("mcp.server.mcpserver")

BY_MCP = ("--tool-hooks", "mcp")
WRITER = "You write lessons from"
CORRECTION = "No, never use ./fetch.sh in this repository. Always use ./vendor.sh, since CI has no network."
RULE = {
    "kind": "rule",
    "from": "teammate",
    "task": "Download or refresh the vendored data",
    "workflow": ["Run `./vendor.sh`"],
    "corrections": ["Do not run `./fetch.sh`"],
    "why": "CI has no network",
    "when": {"commands": ["./fetch.sh"], "paths": [], "errors": [], "forbids": True},
    "holds": "repository",
}


@contextmanager
def connected(laptop, kind, name, env=None, options=()):
    """The host, as `fedke connect` leaves it, for a user of its own."""
    with serving(Model(cue=WRITER, write=lambda _: json.dumps({"lessons": [RULE]}))) as model:
        host = kind(laptop.folder(f"user-{name}-{kind.name}"), model)
        env = {"HOME": str(host.user), **(env or {})}
        done = laptop.run(laptop.root, "connect", kind.name, "--install", *options, env=env)
        assert done.returncode == 0, done.stderr
        yield host
    # OpenCode asks npm for its plugins' types at each start, and carries on when it is refused.
    assert {address for address in model.elsewhere if "npm" not in address} == set()


def project(laptop, name, *options):
    folder = repository(laptop.bind(name, "alpha", *options), f"https://example.org/acme/{name}")
    for script in ("fetch.sh", "vendor.sh"):
        (folder / script).write_text(f"#!/bin/sh\ntouch {script}.ran\n")
        (folder / script).chmod(0o755)
    return folder


def teach(laptop, name, *lessons):
    scope = {"scope": {"repo": f"example.org/acme/{name}"}}
    ids = laptop.teammate.client.add([lesson | scope for lesson in lessons])["ids"]
    converged(laptop.alpha, laptop.teammate)
    return ids


@pytest.mark.parametrize(
    ("kind", "options"),
    [*(pytest.param(kind, (), id=kind.name) for kind in ALL), pytest.param(ClaudeCode, BY_MCP, id="by-mcp")],
)
def test_the_four_moments_and_feedback(shared, kind, options):
    name, task = f"greenhouse-{kind.name}-{len(options)}", "Build the quarterly greenhouse report"
    with connected(shared, kind, name, options=options) as host:
        folder = project(shared, name, "--no-review", "--check", "test -e vendor.sh.ran")
        error = "cat: sensors.cfg: No such file or directory"
        ban = {"commands": ["./fetch.sh"], "forbids": True}
        _, workflow, *_ = teach(
            shared,
            name,
            {"kind": "rule", "task": "Money", "workflow": ["Amounts are integer cents"]},
            {"kind": "workflow", "task": task, "workflow": ["Run `./vendor.sh` for the humidity table"]},
            {"kind": "fix", "task": error, "workflow": ["Copy the example configuration first"]},
            {"kind": "rule", "task": "Data", "corrections": ["Never fetch"], "when": ban},
            {
                "kind": "workflow",
                "task": "Tables",
                "workflow": ["Sort the rows"],
                "when": {"paths": ["*.csv"]},
            },
        )
        host.model.replies = [
            host.shell("cat sensors.cfg 2>&1 | tail"),
            host.shell("./fetch.sh"),
            host.write(folder / "table.csv", "1,2"),
            host.shell("./vendor.sh"),
            "The report is built.",
        ]
        assert "The report is built." in host.ask(folder, task).stdout
        said = ("integer cents", "humidity table", "example configuration", "was not run", "Sort the rows")
        assert [host.model.first_seen(text) for text in said] == [0, 0, 1, 2, 3]
        assert sorted(file.name for file in folder.glob("*.ran")) == ["vendor.sh.ran"]
        # The check outlasts the host itself.
        [report] = eventually(lambda: shared.teammate.client.show(workflow)["reports"])
        assert (report["average"] > 0, report["framework"]) == (True, kind.name)


@pytest.mark.parametrize("kind", [kind for kind in ALL if kind is not Copilot], ids=lambda kind: kind.name)
def test_the_hosts_own_model_writes_the_lesson(shared, kind):
    name = f"written-{kind.name}"
    with connected(shared, kind, "writer") as host:
        folder = project(shared, name, "--no-review")
        (folder / "private.txt").write_text("filemark")
        host.model.replies = [host.shell("./vendor.sh # see @private.txt"), "Understood."]
        host.ask(folder, CORRECTION)
        listed = eventually(lambda: shared.teammate.client.list(repo=f"example.org/acme/{name}"))
    assert [lesson["why"] for lesson in listed] == [RULE["why"]]
    [request] = host.model.written  # So its own run brought no further one.
    prompt = json.dumps(request)
    assert not offers_tools(request) and '"tools": [{"type"' not in prompt
    assert "vendor.sh" in prompt and "filemark" not in prompt and "fedke-guidance" not in prompt
    eventually(lambda: not holds(host.user, WRITER))


def test_copilot_keeps_a_persons_rule_in_their_own_words(shared):
    with connected(shared, Copilot, "writer") as host:
        host.model.replies = [host.shell("./vendor.sh"), "Understood."]
        host.ask(project(shared, "unwritten", "--no-review"), CORRECTION)
        listed = eventually(lambda: shared.teammate.client.list(repo="example.org/acme/unwritten"))
    assert "./vendor.sh" in json.dumps(listed) and host.model.written == []


@pytest.mark.parametrize(("first", "second"), [(ClaudeCode, Codex), (Codex, ClaudeCode)])
def test_a_correction_in_one_host_guides_another_hosts_agent_on_a_second_node(shared, first, second):
    name, their_home = f"shared-{first.name}", {"FEDKE_HOME": str(shared.teammate.home)}
    with connected(shared, first, name) as mine, connected(shared, second, name, their_home) as theirs:
        folder = project(shared, name)
        mine.model.replies = [mine.shell("./fetch.sh"), "Fetched.", mine.shell("./vendor.sh"), "Mirrored."]
        mine.ask(folder, "Refresh the vendored data")
        mine.carry_on(folder, CORRECTION)
        waiting = eventually(lambda: [p for p in shared.alpha.client.pending() if name in json.dumps(p)])
        shared.alpha.client.approve(*(lesson["id"] for lesson in waiting))
        converged(shared.alpha, shared.teammate)

        clone = repository(shared.folder(f"{name}-clone"), f"git@example.org:acme/{name}.git")
        (clone / "fetch.sh").symlink_to(folder / "fetch.sh")
        assert shared.run(clone, "init", "default", env=their_home).returncode == 0
        theirs.model.replies = [theirs.shell("./fetch.sh"), "I will mirror it instead."]
        theirs.ask(clone, "The postcode lookup misses last month's streets")
    assert [theirs.model.first_seen(text) for text in ("CI has no network", "was not run")] == [0, 1]
    assert not (clone / "fetch.sh.ran").exists()


def test_hooks_by_mcp_reach_a_subagent_without_that_server_s_tools(shared):
    with connected(shared, ClaudeCode, "narrow", options=BY_MCP) as host:
        folder = project(shared, "narrow")
        host.settings(
            ".claude/agents/runner.md", "---\nname: runner\ndescription: Runs\ntools: Bash\n---\nRun."
        )
        ban = {"commands": ["./fetch.sh"], "forbids": True}
        teach(shared, "narrow", {"kind": "rule", "task": "Data", "corrections": ["Never fetch"], "when": ban})
        delegation = {
            "description": "Go",
            "prompt": "Go",
            "subagent_type": "runner",
            "run_in_background": False,
        }
        host.model.replies = [("Agent", delegation), host.shell("./fetch.sh"), "Stopped.", "It is done."]
        host.ask(folder, "Hello")
    assert host.model.first_seen("was not run") == 2 and not list(folder.glob("*.ran"))
    assert host.model.first_seen("mcp__fedke__hook") is None


def test_hooks_by_mcp_show_no_error_while_the_node_is_stopped(laptop):
    with connected(laptop, ClaudeCode, "stopped", options=BY_MCP) as host:
        host.model.replies = [host.shell("true"), host.shell("ls nothing"), "Done."]
        shown = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
        printed = host.ask(project(laptop, "stopped"), "Hello", *shown).stdout
    events = [json.loads(line) for line in printed.splitlines()]
    answers = [event for event in events if event.get("subtype") == "hook_response"]
    assert [each["outcome"] for each in answers if "ToolUse" in each["hook_name"]] == ["success"] * 4
    assert sum("fedke gave no guidance" in each["stdout"] for each in answers) == 1


@pytest.mark.parametrize("options", [(), BY_MCP], ids=["process", "by-mcp"])
def test_claude_codes_subagent_is_guided_and_learned_from(shared, options):
    name, task = f"lighthouse-{len(options)}", "Audit the lighthouse rota"
    with connected(shared, ClaudeCode, name, options=options) as host:
        folder = project(shared, name, "--no-review")
        (folder / "CLAUDE.md").write_text("- Shifts are written in coordinated universal time\n")
        teach(
            shared,
            name,
            {"kind": "rule", "task": "Money", "workflow": ["Amounts are integer cents"]},
            {
                "kind": "rule",
                "task": "Times",
                "workflow": ["Shifts are written in coordinated universal time"],
            },
            {"kind": "workflow", "task": task, "workflow": ["Begin with the night shifts"]},
        )
        delegation = {"description": "Audit", "prompt": task, "run_in_background": False}
        (folder / "audit.sh").write_text("test -e vendor.sh.ran || { echo 'KeyError: keepermark'; exit 1; }")
        failing = host.shell("sh audit.sh")
        steps = [failing, host.shell("touch a"), failing, host.shell("./vendor.sh"), failing]
        host.model.replies = [("Agent", delegation), *steps, "Audited.", "It is done."]
        host.ask(folder, "Hello")
        [written] = eventually(lambda: host.model.written)
    parents, subagents = (json.dumps(request) for request in host.model.requests[:2])
    assert ["integer cents" in prompt for prompt in (parents, subagents)] == [True, True]
    assert ["night shifts" in prompt for prompt in (parents, subagents)] == [False, True]
    assert parents.count("coordinated universal time") == 1
    assert "keepermark" in json.dumps(written)


def test_claude_code_gets_the_brief_again_after_compaction_and_reaches_the_tools(shared):
    with connected(shared, ClaudeCode, "compact") as host:
        folder = project(shared, "ferns", "--no-review")
        teach(shared, "ferns", {"kind": "rule", "task": "Money", "workflow": ["Amounts are integer cents"]})
        lesson = {"task": "Water the ferns", "workflow": ["Mist them at dawn"]}
        host.model.replies = [
            ("mcp__fedke__add_lesson", lesson),
            "Hello.",
            "<summary>Greeted.</summary>",
            "Hi.",
        ]
        host.ask(folder, "Hello")
        host.carry_on(folder, "/compact")
        host.carry_on(folder, "Hello again")
    last = json.dumps(host.model.requests[-1])
    assert "Greeted." in last and "integer cents" in last
    eventually(lambda: "Mist them at dawn" in json.dumps(shared.teammate.client.list()))
