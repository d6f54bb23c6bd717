"""Runs that wait on disk for a language model, and the tokens that models have spent on them."""

from datetime import date
from hashlib import sha256
from typing import NamedTuple

from ...knowledge.database import Database, marks

NODES_MODEL = ""  # As a writer's name: the model that the node was started with.

_SHOWN_FAILURES = 5
_FIELDS = "run_id, review, trusted, client, writer, run, moments"


class Queued(NamedTuple):
    run_id: str
    review: bool
    trusted: bool  # The person chose that their own words need no review.
    client: str
    writer: str
    run: str  # As JSON, redacted. It is dropped once the run is done.
    moments: str = "[]"


class Backlog(NamedTuple):
    queued: int
    failed: int
    errors: list[str]  # The latest few.


class RunQueue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, item: Queued, identity: str, due: int | None = None) -> bool:
        """Returns whether it waits. Nothing of the same `identity` is asked about twice."""
        digest = sha256(identity.encode()).digest()
        with self._database.write() as db:
            db.execute(
                f"""INSERT OR IGNORE INTO llm_queue (digest, state, due, {_FIELDS})
                    VALUES (?, 'queued', ?, {marks(len(item))})""",
                (digest, due, *item),
            )
            (state,) = db.execute("SELECT state FROM llm_queue WHERE digest = ?", (digest,)).fetchone()
        return bool(state != "done")

    def next_for(self, writer: str, client: str | None = None, limit: int = 1) -> list[tuple[bytes, Queued]]:
        """Fewest attempts first, so that one run which always times out cannot hold up the rest."""
        condition = "writer = ?1 AND (?2 IS NULL OR client = ?2) ORDER BY attempts, rowid LIMIT ?3"
        return self._select(condition, writer, client, limit)

    def overdue(self, time: int) -> list[tuple[bytes, Queued]]:
        return self._select("due < ? LIMIT 20", time)

    def _select(self, condition: str, *values: object) -> list[tuple[bytes, Queued]]:
        query = f"""SELECT digest, {_FIELDS} FROM llm_queue
                    WHERE state != 'done' AND state = 'queued' AND {condition}"""
        with self._database.read() as db:
            return [(digest, Queued(*fields)) for digest, *fields in db.execute(query, values)]

    def finish(self, digest: bytes, state: str, error: str | None = None) -> None:
        with self._database.write() as db:
            db.execute(
                """UPDATE llm_queue SET state = :state, error = :error, attempts = attempts + 1,
                   run = iif(:state = 'done', NULL, run), moments = iif(:state = 'done', '[]', moments)
                   WHERE digest = :digest""",
                {"state": state, "error": error, "digest": digest},
            )

    def queue_again(self) -> int:
        statement = (
            "UPDATE llm_queue SET state = 'queued', error = NULL WHERE state != 'done' AND writer = ''"
        )
        with self._database.write() as db:
            return db.execute(statement).rowcount

    def backlog(self, of_agents: bool = False) -> Backlog:
        unfinished = "FROM llm_queue WHERE state != 'done' AND (writer != '') = ?"
        with self._database.read() as db:
            counts = dict(db.execute(f"SELECT state, count(*) {unfinished} GROUP BY state", (of_agents,)))
            query = f"SELECT DISTINCT error {unfinished} AND error NOT NULL ORDER BY +rowid DESC LIMIT ?"
            errors = [error for (error,) in db.execute(query, (of_agents, _SHOWN_FAILURES))]
        return Backlog(counts.get("queued", 0), counts.get("failed", 0), errors)

    def count_tokens(self, prompt: int, reply: int) -> None:
        """Of the node's model."""
        with self._database.write() as db:
            db.execute("UPDATE llm_tokens SET prompt = prompt + ?, reply = reply + ?", (prompt, reply))

    def tokens(self) -> tuple[int, int]:
        with self._database.read() as db:
            prompt, reply = db.execute("SELECT prompt, reply FROM llm_tokens").fetchone()
        return prompt, reply

    def spend(self, tokens: int) -> None:
        """Of agents' own models, today by this machine's calendar."""
        with self._database.write() as db:
            db.execute(
                "INSERT INTO spending VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tokens = max(tokens + ?2, 0)",
                (date.today().isoformat(), tokens),
            )

    def spent_since(self, day: date) -> int:
        with self._database.read() as db:
            query = "SELECT total(tokens) FROM spending WHERE day >= ?"
            return int(db.execute(query, (day.isoformat(),)).fetchone()[0])

    def predates_own_model(self) -> bool:
        with self._database.read() as db:
            return bool(db.execute("SELECT 1 FROM predates_own_model").fetchone())

    def take_notice(self) -> bool:
        """True once, in a home that is older than agents' own writers."""
        with self._database.write() as db:
            return bool(db.execute("UPDATE predates_own_model SET told = 1 WHERE NOT told").rowcount)
