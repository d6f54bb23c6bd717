"""A conversation's file, through which its hooks, each a process of its own, share what they have seen."""

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...home.projects import Binding
from ..hosts.table import Json

_KEPT_SECONDS = 30 * 86_400  # As long as the node keeps a receipt.
_COPY_KEPT_SECONDS = 3_600  # Each stop writes it anew, so it has only to outlast that stop's check.
_FORMAT = 2


class Notes:
    """The file holds:

    turns       For each prompt: its opening words, its time, the receipts of the guidance shown until the
                next prompt, and, once that is known, the id of the task that it belongs to.
    owed        `start` or `compacted` while the conversation lacks the repository's brief.
    delegated   The roles and prompts of subagents that are about to start.
    held        Guidance on an action, for a host that takes it only with the action's result.
    forecasts   For such a host, what worked in place of each command under way, in case it fails.
    actions     How many the agent has begun. A check's verdict holds only if that stays the same.
    stop        The agent's last words and folder, or None while it is at work or was interrupted.
    handed      For each task that was handed over, its size then, and whether it had a verdict.
    offset      Where in the transcript the tasks that may still grow begin.
    warned      Whether the user has seen the conversation's one warning.
    rest        After a node hung: until when it is not asked, and how long that rest is.
    """

    def __init__(self, binding: Binding, session: str, subagent: str = "") -> None:
        self.conversation = f"{session}--{subagent}" if subagent else session
        name = "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in self.conversation)
        self._folder = binding.home.hook_notes
        self._file = self._folder / f"{name[-200:]}.json"
        self.log = self._folder / f"{name[-200:]}.log"
        self.transcript = self.log.with_suffix(".transcript")  # For a host that keeps it in no file.
        if not self._folder.is_dir():
            binding.home.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)

    @contextmanager
    def opened(self) -> Iterator[Json]:
        with self._file.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # Tools run, and fail, in parallel.
            file.seek(0)
            before, state = file.read(), _fresh()
            # It may be new, cut short or a released version's. The node ignores a run that it has.
            with suppress(ValueError, TypeError, KeyError):
                if (stored := json.loads(before))["format"] == _FORMAT:
                    state |= stored
            yield state
            if (after := json.dumps(state).encode()) != before:
                file.truncate(0)
                file.write(after)

    def expire_others(self) -> None:
        for file in self._folder.iterdir():
            kept = _COPY_KEPT_SECONDS if file.suffix == ".transcript" else _KEPT_SECONDS
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - kept:
                    file.unlink()


def _fresh() -> Json:
    return {
        "format": _FORMAT,
        "turns": [],
        "owed": "start",
        "delegated": [],
        "held": [],
        "forecasts": {},
        "actions": 0,
        "stop": None,
        "handed": {},
        "offset": 0,
        "model": "",
        "transcript": "",
        "warned": False,
        "rest": {"until": 0, "seconds": 0},
    }


def opening(prompt: str) -> str:
    return " ".join(prompt[:10_000].split())[:200]
