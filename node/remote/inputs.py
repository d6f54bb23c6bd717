"""Reads what users hand to `add` and `learn`, on their side of the API. Standard library only."""

import io
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...knowledge.formats import UnreadableRun, find_runs, read_path, read_stream, to_json
from ...knowledge.formats.documents import numbered_documents
from ...knowledge.formats.record import Fault
from ...knowledge.model.lesson import InvalidLesson, Lesson
from ...knowledge.model.lesson_json import read_lesson
from ...knowledge.model.trajectory import Trajectory
from ..errors import FedkeError
from ..home.paths import Home
from ..home.projects import Binding, bound_elsewhere

STANDARD_INPUT = "-"


def checked_lessons(source: Any) -> list[dict[str, Any]]:
    if isinstance(source, str | os.PathLike):
        placed = list(_lessons_in(os.fspath(source)))
    else:
        values = [source] if isinstance(source, Mapping) else source
        placed = [(f"Lesson {number}", value) for number, value in enumerate(values, 1)]
    return [
        parse_lesson(dict(value) if isinstance(value, Mapping) else value, where).to_json()
        for where, value in placed
    ]


def parse_lesson(value: Any, name: str) -> Lesson:
    try:
        return read_lesson(value)
    except InvalidLesson as error:
        raise FedkeError(f"{name}: {error}. Nothing was published.") from error


def _lessons_in(name: str) -> Iterator[tuple[str, Any]]:
    found = False
    try:
        with sys.stdin.buffer if name == STANDARD_INPUT else Path(name).open("rb") as stream:
            for line, value in numbered_documents(stream, name, strict=True):
                items = enumerate(value, 1) if isinstance(value, list) else [(0, value)]
                for number, item in items:
                    found = True
                    yield f"{name}, {f'item {number}' if number else f'line {line}'}", item
    except OSError as error:
        raise FedkeError(
            f"Cannot read {name}: {error.strerror}. Give a JSON Lines file of lessons."
        ) from error
    except Fault as fault:
        raise FedkeError(str(fault.naming(name))) from None
    if not found:
        raise FedkeError(f'{name} holds no lesson. Write one a line: {{"task": "...", "workflow": ["..."]}}')


def runs_as_json(source: Any, home: Home | None) -> Iterator[dict[str, Any]]:
    """Leaves out any run that belongs to another network than this home's."""
    with _as_advice():
        if isinstance(source, str | os.PathLike):
            placed = ((run, file) for file in files_of(os.fspath(source)) for run in runs_in(file))
        elif isinstance(source, Iterator):  # Of trajectories that are read already.
            placed = ((run, STANDARD_INPUT) for run in source)
        else:
            # Frameworks' own dumps hold objects, such as images, that JSON lacks and no lesson needs.
            stream = io.BytesIO(json.dumps(source, default=str).encode())
            placed = ((run, STANDARD_INPUT) for run in read_stream(stream, "The run"))
        yield from (to_json(run) for run, file in placed if not foreign_binding(run, file, home))


def foreign_binding(run: Trajectory, file: str, home: Home | None) -> Binding | None:
    """By the folders in which the run worked, and by the one in which its log lies."""
    lies_in = "" if file == STANDARD_INPUT else Path(file).absolute()
    found = (bound_elsewhere(folder, home) for folder in (run.folder, *run.visited, lies_in))
    return next(filter(None, found), None)


def files_of(name: str) -> list[str]:
    if name == STANDARD_INPUT or not Path(name).is_dir():
        return [name]
    with _as_advice():
        files = [str(file) for file in find_runs(Path(name))]
    if not files:
        raise FedkeError(f"{name} holds no logs. Give a folder with .json, .jsonl or .traj files.")
    return files


def runs_in(file: str) -> Iterator[Trajectory]:
    with _as_advice():
        yield from (
            read_stream(sys.stdin.buffer, "Standard input")
            if file == STANDARD_INPUT
            else read_path(Path(file))
        )


@contextmanager
def _as_advice() -> Iterator[None]:
    try:
        yield
    except UnreadableRun as error:
        raise FedkeError(str(error)) from None
