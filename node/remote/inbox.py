"""Calls that wait on disk for a node, so that an agent neither waits for one nor loses a run without one."""

import json
import math
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import FedkeError, Unavailable
from ..home.paths import write_json

MAX_WAITING = 10_000


class Inbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, verb: str, arguments: Mapping[str, Any]) -> None:
        try:
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            if len(self.waiting()) >= MAX_WAITING:
                raise FedkeError(
                    f"{MAX_WAITING:,} runs wait in {self._folder}. Start the node, or delete them."
                )
            write_json(self._folder / f"{time.time_ns():020}-{os.urandom(4).hex()}.json", [verb, arguments])
        except OSError as error:
            raise FedkeError(f"Cannot write to {self._folder}: {error.strerror}.") from error

    def waiting(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))

    def refused(self) -> list[Path]:
        return sorted(self._folder.glob("*.refused"))

    def deliver(self, call: Callable[[str, Mapping[str, Any]], object], seconds: float = math.inf) -> None:
        """In order, and at least once. A call that fails for a reason of its own is set aside."""
        deadline = time.monotonic() + seconds
        for file in self.waiting():
            if time.monotonic() > deadline:
                return
            try:
                verb, arguments = json.loads(file.read_bytes())
                call(verb, arguments)
            except FileNotFoundError:  # Another process delivered it.
                continue
            except (Unavailable, OSError):
                raise
            except Exception as error:  # Even a fault of ours in one run must not hold up the rest.
                file.with_suffix(".reason").write_text(f"{error}\n")
                file.rename(file.with_suffix(".refused"))
            else:
                file.unlink(missing_ok=True)

    def retry(self) -> int:
        refused = self.refused()
        for file in refused:
            file.with_suffix(".reason").unlink(missing_ok=True)
            file.rename(file.with_suffix(".json"))
        return len(refused)
