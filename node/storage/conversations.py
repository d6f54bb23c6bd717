"""What each conversation has been told. It holds ids and counts, and none of the conversation's words."""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from threading import Lock

from ...knowledge.database import Database

log = logging.getLogger(__name__)

_LOCKS = 64


@dataclass(slots=True)
class Conversation:
    held_out: bool = False
    tokens: int = 0  # Of guidance, since it began or was compacted.
    said: set[bytes] = field(default_factory=set)
    loaded: set[bytes] = field(default_factory=set)  # Units that its host's rules files state already.
    stopped: set[bytes] = field(default_factory=set)  # Rules that have stopped a call.
    noticed: int = 0  # How many waiting lessons its person has been told of.
    guesses: int = 0  # Rules given since the last request that no cue called for.
    was_briefed: bool = False


class Conversations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._locks = [Lock() for _ in range(_LOCKS)]
        with database.write() as db:
            db.execute(
                "CREATE TABLE IF NOT EXISTS conversations (id BLOB PRIMARY KEY, time INTEGER, state TEXT)"
            )

    @contextmanager
    def opened(self, name: str, fresh: Conversation, time: int) -> Iterator[Conversation]:
        """Tools run in parallel, so one conversation's calls take turns. With no name, nothing is kept."""
        if not name:
            yield fresh
            return
        key = sha256(name.encode()).digest()[:16]
        with self._locks[key[0] % _LOCKS]:
            with self._database.read() as db:
                (before,) = db.execute("SELECT state FROM conversations WHERE id = ?", (key,)).fetchone() or (
                    "",
                )
            conversation = _unpacked(before) if before else fresh
            yield conversation
            if (after := _packed(conversation)) != before:
                try:
                    with self._database.write() as db:
                        db.execute("REPLACE INTO conversations VALUES (?, ?, ?)", (key, time, after))
                except sqlite3.Error as error:  # On a full disk, the answer is still worth having.
                    log.warning("Could not keep a conversation's state: %s", error)

    def expire(self, before: int) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM conversations WHERE time < ?", (before,))


def _packed(state: Conversation) -> str:
    sets = [sorted(unit.hex() for unit in units) for units in (state.said, state.loaded, state.stopped)]
    return json.dumps([state.held_out, state.tokens, sets, state.noticed, state.guesses, state.was_briefed])


def _unpacked(text: str) -> Conversation:
    held_out, tokens, sets, *rest = json.loads(text)
    said, loaded, stopped = (set(map(bytes.fromhex, units)) for units in sets)
    return Conversation(held_out, tokens, said, loaded, stopped, *rest)
