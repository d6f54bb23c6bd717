"""An OpenHands conversation that is saved as a folder, with one file for each event."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model.trajectory import Trajectory
from .documents import read_document
from .json_object import JsonObject
from .reader import read_values

_EVENT_FILE = re.compile(r"event-(\d+)-.*\.json")
_ROOT = "__root__"


def event_files(folder: Path) -> list[Path]:
    """The conversation's events in order, or none if the folder is not a conversation."""
    for place in (folder / "events", folder):
        names = (_EVENT_FILE.fullmatch(path.name) for path in place.glob("event-*.json") if path.is_file())
        if numbered := sorted((int(name[1]), name[0]) for name in names if name):
            return [place / name for _, name in numbered]
    return []


def read_conversation(folder: Path, files: list[Path]) -> Iterator[Trajectory]:
    state_file = folder / "base_state.json"
    state = _record(state_file) if state_file.is_file() else JsonObject({})
    workspace = state.child("workspace").text("working_dir")
    branch = _active_branch(files, state.label("leaf_event_id"))
    events: Iterator[tuple[str, Any]] = ((ascii(file.name), read_document(file)) for file in branch)
    for run in read_values(events, str(folder)):
        yield replace(run, folder=workspace or run.folder)


def _active_branch(files: list[Path], leaf: str) -> list[Path]:
    """Events form a tree once the user has gone back and tried again. Only the live branch is the run."""
    position: dict[str, int] = {}
    parents: list[int] = []
    last = -1
    for index, file in enumerate(files):
        event = _record(file)
        parent = event.label("parent_id")
        parents.append(-1 if parent == _ROOT else position.get(parent, index - 1))
        position[event.label("id")] = index
        if event.text("kind") != "ConversationStateUpdateEvent":
            last = index
    branch = []
    index = position.get(leaf, last)
    while index >= 0:
        branch.append(files[index])
        index = parents[index]
    return branch[::-1]


def _record(file: Path) -> JsonObject:
    return JsonObject.of(read_document(file), ascii(file.name), ": ")
