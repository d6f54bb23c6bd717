"""Finds logs on disk and reads them."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..trajectory import Trajectory
from .reader import read_stream
from .record import Fault

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")


def read_path(path: Path) -> Iterator[Trajectory]:
    """The runs in a file."""
    try:
        with path.open("rb") as stream:
            yield from read_stream(stream, str(path))
    except FileNotFoundError:
        raise Fault("no such file; check the path").naming(str(path)) from None
    except OSError as error:
        raise Fault(f"cannot be read ({error.strerror}); check the path and its permissions").naming(
            str(path)
        ) from None


def find_runs(folder: Path) -> list[Path]:
    """The paths below a folder that may hold runs, sorted."""
    return sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if name.endswith(_SUFFIXES)
    )
