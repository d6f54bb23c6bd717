"""Narrows the pool to the units that may be worth retiring, without reading any lesson's text."""

import json
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

# Each admits at least the units for which `curate/retiring.py` gives that fault.
_SILENT = """time <= :before AND NOT persons_rule
    AND NOT EXISTS (SELECT 1 FROM reports WHERE unit = units.id AND flag = '' AND time > :before)
    AND NOT EXISTS (SELECT 1 FROM judgements
                    WHERE unit = units.id AND claim = 'confirms' AND time > :before)"""
_QUERIES = {
    "flagged": "SELECT unit FROM reports WHERE flag != ''",
    "junk": """SELECT id FROM units WHERE kind = '' AND confirmations = 0
               AND (verified OR hex(id) IN (SELECT value FROM json_each(:from_runs)))""",
    "stale": f"SELECT id FROM units WHERE withdrawal != '' OR successor IS NOT NULL OR ({_SILENT})",
    "unused": f"SELECT id FROM units WHERE {_SILENT}",
    "conflicts": """
        SELECT unit FROM judgements WHERE claim IN ('refines', 'supersedes')
        UNION ALL SELECT id FROM units
        WHERE hex(ifnull(parent, id)) IN (SELECT value FROM json_each(:rivals))""",
}
# Equal tasks share a cluster, though not always a situation: a vector's last bit depends on its batch.
_SHARED_TASKS = """
    WITH visible AS NOT MATERIALIZED (SELECT * FROM units WHERE parent IS NULL AND successor IS NULL),
    crowded (situation) AS (
        SELECT key FROM situations WHERE leader IS NOT NULL
        UNION SELECT leader FROM situations WHERE leader IS NOT NULL
        UNION SELECT situation FROM visible GROUP BY situation HAVING count(*) > 1)
    SELECT group_concat(hex(id)) FROM visible JOIN contents USING (label)
    WHERE situation IN crowded AND kind != 'fix' GROUP BY scope, task_words HAVING count(*) > 1"""


class Known(NamedTuple):
    before: int  # Silence counts since this time.
    from_runs: Collection[bytes]  # The units that this node distilled.
    rivals: Collection[bytes]  # Those that share a task with another.


def sharing_a_task(db: sqlite3.Connection) -> list[list[bytes]]:
    """Groups of visible units, other than fixes, that have one scope and the same keywords in their tasks."""
    return [list(map(bytes.fromhex, ids.split(","))) for (ids,) in db.execute(_SHARED_TASKS)]


def suspects(db: sqlite3.Connection, faults: Collection[str], known: Known) -> list[bytes]:
    """Worst first."""
    if not faults:
        return []
    either = " UNION ALL ".join(_QUERIES[fault] for fault in faults)
    values = {"before": known.before, "from_runs": _listed(known.from_runs), "rivals": _listed(known.rivals)}
    query = f"SELECT id FROM units WHERE id IN ({either}) ORDER BY score, id"
    return [unit for (unit,) in db.execute(query, values)]


def _listed(ids: Collection[bytes]) -> str:
    return json.dumps([each.hex().upper() for each in ids])
