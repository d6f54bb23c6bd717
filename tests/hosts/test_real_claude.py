"""Set CLAUDE_CODE to the path of the `claude` program to run this. It needs no account."""

import json
import os

import pytest

from tests.hosts.real_claude import anthropic_server, run_claude
from tests.nodes import converged, eventually

pytest.importorskip("mcp.server.mcpserver")
PROGRAM = os.environ.get("CLAUDE_CODE")


@pytest.mark.skipif(not PROGRAM, reason="CLAUDE_CODE does not name the claude program")
def test_claude_code_is_guided_learns_and_reports(shared):
    task, error = "Build the quarterly greenhouse report", "cat: sensors.cfg: No such file or directory"
    units = shared.teammate.client.add(
        [
            {"task": task, "workflow": ["Begin with the humidity table"]},
            {"task": error, "corrections": ["Copy the example configuration first"]},
        ]
    )["ids"]
    converged(shared.alpha, shared.teammate)
    folder = shared.bind("greenhouse", "alpha", "--no-review", "--check", "sleep 2; test -e sensors.cfg")
    (folder / "sensors.cfg.example").touch()
    assert shared.run(folder, "connect", "claude-code", "--install").returncode == 0
    script = [
        ("Bash", {"command": "cat sensors.cfg"}),
        ("Bash", {"command": "cp sensors.cfg.example sensors.cfg"}),
        ("Bash", {"command": "cat sensors.cfg"}),
        ("mcp__fedke__add_lesson", {"task": "Water the ferns", "workflow": ["Mist them at dawn"]}),
        "The report is built.",
    ]
    with anthropic_server(script) as model:
        words = ["-p", task, "--allowedTools", "Bash,mcp__fedke"]
        done = run_claude(PROGRAM, model, folder, {"HOME": shared.env["HOME"]}, *words)
    assert (done.returncode, done.stdout.strip()) == (0, script[-1]), done.stderr
    assert model.elsewhere == []

    prompts = [json.dumps(request["messages"]) for request in model.requests]
    assert "Begin with the humidity table" in prompts[0]
    assert ["Copy the example configuration first" in prompt for prompt in prompts[:2]] == [False, True]
    for text in ("Mist them at dawn", "cp sensors.cfg.example"):
        eventually(lambda: text in json.dumps(shared.teammate.client.list()))  # noqa: B023
    for unit in units:  # The check outlasts Claude Code itself.
        [report] = eventually(lambda: shared.teammate.client.show(unit)["reports"])  # noqa: B023
        assert (report["average"] > 0, report["framework"]) == (True, "claude-code")
