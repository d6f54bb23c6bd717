"""Reads what users hand to `add` and `learn`, on their side of the API. Standard library only."""

import io
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...knowledge.formats import UnreadableRun, find_runs, read_path, read_stream, to_json
from ...knowledge.formats.documents import Notice, log_notice, numbered_documents
from ...knowledge.formats.json_object import Fault
from ...knowledge.model.lesson import InvalidLesson, Lesson
from ...knowledge.model.lesson_json import ignored_fields, read_lesson
from ...knowledge.model.trajectory import Trajectory
from ..errors import FedkeError
from ..home.paths import Home
from ..home.projects import Binding, StrPath, bound_elsewhere
from .repository import names_of, repository_of, root_of

STANDARD_INPUT = "-"
_MAX_RULES_BYTES = 2_000_000


def checked_lessons(source: Any) -> tuple[list[dict[str, Any]], list[str]]:
    """The lessons, and the names of any fields in them that a lesson does not have."""
    if isinstance(source, str | os.PathLike):
        placed = list(_lessons_in(os.fspath(source)))
    else:
        values = [source] if isinstance(source, Mapping) else source
        placed = [(f"Lesson {number}", value) for number, value in enumerate(values, 1)]
    lessons, ignored = [], set()
    for where, value in placed:
        lessons.append(parse_lesson(dict(value) if isinstance(value, Mapping) else value, where).to_json())
        ignored.update(ignored_fields(value))
    return lessons, sorted(ignored)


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


def runs_as_json(
    source: Any, home: Home | None, folder: str = "", teammate: bool = False
) -> Iterator[dict[str, Any]]:
    """Leaves out any run that belongs to another network than this home's. `folder` is a live agent's."""
    with as_advice():
        if isinstance(source, str | os.PathLike):
            placed = ((run, file) for file in files_of(os.fspath(source)) for run in runs_in(file))
        elif isinstance(source, Iterator):  # Of trajectories that are read already.
            placed = ((run, STANDARD_INPUT) for run in source)
        else:
            # Frameworks' own dumps hold objects, such as images, that JSON lacks and no lesson needs.
            stream = io.BytesIO(json.dumps(source, default=str).encode())
            placed = ((run, STANDARD_INPUT) for run in read_stream(stream, "The run"))
        for run, file in placed:
            if not foreign_binding(run, file, home):
                yield to_json(replace(with_repository(run, folder), teammate=teammate or run.teammate))


def with_repository(run: Trajectory, agents_folder: str = "") -> Trajectory:
    """Only this machine can tell which repository a folder is, so that is done before a run leaves it."""
    folder = Path(run.folder.replace("\\", "/").replace("\0", ""))
    if folder.is_absolute() and (root := root_of(folder)) and os.path.isdir(folder):  # noqa: PTH112
        names = names_of(root)
    elif agents_folder and (root := root_of(Path(agents_folder))):
        names = names_of(root)  # A sandbox's folder means nothing here, and guidance is asked from this one.
    elif run.teammate and run.folder and (folder.is_absolute() or run.folder[1:2] == ":"):
        names = repository_of(folder)
    else:
        return run
    # What the log itself recorded is right even if the folder has since become another repository.
    agrees = not run.repository or not set(run.repository).isdisjoint(names)
    return replace(run, repository=names) if agrees else run


def rules_file(path: StrPath, working_folder: str, home: Home | None) -> tuple[str, str, str]:
    """Its text, its path in its repository, and that repository's folder. A stray one is the caller's."""
    file = Path(os.path.abspath(path))  # noqa: PTH100
    if other := bound_elsewhere(file, home):
        raise FedkeError(f"{path}: skipped, as it belongs to the network {other.network}.")
    try:
        if file.stat().st_size > _MAX_RULES_BYTES:
            raise FedkeError(f"{path} is over {_MAX_RULES_BYTES // 10**6} MB, too large for a rules file.")
        text = file.read_text("utf-8-sig")
    except OSError as error:
        raise FedkeError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise FedkeError(f"{path} is not UTF-8. Save it as that, and try again.") from error
    root = root_of(file.parent) or root_of(Path(working_folder)) or file.parent
    source = file.relative_to(root) if file.is_relative_to(root) else Path(file.name)
    return text, source.as_posix(), str(root)


def foreign_binding(run: Trajectory, file: str, home: Home | None) -> Binding | None:
    """By the folders in which the run worked, and by the one in which its log lies."""
    lies_in = "" if file == STANDARD_INPUT else Path(file).absolute()
    found = (bound_elsewhere(folder, home) for folder in (run.folder, *run.visited, lies_in))
    return next(filter(None, found), None)


def files_of(name: str) -> list[str]:
    if name == STANDARD_INPUT or not Path(name).is_dir():
        return [name]
    with as_advice():
        files = [str(file) for file in find_runs(Path(name))]
    if not files:
        raise FedkeError(f"{name} holds no logs. Give a folder with .json, .jsonl or .traj files.")
    return files


def runs_in(file: str, notice: Notice = log_notice) -> Iterator[Trajectory]:
    with as_advice():
        yield from (
            read_stream(sys.stdin.buffer, "Standard input", notice)
            if file == STANDARD_INPUT
            else read_path(Path(file), notice)
        )


@contextmanager
def as_advice() -> Iterator[None]:
    try:
        yield
    except UnreadableRun as error:
        raise FedkeError(str(error)) from None
