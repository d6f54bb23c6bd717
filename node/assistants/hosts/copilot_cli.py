"""Copilot CLI. Events that are named in PascalCase come with fields much like Claude Code's.

It has no writer. Copilot keeps a custom provider's settings from its hooks, so a copy that a hook started
would send the run to GitHub, where a user of a local model has not sent it.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .table import Event, Host, Json, Reply, patch_as_action, text_of, up_to_repository

_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "Bash|Write|Edit|apply_patch",
    "PostToolUse": "Bash|bash",
    "PreCompact": "",
    "Stop": "",
    "SessionEnd": "",
}


def home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def _read(sent: Json) -> Event | None:
    began_in, transcript = os.environ.get("COPILOT_PROJECT_DIR", ""), text_of(sent, "transcript_path")
    event = Event("start", sent["session_id"], sent["cwd"], began_in=began_in, transcript=transcript)
    arguments = sent.get("tool_input") or {}
    match sent["hook_event_name"], sent.get("tool_name"):
        case "SessionStart", _:
            return event
        case "UserPromptSubmit", _:
            return event._replace(kind="request", text=text_of(sent, "prompt"))
        case "PreToolUse", "Bash":
            return event._replace(kind="action", command=text_of(arguments, "command"))
        case "PreToolUse", _ if isinstance(arguments, str):
            return patch_as_action(event, arguments)
        case "PreToolUse", "Write" | "Edit":
            content = text_of(arguments, "file_text", "new_str")
            return event._replace(kind="action", paths=[text_of(arguments, "path")], text=content)
        case "PostToolUse", "Bash":
            shown = text_of(sent["tool_result"], "text_result_for_llm")
            ending = re.search(r"<[^<>\n]*exit code (-?\d+)>\s*\Z", shown)
            output, failed = (shown[: ending.start()], ending[1] != "0") if ending else (shown, None)
            command = text_of(arguments, "command")
            return event._replace(kind="result", command=command, text=output, failed=failed)
        case "PreCompact", _:
            return event._replace(kind="compaction")
        case "Stop", _:
            return event._replace(kind="stop")
        case "SessionEnd", _:
            return event._replace(kind="end")
    return None


def _write(sent: Json, reply: Reply) -> Json:
    if reply.stop:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
    # A hook has no way to the person but through the model.
    text = "\n\n".join(filter(None, (reply.text, reply.notice and f"Tell the user: {reply.notice}")))
    return {"additionalContext": text} if text else {}


def _rules_files(event: Event) -> Iterator[Path]:
    yield home() / "copilot-instructions.md"
    root = up_to_repository(event.folder)[-1]
    yield from (root / ".github/copilot-instructions.md", root / "AGENTS.md")


HOST = Host("copilot-cli", "copilot", _EVENTS, _read, _write, _rules_files, writer=None)
