"""OpenCode. It has plugins in place of hooks, so ours (`opencode.js`) sends these events to `fedke hook`."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from .table import Call, Event, Host, Json, Reply, Writer, Writing, patch_as_action, text_of, up_to_repository

_AGENT = "fedke-writer"


def home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


def _read(sent: Json) -> Event | None:
    event = Event("start", sent["session"], sent["folder"], model=text_of(sent, "model"))
    arguments = sent.get("args") or {}
    match sent["event"], sent.get("tool"):
        case "message", _:
            return event._replace(kind="request", text=text_of(sent, "text"))
        case "before", "bash":
            return event._replace(kind="action", command=text_of(arguments, "command"))
        case "before", "apply_patch":
            return patch_as_action(event, text_of(arguments, "patchText"))
        case "before", _:
            content = text_of(arguments, "content", "newString")
            return event._replace(kind="action", paths=[text_of(arguments, "filePath")], text=content)
        case "after", "bash":
            failed = None if sent.get("exit") is None else sent["exit"] != 0
            command = text_of(arguments, "command")
            return event._replace(kind="result", command=command, text=text_of(sent, "text"), failed=failed)
        case "after", _:
            return event._replace(kind="result")
        case "compacted", _:
            return event._replace(kind="compaction")
        case "idle", _:
            log = sent["export"]
            # An interrupted task is handed over too, but has no verdict. A subagent's has none either.
            is_unfinished = bool(log["messages"] and log["messages"][-1]["info"].get("error"))
            busy = is_unfinished or bool(log["info"].get("parentID"))
            return event._replace(kind="stop", log=json.dumps(log), busy=busy)
    return None


def _write(sent: Json, reply: Reply) -> Json:
    # OpenCode logs a refusal as any other error. These words tell our readers that the call never ran.
    text = f"Tool call blocked by PreToolUse hook: {reply.text}" if reply.stop else reply.text
    return reply._replace(text=text)._asdict()


def _rules_files(event: Event) -> Iterator[Path]:
    yield home() / "AGENTS.md"
    for folder in up_to_repository(event.folder):
        yield folder / "AGENTS.md"


def _headless(writing: Writing) -> Call:
    # Its settings replace `{file:path}` and `{env:NAME}` wherever they stand, except in a file brought in so.
    instructions = writing.scratch / "instructions.md"
    instructions.write_text(writing.instructions, errors="replace")
    agent = {"mode": "primary", "prompt": f"{{file:{instructions}}}", "permission": {"*": "deny"}}
    settings = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
    settings |= {"agent": {_AGENT: agent}, "share": "disabled", "snapshot": False}
    servers = json.loads(os.environ.get("FEDKE_OPENCODE_SERVERS") or '["fedke"]')  # From our plugin.
    settings["mcp"] = {name: {"enabled": False} for name in servers}
    arguments = ["run", "--pure", "--format", "json", "--agent", _AGENT, "--title", _AGENT]
    arguments += [f"--model={writing.model}"] if writing.model else []
    environment = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DB": ":memory:"}
    return Call(arguments, writing.prompt, environment, writing.folder)


def _answer(output: str) -> tuple[str, int]:
    events = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    reply = [event["part"]["text"] for event in events if event["type"] == "text"][-1]
    counts = [event["part"]["tokens"] for event in events if event["type"] == "step_finish"]
    return reply, sum(n["input"] + n["output"] + n["reasoning"] + sum(n["cache"].values()) for n in counts)


_WRITER = Writer(_headless, _answer, ("OPENCODE_PID",))

HOST = Host("opencode", "opencode", {}, _read, _write, _rules_files, _WRITER, informs_before_action=False)
