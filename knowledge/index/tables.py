"""The catalogue's tables, and the rows that go in and out of them."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..model.lesson import Lesson
from ..model.lesson_json import unpack_lesson
from ..model.scope import Scope
from ..model.vectors import Floats, normalised, to_floats
from ..pool.utility import Report, Withdrawal
from . import postings
from .keywords import keywords

# Raise it when these tables, or what is derived into them, change. The catalogue is then rebuilt.
VERSION = 10

REPORT_COLUMNS = "average, round, framework, task_kind, note, uses, doubt, flag"

_CHANGE = """INSERT INTO changes VALUES (
    {0}, {1}.id, {1}.score, ifnull({1}.parent, {1}.successor), {1}.advice, {1}.situation);"""
_WAS, _IS = _CHANGE.format(-1, "old"), _CHANGE.format(1, "new")

SCHEMA = (
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    # Narrow, because scoring and folding rewrite it. `label` is the unit's number in the other indexes.
    """CREATE TABLE units (
        label INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB NOT NULL UNIQUE, author BLOB NOT NULL, seat BLOB,
        time INTEGER NOT NULL, fingerprint BLOB NOT NULL, advice BLOB NOT NULL, verified INTEGER NOT NULL,
        framework TEXT NOT NULL COLLATE NOCASE, score INTEGER NOT NULL, withdrawal TEXT NOT NULL, parent BLOB,
        kind TEXT NOT NULL, scope TEXT NOT NULL, successor BLOB, situation BLOB NOT NULL,
        persons_rule INTEGER NOT NULL, confirmations INTEGER NOT NULL)""",
    "CREATE INDEX replaced_units ON units (successor) WHERE successor IS NOT NULL",
    "CREATE INDEX units_by_advice ON units (advice)",
    """CREATE INDEX units_by_situation ON units (situation, score DESC, id)
       WHERE parent IS NULL AND successor IS NULL""",
    "CREATE INDEX units_by_author ON units (author)",
    "CREATE INDEX units_by_text ON units (fingerprint)",
    "CREATE INDEX units_by_framework ON units (framework, parent, score DESC, id) WHERE framework != ''",
    "CREATE INDEX units_by_rank ON units (parent, score DESC, id)",
    # For `placing`. It is empty between transactions.
    "CREATE TABLE changes (sign, id, score, behind, advice, situation)",
    f"CREATE TRIGGER unit_came AFTER INSERT ON units BEGIN {_IS} END",
    f"CREATE TRIGGER unit_went AFTER DELETE ON units BEGIN {_WAS} END",
    f"CREATE TRIGGER unit_moved AFTER UPDATE OF score, parent, successor ON units BEGIN {_WAS} {_IS} END",
    # `unit` is the best visible one in the situation. `leader` is another situation's key, unless it leads.
    """CREATE TABLE situations (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, scope TEXT NOT NULL,
        unit BLOB NOT NULL, score INTEGER NOT NULL, sketch BLOB NOT NULL, leader BLOB)""",
    "CREATE INDEX situations_by_scope ON situations (scope)",
    "CREATE INDEX situations_by_leader ON situations (leader) WHERE leader IS NOT NULL",
    """CREATE TABLE contents (
        label INTEGER PRIMARY KEY, in_repository INTEGER NOT NULL, vectors BLOB NOT NULL,
        task_words TEXT NOT NULL, words TEXT NOT NULL, signs BLOB NOT NULL, lesson TEXT NOT NULL)""",
    "CREATE INDEX contents_by_section ON contents (in_repository)",
    "CREATE TABLE postings (word INTEGER, label INTEGER, PRIMARY KEY (word, label)) WITHOUT ROWID",
    # `recency` is the author's sequence number and then the id, as bytes that sort in that order.
    """CREATE TABLE reports (
        id BLOB PRIMARY KEY, unit BLOB NOT NULL, seat BLOB NOT NULL, recency BLOB NOT NULL,
        author BLOB NOT NULL, time INTEGER NOT NULL, average INTEGER NOT NULL, round INTEGER NOT NULL,
        framework TEXT NOT NULL, task_kind INTEGER NOT NULL, note TEXT NOT NULL, uses INTEGER NOT NULL,
        doubt INTEGER NOT NULL, flag TEXT NOT NULL) WITHOUT ROWID""",
    "CREATE INDEX reports_by_unit ON reports (unit, seat, recency)",
    "CREATE INDEX reports_by_author ON reports (author)",
    "CREATE INDEX reports_with_notes ON reports (author, unit) WHERE note != ''",
    """CREATE TABLE judgements (
        id BLOB PRIMARY KEY, author BLOB NOT NULL, seat BLOB NOT NULL, time INTEGER NOT NULL,
        claim TEXT NOT NULL, unit BLOB NOT NULL, newer BLOB NOT NULL, repository TEXT NOT NULL,
        framework TEXT NOT NULL, header BLOB NOT NULL) WITHOUT ROWID""",
    "CREATE INDEX judgements_by_unit ON judgements (unit, claim)",
    "CREATE INDEX judgements_by_newer ON judgements (newer)",
    "CREATE INDEX judgements_by_author ON judgements (author)",
    "CREATE TABLE admins (key BLOB PRIMARY KEY) WITHOUT ROWID",
    """CREATE TABLE cues (
        repo TEXT, handle TEXT, label INTEGER, PRIMARY KEY (repo, handle, label)) WITHOUT ROWID""",
    "CREATE INDEX cues_by_unit ON cues (label)",
    "CREATE TABLE lineage (parent BLOB, child BLOB, PRIMARY KEY (parent, child)) WITHOUT ROWID",
    "CREATE INDEX lineage_by_child ON lineage (child)",
    "CREATE TABLE standings (author BLOB PRIMARY KEY, digest BLOB NOT NULL) WITHOUT ROWID",
    "CREATE TABLE backlog (repo TEXT, revision INTEGER, PRIMARY KEY (repo, revision)) WITHOUT ROWID",
    "CREATE INDEX backlog_by_revision ON backlog (revision)",
    # Units that are gone from these tables, but may linger in a graph.
    "CREATE TABLE removed (label INTEGER PRIMARY KEY, in_repository INTEGER NOT NULL)",
)


class Signed(NamedTuple):
    """Who wrote a record that counts."""

    id: bytes
    author: bytes
    seat: bytes | None
    sequence: int
    time: int


class Voice(NamedTuple):
    seat: bytes
    author: bytes
    time: int
    report: Report


@dataclass(frozen=True, slots=True)
class Entry:
    """A live unit, as it is shown."""

    id: bytes
    author: bytes
    time: int
    score: int
    withdrawal: Withdrawal  # Why the team does not serve it, if so.
    parent: bytes | None  # The unit with the same advice that it is folded under.
    variants: int  # How many units are folded under it.
    lesson: Lesson
    successor: bytes | None = None  # The unit that hides it, by a judgement.
    confirmations: int = 0
    pinned: bool = False
    cleared: bool = False  # An admin has signed that agents may have it, though it looks risky.


class Filter(NamedTuple):
    """By default, the pool: every visible unit, best first."""

    words: str = ""
    author: bytes | None = None
    framework: str = ""
    rating: Literal["helpful", "unrated", "harmful"] | None = None
    newest_first: bool = False  # In order of arrival at this node.
    folded: bool = False
    kind: str = ""
    repository: tuple[str, ...] = ()  # Hashed names. Only the units that are scoped to it.


_RATINGS = {
    "helpful": "score > 0 AND id IN (SELECT unit FROM reports)",
    "unrated": "id NOT IN (SELECT unit FROM reports)",
    "harmful": "(score < 0 OR withdrawal != '')",
}


def filtered(db: sqlite3.Connection, wanted: Filter, limit: int, offset: int) -> list[Entry]:
    conditions = {
        postings.HOLDS_ALL: postings.any_section(keywords(wanted.words)),
        "author = ?": wanted.author,
        "framework = ? AND framework != ''": wanted.framework,
        "kind = ?": wanted.kind,
        "label IN (SELECT label FROM cues WHERE repo IN (SELECT value FROM json_each(?)))": (
            wanted.repository and json.dumps(wanted.repository)
        ),
    }
    given = {clause: value for clause, value in conditions.items() if value}
    # The plus keeps SQLite from using the index by rank, and then sorting or sifting all of it.
    plus = "+" * bool(wanted.newest_first or wanted.repository)
    clauses = [*given, "1" if wanted.folded else f"{plus}parent IS NULL AND +successor IS NULL"]
    clauses += [_RATINGS[wanted.rating]] if wanted.rating else []
    order = "label DESC" if wanted.newest_first else "score DESC, id"
    page = f"SELECT label FROM units WHERE {' AND '.join(clauses)} ORDER BY {order} LIMIT ? OFFSET ?"
    return entries(db, f"WHERE label IN ({page}) ORDER BY {order}", [*given.values(), limit, offset])


def entries(db: sqlite3.Connection, clause: str, values: Sequence[Any] = ()) -> list[Entry]:
    """`clause` selects among the units, and is never a user's text."""
    rows = db.execute(
        f"""SELECT id, author, time, score, withdrawal, parent,
                   (SELECT count(*) FROM units AS folded WHERE folded.parent = units.id),
                   (SELECT lesson FROM contents WHERE contents.label = units.label), successor,
                   confirmations,
                   EXISTS (SELECT 1 FROM judgements WHERE unit = units.id AND claim = 'pins'),
                   EXISTS (SELECT 1 FROM judgements JOIN admins ON key = judgements.author
                           WHERE unit = units.id AND claim = 'approves')
            FROM units {clause}""",
        values,
    )
    found = []
    for id_, author, time, score, why, parent, variants, packed, successor, confirmed, pin, clear in rows:
        found.append(
            Entry(id_, author, time, score, why, parent, variants, unpack_lesson(packed), successor,
                  confirmed, bool(pin), bool(clear))
        )  # fmt: skip
    return found


def scope_key(scope: Scope) -> str:
    """Equal for equal scopes, whatever their labels. Empty for none."""
    return json.dumps([scope.repo_ids, scope.packages, scope.os]) if scope else ""


@lru_cache(maxsize=1024)
def scope_from(key: str) -> Scope:
    ids, packages, system = json.loads(key) if key else ((), (), "")
    return Scope("", tuple(ids), tuple(map(tuple, packages)), system)


def all_reports(db: sqlite3.Connection, unit: bytes) -> list[Voice]:
    """Each seat's reports in the order written, but for the author's own."""
    rows = db.execute(
        f"""SELECT seat, author, time, {REPORT_COLUMNS} FROM reports
           WHERE unit = :unit AND seat IS NOT (SELECT seat FROM units WHERE id = :unit)
           ORDER BY seat, recency""",
        {"unit": unit},
    )
    return [Voice(seat, author, time, Report(unit, *report)) for seat, author, time, *report in rows]


def search_vectors(stored: Sequence[bytes], dimensions: int) -> tuple[Floats, Floats]:
    """From the `vectors` column: each unit's task, and the blend with its lesson that the graph holds."""
    both = to_floats(b"".join(stored), dimensions)
    tasks, lessons = both[0::2], both[1::2]
    return tasks, normalised(2 * tasks + lessons)
