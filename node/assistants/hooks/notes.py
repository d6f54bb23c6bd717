"""A session's file, through which its hooks, each a process of its own, share what they have seen."""

import fcntl
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...home.projects import Binding

Json = dict[str, Any]

FRAMEWORK = "claude-code"

_KEPT_SECONDS = 30 * 86_400  # As long as the node keeps a receipt.


class Notes:
    """The file holds:

    turns       Each prompt's id, its opening words, and the guidance shown until the next prompt.
    reply       The assistant's last words, or None while it is at work or was interrupted.
    handed      For each task that was handed over, how many steps it had then.
    warned      Whether the user has seen the session's one warning.
    rest_until  The time before which a node that hung is not asked.
    """

    def __init__(self, binding: Binding, session: str) -> None:
        self._folder = binding.home.hook_notes
        self._file = self._folder / f"{re.sub(r'[^A-Za-z0-9-]', '_', session)[:100]}.json"
        self.log = self._file.with_suffix(".log")
        binding.home.folder.mkdir(0o700, parents=True, exist_ok=True)
        self._folder.mkdir(0o700, exist_ok=True)

    @contextmanager
    def opened(self) -> Iterator[Json]:
        with self._file.open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # Tools run, and fail, in parallel.
            file.seek(0)
            state: Json = {"turns": [], "reply": None, "handed": {}, "warned": False, "rest_until": 0}
            with suppress(ValueError, TypeError):  # New, or cut short. The node ignores a run that it has.
                state |= json.load(file)
            yield state
            file.truncate(0)
            file.write(json.dumps(state))

    def expire_others(self) -> None:
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
                    file.with_suffix(".log").unlink()


def opening(prompt: str) -> str:
    return " ".join(prompt.split())[:200]
