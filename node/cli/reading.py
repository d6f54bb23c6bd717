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
from ..remote.inputs import files_of, foreign_binding, runs_in, with_repository
from .command import tell

_POLL_SECONDS = 1.0
_BAR_CHARS = 30


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(f"{line} ", end="\r", file=sys.stderr)


class Reading:
    """A bad file is named, and the rest go on."""

    def __init__(self, home: Home | None, outcome: Outcome | None, teammate: bool = False) -> None:
        self._home, self._outcome, self._teammate = home, outcome, teammate
        self.errors: list[str] = []
        # A folder may hold other files than logs, but a file that the user named may not.
        self.failed = False

    def runs(self, paths: Iterable[str]) -> Iterator[Trajectory]:
        for path in paths:
            try:
                files = files_of(path)
            except FedkeError as error:
                self.note(str(error), named=True)
                continue
            for number, file in enumerate(files, 1):
                if len(files) > 1:
                    bar = "#" * (_BAR_CHARS * number // len(files))
                    show_progress(f"[{bar:{_BAR_CHARS}}] {number:,} of {len(files):,} files")
                yield from self._runs_in(file, named=file == path)

    def watch(self, paths: list[str], quiet_seconds: float) -> Iterator[Trajectory]:
        """Each task when a later one follows it or its file has gone quiet, and again if it then goes on."""
        learned: set[tuple[str, Outcome, int, int]] = set()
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
                    if (extent := (run.run_id, run.outcome, len(run.steps), len(run.turns))) not in learned:
                        learned.add(extent)
                        yield run
            time.sleep(min(_POLL_SECONDS, quiet_seconds + 0.05))

    def _runs_in(self, file: str, named: bool, still_growing: bool = False) -> Iterator[Trajectory]:
        try:
            for run in runs_in(
                file, lambda notice: None if still_growing else self.note(notice, named=False)
            ):
                if other := foreign_binding(run, file, self._home):
                    self.note(f"{file}: skipped, as it belongs to the network {other.network}.", named=False)
                else:
                    run = replace(run, teammate=run.teammate or self._teammate)
                    yield with_repository(replace(run, outcome=self._outcome or run.outcome))
        except FedkeError as error:
            if not still_growing:
                self.note(str(error), named)

    def note(self, message: str, named: bool) -> None:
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
