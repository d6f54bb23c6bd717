"""What every adapter does around a task, and the way to guide any other Python agent.

>>> with Guide().session(task, tools=["bash"]) as session:  # doctest: +SKIP
...     session.answer = my_agent(f"{task}\\n\\n{session.guidance}")

Nothing here raises into the agent, or keeps it waiting for long.
"""

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..client import Client, FedkeError
from .failures import error_in

Verdict = bool | float | str | None  # A string is "success" or "failure". None is no verdict.

_MOST_SHOWN = 6  # Pieces of guidance in a task, so that a flailing agent's prompt does not fill with them.
_QUERY_CHARS = 8000
_REST_FACTOR = 20  # A call that fails is followed by no calls for this many times as long as it took.

_logger = logging.getLogger("fedke")
_warned: set[tuple[str, type[Exception]]] = set()


@contextmanager
def contained(consequence: str = "the agent goes on without guidance") -> Iterator[None]:
    """Turns an error into a warning, once in a process for each kind. Also a decorator."""
    try:
        yield
    except Exception as error:
        level = logging.DEBUG if (consequence, type(error)) in _warned else logging.WARNING
        _warned.add((consequence, type(error)))
        _logger.log(level, "fedke: %s. %s", consequence, error, exc_info=not isinstance(error, FedkeError))


@dataclass
class Shown:
    """What one task has asked and been told. Plain lists, for hooks that keep them between processes."""

    receipts: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    held_out: bool = False


class Guide:
    """How agents reach their node, and who judges their runs. Any number of agents may share one."""

    def __init__(
        self,
        check: Callable[[str, Any], Verdict] | None = None,
        *,
        review: bool = False,
        timeout: float = 3,
        wait: float = 0,
        home: str | Path | None = None,
        folder: str | Path | None = None,
    ) -> None:
        """`check(task, answer)` judges a finished task. `wait` is the time that the node's LLM may take."""
        self.check, self.review, self.wait = check, review, wait
        self.last: Session | None = None  # The session that finished last.
        self._client: Client | None = None
        with contained("no node could be chosen, so nothing is guided or learned"):
            self._client = Client(home, timeout + wait, folder)

    def session(
        self,
        task: str,
        framework: str = "",
        tools: Sequence[str] | None = None,
        *,
        log: Callable[[], Any] | None = None,
        shown: Shown | None = None,
    ) -> "Session":
        """Starts a task, or with `shown` takes one up again. `log()` gives the run, in any known format."""
        return Session(self, task, framework, tools, log, shown)

    def report(self, outcome: Verdict, run_id: str = "") -> None:
        """A verdict that comes after the task. By default it is on the last task to finish."""
        with contained("an outcome was not reported"):
            if not (run_id := run_id or (self.last.run_id if self.last else "")):
                raise FedkeError("No run has been handed over yet.")
            if self._client and (judged := _outcome(outcome)) is not None:
                self._client.report(run_id, judged)

    def ask(self, text: str, **options: Any) -> Mapping[str, Any] | None:
        """The node's guidance, or None if it cannot be had now."""
        if not self._client:
            return None
        rest, began = _rest_of(self._client.home.folder), time.monotonic()
        if began < rest.until:
            return None
        with contained():
            answer: Mapping[str, Any] = self._client.guide(text, **options)
            return answer
        rest.until = began + (time.monotonic() - began) * (1 + _REST_FACTOR)
        return None

    def hand_over(self, run: Any, outcome: str | float | None, receipts: Sequence[str]) -> str:
        """Returns the run's id."""
        ids = self._client.hand_over(run, outcome, receipts, self.review) if self._client else ()
        return ids[-1] if ids else ""


class Session:
    """One task. Leaving its `with` block hands the run over, even if the agent raised."""

    def __init__(
        self,
        guide: Guide,
        task: str,
        framework: str,
        tools: Sequence[str] | None,
        log: Callable[[], Any] | None,
        shown: Shown | None,
    ) -> None:
        self.task, self.framework, self.tools = task, framework, tools
        self.shown = shown or Shown()
        self.guidance = ""  # For the prompt. Empty when there is none.
        self.answer: Any = None
        self.outcome: Verdict = None
        self.run_id = ""  # Known once the run is handed over.
        self._guide, self._log = guide, log or self._recorded
        self._messages: list[dict[str, Any]] = []
        self._finished = False
        if shown is None:
            with contained():
                self.guidance = self._for_task()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self.finish(completed=raised is None)

    def step(self, tool: str, arguments: Any, output: Any, failed: bool | None = None) -> str:
        """Records a call, whose arguments are a mapping or a command. Returns any guidance on its error."""
        with contained():
            call = {
                "name": tool,
                "arguments": dict(arguments) if isinstance(arguments, Mapping) else arguments,
            }
            if isinstance(output, BaseException):
                output, failed = f"{type(output).__name__}: {output}", True
            self._messages += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "content": str(output), "is_error": failed},
            ]
            return self.advise(str(output), failed)
        return ""

    def advise(self, output: str, failed: bool | None = True) -> str:
        """Guidance on a tool's error, unless this task has met that error or been given that lesson."""
        with contained():
            error = error_in(output, failed)
            # Times, line numbers and addresses differ between two showings of one error.
            kind = re.sub(r"0x[0-9a-f]+|(?<![\w'\"])\d+", "#", error)
            enough = self.shown.held_out or len(self.shown.receipts) >= _MOST_SHOWN
            if not error or enough or kind in self.shown.errors:
                return ""
            # One lesson, so that the text is either news or a repeat.
            if (answer := self._ask(error, k=1, wait=0)) is None:
                return ""
            self.shown.errors.append(kind)
            if answer["units"] and answer["units"][0] not in self.shown.units:
                return self._show(answer)
        return ""

    def finish(self, completed: bool = True) -> None:
        """Hands the run over, once. Only a completed task is checked: a crash is no verdict on a lesson."""
        if self._finished:
            return
        self._finished, outcome = True, None
        with contained("a run's outcome is unknown"):
            if self.outcome is None and completed and self._guide.check:
                self.outcome = self._guide.check(self.task, self.answer)
            outcome = _outcome(self.outcome)
        with contained("a run was not handed over"):
            self.run_id = self._guide.hand_over(self._log(), outcome, self.shown.receipts)
        self._guide.last = self

    def _for_task(self) -> str:
        if not self.task.strip() or not (answer := self._ask(self.task, wait=self._guide.wait)):
            return ""
        # A held-out task measures how agents do unaided, so its errors get no guidance either.
        self.shown.held_out = answer["held_out"]
        return self._show(answer) if answer["text"] or answer["held_out"] else ""

    def _ask(self, text: str, **options: Any) -> Mapping[str, Any] | None:
        if len(text) > _QUERY_CHARS:
            text = f"{text[: _QUERY_CHARS // 2]}\n{text[-_QUERY_CHARS // 2 :]}"
        tools = None if self.tools is None else list(self.tools)
        return self._guide.ask(text, framework=self.framework, tools=tools, **options)

    def _show(self, answer: Mapping[str, Any]) -> str:
        self.shown.receipts.append(answer["receipt"])
        self.shown.units += answer["units"]
        return str(answer["text"])

    def _recorded(self) -> Any:
        reply = [] if self.answer is None else [{"role": "assistant", "content": str(self.answer)}]
        return {"messages": [{"role": "user", "content": self.task}, *self._messages, *reply]}


@dataclass
class _Rest:
    until: float = 0


@cache
def _rest_of(home: Path) -> _Rest:
    """Shared by the process, so that a hung node does not cost each new `Guide` a time-out."""
    return _Rest()


def _outcome(verdict: Verdict) -> str | float | None:
    """A wrong one is refused here, since the node would refuse the run along with it."""
    if verdict is None or (isinstance(verdict, str) and verdict in ("success", "failure")):
        return verdict
    if isinstance(verdict, str) or not 0 <= (grade := float(verdict)) <= 1:
        raise FedkeError(
            f'A verdict is True, False, "success", "failure", 0 to 1, or None; not {verdict!r:.40}.'
        )
    return "success" if grade == 1 else grade or "failure"
