"""An agent's line to its node, which costs one wait if the node is frozen.

A call that times out leaves a mark in the home folder. While that is there, no process waits for the node.
Each sends it a question from a thread instead, and the first to get an answer removes the mark.
"""

import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..client import Client
from ..errors import FedkeError, NodeNotRunning, Unavailable
from ..remote.waking import is_waking, once_awake
from .containing import contained

_GLANCE_SECONDS = 0.25  # Enough for a healthy node to answer, where a new process finds an old mark.
_PROBE_SECONDS = 60
_WRITING_SECONDS = 120
_LONGEST_DIAL = 10  # The transport gives up on reaching a team's node after this, whatever the time-out.

_probes: dict[Path, threading.Thread] = {}  # The latest for each mark, for as long as the mark lasts.
_unmarked: set[Path] = set()  # Marks that could not be written, as in a container with a read-only home.
_awaited: set[Path] = set()  # Homes whose node was waited for, and has not answered since.


class Link:
    def __init__(self, home: str | Path | None, timeout: float, folder: str | Path | None) -> None:
        self._timeout = timeout
        self._too_long = 0.9 * min(timeout, _LONGEST_DIAL)
        self._usual = Client(home, timeout, folder)
        self._hasty = Client(home, 0.02, folder)
        self._probing = Client(home, _PROBE_SECONDS, folder)
        self.patient = Client(home, _WRITING_SECONDS, folder)  # For threads that no agent waits for.
        self._mark = self._usual.home.folder / ("frozen" if self._usual.local_home else "team-frozen")

    @property
    def client(self) -> Client:
        """For runs and verdicts, which wait on disk if the node does not take them in time."""
        return self._hasty if self.is_frozen() else self._usual

    def guide(self, text: str, **options: Any) -> Mapping[str, Any] | None:
        """None if the node's answer cannot be had now."""
        with contained():
            if self.is_frozen():
                raise Unavailable("The node did not answer in time, and is left alone until it does.")
            try:
                return self._ask(text, options)
            except NodeNotRunning:
                if not self._wake():
                    raise
            return self._ask(text, options)
        return None

    def _ask(self, text: str, options: Mapping[str, Any]) -> Mapping[str, Any]:
        began = time.monotonic()
        try:
            answer: Mapping[str, Any] = self._usual.guide(text, **options)
        except Unavailable:
            if time.monotonic() - began >= self._too_long:
                self._note_frozen()
            raise
        _awaited.discard(self._usual.home.folder)
        return answer

    def _wake(self) -> bool:
        """Whether the node now serves. One that is slow to start, as when it reindexes, costs one wait."""
        if not ((home := self._usual.local_home) and is_waking(home)):
            return False
        seconds = 0 if home.folder in _awaited else self._timeout
        _awaited.add(home.folder)
        return once_awake(home, seconds)

    def is_frozen(self) -> bool:
        if not self._is_marked():
            _probes.pop(self._mark, None)
            return False
        earlier = _probes.get(self._mark)
        if not earlier:
            self._probe().join(_GLANCE_SECONDS)
        elif not earlier.is_alive():
            self._probe()
        return self._is_marked()

    def _is_marked(self) -> bool:
        return self._mark in _unmarked or os.path.exists(self._mark)  # noqa: PTH110 - Path's can raise.

    def _note_frozen(self) -> None:
        try:
            self._mark.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._mark.touch()
        except OSError:
            _unmarked.add(self._mark)
        self._probe()

    def _probe(self) -> threading.Thread:
        def ask() -> None:
            began = time.monotonic()
            try:
                self._probing.query("Is the node answering?", k=1)
            except FedkeError:
                if time.monotonic() - began >= self._too_long:
                    return
            # It answered, or it refused at once, as a node that is down does. Neither keeps an agent waiting.
            _unmarked.discard(self._mark)
            with suppress(OSError):
                self._mark.unlink()

        probe = _probes[self._mark] = threading.Thread(target=ask, name="fedke-probe", daemon=True)
        probe.start()
        return probe
