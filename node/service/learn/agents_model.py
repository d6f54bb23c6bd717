"""Has an agent's own model write the lessons, through the verbs next_prompt and take_reply.

The node has no key for that model, so the agent's side fetches each prompt, asks, and brings back the reply.
A run that nobody comes for, or that the day's budget does not cover, goes to the keyless writer.
"""

import logging
import sqlite3
from datetime import date
from threading import Lock
from typing import Annotated, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.distil.moments import Moment
from ....knowledge.distil.writer import Prompt
from ....knowledge.guidance.render import tokens_in
from ....knowledge.llm.provider import Reply
from ....knowledge.llm.replies import UnusableReply
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.plain import plain
from ...errors import NotFound
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...home.settings import Config
from ...storage.clock import now
from ...storage.run_queue import Queued, RunQueue
from ..caller import client_name
from .asking import Asking, Question
from .teaching import Consent

log = logging.getLogger(__name__)

Writer = Annotated[str, Field(max_length=200, description="Names the model that saw the run.")]

_PATIENCE, _LEASE = 3_600_000, 600_000  # Milliseconds: for a writer to come, and then for its reply.
_REPLY_TOKENS = 300  # What a reply is expected to add to its prompt.
_NOTICE = (
    "Each agent's own model can now write its lessons, which spends tokens and makes them far better. "
    "That is off in this home. `fedke start --own-model` turns it on."
)


class Asked(TypedDict):
    id: str | None  # None when nothing waits for this writer.
    instructions: str
    prompt: str


class WriterStatus(TypedDict):
    enabled: bool
    tokens_today: int
    daily_tokens: int
    queued: int
    error: str  # Why the last run that a model was asked about went to the keyless writer, if it did.
    notice: str  # For the person, during the first start after an upgrade.


class _Lease(NamedTuple):
    question: Question
    tokens: int  # Already counted, so that writers who work at once cannot overrun the budget.
    until: int


class AgentsModel:
    def __init__(self, home: Home, config: Config, queue: RunQueue, asking: Asking) -> None:
        self._home, self._queue, self._asking, self._daily = home, queue, asking, config.daily_tokens
        self.enabled = not queue.predates_own_model() if config.own_model is None else config.own_model
        self._notice = _NOTICE if config.own_model is None and queue.take_notice() else ""
        self._leases: dict[bytes, _Lease] = {}
        self._lock = Lock()
        self._error = ""

    def put(self, run: Trajectory, moments: list[Moment], writer: str, consent: Consent) -> bool:
        """Returns whether the run waits. A task that went on is asked about only if it has new moments."""
        item = self._asking.queued(run, moments, writer, consent)
        return self._queue.put(item, f"{run.run_id} {item.moments}", due=now() + _PATIENCE)

    def cost(self, run: Trajectory, moments: list[Moment]) -> int:
        return _expected_tokens(
            self._asking.question(self._asking.queued(run, moments, "", Consent())).prompt()
        )

    def next_prompt(self, writer: str, past_budget: bool) -> Asked:
        with self._lock:
            while waiting := self._unleased(writer):
                digest, item = waiting
                question = self._asking.question(item)
                prompt = question.prompt()
                tokens = _expected_tokens(prompt)
                if not past_budget and self._queue.spent_since(date.today()) + tokens > self._daily:
                    self._go_without(digest, item, "The day's tokens were spent.")
                    continue
                self._queue.spend(tokens)
                self._leases[digest] = _Lease(question, tokens, now() + _LEASE)
                return {"id": digest.hex(), "instructions": prompt.instructions, "prompt": prompt.text}
        return {"id": None, "instructions": "", "prompt": ""}

    def take_reply(
        self,
        id: Annotated[str, Field(pattern="^[0-9a-f]{64}$")],
        reply: Annotated[str, Field(max_length=1_000_000)] = "",
        tokens: Annotated[
            int | None, Field(ge=0, lt=2**31, description="Spent, if the caller knows.")
        ] = None,
        error: Annotated[str, Field(max_length=10_000, description="Why there is no reply.")] = "",
    ) -> dict[str, int]:
        """Checks what the model wrote, and publishes it or holds it for review."""
        digest = bytes.fromhex(id)
        with self._lock:
            lease = self._leases.get(digest)
            if lease is None or lease.question.item.client != client_name.get():
                raise NotFound("No prompt with that id awaits a reply. Call `next_prompt` again.")
            try:
                spent = 0 if error else lease.tokens - _REPLY_TOKENS + tokens_in(reply)
                self._queue.spend((spent if tokens is None else tokens) - lease.tokens)
                if not error:
                    lessons = self._asking.take_reply(lease.question, Reply(reply))
                    self._queue.finish(digest, "done")
                    self._error = ""
                    return {"lessons": lessons}
            except UnusableReply as fault:
                error = str(fault)
            finally:
                del self._leases[digest]
            self._go_without(digest, lease.question.item, error)
        return {"lessons": 0}

    def give_up_waiting(self) -> None:
        with self._lock:
            for digest, item in self._queue.overdue(now()):
                if not self._is_leased(digest):
                    self._go_without(digest, item, f"{item.writer} did not come for a run.")

    def status(self) -> WriterStatus:
        return {
            "enabled": self.enabled,
            "tokens_today": self._queue.spent_since(date.today()),
            "daily_tokens": self._daily,
            "queued": self._queue.backlog(of_agents=True).queued,
            "error": self._error,
            "notice": self._notice,
        }

    def _unleased(self, writer: str) -> tuple[bytes, Queued] | None:
        waiting = self._queue.next_for(writer, client_name.get(), len(self._leases) + 1) if writer else []
        return next((pair for pair in waiting if not self._is_leased(pair[0])), None)

    def _is_leased(self, digest: bytes) -> bool:
        return digest in self._leases and self._leases[digest].until > now()

    def _go_without(self, digest: bytes, item: Queued, why: str) -> None:
        self._error = Scrubber(self._home)(plain(why)).strip().partition("\n")[0][:300]
        log.warning("A run goes to the keyless writer: %s", self._error)
        self._leases.pop(digest, None)
        try:
            self._asking.go_without(item)
        except (sqlite3.Error, OSError):
            raise
        except Exception:  # Even a fault of ours in one run must not hold up the rest.
            log.exception("Could not distil a run")
        self._queue.finish(digest, "done")


def _expected_tokens(prompt: Prompt) -> int:
    return tokens_in(prompt.instructions + prompt.text) + _REPLY_TOKENS
