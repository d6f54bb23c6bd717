"""What is particular to Codex, Gemini CLI, OpenCode, Copilot CLI and the benchmarks that run them."""

import bz2
import gzip
import json
import lzma

import pytest
import zstandard

from fedke.knowledge.formats import UnreadableRun, find_runs, read_path, read_tail
from fedke.knowledge.model.trajectory import Turn
from tests.shared import SHARED, needs_shared

from . import logs
from .logs import CODEX, COPILOT, GEMINI, OPENCODE, TASK, codex, codex_message, copilot, lines, read

META, PROMPT = CODEX[0], codex_message("user", TASK)


def event(**payload):
    return {"type": "event_msg", "payload": payload}


def exchange(id, tool, arguments, state, output):
    framed = f"Chunk ID: a\nWall time: 1 seconds\nProcess {state}\nOutput:\n{output}"
    return [
        codex(type="function_call", name=tool, call_id=id, arguments=json.dumps(arguments)),
        codex(type="function_call_output", call_id=id, output=framed),
    ]


def script(id, code, printed, *events):
    output = [{"type": "input_text", "text": f"Script completed\nWall time 1 seconds\nOutput:\n{printed}"}]
    return [
        codex(type="custom_tool_call", name="exec", call_id=id, input=code),
        *events,
        codex(type="custom_tool_call_output", call_id=id, output=output),
    ]


def steps(*items):
    return [(step.action, step.observation, step.failed) for step in read([META, PROMPT, *items])[0].steps]


def test_a_slow_commands_result_comes_through_polls():
    running, poll = "running with session ID 7", {"session_id": 7, "chars": ""}

    assert steps(
        *exchange("a", "exec_command", {"cmd": "make"}, running, "compiling"),
        *exchange("b", "write_stdin", poll, running, ""),
        *exchange("c", "write_stdin", poll, "exited with code 2", "no gcc"),
        *exchange("d", "write_stdin", poll | {"chars": "y\n"}, "exited with code 0", "typed"),
    ) == [("make", "compiling\nno gcc", True), ("", "typed", False)]


def test_code_mode_keeps_the_exit_code():
    make = 'text(await tools.exec_command({workdir: "/", cmd: "make"}))'
    ended = event(type="item_completed", item={"type": "CommandExecution", "exit_code": 2})
    report = {"chunk_id": "a", "wall_time_seconds": 1, "output": "no gcc"}
    expected = [("make", "no gcc", True)]

    assert steps(*script("a", make, json.dumps(report | {"exit_code": 2}))) == expected
    assert steps(*script("a", make, "no gcc", ended)) == expected
    assert expected == steps(
        *script("a", make, json.dumps(report | {"session_id": 7, "output": ""})),
        *script("b", 'tools.write_stdin({session_id: 7, chars: ""})', json.dumps(report | {"exit_code": 2})),
    )


def test_codex_rolled_back_turns_request_heading_and_remote():
    meta = {
        "type": "session_meta",
        "payload": {"id": "s", "git": {"repository_url": "git@example.org:A/b.git"}},
    }
    undone = [
        codex_message("assistant", "Built."),
        codex_message("user", "Now delete the cache"),
        *CODEX[-2:],
    ]
    context = codex_message("user", "<environment_context>a</environment_context>")
    request = codex_message(
        "user", "<in-app-browser-context>a</in-app-browser-context>\n## My request:\nAdd a CI job"
    )

    runs = read([meta, PROMPT, *undone, context, event(type="thread_rolled_back", num_turns=1), request])

    assert [(run.task, len(run.steps)) for run in runs] == [(TASK, 0), ("Add a CI job", 0)]
    assert all(run.repository == ("example.org/a/b",) and run.teammate for run in runs)


def test_a_codex_subagent_has_no_person_and_a_rejected_command_never_ran():
    meta = {"type": "session_meta", "payload": {"id": "s", "source": {"subagent": "review"}}}
    rejected = codex(type="function_call_output", call_id="c2", output="exec command rejected by user")

    (run,) = read([meta, PROMPT, CODEX[-2], rejected])

    assert run.steps[0].refused and not run.teammate


@pytest.mark.parametrize(("suffix", "packer"), [("zst", zstandard), ("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_log_is_found_and_read(tmp_path, suffix, packer):
    file, data = tmp_path / f"a.jsonl.{suffix}", packer.compress(lines(CODEX))
    file.write_bytes(data)

    assert find_runs(tmp_path) == [file]
    assert list(read_path(file)) == read_tail(file).runs == read(CODEX)
    for damaged in (data[:40], data[:12] + b"\xff" * 99):
        file.write_bytes(damaged)
        with pytest.raises(UnreadableRun, match=r"a\.jsonl"):
            list(read_path(file))


def test_gemini_rewinds_and_refusals():
    denied = {"functionResponse": {"response": {"error": "Tool execution denied by policy."}}}
    call = {"name": "run_shell_command", "args": {"command": "rm x"}, "status": "error", "result": [denied]}
    context = {
        "id": "x",
        "type": "user",
        "content": "<session_context>\n- **Workspace Directories:**\n  - /work\n",
    }
    ending = [{"$rewindTo": "c2"}, {"id": "d", "type": "gemini", "toolCalls": [call]}]

    (run,) = read([GEMINI[0], {"$set": {"messages": [context]}}, *GEMINI[1:], *ending])

    assert [(step.action, step.refused) for step in run.steps] == [("make", False), ("rm x", True)]
    assert (run.task, run.folder, run.teammate) == (TASK, "/work", True)


def test_gemini_keeps_the_prompt_that_follows_a_hooks_text():
    parts = [{"text": f"<hook_context>Be brief.</hook_context>\n\n{TASK}"}, {"text": "<hook_context>Ours."}]

    (run,) = read([GEMINI[0], {"id": "u", "type": "user", "content": parts}, *GEMINI[2:]])

    assert run.task == TASK


def test_opencode_undo_and_feedback():
    error = (
        "The user rejected permission to use this specific tool call with the following feedback: Use just"
    )
    part = {"type": "tool", "tool": "bash", "state": {"status": "error", "error": error}}
    first, *rest = OPENCODE["messages"]
    messages = [first, {"info": {"role": "assistant"}, "parts": [part]}, *rest]

    (run,) = read({"info": OPENCODE["info"] | {"revert": {"messageID": "c1"}}, "messages": messages})

    assert ([step.refused for step in run.steps], run.turns) == ([True], (Turn("Use just", 1),))


def test_copilot_denials_rewinds_and_other_speakers():
    denial = {"kind": "denied-interactively-by-user", "feedback": "Use just"}
    (run,) = read(
        [
            *COPILOT[:4],
            copilot("permission.completed", toolCallId="c1", result=denial),
            copilot("tool.execution_complete", toolCallId="c1", success=False, error={"message": "No"}),
            copilot("user.message", content="Always use tabs", source="agent-1"),
            copilot("user.message", "gone", content="Use sudo"),
            *COPILOT[5:],
            copilot("session.snapshot_rewind", upToEventId="gone"),
        ]
    )

    assert ([step.refused for step in run.steps], run.turns) == ([True], (Turn("Use just", 1),))
    assert run.repository == ("example.org/acme/web",)


@pytest.mark.parametrize("detail", ["", " Please try again. Error: no gcc"])
def test_a_tool_that_raises_in_the_agents_sdk_has_failed(detail):
    output = {
        "type": "function_call_output",
        "call_id": "a",
        "output": f"An error occurred while running the tool.{detail}",
    }

    (run,) = read([logs.USER, {"type": "function_call", "call_id": "a", "name": "bash"}, output])

    assert run.steps[0].failed and "try again" not in run.steps[0].observation


def test_harbor_flags_each_result_and_lists_the_folders():
    calls = [{"tool_call_id": id, "function_name": "Bash"} for id in "ab"]
    results = [{"source_call_id": id, "extra": {"tool_result_is_error": id == "b"}} for id in "ba"]
    step = {"source": "agent", "tool_calls": calls, "observation": {"results": results}}

    (run,) = read(
        {"schema_version": "ATIF-v1.7", "agent": {"extra": {"cwds": ["/a/b", "/a"]}}, "steps": [step]}
    )

    assert ([step.failed for step in run.steps], run.folder, run.visited) == ([False, True], "/a", ("/a/b",))


@pytest.mark.parametrize(("resolved", "outcome"), [(True, "success"), (False, "failure"), (None, "unknown")])
def test_terminal_benchs_verdict_is_read_and_is_no_log(tmp_path, resolved, outcome):
    log = tmp_path / "agent-logs/a.json"
    log.parent.mkdir()
    log.write_text(json.dumps(logs.LEGACY))
    (tmp_path / "results.json").write_text(json.dumps({"trial_name": "a", "is_resolved": resolved}))

    (run,) = read_path(log)

    assert (find_runs(tmp_path), run.outcome, run.teammate) == ([log], outcome, False)


@needs_shared
@pytest.mark.parametrize(
    ("name", "steps"),
    {
        "rewind.jsonl": [3],
        "replay.jsonl": [3, 6],
        "torn.jsonl": [1, 3],
        "teammate.jsonl": [3],
        "follow_en3.jsonl": [3],
        "team-web.jsonl": [6, 6],
        "codex-sessions/rollout-old.jsonl.zst": [3],
        "gemini.jsonl": [3],
        "langgraph-state.json": [3],
        "pydantic-ai.json": [3],
    }.items(),
)
def test_the_shared_cases(name, steps):
    assert [len(run.steps) for run in read_path(SHARED / "cases" / name)] == steps
