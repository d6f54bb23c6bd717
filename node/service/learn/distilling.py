"""The queue on disk in which runs wait for the LLM, so that a slow one blocks and loses nothing."""

import json
import logging
import sqlite3
from hashlib import sha256

from typing_extensions import TypedDict

from ....knowledge.distil import distil
from ....knowledge.distil.writer.distilling import distil_with
from ....knowledge.formats import to_json
from ....knowledge.formats.reader import read_values
from ....knowledge.llm.provider import LanguageModel, LanguageModelError
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.privacy.runs import redacted
from ...home.scrubbing import Scrubber
from ...storage.replica import Replica, now
from ..publish.publisher import Publisher

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 2_000, 900_000  # Milliseconds, while the model is out of reach.
_SHOWN_FAILURES = 5


class QueueStatus(TypedDict):
    model: str | None
    queued: int
    failed: int
    errors: list[str]  # The latest few.
    prompt_tokens: int
    reply_tokens: int


class DistillingQueue:
    def __init__(
        self, replica: Replica, publisher: Publisher, model: LanguageModel | None, name: str | None
    ) -> None:
        self._database, self._publisher = replica.store.database, publisher
        self._model, self.model_name = model, name
        self._resume_at = self._pause = 0

    def put(self, run: Trajectory, review: bool, scrub: Scrubber) -> bool:
        """Returns whether the run waits. One that was distilled before does not."""
        text = json.dumps(to_json(redacted(run, scrub)), sort_keys=True)
        digest = sha256(text.encode()).digest()
        with self._database.write() as db:
            db.execute(
                "INSERT OR IGNORE INTO llm_queue VALUES (?, 'queued', 0, NULL, ?, ?, ?)",
                (digest, run.run_id, review, text),
            )
            return bool(
                db.execute("SELECT state != 'done' FROM llm_queue WHERE digest = ?", (digest,)).fetchone()[0]
            )

    def work(self) -> None:
        while self._model and now() >= self._resume_at and self._distil_next():
            pass

    def retry(self) -> int:
        """Queues the failed runs again. With no model, the built-in distiller takes all that wait."""
        with self._database.write() as db:
            count = db.execute(
                "UPDATE llm_queue SET state = 'queued', error = NULL WHERE state != 'done'"
            ).rowcount
        self._resume_at = self._pause = 0
        while not self._model and self._distil_next():
            pass
        return count

    def count_tokens(self, prompt: int, reply: int) -> None:
        with self._database.write() as db:
            db.execute("UPDATE llm_tokens SET prompt = prompt + ?, reply = reply + ?", (prompt, reply))

    def status(self) -> QueueStatus:
        with self._database.read() as db:
            counts = dict(
                db.execute("SELECT state, count(*) FROM llm_queue WHERE state != 'done' GROUP BY state")
            )
            query = """SELECT DISTINCT error FROM llm_queue WHERE state != 'done' AND error NOT NULL
                       ORDER BY +rowid DESC LIMIT ?"""
            errors = [error for (error,) in db.execute(query, (_SHOWN_FAILURES,))]
            prompt, reply = db.execute("SELECT prompt, reply FROM llm_tokens").fetchone()
        return {
            "model": self.model_name,
            "queued": counts.get("queued", 0),
            "failed": counts.get("failed", 0),
            "errors": errors,
            "prompt_tokens": prompt,
            "reply_tokens": reply,
        }

    def _distil_next(self) -> bool:
        # Fewest attempts first, so that one run which always times out cannot hold up the rest.
        query = """SELECT digest, run_id, review, run FROM llm_queue
                   WHERE state != 'done' AND state = 'queued' ORDER BY attempts, rowid LIMIT 1"""
        with self._database.read() as db:
            if not (row := db.execute(query).fetchone()):
                return False
        digest, run_id, review, text = row
        try:
            [run] = read_values(iter([("the queue", json.loads(text))]), "The queue")
            lessons = distil_with(self._model, run) if self._model else distil(run)
            self._publisher.publish(lessons, run_id, hold=bool(review) or None)
        except (sqlite3.Error, OSError):
            raise
        except Exception as error:  # Even a fault of ours in one run must not hold up the rest.
            passing = isinstance(error, LanguageModelError) and error.passing
            log.warning("Could not distil a run: %s", error)
            self._finish(digest, "queued" if passing else "failed", str(error))
            if passing:
                self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
                self._resume_at = now() + self._pause
        else:
            self._pause = 0
            self._finish(digest, "done", None)
        return True

    def _finish(self, digest: bytes, state: str, error: str | None) -> None:
        with self._database.write() as db:
            db.execute(
                """UPDATE llm_queue SET state = :state, error = :error, attempts = attempts + 1,
                   run = iif(:state = 'done', NULL, run) WHERE digest = :digest""",
                {"state": state, "error": error, "digest": digest},
            )
