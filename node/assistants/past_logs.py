"""Finds the conversations that assistants have saved of their work in one folder."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...knowledge.formats.compression import unpacked
from ...knowledge.formats.json_object import Fault
from .hosts import claude_code, codex, copilot_cli, gemini_cli

_HEAD_BYTES = 256_000  # Each host names the folder in its first records, but a long prompt may come first.


def logs_of(folder: Path) -> list[Path]:
    """Those that open by naming it, oldest first. Only the run can tell that it really worked there."""
    spellings = {json.dumps(str(folder), ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
    # The name must end there: /code/app is not /code/app-billing.
    name = re.compile(b'(?:%s)["/\\\\]' % b"|".join(re.escape(os.fsencode(each)) for each in spellings))
    found = [file for file in _saved() if name.search(_head(file))]
    return sorted(found, key=lambda file: file.stat().st_mtime)


def _saved() -> Iterator[Path]:
    """OpenCode keeps its own in a database."""
    yield from claude_code.home().glob("projects/**/*.jsonl")
    yield from codex.home().glob("*sessions/**/rollout-*.jsonl*")
    yield from gemini_cli.home().glob("tmp/*/chats/session-*.json*")
    yield from copilot_cli.home().glob("session-state/*/events.jsonl")


def _head(file: Path) -> bytes:
    try:
        with file.open("rb") as raw, unpacked(raw) as stream:
            return stream.read(_HEAD_BYTES)
    except (OSError, Fault):
        return b""
