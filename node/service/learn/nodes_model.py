"""The model that the node was started with. It sees every run, from a queue on disk, and loses none."""

import logging
import sqlite3

from typing_extensions import TypedDict

from ....knowledge.distil.moments import Moment
from ....knowledge.distil.tasks import is_idle
from ....knowledge.distil.writer import DEFAULT_BUDGET, MIN_BUDGET
from ....knowledge.llm.provider import LanguageModel, LanguageModelError, PromptTooLong, Reply
from ....knowledge.model.trajectory import Trajectory
from ...storage.clock import now
from ...storage.run_queue import NODES_MODEL, RunQueue
from .asking import Asking, Question
from .teaching import Consent

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 2_000, 900_000  # Milliseconds, while the model is out of reach.
_REPLY_TOKENS = 4_000


class QueueStatus(TypedDict):
    model: str | None
    queued: int
    failed: int
    errors: list[str]  # The latest few.
    prompt_tokens: int
    reply_tokens: int


class NodesModel:
    def __init__(
        self, queue: RunQueue, asking: Asking, model: LanguageModel | None, name: str | None
    ) -> None:
        self._queue, self._asking, self._model, self.name = queue, asking, model, name
        self._resume_at = self._pause = 0

    def put(self, run: Trajectory, moments: list[Moment], consent: Consent) -> bool:
        """Returns whether the run waits. One that was distilled before does not."""
        if is_idle(run) or not (run.attempts or moments):
            return False
        item = self._asking.queued(run, moments, NODES_MODEL, consent)
        return self._queue.put(item, item.run)

    def work(self) -> None:
        while self._model and now() >= self._resume_at and self._distil_next():
            pass

    def retry(self) -> int:
        """Queues the failed runs again. With no model, the keyless writer takes all that wait."""
        count = self._queue.queue_again()
        self._resume_at = self._pause = 0
        while not self._model and self._distil_next():
            pass
        return count

    def status(self) -> QueueStatus:
        backlog, (prompt, reply) = self._queue.backlog(), self._queue.tokens()
        return {
            "model": self.name,
            "queued": backlog.queued,
            "failed": backlog.failed,
            "errors": backlog.errors,
            "prompt_tokens": prompt,
            "reply_tokens": reply,
        }

    def _distil_next(self) -> bool:
        if not (waiting := self._queue.next_for(NODES_MODEL)):
            return False
        [(digest, item)] = waiting
        try:
            if self._model:
                question = self._asking.question(item)
                self._asking.take_reply(question, _ask(self._model, question))
            else:
                self._asking.go_without(item)
        except (sqlite3.Error, OSError):
            raise
        except Exception as error:  # Even a fault of ours in one run must not hold up the rest.
            passing = isinstance(error, LanguageModelError) and error.passing
            log.warning("Could not distil a run: %s", error)
            self._queue.finish(digest, "queued" if passing else "failed", str(error))
            if passing:
                self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
                asked_for = 1000 * (getattr(error, "retry_after", None) or 0)
                self._resume_at = now() + max(self._pause, int(asked_for))
        else:
            self._pause = 0
            self._queue.finish(digest, "done")
        return True


def _ask(model: LanguageModel, question: Question) -> Reply:
    budget = DEFAULT_BUDGET
    while True:
        prompt = question.prompt(budget)
        try:
            # Some servers count the room for the reply against the context, so it shrinks too.
            room = _REPLY_TOKENS * budget // DEFAULT_BUDGET
            return model.complete(prompt.instructions, prompt.text, max_tokens=room, schema=prompt.schema)
        except PromptTooLong:
            if budget == MIN_BUDGET:
                raise
            budget = max(MIN_BUDGET, budget // 3)
