"""Which units hold each keyword.

A row for each word of each unit, so that erasing a unit deletes just its rows. FTS5 keeps deleted words on
disk until its whole index is written again. A word is filed by its hash, because SQLite can leave a stale
copy of a key in a page that it has split.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b

_MOST_SCANNED = (
    1_000  # Of the newest units with a query's sparsest word, in search of one with all its words.
)

# Each gives one row, because a thread gives up the interpreter for every row, and bulk work then takes it.
_FIRST_WITH_EACH = """
    SELECT json_group_array(json((
        SELECT json_group_array(label) FROM (SELECT label FROM postings WHERE word = wanted.value LIMIT ?2))))
    FROM json_each(?1) AS wanted"""
_CONTAINING = """
    SELECT json_group_array(label) FROM (
        SELECT label FROM (SELECT label FROM postings WHERE word = ? ORDER BY label DESC LIMIT ?) AS found
        WHERE 1 {} LIMIT ?)"""
_ALSO = " AND EXISTS (SELECT 1 FROM postings WHERE word = ? AND label = found.label)"
_ADD = """
    INSERT OR IGNORE INTO postings SELECT word.key + 0, label.value
    FROM json_each(?) AS word CROSS JOIN json_each(word.value) AS label"""

# For a filter on `units`. Its one value comes from `any_section`.
HOLDS_ALL = """label IN (
    WITH wanted (word) AS (SELECT value FROM json_each(?))
    SELECT label FROM postings WHERE word IN wanted
    GROUP BY label HAVING 2 * count(*) = (SELECT count(*) FROM wanted))"""


def add(db: sqlite3.Connection, holders: Mapping[str, list[int]], in_repository: bool) -> None:
    """`holders` gives the labels of the new units that have each word."""
    by_hash: dict[int, list[int]] = {}
    for word, labels in holders.items():
        by_hash.setdefault(_hash(word) + in_repository, []).extend(labels)
    db.execute(_ADD, (json.dumps(by_hash, sort_keys=True),))


def remove(db: sqlite3.Connection, label: int, words: Iterable[str], in_repository: bool) -> None:
    rows = [(_hash(word) + in_repository, label) for word in words]
    db.executemany("DELETE FROM postings WHERE word = ? AND label = ?", rows)


def first_with_each(
    db: sqlite3.Connection, words: Sequence[str], in_repository: bool, limit: int
) -> list[list[int]]:
    hashes = json.dumps([_hash(word) + in_repository for word in words])
    return list(json.loads(db.execute(_FIRST_WITH_EACH, (hashes, limit)).fetchone()[0]))


def containing(db: sqlite3.Connection, words: Sequence[str], in_repository: bool, limit: int) -> list[int]:
    """The newest units with all these words, of which the sparsest comes first."""
    first, *others = (_hash(word) + in_repository for word in words)
    query = _CONTAINING.format(_ALSO * len(others))
    return list(json.loads(db.execute(query, (first, _MOST_SCANNED, *others, limit)).fetchone()[0]))


def any_section(words: Sequence[str]) -> str:
    return json.dumps([_hash(word) + section for word in words for section in (0, 1)]) if words else ""


@lru_cache(maxsize=32_768)
def _hash(word: str) -> int:
    """Even, and six bytes long in SQLite. The next number up is the same word in a repository's unit."""
    return int.from_bytes(blake2b(word.encode(errors="replace"), digest_size=6).digest(), signed=True) & ~1
