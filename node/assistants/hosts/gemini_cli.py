"""Gemini CLI. The events' fields are those in `docs/hooks/reference.md` of its package."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...home.paths import Home, write_json
from .table import Call, Event, Host, Json, Reply, Writer, Writing, text_of, up_to_repository, write_as_claude

_SHELL, _EDITORS = "run_shell_command", ("write_file", "replace")
_TOOLS = f"^({'|'.join((_SHELL, *_EDITORS))})$"

# The brief goes with the first prompt: with -p, SessionStart's text would be logged as the user's own words.
# PreCompress is no use, since it fires before every call of the model, whether or not it compresses.
_EVENTS = {
    "BeforeAgent": "",
    "BeforeTool": _TOOLS,
    "AfterTool": _TOOLS,
    "AfterAgent": "",
    "SessionEnd": "",
}
_WRITERS_SETTINGS = {"tools": {"core": []}, "hooksConfig": {"enabled": False}, "skills": {"enabled": False}}


def home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _read(sent: Json) -> Event | None:
    event = Event("start", sent["session_id"], sent["cwd"], transcript=text_of(sent, "transcript_path"))
    tool, arguments = sent.get("tool_name"), sent.get("tool_input") or {}
    match sent["hook_event_name"]:
        case "BeforeAgent":  # With -p, what other hooks said at the start comes in front of the prompt.
            prompt = text_of(sent, "prompt").rpartition("</hook_context>")[2].strip()
            return event._replace(kind="request", text=prompt)
        case "BeforeTool" if tool == _SHELL:
            return event._replace(kind="action", command=text_of(arguments, "command"))
        case "BeforeTool" if tool in _EDITORS:
            content = text_of(arguments, "content", "new_string")
            return event._replace(kind="action", paths=[text_of(arguments, "file_path")], text=content)
        case "AfterTool" if tool == _SHELL:
            return _result(event, text_of(arguments, "command"), text_of(sent["tool_response"], "llmContent"))
        case "AfterTool":
            return event._replace(kind="result")
        case "AfterAgent":  # Its `prompt_response` joins all that was said in the turn.
            return event._replace(kind="stop")
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def _result(event: Event, command: str, shown: str) -> Event:
    """The model is shown `Output: …`, then `Exit Code: 1` if it failed, then `Process Group PGID: 7`."""
    failed = bool(re.search(r"(?m)^Exit Code: [1-9-]", shown[-500:]))
    framing = r"(?m)^(?:</?untrusted_context>$|Output: |(?:Exit Code|Process Group PGID): -?\d+$)"
    output = re.sub(framing, "", shown).strip()
    return event._replace(kind="result", command=command, text=output, failed=failed)


def _write(sent: Json, reply: Reply) -> Json:
    if reply.stop:
        return write_as_claude(sent, Reply(notice=reply.notice)) | {"decision": "deny", "reason": reply.text}
    return write_as_claude(sent, reply)


def _rules_files(event: Event) -> Iterator[Path]:
    for folder in (home(), *up_to_repository(event.folder)):
        yield folder / "GEMINI.md"


def _headless(writing: Writing) -> Call:
    """Only a folder's settings turn tools off. Gemini lists each folder that it ran in, so there is one.

    It holds nothing else, so `@.env` in a run brings in no file.
    """
    from uuid import uuid4

    folder = Home().folder / "gemini-writer"
    (folder / ".gemini").mkdir(0o700, parents=True, exist_ok=True)
    write_json(folder / ".gemini/settings.json", _WRITERS_SETTINGS)
    instructions = writing.scratch / "instructions.md"
    instructions.write_text(writing.instructions, errors="replace")
    session = str(uuid4())

    def forget_session() -> None:  # It has no way not to save one.
        for file in home().glob(f"tmp/gemini-writer*/chats/session-*-{session[:8]}.json*"):
            file.unlink()

    arguments = ["--output-format", "json", "--session-id", session, "--approval-mode", "default"]
    arguments += ["--extensions", "none", "--allowed-mcp-server-names", session]  # So, none.
    environment = {"GEMINI_SYSTEM_MD": str(instructions), "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return Call(arguments, writing.prompt, environment, folder, forget_session)


def _answer(output: str) -> tuple[str, int]:
    result = json.loads(output)
    return result["response"], sum(model["tokens"]["total"] for model in result["stats"]["models"].values())


_WRITER = Writer(_headless, _answer, ("GEMINI_SESSION_ID", "GEMINI_PLANS_DIR"))

HOST = Host(
    "gemini-cli", "gemini", _EVENTS, _read, _write, _rules_files, _WRITER, informs_before_action=False
)
