"""Reads and replaces another program's JSON or TOML settings, and loses nothing that is in them."""

import json
import os
import re
import stat
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import FedkeError
from ...home.paths import replacing
from .json_text import rewritten

Table = dict[str, Any]
Edit = Callable[[Table], None]

_BYTE_ORDER_MARK = "\ufeff"
_OUR_HEADER = re.compile(r"""\s*\[\s*mcp_servers\s*\.\s*["']?fedke["']?\s*[.\]]""")
_NO_SERVERS: dict[str, Any] = {"mcp_servers": {}}


def edited(text: str, edit: Edit, toml: bool) -> str:
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    ending = "\r\n" if "\r\n" in text else "\n"
    before = text.removeprefix(mark).replace(ending, "\n")
    after = (_edited_toml if toml else _edited_json)(before, edit)
    return text if after == before else mark + after.replace("\n", ending)


def _edited_json(text: str, edit: Edit) -> str:
    start = text if text.strip() else "{}\n"
    settings = json.loads(start)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold a JSON object")
    edit(settings)
    return rewritten(start, settings) if settings or text.strip() else text


def _edited_toml(text: str, edit: Edit) -> str:
    """Our table goes at the end. tomlkit's own editing would delete the comments that follow it."""
    import tomlkit

    settings = tomllib.loads(text)
    edit(settings)
    if settings == tomllib.loads(text):
        return text
    after = "".join(_without_our_table(text))
    if ours := settings.get("mcp_servers", {}).get("fedke"):
        gap = "" if not after else "\n" if after.endswith("\n") else "\n\n"
        after += gap + tomlkit.dumps({"mcp_servers": {"fedke": ours}})
    with suppress(ValueError):
        if _NO_SERVERS | tomllib.loads(after) == _NO_SERVERS | settings:
            return after
    raise ValueError("its servers are not each in a table of their own, as [mcp_servers.NAME]")


def _without_our_table(text: str) -> list[str]:
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("["):
            inside = bool(_OUR_HEADER.match(line))
            if inside and kept[-1:] == ["\n"]:
                kept.pop()
        if not inside or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    return kept


def planned(path: Path, change: Callable[[str], str]) -> bytes | None:
    """The file's new content, or None if it is right as it is."""
    try:
        before = path.read_bytes().decode() if path.exists() else ""
        after = change(before)
    except (ValueError, RecursionError) as error:
        raise FedkeError(
            f"Cannot edit {path}: {error}. Nothing was changed. "
            "Fix the file, or leave out --install and paste what is printed."
        ) from error
    if after != before and path.exists() and not os.access(path, os.W_OK):
        raise FedkeError(f"{path} is read-only. Nothing was changed.")
    return None if after == before else after.encode()


def save(path: Path, content: bytes) -> None:
    if not content and not path.is_symlink():  # It held nothing but ours.
        path.unlink(missing_ok=True)
        return
    path = path.resolve()  # It may be a link into a repository of dotfiles.
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        if path.exists():
            os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
        file.write(content)
