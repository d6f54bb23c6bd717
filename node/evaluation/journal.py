"""Remembers finished work on disk, so that an experiment can resume and nothing is paid for twice."""

import json
import sqlite3
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any


def fingerprint(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Journal:
    """Keys and values are JSON."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None, timeout=60)
        self._db.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
               CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, value TEXT NOT NULL)"""
        )

    def once(self, key: object, work: Callable[[], Any]) -> Any:
        row = self._db.execute("SELECT value FROM done WHERE key = ?", (fingerprint(key),)).fetchone()
        if row is None:
            row = (json.dumps(work()),)
            self._db.execute("REPLACE INTO done VALUES (?, ?)", (fingerprint(key), *row))
        return json.loads(row[0])

    def close(self) -> None:
        self._db.close()
