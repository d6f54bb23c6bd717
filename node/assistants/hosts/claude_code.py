"""Claude Code. The events' fields are those in `sdk.d.ts` of its Agent SDK."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import FedkeError
from .table import Call, Event, Host, Json, Writer, Writing, text_of, write_as_claude

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_DELEGATES = ("Agent", "Task")

_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "|".join(_SHELLS + _EDITORS + _DELEGATES),
    "PostToolUse": "|".join(_SHELLS),
    "PostToolUseFailure": "",
    "SubagentStart": "",
    "SubagentStop": "",
    "Stop": "",
    "SessionEnd": "",
}

# An `mcp_tool` hook sends only the fields that it names, each as text: as JSON if it is none, and empty if
# it is absent. The other events come before the server is up, or must find the assistant's process.
MCP_TOOL, MCP_EVENTS = "hook", ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_TEXT_FIELDS = ("hook_event_name", "session_id", "cwd", "agent_id", "agent_type", "tool_name", "error")
_JSON_FIELDS = ("tool_input", "tool_response", "is_interrupt")
MCP_INPUT = {name: "${" + name + "}" for name in _TEXT_FIELDS + _JSON_FIELDS}


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def event_from_mcp(arguments: Json) -> Json:
    """As a hook's process would have read it."""
    event = {name: arguments[name] for name in _TEXT_FIELDS if arguments.get(name)}
    return event | {name: json.loads(arguments[name]) for name in _JSON_FIELDS if arguments.get(name)}


def _read(sent: Json) -> Event | None:
    # Cursor starts the hooks in Claude Code's settings too, with events and transcripts of its own.
    if "cursor_version" in sent or (name := sent["hook_event_name"]) not in _EVENTS:
        return None
    event = Event(
        "start",
        sent["session_id"],
        sent["cwd"],
        subagent=text_of(sent, "agent_id"),
        role=text_of(sent, "agent_type"),
        began_in=os.environ.get("CLAUDE_PROJECT_DIR", ""),
        transcript=text_of(sent, "agent_transcript_path", "transcript_path"),
        model=text_of(sent, "model"),
    )
    match name:
        case "SessionStart" | "SubagentStart":
            return event._replace(compacted=sent.get("source") == "compact")
        case "UserPromptSubmit":
            prompt = text_of(sent, "prompt")
            automatic = sent.get("source") in ("system", "poll_event") or prompt.startswith("<task-notif")
            return event._replace(kind="request", text=prompt, automatic=automatic)
        case "PreToolUse":
            return _action(event, sent["tool_name"], sent["tool_input"])
        case "PostToolUse" | "PostToolUseFailure":
            return _result(event, sent)
        case "Stop" | "SubagentStop":
            busy = bool(sent.get("background_tasks"))
            return event._replace(kind="stop", text=text_of(sent, "last_assistant_message"), busy=busy)
    return event._replace(kind="end")


def _action(event: Event, tool: str, arguments: Json) -> Event | None:
    if tool in _SHELLS:
        return event._replace(kind="action", command=text_of(arguments, "command"))
    if tool in _DELEGATES:
        role = text_of(arguments, "subagent_type") or "general-purpose"
        return event._replace(kind="delegate", text=text_of(arguments, "prompt"), role=role)
    if tool not in _EDITORS:
        return None
    edits = arguments.get("edits") or [arguments]
    content = "\n".join(text_of(edit, "content", "new_string", "new_source") for edit in edits)
    path = text_of(arguments, "file_path", "notebook_path")
    return event._replace(kind="action", paths=[path], text=content)


def _result(event: Event, sent: Json) -> Event | None:
    is_shell = sent.get("tool_name") in _SHELLS
    event = event._replace(kind="result")
    if is_shell:
        event = event._replace(command=text_of(sent.get("tool_input") or {}, "command"))
    if sent["hook_event_name"] == "PostToolUseFailure":
        error = re.sub(r"\AExit code \d+\s*", "", text_of(sent, "error"))
        return None if sent.get("is_interrupt") else event._replace(text=error, failed=True)
    if not is_shell or (response := sent["tool_response"]).get("interrupted"):
        return None
    if response.get("backgroundTaskId"):  # It has only begun, so nothing is known of how it fares.
        return None
    output = "\n".join(filter(None, (text_of(response, "stdout"), text_of(response, "stderr"))))
    return event._replace(text=output, failed=False)


def _rules_files(event: Event) -> Iterator[Path]:
    if event.subagent and event.role != "general-purpose":  # Explore and Plan, for two, load none.
        return
    start = Path(event.began_in or event.folder)
    found: list[Path] = []
    for folder in (start, *start.parents):
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        found += [folder / name for name in names if (folder / name).is_file()]
    if not found:
        yield start / "AGENTS.md"
    for file in (home() / "CLAUDE.md", *found):
        yield file
        if file.is_file():  # `@AGENTS.md` in it brings that file in.
            for name in re.findall(r"(?<!\S)@(\S+\.md)\b", file.read_text(errors="replace")):
                yield file.parent / os.path.expanduser(name)  # noqa: PTH111
    for file in (start / ".claude/rules").rglob("*.md"):
        # A rule with `paths:` in its front matter is loaded only when such a file is read.
        if file.is_file() and not re.search(rb"(?m)^paths:", file.read_bytes()):
            yield file


def _headless(writing: Writing) -> Call:
    instructions = writing.scratch / "instructions.txt"
    instructions.write_text(writing.instructions, errors="replace")
    arguments = [
        *("--print", "--output-format", "json", "--no-session-persistence"),
        *("--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--tools", ""),
        *("--system-prompt-file", str(instructions)),
        *([f"--model={writing.model}"] if writing.model else []),
    ]
    # Otherwise `@.env` anywhere in the run would put that file into the prompt.
    return Call(arguments, writing.prompt, {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}, writing.folder)


def _answer(output: str) -> tuple[str, int]:
    printed = json.loads(output)
    result = printed[-1] if isinstance(printed, list) else printed  # A list, if the user set `verbose`.
    if result.get("is_error"):
        raise FedkeError(f"Claude Code could not answer: {result.get('result')}")
    counts = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
    return result["result"], sum(result["usage"].get(name) or 0 for name in counts)


_SESSION_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_CODE_SSE_PORT"),
    *("CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_"),
)
_WRITER = Writer(_headless, _answer, _SESSION_VARIABLES)

HOST = Host("claude-code", "claude", _EVENTS, _read, write_as_claude, _rules_files, _WRITER)
