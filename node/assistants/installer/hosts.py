"""Where each assistant keeps its settings, and what fedke puts there."""

import os
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FedkeError
from ...home.paths import Home
from ..hooks import EVENTS
from .config_file import Edit, Table

_NAME = "fedke"
_FEDKE = ["-P", "-m", "fedke.node"]  # With -P, no file in the project can pose as a module.
_HOOK_SECONDS = 10  # Only a backstop: the hook's own limits are shorter.


class Setting(NamedTuple):
    path: Path | None
    add: Edit
    remove: Edit
    toml: bool = False


def settings_of(host: str, file: Path | None, choice: list[str]) -> list[Setting]:
    """`choice` holds the options of `fedke mcp` that fix its network, if the user gave any."""
    user = Path.home()
    if host == "claude-code":
        if file:
            raise FedkeError("Claude Code's settings are in two files. Set CLAUDE_CONFIG_DIR, not --file.")
        folder = os.environ.get("CLAUDE_CONFIG_DIR")
        return [
            Setting(Path(folder or user / ".claude", "settings.json"), _add_hooks, _remove_hooks),
            _server(Path(folder or user, ".claude.json"), ["--framework", host, *choice]),
        ]
    if host == "codex":
        default = Path(os.environ.get("CODEX_HOME") or user / ".codex", "config.toml")
        return [_server(file or default, ["--framework", host, *choice], toml=True)]
    if host == "cursor":  # It does not start a global server in the open project's folder.
        choice = choice or ["--folder", "${workspaceFolder}"]
        return [_server(file or user / ".cursor/mcp.json", ["--framework", host, *choice])]
    if host == "claude-desktop":
        on_linux = os.environ.get("XDG_CONFIG_HOME") or user / ".config"
        base = user / "Library/Application Support" if sys.platform == "darwin" else Path(on_linux)
        return [_server(file or base / "Claude/claude_desktop_config.json", ["--framework", host, *choice])]
    return [_server(file, choice)]


def _server(path: Path | None, options: list[str], toml: bool = False) -> Setting:
    section = "mcp_servers" if toml else "mcpServers"
    return Setting(path, partial(_add_server, section, options), partial(_remove_server, section), toml)


def _add_server(section: str, options: list[str], settings: Table) -> None:
    """Whatever else the user gave our entry, such as a time-out, stays."""
    entry = _table(_table(settings, section), _NAME)
    entry.update(command=sys.executable, args=[*_FEDKE, "mcp", *options])
    _table(entry, "env")["FEDKE_HOME"] = str(Home().folder)  # Hosts pass on little of the user's environment.


def _remove_server(section: str, settings: Table) -> None:
    if section in settings and _NAME in (servers := _table(settings, section)):
        del servers[_NAME]
        if not servers:
            del settings[section]


def _add_hooks(settings: Table) -> None:
    command = f"FEDKE_HOME={shlex.quote(str(Home().folder))} {shlex.join([sys.executable, *_FEDKE, 'hook'])}"
    for event in EVENTS:
        groups = _groups(_table(settings, "hooks"), event)
        ours = [hook for group in groups for hook in group["hooks"] if _is_ours(hook)]
        for hook in ours:
            hook["command"] = command
        if not ours:
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": _HOOK_SECONDS}]})


def _remove_hooks(settings: Table) -> None:
    for event in [event for event in EVENTS if "hooks" in settings and event in _table(settings, "hooks")]:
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
    command = str(hook.get("command")) if isinstance(hook, dict) else ""
    return f" {command}".endswith((" fedke.node hook", " fedke hook", "/fedke hook"))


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
