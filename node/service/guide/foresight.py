"""Warns that a command will probably fail. What it learns stays on this node."""

import json
import re
import sqlite3
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from ....knowledge.database import open_or_start_afresh
from ....knowledge.foresight.commands.conversation import Conversation
from ....knowledge.foresight.commands.facts import Facts
from ....knowledge.foresight.commands.forecaster import Forecaster
from ....knowledge.foresight.commands.remedies import PATIENCE
from ....knowledge.foresight.commands.runs import commands_of
from ....knowledge.foresight.commands.shapes import read_line
from ....knowledge.foresight.predictors.gate import Gate
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.plain import plain
from ...home.paths import Home

_MAX_CONVERSATIONS = 256
_MAX_RUNS = 100_000
_TABLES = (
    "CREATE TABLE IF NOT EXISTS facts (age INTEGER PRIMARY KEY, key INTEGER UNIQUE, value TEXT)",
    "CREATE TABLE IF NOT EXISTS runs (age INTEGER PRIMARY KEY, id TEXT UNIQUE, commands INTEGER)",
    "CREATE TABLE IF NOT EXISTS gate (only INTEGER PRIMARY KEY, record TEXT)",
)


@dataclass(slots=True)
class _Live:
    conversation: Conversation = field(default_factory=Conversation)
    warned: set[tuple[str, str]] = field(default_factory=set)


class CommandForesight:
    """`note` only follows a conversation, in memory. All that lasts comes from `learn`."""

    def __init__(self, home: Home) -> None:
        home.foresight.mkdir(0o700, parents=True, exist_ok=True)
        self._database, self._forecaster = open_or_start_afresh(home.foresight / "commands.sqlite", _load)
        self._live: dict[tuple[str, str], _Live] = {}
        self._lock = threading.Lock()  # Held for one command at a time, so that no warning waits for a run.
        self._learning = threading.Lock()

    def warning(self, repository: str, conversation: str, command: str) -> str:
        """Empty for silence. A conversation hears of one error once for each kind of command."""
        line = read_line(command)
        with self._lock:
            live = self._following(repository, conversation)
            forecast = self._forecaster.forecast(repository, live.conversation, line)
            if not forecast.shown or (line.lead, forecast.error) in live.warned:
                return ""
            live.warned.add((line.lead, forecast.error))
        return plain(str(forecast))

    def note(self, repository: str, conversation: str, command: str, error_signature: str | None) -> None:
        """A command's result. None: it worked."""
        line = read_line(command)
        with self._lock:
            self._following(repository, conversation).conversation.note(line, error_signature or "")

    def learn(self, repository: str, run: Trajectory, scrub: Callable[[str], str]) -> None:
        """Of a run that it has seen before, it learns only from the commands that have been added since."""
        results = [result for _, result in commands_of(run)]
        with self._learning:
            with self._database.read() as db:
                row = db.execute("SELECT commands FROM runs WHERE id = ?", (_name(run),)).fetchone()
            known = row[0] if row else 0
            if len(results) <= known:
                return
            conversation = Conversation()
            for index, result in enumerate(results):
                if index >= known:
                    with self._lock:
                        coming = results[index : index + 1 + PATIENCE]
                        self._forecaster.learn(repository, conversation, coming, scrub)
                conversation.note(result.line, result.error)
            self._save(_name(run), len(results))

    def forget(self, lessons: Sequence[Lesson], matches: Callable[[str], bool] | None = None) -> None:
        """The errors and remedies of rejected or retracted lessons, which may have held a secret."""
        erased = "\n".join(lesson.text for lesson in lessons)
        spans = set(re.findall(r"`([^`]{6,})`", erased))

        def is_unwanted(text: str) -> bool:
            return text in erased or any(span in text for span in spans) or bool(matches and matches(text))

        with self._learning:
            with self._lock:
                self._forecaster.facts.forget(is_unwanted)
            with self._database.write() as db:
                self._save_facts(db)
            self._database.forget_history()

    def close(self) -> None:
        with self._learning:
            self._database.close()

    def _following(self, repository: str, conversation: str) -> _Live:
        if not conversation:  # Callers that give no id may be any number of agents.
            return _Live()
        key = repository, conversation
        live = self._live[key] = self._live.pop(key, _Live())  # The latest goes last.
        if len(self._live) > _MAX_CONVERSATIONS:
            del self._live[next(iter(self._live))]
        return live

    def _save_facts(self, db: sqlite3.Connection) -> None:
        facts, changed = self._forecaster.facts.known, self._forecaster.facts.changed
        db.executemany("DELETE FROM facts WHERE key = ?", ((key,) for key in changed))
        rows = ((key, json.dumps(facts[key])) for key in changed if key in facts)
        db.executemany("INSERT INTO facts (key, value) VALUES (?, ?)", rows)

    def _save(self, run: str, commands: int) -> None:
        with self._database.write() as db:
            self._save_facts(db)
            db.execute("REPLACE INTO gate VALUES (0, ?)", (json.dumps(list(self._forecaster.gate.record)),))
            age = db.execute("REPLACE INTO runs (id, commands) VALUES (?, ?)", (run, commands)).lastrowid or 0
            db.execute("DELETE FROM runs WHERE age <= ?", (age - _MAX_RUNS,))
        self._forecaster.facts.changed.clear()


def _name(run: Trajectory) -> str:
    """A run written by hand may have no id."""
    return sha256(ascii(run.run_id or (run.task, run.steps)).encode()).hexdigest()[:32]


def _load(db: sqlite3.Connection) -> Forecaster:
    for table in _TABLES:
        db.execute(table)
    rows = db.execute("SELECT key, value FROM facts ORDER BY age")
    facts = Facts((key, json.loads(value)) for key, value in rows)
    (record,) = db.execute("SELECT record FROM gate").fetchone() or ("[]",)
    return Forecaster(facts, Gate((chance, right) for chance, right in json.loads(record)))
