"""Finds the runs under the paths given to `learn`, once or as the files grow."""

import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ...knowledge.formats import find_runs
from ...knowledge.model.trajectory import Outcome, Trajectory
from ..errors import FedkeError
from ..home.paths import Home
from ..remote.inputs import files_of, foreign_binding, runs_in
from .command import tell

_POLL_SECONDS = 1.0


class Reading:
    """A bad file is named, and the rest go on."""

    def __init__(self, home: Home | None, outcome: Outcome | None) -> None:
        self._home, self._outcome = home, outcome
        self.errors: list[str] = []
        # A folder may hold other files than logs, but a file that the user named may not.
        self.failed = False

    def runs(self, paths: Iterable[str]) -> Iterator[Trajectory]:
        for path in paths:
            try:
                files = files_of(path)
            except FedkeError as error:
                self._note(str(error), named=True)
                continue
            for number, file in enumerate(files, 1):
                if len(files) > 1 and sys.stderr.isatty():
                    print(f"Reading {number} of {len(files)} ", end="\r", file=sys.stderr)
                yield from self._runs_in(file, named=file == path)

    def watch(self, paths: list[str], quiet_seconds: float) -> Iterator[Trajectory]:
        """Each task once: when a later one follows it in its file, or the file has stopped changing."""
        learned: set[tuple[str, Outcome]] = set()
        read_at: dict[Path, tuple[float, bool]] = {}
        while True:
            for file in (
                file for path in map(Path, paths) for file in (find_runs(path) if path.is_dir() else [path])
            ):
                changed = _last_change(file)
                state = (changed, time.time() - changed >= quiet_seconds)
                if read_at.get(file) == state:
                    continue
                read_at[file] = state
                runs = self._runs_in(str(file), named=False, still_growing=not state[1])
                for run in runs if state[1] else _but_last(runs):
                    if (run.run_id, run.outcome) not in learned:
                        learned.add((run.run_id, run.outcome))
                        yield run
            time.sleep(min(_POLL_SECONDS, quiet_seconds + 0.05))

    def _runs_in(self, file: str, named: bool, still_growing: bool = False) -> Iterator[Trajectory]:
        try:
            for run in runs_in(file):
                if other := foreign_binding(run, file, self._home):
                    self._note(f"{file}: skipped, as it belongs to the network {other.network}.", named=False)
                else:
                    yield replace(run, outcome=self._outcome or run.outcome)
        except FedkeError as error:
            if not still_growing:
                self._note(str(error), named)

    def _note(self, message: str, named: bool) -> None:
        self.failed |= named
        if message not in self.errors:
            self.errors.append(message)
            tell(message)


def _last_change(path: Path) -> float:
    """A conversation may be a folder of events."""
    try:
        return max(file.stat().st_mtime for file in (path, *(path.rglob("*") if path.is_dir() else ())))
    except OSError:
        return 0


def _but_last(runs: Iterator[Trajectory]) -> Iterator[Trajectory]:
    return (run for run, _ in pairwise(runs))
