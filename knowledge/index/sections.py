"""Where search looks for candidates. No repository's units may crowd out those that the caller can use.

The units of no repository are one section, and those of all repositories another, each with its own graph and
keywords. A caller in a repository searches the first, and that repository's own units in memory.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from threading import Lock
from typing import NamedTuple, Protocol

import numpy as np

from ..model.vectors import Floats
from . import postings, tables
from .cued import OF_REPOSITORY
from .graph import Graph

_KEPT_UNITS = 50_000  # Of the repositories last searched: about 100 MB.
_OF_REPOSITORY = "FROM cues WHERE repo IN (SELECT value FROM json_each(?)) AND handle = ?"


class Section(Protocol):
    """It names units by their labels."""

    def size(self) -> int: ...

    def nearest(self, vector: Floats, count: int) -> list[tuple[int, float]]:
        """With their cosines, best first."""

    def first_with_each(self, words: Sequence[str], limit: int) -> list[list[int]]: ...

    def containing(self, words: Sequence[str], limit: int) -> list[int]:
        """The newest with all these words, of which the sparsest comes first."""


class Indexed(NamedTuple):
    db: sqlite3.Connection
    graph: Graph
    in_repository: bool

    def size(self) -> int:
        return len(self.graph)

    def nearest(self, vector: Floats, count: int) -> list[tuple[int, float]]:
        return self.graph.nearest(vector, count)

    def first_with_each(self, words: Sequence[str], limit: int) -> list[list[int]]:
        return postings.first_with_each(self.db, words, self.in_repository, limit)

    def containing(self, words: Sequence[str], limit: int) -> list[int]:
        return postings.containing(self.db, words, self.in_repository, limit)


class Repository:
    def __init__(self, db: sqlite3.Connection, names: str, dimensions: int) -> None:
        query = f"SELECT label, vectors, words FROM contents WHERE label IN (SELECT label {_OF_REPOSITORY})"
        rows = sorted(db.execute(query, (names, OF_REPOSITORY)))
        self._labels = np.array([label for label, _, _ in rows])
        self._vectors = tables.search_vectors([vectors for _, vectors, _ in rows], dimensions)[1]
        self._holders: defaultdict[str, dict[int, None]] = defaultdict(dict)  # Each is a set, in order.
        for label, _, words in rows:
            for word in words.split():
                self._holders[word][label] = None

    def size(self) -> int:
        return len(self._labels)

    def nearest(self, vector: Floats, count: int) -> list[tuple[int, float]]:
        cosines = self._vectors @ vector
        best = np.argpartition(-cosines, min(count, len(cosines) - 1))[:count]
        best = best[np.argsort(-cosines[best])]
        return list(zip(self._labels[best].tolist(), cosines[best].tolist(), strict=True))

    def first_with_each(self, words: Sequence[str], limit: int) -> list[list[int]]:
        return [list(islice(self._holders.get(word, ()), limit)) for word in words]

    def containing(self, words: Sequence[str], limit: int) -> list[int]:
        first, *others = (self._holders.get(word, {}) for word in words)
        return sorted(set(first).intersection(*others), reverse=True)[:limit]


class Repositories:
    """Keeps those that were last searched. Safe to call from any thread."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._kept: dict[str, tuple[tuple[int, int], Repository]] = {}  # Least recently used first.
        self._lock = Lock()

    def named(self, db: sqlite3.Connection, hashed_names: Sequence[str]) -> Repository | None:
        """As `db` sees it. None if it has no units."""
        names = json.dumps(hashed_names)
        # A label is never used again, so these two change whenever a unit comes or goes.
        state = db.execute(f"SELECT count(*), max(label) {_OF_REPOSITORY}", (names, OF_REPOSITORY)).fetchone()
        with self._lock:
            kept_state, repository = self._kept.pop(names, (None, None))
            if not state[0]:
                return None
            if repository is None or kept_state != state:
                repository = Repository(db, names, self._dimensions)
                while sum(kept.size() for _, kept in self._kept.values()) > _KEPT_UNITS:
                    del self._kept[next(iter(self._kept))]
            self._kept[names] = (state, repository)
            return repository
