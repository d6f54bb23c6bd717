"""Episodic memory: real transitions, in SQLite. They never leave the node."""

import hashlib
import sqlite3
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise

from ..database import marks
from .history import Situation, Turn
from .text import checksum, words

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS actions (id INTEGER PRIMARY KEY, words TEXT, key INTEGER UNIQUE)",
    "CREATE TABLE IF NOT EXISTS terms (term INTEGER, action INTEGER, PRIMARY KEY (term, action))"
    " WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS transitions (id INTEGER PRIMARY KEY, action INTEGER, start INTEGER,"
    " scene INTEGER, previous_observation INTEGER, previous_action INTEGER, typed TEXT, observation TEXT)",
    "CREATE INDEX IF NOT EXISTS by_action ON transitions (action)",
    "CREATE INDEX IF NOT EXISTS by_start ON transitions (action, start)",
    "CREATE INDEX IF NOT EXISTS by_scene ON transitions (action, scene)",
    "CREATE INDEX IF NOT EXISTS by_observation ON transitions (action, previous_observation)",
    "CREATE INDEX IF NOT EXISTS by_previous_action ON transitions (action, previous_action)",
)

_MAX_WORDS = 16  # Of an action, that are indexed.
_ACTIONS_PER_TERM = 48  # The newest. This bounds a search, however much is stored.
_RECALL = {
    "same start": "AND start = :start",
    "same scene": "AND scene = :scene",
    "same observation": "AND previous_observation = :previous_observation",
    "same previous action": "AND previous_action = :previous_action",
    "same action": "",
}


@dataclass(frozen=True, slots=True)
class Transition:
    action: str
    observation: str


def store(connection: sqlite3.Connection, situation: Situation, actual: Turn) -> None:
    action = _action_id(connection, actual)
    if action is None:
        named = words(actual.action)
        row = (" ".join(named), _key(actual.did))
        action = connection.execute("INSERT INTO actions VALUES (NULL, ?, ?)", row).lastrowid
        connection.executemany("INSERT INTO terms VALUES (?, ?)", ((term, action) for term in _terms(named)))
    connection.execute(
        "INSERT INTO transitions VALUES"
        " (NULL, :action, :start, :scene, :previous_observation, :previous_action, :typed, :observation)",
        {"action": action, "typed": actual.action, "observation": actual.observation, **_context(situation)},
    )


def remember(connection: sqlite3.Connection, situation: Situation) -> dict[str, str]:
    """What this very action last gave in circumstances that were the same in some way."""
    action = _action_id(connection, situation.next)
    if action is None:
        return {}
    keys, found = {"action": action, **_context(situation)}, {}
    for name, condition in _RECALL.items():
        query = f"SELECT observation FROM transitions WHERE action = :action {condition}"
        if row := connection.execute(f"{query} ORDER BY id DESC LIMIT 1", keys).fetchone():
            found[name] = row[0]
    return found


def similar(connection: sqlite3.Connection, upcoming: Turn, count: int) -> list[Transition]:
    """The latest transitions of the actions that have the highest Jaccard overlap of words, best first.

    It can miss an action that differs by several words, when many newer ones share its words and pairs.
    """
    named = words(upcoming.action)
    same = _action_id(connection, upcoming)
    candidates = {same}
    for term in _terms(named):
        query = "SELECT action FROM terms WHERE term = ? ORDER BY action DESC LIMIT ?"
        candidates.update(action for (action,) in connection.execute(query, (term, _ACTIONS_PER_TERM)))
    rows = connection.execute(
        f"SELECT id, words FROM actions WHERE id IN ({marks(len(candidates))})", tuple(candidates)
    )
    ours = set(named)
    ranked = nlargest(count, ((jaccard(ours, set(text.split())), id == same, id) for id, text in rows))
    found: list[Transition] = []
    for *_, action in ranked:
        query = "SELECT typed, observation FROM transitions WHERE action = ? ORDER BY id DESC LIMIT ?"
        found += (Transition(*row) for row in connection.execute(query, (action, count - len(found))))
    return found


def jaccard(ours: set[str], theirs: set[str]) -> float:
    shared = len(ours & theirs)
    return shared and shared / (len(ours) + len(theirs) - shared)


def count(connection: sqlite3.Connection) -> int:
    """Only the oldest are ever deleted, so the ids have no gaps."""
    query = "SELECT (SELECT max(id) FROM transitions) - (SELECT min(id) FROM transitions) + 1"
    return int(connection.execute(query).fetchone()[0] or 0)


def drop_oldest(connection: sqlite3.Connection, number: int) -> None:
    rows = connection.execute("SELECT id, action FROM transitions ORDER BY id LIMIT ?", (number,)).fetchall()
    connection.execute("DELETE FROM transitions WHERE id <= ?", (rows[-1][0],))
    for action in {action for _, action in rows}:
        if not connection.execute("SELECT 1 FROM transitions WHERE action = ?", (action,)).fetchone():
            (text,) = connection.execute("SELECT words FROM actions WHERE id = ?", (action,)).fetchone()
            postings = ((term, action) for term in _terms(text.split()))
            connection.executemany("DELETE FROM terms WHERE term = ? AND action = ?", postings)
            connection.execute("DELETE FROM actions WHERE id = ?", (action,))


def _action_id(connection: sqlite3.Connection, turn: Turn) -> int | None:
    row = connection.execute("SELECT id FROM actions WHERE key = ?", (_key(turn.did),)).fetchone()
    return row[0] if row else None


def _context(situation: Situation) -> dict[str, int]:
    repeats = situation.repeats
    tried = f"{bool(repeats)} {any(turn.echoed for turn in repeats)}"  # A second try meets a changed world.
    return {
        "start": checksum(f"{situation.task}\n{situation.opening.answer}\n{tried}"),
        "scene": checksum(f"{situation.opening.answer}\n{tried}"),
        "previous_observation": checksum(situation.last.answer),
        "previous_action": checksum(situation.last.did),
    }


def _terms(named: list[str]) -> set[int]:
    """Words, adjacent pairs, and the set less each word, which finds any action that differs by one."""
    first, whole = named[:_MAX_WORDS], set(named)
    terms = [*first, *map(" ".join, pairwise(first))]
    if len(whole) <= _MAX_WORDS:
        terms += (" ".join(sorted(whole - {word})) for word in ("", *whole))
    return {checksum(term) for term in terms}


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
