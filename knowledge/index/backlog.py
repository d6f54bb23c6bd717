"""The units that are stored but not indexed yet. A catch-up downloads far faster than it indexes.

A unit is named by its revision in the store, and listed once for each name of its repository, or under "".
"""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence

from . import batches

_FIRST = "SELECT json_group_array(DISTINCT revision) FROM (SELECT revision FROM backlog {} LIMIT ?)"
_OF_REPOSITORIES = _FIRST.format("WHERE repo IN (SELECT value FROM json_each(?))")
_OF_ANY = _FIRST.format("ORDER BY repo, revision")


def add(db: sqlite3.Connection, units: Mapping[int, Collection[str]]) -> None:
    rows = [(repo, revision) for revision, names in units.items() for repo in names or ("",)]
    batches.insert(db, "INSERT OR IGNORE INTO backlog", rows)


def remove(db: sqlite3.Connection, revisions: Sequence[int]) -> None:
    statement = "DELETE FROM backlog WHERE revision IN (SELECT value FROM json_each(?))"
    db.execute(statement, (json.dumps(revisions),))


def size(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(DISTINCT revision) FROM backlog").fetchone()[0])


def most_wanted(db: sqlite3.Connection, own_repositories: Collection[str], limit: int) -> list[int]:
    """Those of these repositories. Failing any, those that apply everywhere, and at last the rest.

    They come a repository at a time, since each that a batch touches has its clusters read and settled.
    """
    (own,) = db.execute(_OF_REPOSITORIES, (json.dumps(list(own_repositories)), limit)).fetchone()
    return list(json.loads(own) or json.loads(db.execute(_OF_ANY, (limit,)).fetchone()[0]))
