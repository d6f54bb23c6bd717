"""Codex. The events' fields are those in `codex-rs/hooks/schema` of its source."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from .table import (
    Call,
    Event,
    Host,
    Json,
    Writer,
    Writing,
    patch_as_action,
    text_of,
    up_to_repository,
    write_as_claude,
)

_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "^(Bash|apply_patch)$",
    "PostToolUse": "^Bash$",
    "SubagentStart": "",
    "SubagentStop": "",
    "Stop": "",
    "SessionEnd": "",
}
_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "multi_agent", "goals", "tool_suggest", "shell_snapshot"),
    *("shell_tool", "unified_exec", "view_image", "image_generation", "sleep_tool", "code_mode_host"),
    *("browser_use", "computer_use", "unbounded_connection_retries"),
)


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _read(sent: Json) -> Event | None:
    event = Event(
        "start",
        sent["session_id"],
        sent["cwd"],
        subagent=text_of(sent, "agent_id"),
        transcript=text_of(sent, "agent_transcript_path", "transcript_path"),
        model=text_of(sent, "model"),
    )
    match sent["hook_event_name"], sent.get("tool_name"):
        case "SessionStart" | "SubagentStart", _:
            return event._replace(compacted=sent.get("source") == "compact")
        case "UserPromptSubmit", _:
            return event._replace(kind="request", text=text_of(sent, "prompt"))
        case "PreToolUse", "Bash":
            return event._replace(kind="action", command=text_of(sent["tool_input"], "command"))
        case "PreToolUse", "apply_patch":
            return patch_as_action(event, text_of(sent["tool_input"], "command"))
        case "PostToolUse", "Bash":  # It gives the output, but not the exit code.
            command = text_of(sent["tool_input"], "command")
            return event._replace(kind="result", command=command, text=text_of(sent, "tool_response"))
        case "Stop" | "SubagentStop", _:
            return event._replace(kind="stop", text=text_of(sent, "last_assistant_message"))
        case "SessionEnd", _:
            return event._replace(kind="end")
    return None


def _rules_files(event: Event) -> Iterator[Path]:
    for folder in (home(), *up_to_repository(event.folder)):
        override = folder / "AGENTS.override.md"
        yield override if override.is_file() else folder / "AGENTS.md"


def _headless(writing: Writing) -> Call:
    instructions = writing.scratch / "instructions.md"
    instructions.write_text(writing.instructions, errors="replace")
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    arguments += [f"--model={writing.model}"] if writing.model else []
    arguments += _settings_of_the_session(writing)
    settings: Json = {f"features.{name}": False for name in _FEATURES_OFF}
    settings |= {f"mcp_servers.{name}.enabled": False for name in _servers()}
    settings |= {"model_instructions_file": str(instructions), "web_search": "disabled", "notify": []}
    settings |= {"include_permissions_instructions": False, "skills.include_instructions": False}
    settings |= {"tools.experimental_request_user_input.enabled": False, "tools.update_plan.enabled": False}
    settings |= {"model_catalog_json": str(_catalog_without_tools(writing))}
    for name, value in settings.items():
        arguments += ["--config", f"{name}={json.dumps(value, ensure_ascii=False)}"]
    return Call([*arguments, "-"], writing.prompt, {}, writing.scratch)


def _catalog_without_tools(writing: Writing) -> Path:
    """Some tools, such as `apply_patch` and subagents, come with the model, and no setting turns them off."""
    import subprocess

    command = [*writing.program.command, "debug", "models", "--bundled"]
    listed = subprocess.run(command, cwd=writing.scratch, capture_output=True, check=True, timeout=60)
    catalog = json.loads(listed.stdout)
    for model in catalog["models"]:
        model |= dict.fromkeys(("tool_mode", "apply_patch_tool_type", "multi_agent_version"))
        model |= {"experimental_supported_tools": [], "supports_search_tool": False}
    file = writing.scratch / "models.json"
    file.write_text(json.dumps(catalog))
    return file


def _settings_of_the_session(writing: Writing) -> list[str]:
    """A session begun with `--oss` or `--profile local` must not go to the default provider."""
    words = []
    for word, following in pairwise([*writing.program.options, ""]):
        if word in ("-c", "--config", "-p", "--profile"):
            words += [word, following]
        elif word.startswith(("-c", "--config=", "-p", "--profile=")):
            words.append(word)
    if writing.transcript:
        with Path(writing.transcript).open("rb") as rollout:
            provider = json.loads(rollout.readline())["payload"]["model_provider"]
        words += ["--config", f"model_provider={json.dumps(provider, ensure_ascii=False)}"]
    return words


def _servers() -> list[str]:
    import tomllib

    with suppress(FileNotFoundError):
        return list(tomllib.loads((home() / "config.toml").read_text("utf-8-sig")).get("mcp_servers", ()))
    return []


def _answer(output: str) -> tuple[str, int]:
    events = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    items = [event["item"] for event in events if event["type"] == "item.completed"]
    usage = [event["usage"] for event in events if event["type"] == "turn.completed"][-1]
    reply = [item["text"] for item in items if item["type"] == "agent_message"][-1]
    return reply, usage["input_tokens"] + usage["output_tokens"]


HOST = Host("codex", "codex", _EVENTS, _read, write_as_claude, _rules_files, Writer(_headless, _answer))
