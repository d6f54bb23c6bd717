"""The repositories and frameworks that visible units name, for a person to browse by."""

import sqlite3
from collections import Counter
from typing import NamedTuple

from . import tables

_VISIBLE = "+parent IS NULL AND +successor IS NULL"


class Repository(NamedTuple):
    label: str
    hashed_name: str  # Private terms may hide the label, so only this finds its units.
    units: int


def repositories(db: sqlite3.Connection) -> list[Repository]:
    """Clones know one repository by different remotes. It is listed once, by its commonest name."""
    query = f"SELECT scope, count(*), max(label) FROM units WHERE scope != '' AND {_VISIBLE} GROUP BY scope"
    scopes = [(tables.scope_from(key).repo_ids, count, newest) for key, count, newest in db.execute(query)]
    units: Counter[str] = Counter()
    for names, count, _ in scopes:
        units.update(dict.fromkeys(names, count))
    newest_units: dict[str, int] = {}
    for names, _, newest in scopes:
        if names:
            name = max(names, key=units.__getitem__)
            newest_units[name] = max(newest, newest_units.get(name, 0))
    found = []
    for name, newest in newest_units.items():
        [entry] = tables.entries(db, "WHERE label = ?", (newest,))
        found.append(Repository(entry.lesson.scope.repo, name, units[name]))
    return sorted(found)


def frameworks(db: sqlite3.Connection) -> list[str]:
    query = "SELECT DISTINCT framework FROM units WHERE framework != '' AND parent IS NULL ORDER BY 1"
    return [name for (name,) in db.execute(query)]
