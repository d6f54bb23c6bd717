"""A history of runs as a replay reads it: the order of its logs, and the errors of each run."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, pairwise
from pathlib import Path

from ...knowledge.distil.keyless.attempts import struggles
from ...knowledge.model.trajectory import Trajectory
from ...knowledge.reading.actions import actions_of
from ...knowledge.reading.errors import Failure
from ..errors import FedkeError
from ..remote.inputs import files_of, runs_in

_HEAD_BYTES = 1 << 16
_TIMESTAMP = re.compile(rb'"(?:timestamp|startTime|start_time|created_at)": ?"(\d{4}-\d\d-\d\dT[^"]{5,30})"')
# Between a failure and the next try an agent may do much else, so only this many steps are put down to it.
MOST_STEPS_A_FAILURE = 5


@dataclass(slots=True)
class Encounter:
    """One run's dealings with one error. Steps are positions in the run's `attempts`."""

    failed_at: set[int] = field(default_factory=set)
    spent: set[int] = field(default_factory=set)
    overcome: bool = False


def runs_in_time_order(paths: Iterable[str], warn: Callable[[str], None]) -> Iterator[Trajectory]:
    """By the first time that a log records, or else by when its file last changed. A bad file is skipped."""
    files = {file for path in paths for file in files_of(path)}
    runs = _runs_in(sorted(files, key=lambda file: (_time_of(Path(file)), file)), warn)
    if (first := next(runs, None)) is None:  # Before a node is started for nothing.
        raise FedkeError("There is no run to replay.")
    return chain([first], runs)


def _runs_in(files: list[str], warn: Callable[[str], None]) -> Iterator[Trajectory]:
    for file in files:
        try:
            yield from runs_in(file)
        except FedkeError as error:
            warn(str(error))


def _time_of(path: Path) -> int:
    try:
        if path.is_file():
            with path.open("rb") as stream:
                if found := _TIMESTAMP.search(stream.read(_HEAD_BYTES)):
                    return int(datetime.fromisoformat(found[1].decode()).timestamp())
        return int(path.stat().st_mtime)
    except (OSError, ValueError):  # Reading it will say what is wrong.
        return 0


def encounters_in(run: Trajectory) -> dict[str, Encounter]:
    """By error. A failure that does not say why, such as a failed assertion, is none."""
    actions = actions_of(run.attempts, finished=True)
    found: dict[str, Encounter] = {}
    for struggle in struggles(actions):
        encounter = found.setdefault(_name(struggle.failure), Encounter())
        tries = [actions[index].step for index in struggle.failed]
        encounter.failed_at.update(tries)
        encounter.spent.update(tries)
        if struggle.passed is not None:
            encounter.overcome = True
            tries.append(actions[struggle.passed].step)
        for step, retry in pairwise(tries):
            encounter.spent.update(range(step, min(retry, step + MOST_STEPS_A_FAILURE)))
    return found


def _name(failure: Failure) -> str:
    """A signature hides the key of a `KeyError`, but another key is another error."""
    name = failure.signature
    for value, slot in failure.values:
        if slot == "<value>":
            name = name.replace(slot, value, 1)
    return name
