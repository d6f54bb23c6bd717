"""Applies the pool rule to the units that changed: what is hidden, the clusters, and the digest.

Triggers note in `changes` each unit that comes, goes, or gets another score, parent or successor, as it was
and as it is. So whoever writes to `units` need not know of the rule.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import astuple

from ..database import marks
from ..model.unit import Vectors
from ..pool.clusters import Clusters, Situation
from ..pool.digest import Tally
from ..pool.nearness import Nearness, sketch

_KEEP_SCOPES_OF = 16  # Situations. A smaller scope is as quick to read again.
_MOST_KEPT = 100_000  # Situations, of about 350 bytes each, in the scopes that changed last.

# A replaced unit hides none of its copies, or one could bury a lesson by copying it and replacing the copy.
_NEW_PARENTS = """
    WITH best AS MATERIALIZED (
        SELECT advice, (SELECT id FROM units INDEXED BY units_by_advice
                        WHERE advice = changed.advice AND successor IS NULL
                        ORDER BY score DESC, id LIMIT 1) AS id
        FROM (SELECT DISTINCT advice FROM changes) AS changed)
    SELECT iif(successor IS NULL, nullif(best.id, units.id), NULL) AS due, label
    FROM best CROSS JOIN units INDEXED BY units_by_advice USING (advice) WHERE parent IS NOT due"""
# Each situation as it was last settled, beside the unit that should now speak for it.
_CHANGED_SITUATIONS = """
    SELECT ifnull(best.scope, old.scope), changed.situation, old.number, best.id, best.score, contents.vectors
    FROM (SELECT DISTINCT situation FROM changes) AS changed
    LEFT JOIN situations AS old ON old.key = changed.situation
    LEFT JOIN units AS best ON best.label = (
        SELECT label FROM units INDEXED BY units_by_situation
        WHERE situation = changed.situation AND parent IS NULL AND successor IS NULL
        ORDER BY score DESC, id LIMIT 1)
    LEFT JOIN contents ON contents.label = best.label
    WHERE best.id IS NOT old.unit OR best.score IS NOT old.score"""
_SETTLED = """
    SELECT own.number, own.key, own.unit, own.score, own.sketch, leader.number
    FROM situations AS own LEFT JOIN situations AS leader ON leader.key = own.leader
    WHERE own.scope = ? ORDER BY own.number"""
_VECTORS = """
    SELECT vectors, signs FROM json_each(?) AS wanted CROSS JOIN situations ON number = wanted.value
    CROSS JOIN units ON units.id = situations.unit CROSS JOIN contents USING (label)"""
_MOVES = """
    SELECT own.number, own.key, own.leader, leader.key
    FROM json_each(?) AS move CROSS JOIN situations AS own ON own.number = move.key + 0
    LEFT JOIN situations AS leader ON leader.number = move.value
    WHERE own.leader IS NOT leader.key"""

_Change = tuple[
    bytes, int | None, bytes | None, int, bytes
]  # As `_CHANGED_SITUATIONS` gives, less the scope.


def read_tally(db: sqlite3.Connection) -> Tally:
    row = db.execute("SELECT value FROM notes WHERE name = 'tally'").fetchone()
    return Tally(*json.loads(row[0])) if row else Tally()


class Placer:
    """It keeps in memory what it wrote, so a failed transaction ends it."""

    def __init__(self, db: sqlite3.Connection, dimensions: int, similarity: int) -> None:
        self._db, self._dimensions = db, dimensions
        self._nearness = Nearness(similarity, dimensions)
        self._tally = read_tally(db)
        self._scopes: dict[str, Clusters] = {}

    def start_over(self) -> None:
        """Has the next `settle` form every cluster again, for another δ."""
        for key, leader in self._db.execute("SELECT key, leader FROM situations WHERE leader IS NOT NULL"):
            self._tally.count_follower(-1, key, leader)
        self._db.execute("DELETE FROM situations")
        self._db.execute("UPDATE units SET score = score")  # Which notes them all as changed.
        self._scopes.clear()

    def settle(self) -> None:
        db = self._db
        if not db.execute("SELECT 1 FROM changes LIMIT 1").fetchone():
            return
        db.executemany("UPDATE units SET parent = ? WHERE label = ?", db.execute(_NEW_PARENTS).fetchall())
        by_scope: defaultdict[str, list[_Change]] = defaultdict(list)
        for row in db.execute(_CHANGED_SITUATIONS):
            by_scope[row[0]].append(row[1:])
        for scope, changes in by_scope.items():
            self._cluster(scope, changes)
        self._forget_idle_scopes(by_scope.keys())
        for change in db.execute("SELECT sign, id, score, behind, situation FROM changes"):
            self._tally.count_unit(*change)
        db.execute("DELETE FROM changes")
        db.execute("REPLACE INTO notes VALUES ('tally', ?)", (json.dumps(astuple(self._tally)),))

    def _cluster(self, scope: str, changes: list[_Change]) -> None:
        db, clusters, new = self._db, self._scopes.pop(scope, None) or self._read_scope(scope), []
        for key, number, unit, score, vectors in changes:
            if unit is None:
                assert number is not None
                clusters.remove(number)
                self._delete(number, key)
                continue
            signs = sketch(vectors[: self._dimensions], vectors[self._dimensions :])
            if number is None:
                statement = "INSERT INTO situations VALUES (NULL, ?, ?, ?, ?, ?, NULL)"
                number = db.execute(statement, (key, scope, unit, score, signs)).lastrowid
                assert number is not None
                new.append(Situation(number, key, unit, score, signs))
            else:
                statement = "UPDATE situations SET unit = ?, score = ?, sketch = ? WHERE number = ?"
                db.execute(statement, (unit, score, signs, number))
                clusters.change(Situation(number, key, unit, score, signs))
        if new:
            clusters.add(new)
        for number, key, before, after in db.execute(_MOVES, (json.dumps(clusters.settle()),)).fetchall():
            db.execute("UPDATE situations SET leader = ? WHERE number = ?", (after, number))
            if before:
                self._tally.count_follower(-1, key, before)
            if after:
                self._tally.count_follower(1, key, after)
        if len(clusters) >= _KEEP_SCOPES_OF:
            self._scopes[scope] = clusters

    def _forget_idle_scopes(self, busy: Collection[str]) -> None:
        """That of no repository stays: every batch may touch it, and it may take seconds to read."""
        room = _MOST_KEPT
        for scope in reversed([scope for scope in self._scopes if scope]):
            room -= len(self._scopes[scope])
            if room < 0 and scope not in busy:
                del self._scopes[scope]

    def _delete(self, number: int, key: bytes) -> None:
        statement = "DELETE FROM situations WHERE number = ? RETURNING leader"
        [(leader,)] = self._db.execute(statement, (number,)).fetchall()
        if leader:
            self._tally.count_follower(-1, key, leader)

    def _read_scope(self, scope: str) -> Clusters:
        settled = map(Situation._make, self._db.execute(_SETTLED, (scope,)))
        return Clusters(self._nearness, self._vectors_of, settled)

    def _vectors_of(self, numbers: Sequence[int]) -> list[Vectors]:
        found, size, width = [], self._dimensions, (self._dimensions + 7) // 8
        for vectors, signs in self._db.execute(_VECTORS, (json.dumps(numbers),)):
            lines = tuple(signs[at : at + width] for at in range(0, len(signs), width))
            found.append(Vectors(vectors[:size], vectors[size:], lines))
        return found


def cluster_keys(db: sqlite3.Connection, units: Sequence[bytes]) -> dict[bytes, bytes]:
    """For each live unit, the key of the situation that leads its cluster."""
    query = f"""
        SELECT own.id, ifnull(leader, key) FROM units AS own
        LEFT JOIN units AS newer ON newer.id = own.successor
        CROSS JOIN units AS shown ON shown.id = coalesce(newer.parent, newer.id, own.parent, own.id)
        CROSS JOIN situations ON key = shown.situation WHERE own.id IN ({marks(len(units))})"""
    return dict(db.execute(query, units))


def cluster_of(db: sqlite3.Connection, unit: bytes, limit: int) -> list[bytes]:
    """The units in this one's cluster: the visible ones, best first, and then those hidden behind them."""
    if not (leader := cluster_keys(db, [unit]).get(unit)):
        return []
    query = """
        SELECT id FROM units INDEXED BY units_by_situation
        WHERE situation IN (SELECT key FROM situations WHERE leader = ?1 UNION ALL SELECT ?1)
              AND parent IS NULL AND successor IS NULL ORDER BY score DESC, id LIMIT ?2"""
    members = [member for (member,) in db.execute(query, (leader, limit))]
    query = """SELECT id FROM (SELECT id, score FROM units WHERE parent = ?1
                               UNION ALL SELECT id, score FROM units WHERE successor = ?1)
               ORDER BY score DESC, id LIMIT ?2"""
    for member in members:  # It grows meanwhile, as a unit that is hidden may have replaced another.
        members += [hidden for (hidden,) in db.execute(query, (member, limit - len(members)))]
    return members
