"""Lends the agent's own model to the node, in a thread, to write the lessons of runs that it has seen."""

import hashlib
import os
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from ..client import Client
from ..errors import FedkeError, Unavailable
from ..remote.writing import Ask
from .containing import contained, logger

# True inside a writer. Its model may be a guided agent, whose run would then ask for a writer in turn.
is_writing = ContextVar("fedke_is_writing", default=False)

_NAME_CHARS = 54


class Writer(NamedTuple):
    model: str
    provider: str  # Whatever tells where its prompts go, such as a class and a base URL.
    ask: Ask

    def name(self, framework: str) -> str:
        """The node shows a run only to the writer of its name. A URL may hold a key, so it is hashed."""
        whole = ascii((framework, self.model, self.provider)).encode()
        return f"{f'{framework} {self.model}'.strip():.{_NAME_CHARS}} {hashlib.sha256(whole).hexdigest()[:8]}"


def as_messages(instructions: str, prompt: str) -> list[dict[str, Any]]:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": prompt}]


def reply_of(completion: Any) -> str | tuple[str, int]:
    """Of a response in the layout of OpenAI's Chat Completions or Responses, as an object or a mapping."""
    fields = completion if isinstance(completion, dict) else completion.model_dump()
    if "choices" in fields:
        text = fields["choices"][0]["message"].get("content") or ""
    else:
        messages = [item for item in fields["output"] if item.get("type") == "message"]
        text = "".join(part.get("text", "") for message in messages for part in message["content"])
    return counted(text, (fields.get("usage") or {}).get("total_tokens"))


def counted(text: str, tokens: int | None) -> str | tuple[str, int]:
    return (text, tokens) if tokens else text


@dataclass
class _Job:
    ask: Ask
    linger: float
    thread: threading.Thread
    again: bool = True  # A run has been handed over since the thread last asked the node for work.


_jobs: dict[tuple[str, str], _Job] = {}
_lock = threading.Lock()


def lend(client: Client, name: str, ask: Ask, linger: float) -> None:
    """Returns at once. A model gets one thread, however many agents share it."""
    key = (f"{client.home.folder} {client.local_home is None}", name)
    _linger_at_exit()
    with _lock:
        if job := _jobs.get(key):
            job.ask, job.linger, job.again = ask, linger, True
            return
        thread = threading.Thread(target=_write, args=(client, key), name="fedke-writer", daemon=True)
        thread.start()
        _jobs[key] = _Job(ask, linger, thread)


def wait_for_writers(seconds: float | None = None) -> bool:
    """Whether all have finished. By default each is given the `linger` of its `Guide`."""
    began = time.monotonic()
    with _lock:
        jobs = list(_jobs.values())
    for job in jobs:
        limit = job.linger if seconds is None else seconds
        job.thread.join(max(began + limit - time.monotonic(), 0))
    return not any(job.thread.is_alive() for job in jobs)


def _write(client: Client, key: tuple[str, str]) -> None:
    is_writing.set(True)
    while True:
        with _lock:
            job = _jobs[key]
            if not job.again:
                del _jobs[key]
                return
            job.again = False
        with contained("the agent's model wrote no lesson"):
            try:
                if error := client.write_lessons(key[1], job.ask)["error"]:
                    raise FedkeError(error)
            except Unavailable as error:  # The run waits for the next task's writer.
                logger.debug("fedke: %s", error)


@cache
def _linger_at_exit() -> None:
    # `atexit` is too late: thread pools refuse work by then, and litellm and asyncio both need one. This is
    # the hook by which the pools shut down, and what is registered after them runs before them.
    import_module("concurrent.futures.thread")
    threading._register_atexit(_linger)  # type: ignore[attr-defined]


def _linger() -> None:
    try:
        if not wait_for_writers():
            logger.warning("fedke: a lesson was not finished. Its run waits on the node for the next task.")
    except KeyboardInterrupt:
        pass


def _forget_threads() -> None:
    global _lock
    _lock = threading.Lock()
    _jobs.clear()


os.register_at_fork(after_in_child=_forget_threads)
