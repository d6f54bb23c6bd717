"""One environment's file: its transitions, rules and record."""

import json
import sqlite3
import time
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from ..database import Database
from . import episodic
from .history import Situation, Turn
from .predictors.gate import Gate
from .predictors.track_record import KindRecord, TrackRecord
from .rules.rulebook import OwnVoice, Rulebook, WorldRule

_SCHEMA = (
    *episodic.SCHEMA,
    "CREATE TABLE IF NOT EXISTS rules (rule TEXT PRIMARY KEY, voice TEXT)",
    "CREATE TABLE IF NOT EXISTS record (id INTEGER PRIMARY KEY, record TEXT)",
)
_SAVE_SECONDS = 10  # Each step moves hundreds of weights. A crash loses that much of them, and no transition.
_RULES_SHARE = 0.5  # Of the size limit, beyond which the weakest rules go rather than more transitions.


class Memory:
    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path, self._max_bytes = path, max_bytes
        self.database = Database(path, durable=False)
        self.rulebook, self.record = Rulebook(), TrackRecord()
        self._saved_at = time.monotonic()
        try:
            with self.database.write() as connection:
                self._load(connection)
        except BaseException:
            self.database.close()
            raise

    def store(self, situation: Situation, actual: Turn) -> None:
        with self.database.write() as connection:
            episodic.store(connection, situation, actual)
            self._trim(connection)
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        record = {field.name: getattr(self.record, field.name) for field in fields(TrackRecord)}
        record["kinds"] = {kind: asdict(entry) for kind, entry in self.record.kinds.items()}
        record["gates"] = {name: list(gate.record) for name, gate in self.record.gates.items()}
        with self.database.write() as connection:
            connection.execute("REPLACE INTO record VALUES (0, ?)", (json.dumps(record),))
            self._save_rules(connection)
            self._trim(connection)
        self._saved_at = time.monotonic()

    def size(self) -> int:
        with self.database.read() as connection:
            return _used_bytes(connection)

    def _load(self, connection: sqlite3.Connection) -> None:
        for statement in _SCHEMA:
            connection.execute(statement)
        for rule, voice in connection.execute("SELECT rule, voice FROM rules ORDER BY rowid").fetchall():
            parts = (tuple(part) if isinstance(part, list) else part for part in json.loads(rule))
            self.rulebook.add(WorldRule._make(parts), _read_voice(json.loads(voice)))
        self.rulebook.changed.clear()
        for (text,) in connection.execute("SELECT record FROM record").fetchall():
            record = json.loads(text)
            record["kinds"] = {kind: KindRecord(**entry) for kind, entry in record["kinds"].items()}
            record["gates"] = {name: Gate(map(tuple, entries)) for name, entries in record["gates"].items()}
            self.record = TrackRecord(**record)

    def _save_rules(self, connection: sqlite3.Connection) -> None:
        for rule in self.rulebook.changed:
            if voice := self.rulebook.get(rule):
                connection.execute("REPLACE INTO rules VALUES (?, ?)", (json.dumps(rule), _written(voice)))
            else:
                connection.execute("DELETE FROM rules WHERE rule = ?", (json.dumps(rule),))
        self.rulebook.changed.clear()

    def _trim(self, connection: sqlite3.Connection) -> None:
        """Keeps the file's data within the limit. SQLite uses the freed pages again."""
        while _used_bytes(connection) > self._max_bytes:
            query = "SELECT total(length(rule) + length(voice)) FROM rules"
            stored = episodic.count(connection)
            if stored and connection.execute(query).fetchone()[0] < _RULES_SHARE * self._max_bytes:
                episodic.drop_oldest(connection, min(1_000, stored // 20 + 1))
            elif len(self.rulebook):
                self.rulebook.drop_weakest(len(self.rulebook) // 10 + 1)
                self._save_rules(connection)
            else:
                return


def _used_bytes(connection: sqlite3.Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _written(voice: OwnVoice) -> str:
    entry = {field.name: getattr(voice, field.name) for field in fields(OwnVoice)}
    effort = entry.pop("effort")
    entry["weights"] = [
        (cue, round(weight, 4), round(effort[cue], 3)) for cue, weight in voice.weights.items()
    ]
    return json.dumps(entry, separators=(",", ":"))


def _read_voice(entry: dict[str, Any]) -> OwnVoice:
    cues = entry.pop("weights")
    weights, effort = ({row[0]: row[column] for row in cues} for column in (1, 2))
    return OwnVoice(**entry, weights=weights, effort=effort)
