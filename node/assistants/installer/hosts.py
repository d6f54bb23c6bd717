"""Where each assistant keeps its settings, and what fedke puts there."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FedkeError
from ...home.paths import Home
from ..hosts import NAMES, claude_code, codex, copilot_cli, gemini_cli, host_named, opencode
from .config_file import Edit, Table, edited

HOSTS = (*NAMES, "cursor", "claude-desktop", "json")

_NAME = "fedke"
_FEDKE = ["-P", "-m", "fedke.node"]  # With -P, no file in the project can pose as a module.
_HOOK_SECONDS = 10  # Only a backstop: the hook's own limits are shorter.
_MCP_HOOK = {
    "type": "mcp_tool",
    "server": _NAME,
    "tool": claude_code.MCP_TOOL,
    "input": claude_code.MCP_INPUT,
}

Change = Callable[[str], str]  # A file's text before, and after. No text is no file.


class Setting(NamedTuple):
    path: Path | None
    add: Change
    remove: Change


def installed() -> list[str]:
    """The hosts that this user seems to have, by their programs or their settings' folders."""
    found = [name for name in NAMES if shutil.which(host_named(name).program)]
    for name in ("cursor", "claude-desktop"):
        path = settings_of(name, None, [])[0].path
        found += [name] if path and path.parent.is_dir() else []
    return found


def settings_of(
    host: str, file: Path | None, choice: list[str], tool_hooks: str | None = None
) -> list[Setting]:
    """`choice` holds the options of `fedke mcp` that fix its network, if the user gave any.

    `tool_hooks` is `mcp` or `process`. With None they stay as they are, and new ones are processes.
    """
    user, options = Path.home(), ["--framework", host, *choice]
    if file and host in NAMES and host != "codex":
        raise FedkeError(f"{host} has a place of its own for hooks, so --file does not apply to it.")
    if tool_hooks == "mcp" and host != "claude-code":
        raise FedkeError(f"Only claude-code can send its hooks to the MCP server, and {host} cannot.")
    match host:
        case "claude-code":
            folder = os.environ.get("CLAUDE_CONFIG_DIR")
            return [
                _hooks(Path(folder or user / ".claude", "settings.json"), host, tool_hooks),
                _server(Path(folder or user, ".claude.json"), options),
            ]
        case "codex":
            config = file or codex.home() / "config.toml"
            hooks = _hooks(config.with_name("hooks.json"), host)
            return [_server(config, options, "mcp_servers", toml=True), hooks]
        case "gemini-cli":
            path = gemini_cli.home() / "settings.json"
            hooks, server = _hooks(path, host), _server(path, options)
            return [Setting(path, _both(hooks.add, server.add), _both(hooks.remove, server.remove))]
        case "copilot-cli":
            return [
                Setting(copilot_cli.home() / "hooks/fedke.json", lambda _: _copilots_hooks(), lambda _: ""),
                _server(copilot_cli.home() / "mcp-config.json", options),
            ]
        case "opencode":  # The plugin adds the server too, since OpenCode's own file may hold comments.
            return [Setting(opencode.home() / "plugins/fedke.js", lambda _: _plugin(options), lambda _: "")]
        case "cursor":  # It does not start a global server in the open project's folder.
            options += [] if choice else ["--folder", "${workspaceFolder}"]
            return [_server(file or user / ".cursor/mcp.json", options)]
        case "claude-desktop":
            on_linux = os.environ.get("XDG_CONFIG_HOME") or user / ".config"
            base = user / "Library/Application Support" if sys.platform == "darwin" else Path(on_linux)
            return [_server(file or base / "Claude/claude_desktop_config.json", options)]
    return [_server(file, choice)]


def _both(first: Change, second: Change) -> Change:
    return lambda text: second(first(text))


def _setting(path: Path | None, add: Edit, remove: Edit, toml: bool = False) -> Setting:
    return Setting(path, partial(edited, edit=add, toml=toml), partial(edited, edit=remove, toml=toml))


def _server(
    path: Path | None, options: list[str], section: str = "mcpServers", toml: bool = False
) -> Setting:
    return _setting(path, partial(_add_server, section, options), partial(_remove_server, section), toml)


def _add_server(section: str, options: list[str], settings: Table) -> None:
    """Whatever else the user gave our entry, such as a time-out, stays."""
    entry = _table(_table(settings, section), _NAME)
    entry.update(command=sys.executable, args=[*_FEDKE, "mcp", *options])
    _table(entry, "env")["FEDKE_HOME"] = str(Home().folder)  # Hosts pass on little of the user's environment.
    if section == "mcp_servers" and "FEDKE_ACCESS" not in entry.get("env_vars", ()):
        entry["env_vars"] = [*entry.get("env_vars", ()), "FEDKE_ACCESS"]  # Codex passes on only those named.


def _remove_server(section: str, settings: Table) -> None:
    if section in settings and _NAME in (servers := _table(settings, section)):
        del servers[_NAME]
        if not servers:
            del settings[section]


def _hook_words(host: str) -> list[str]:
    return [sys.executable, *_FEDKE, "hook", *([] if host == "claude-code" else ["--host", host])]


def _hook_command(host: str) -> str:
    command = f"FEDKE_HOME={shlex.quote(str(Home().folder))} {shlex.join(_hook_words(host))}"
    # Others may refuse the agent's call when a hook fails, as ours would once this Python is deleted.
    return command if host == "claude-code" else f"{command} || true"


def _hooks(path: Path, host: str, tool_hooks: str | None = None) -> Setting:
    events = host_named(host).events
    return _setting(path, partial(_add_hooks, host, events, tool_hooks), partial(_remove_hooks, events))


def _add_hooks(host: str, events: Mapping[str, str], tool_hooks: str | None, settings: Table) -> None:
    """An earlier installation is brought up to date, and keeps what the user changed, such as a time-out."""
    for event, matcher in events.items():
        groups = _groups(_table(settings, "hooks"), event)
        ours = [hook for group in groups for hook in group["hooks"] if _is_ours(hook)]
        by_mcp = tool_hooks == "mcp" if tool_hooks else any(hook.get("type") == "mcp_tool" for hook in ours)
        process = {"type": "command", "command": _hook_command(host)}
        handler = _MCP_HOOK if by_mcp and event in claude_code.MCP_EVENTS else process
        for hook in ours:
            for key in (process | _MCP_HOOK).keys() - handler.keys():
                hook.pop(key, None)
            hook.update(handler)
        if not ours:
            hook = {**handler, "timeout": _timeout(host, event)}
            groups.append({**({"matcher": matcher} if matcher else {}), "hooks": [hook]})


def _timeout(host: str, event: str) -> int:
    if host == "gemini-cli":
        return _HOOK_SECONDS * 1000
    return 3 if (host, event) == ("codex", "SessionEnd") else _HOOK_SECONDS  # It warns of any longer one.


def _remove_hooks(events: Mapping[str, str], settings: Table) -> None:
    for event in [event for event in events if "hooks" in settings and event in _table(settings, "hooks")]:
        groups = _groups(settings["hooks"], event)
        for group in [group for group in groups if any(map(_is_ours, group["hooks"]))]:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del settings["hooks"][event]
            if not settings["hooks"]:
                del settings["hooks"]


def _is_ours(hook: Any) -> bool:
    """Whichever Python it names, and also if it was written by hand."""
    if not isinstance(hook, dict):
        return False
    if hook.get("type") == "mcp_tool":
        return (hook.get("server"), hook.get("tool")) == (_NAME, claude_code.MCP_TOOL)
    command = str(hook.get("command")).partition(" --host ")[0]
    return f" {command} ".endswith((" fedke.node hook ", " fedke hook ", "/fedke hook "))


def _copilots_hooks() -> str:
    hook = {"type": "command", "bash": _hook_command("copilot-cli"), "timeoutSec": _HOOK_SECONDS}
    hooks = {}
    for event, matcher in copilot_cli.HOST.events.items():
        hooks[event] = [hook | {"matcher": matcher} if matcher else hook]
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


def _plugin(options: list[str]) -> str:
    setup = {
        "command": _hook_words("opencode"),
        "server": [sys.executable, *_FEDKE, "mcp", *options],
        "env": {"FEDKE_HOME": str(Home().folder)},
    }
    source = Path(opencode.__file__).with_suffix(".js").read_text()
    return source.replace("const SETUP = null", f"const SETUP = {json.dumps(setup)}")


def _table(parent: Table, key: str) -> Table:
    if key not in parent:
        parent[key] = {}
    if not isinstance(table := parent[key], dict):
        raise ValueError(f"`{key}` does not hold named entries")
    return table


def _groups(hooks: Table, event: str) -> list[Any]:
    groups = hooks.setdefault(event, [])
    if isinstance(groups, list) and all(
        isinstance(g, dict) and isinstance(g.get("hooks"), list) for g in groups
    ):
        return groups
    raise ValueError(f"`hooks.{event}` is not a list of entries that each have a list of `hooks`")
