"""Finds logs on disk, and reads them with any verdict that lies beside them."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import cast

from ..model.trajectory import Trajectory
from .compression import unpacked
from .conversation_folder import event_files, read_conversation
from .documents import Notice, log_notice
from .json_object import Fault
from .reader import read_stream
from .verdicts import is_verdict_file, report_verdict, trial_verdict

# Those that are packed in a way that we cannot read are listed too, so that reading them says so.
_LOG_NAME = re.compile(
    r"\.(?:json|jsonl|ndjson|traj)(?:\.(?:zstd?|gz|bz2|xz|zip|lz4|br|7z))?$", re.IGNORECASE
)
_SIDECAR = re.compile(r"agent-.*\.meta\.json|sessions-index\.json")  # Claude Code's, beside its logs.
_BUFFER = 1 << 18
_NEVER_LOGS = {".git", ".venv", "node_modules", "__pycache__", ".mypy_cache"}


def read_path(path: Path, notice: Notice = log_notice) -> Iterator[Trajectory]:
    """The runs in a file, or in a folder that is one OpenHands conversation.

    Runs come as they are read, so `UnreadableRun` can follow the good runs that precede a fault.
    `notice` is told of lines that were skipped.
    """
    with faults_named(path):
        yield from _with_verdicts(_read_folder(path) if path.is_dir() else _read_file(path, notice), path)


@contextmanager
def faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise fault.naming(str(path)) from None
    except FileNotFoundError:
        raise Fault("no such file; check the path").naming(str(path)) from None
    except OSError as error:
        cause = f"cannot be read ({error.strerror}); check the path and its permissions"
        raise Fault(cause).naming(str(path)) from None


def find_runs(folder: Path) -> list[Path]:
    """The paths below a folder to give to `read_path`, sorted. A conversation's folder is one of them.

    So is a folder that cannot be listed: reading it then says why.
    """
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=lambda error: found.append(Path(error.filename))):
        may_be_one = "events" in folders or any(name.startswith("event-") for name in names)
        if may_be_one and _is_conversation(Path(parent)):
            found.append(Path(parent))
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _NEVER_LOGS]
        files = (
            Path(parent, name) for name in names if _LOG_NAME.search(name) and not _SIDECAR.fullmatch(name)
        )
        regular = filter(os.path.isfile, files)  # Opening a pipe would wait for ever.
        found.extend(filterfalse(is_verdict_file, regular))
    return sorted(found)


def _is_conversation(folder: Path) -> bool:
    try:
        return bool(event_files(folder))
    except OSError:
        return False


def _read_file(path: Path, notice: Notice) -> Iterator[Trajectory]:
    with path.open("rb", _BUFFER) as file, unpacked(cast(io.BufferedReader, file)) as stream:
        yield from read_stream(stream, str(path), notice)


def _read_folder(folder: Path) -> Iterator[Trajectory]:
    if files := event_files(folder):
        return read_conversation(folder, files)
    next(folder.iterdir(), None)  # Raises if the real trouble is that the folder cannot be listed.
    raise Fault("holds no run: it is a folder, and not an OpenHands conversation; give the logs inside it")


def _with_verdicts(runs: Iterator[Trajectory], path: Path) -> Iterator[Trajectory]:
    path = Path(os.path.realpath(path))  # Unlike `resolve`, this does not raise on a loop of links.
    of_trial = trial_verdict(path)
    for run in runs:
        outcome = (of_trial or "unknown") if run.outcome == "unknown" else run.outcome
        # Older logs do not hold the name of their task, but are called after it.
        instance = run.instance or (path.name.partition(".traj")[0] if "swe-agent" in run.format else "")
        if outcome == "unknown" and instance:
            outcome = report_verdict(path, instance)
        yield replace(run, outcome=outcome, teammate=run.teammate and of_trial is None)
