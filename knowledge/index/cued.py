"""Finds units by exact handles, with no embedding: an error's kind, a program, a file's name, or "rule".

A unit is filed under each of its handles once for every name of its repository, or under "" if it has none.
So a lookup reads only what may be in the caller's scope, however many repositories the network serves.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping

from ..matching.actions import action_handles
from ..matching.errors import error_cues, error_handles
from ..model.lesson import Lesson
from ..model.scope import Place, fit
from . import batches, tables
from .tables import Entry

RULE = "rule"
OF_REPOSITORY = "all"
_MOST_A_HANDLE = 2_000  # The newest. Past this, a handle is too common to say anything.

_LABELS = """
    SELECT json_group_array(DISTINCT found.value)
    FROM json_each(?1) AS repo, json_each(?2) AS handle, json_each((
        SELECT json_group_array(label) FROM (
            SELECT label FROM cues WHERE cues.repo = repo.value AND cues.handle = handle.value
            ORDER BY label DESC LIMIT ?3))) AS found"""


def error_handle(handle: str) -> str:
    return f"error {handle}"


def file(db: sqlite3.Connection, lessons: Mapping[int, Lesson]) -> None:
    """By label."""
    rows = [row for label, lesson in lessons.items() for row in _rows(label, lesson)]
    batches.insert(db, "INSERT OR IGNORE INTO cues", rows)


def unfile(db: sqlite3.Connection, label: int) -> None:
    db.execute("DELETE FROM cues WHERE label = ?", (label,))


def _rows(label: int, lesson: Lesson) -> Iterator[tuple[str, str, int]]:
    handles = action_handles(lesson.when)
    for cue in error_cues(lesson):
        handles += map(error_handle, error_handles(cue))
    if lesson.kind == "rule":
        handles.append(RULE)
    if lesson.scope.repo_ids:
        handles.append(OF_REPOSITORY)
    for repo in lesson.scope.repo_ids or ("",):
        yield from ((repo, handle, label) for handle in handles)


def entries(db: sqlite3.Connection, handles: Collection[str], place: Place) -> list[Entry]:
    """The visible units that are filed under any of these, and whose scope admits the place."""
    if not (labels := _labels(db, ("", *place.repository), handles)):
        return []
    clause = "WHERE label IN (SELECT value FROM json_each(?)) AND +parent IS NULL AND +successor IS NULL"
    found = tables.entries(db, clause, [json.dumps(labels)])
    return [entry for entry in found if fit(entry.lesson.scope, place).admitted]


def _labels(db: sqlite3.Connection, repos: Collection[str], handles: Collection[str]) -> list[int]:
    values = (json.dumps(list(repos)), json.dumps(list(handles)), _MOST_A_HANDLE)
    return list(json.loads(db.execute(_LABELS, values).fetchone()[0]))
