"""Connects an assistant to fedke, by editing its settings."""

import re
from contextlib import suppress
from pathlib import Path

from ...errors import FedkeError
from .config_file import planned, save
from .hosts import HOSTS, installed, settings_of

__all__ = ["HOSTS", "apply", "has_hooks", "installed", "is_connected", "plan"]


def plan(
    host: str,
    remove: bool = False,
    file: Path | None = None,
    choice: list[str] | None = None,
    tool_hooks: str | None = None,
) -> dict[Path, bytes | None]:
    """Each file's new content, or None where it is right as it is. Nothing is written yet."""
    settings = settings_of(host, file, choice or [], tool_hooks)
    if not all(setting.path for setting in settings):
        raise FedkeError("Say which file to edit, with --file.")
    return {s.path: planned(s.path, s.remove if remove else s.add) for s in settings if s.path}


def has_hooks(host: str) -> bool:
    """Whether the user's settings for this host hold our hooks."""
    for setting in settings_of(host, None, []):
        with suppress(OSError):
            if setting.path and re.search(rb'fedke(\.node)?"?,? "?hook\b', setting.path.read_bytes()):
                return True
    return False


def is_connected(host: str) -> bool:
    """Whether its settings hold anything of ours, even if out of date."""
    return any(content is not None for content in plan(host, remove=True).values())


def apply(files: dict[Path, bytes | None]) -> None:
    """Every file was read before any is written, so that a bad one leaves no half of an installation."""
    for path, content in files.items():
        if content is not None:
            save(path, content)
