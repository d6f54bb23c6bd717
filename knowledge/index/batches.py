"""SQL for many rows at a time.

A thread gives up the interpreter for each statement, and for each row of `executemany`. Beside another busy
thread, getting it back takes far longer than the row did.
"""

import sqlite3
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

from ..database import marks

_ROWS = 64  # A fixed number, as each length of statement is compiled and kept.


def insert(db: sqlite3.Connection, statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """`statement` ends before the word VALUES."""
    if not rows:
        return
    row, whole = f"({marks(len(rows[0]))})", len(rows) - len(rows) % _ROWS
    for start in range(0, whole, _ROWS):
        values = list(chain.from_iterable(rows[start : start + _ROWS]))
        db.execute(f"{statement} VALUES {','.join([row] * _ROWS)}", values)
    db.executemany(f"{statement} VALUES {row}", rows[whole:])


def for_keys(db: sqlite3.Connection, statement: str, keys: Collection[Any]) -> list[Any]:
    """`statement` has one `IN ({})`, for the keys. Returns its rows."""
    padded = [*keys, *[None] * (-len(keys) % _ROWS)]
    rows: list[Any] = []
    statement = statement.format(marks(_ROWS))
    for start in range(0, len(padded), _ROWS):
        rows += db.execute(statement, padded[start : start + _ROWS])
    return rows
