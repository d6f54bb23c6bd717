"""Assembles a trajectory from a log's prompts, calls and results, in the order that they were written."""

import hashlib
import json
from collections import deque
from dataclasses import replace
from typing import Any

from ..model.trajectory import Outcome, Prelude, Step, Trajectory, Turn
from .documents import MAX_CHARACTERS, embedded
from .json_object import Fault, as_text
from .outputs import Output, unwrap
from .refusals import is_refusal, typed_with
from .tools import final_answer, polled, tidy, typed_action

_ENCODER = json.JSONEncoder(check_circular=False)
_ENTRY_COST = 200  # Roughly the bytes that an empty step takes, so that millions of them count as large.


class RunBuilder:
    def __init__(self, format: str, framework: str = "") -> None:
        self.format = format
        self.framework = framework
        self.task = ""
        self.answer = ""
        self.outcome: Outcome = "unknown"
        self.run_id = ""
        self.folder = ""
        self.visited: set[str] = set()
        self.instance = ""
        self.steps: list[Step] = []
        self.last_reply = ""  # Empty while the agent is still at work.
        self.repository: tuple[str, ...] = ()
        self.teammate = False
        self.prelude: Prelude | None = None
        self._turns: list[Turn] = []
        self._unlisted: list[tuple[int, Step]] = []
        self._said: list[str] = []  # Since the last call or prompt: the thought behind the next call.
        self._earlier_reply = ""  # Still the answer, if all that follows it is the user's goodbye.
        self._by_id: dict[str, deque[int]] = {}
        self._latest: deque[int] = deque()  # The calls of the agent's last turn, for results without an id.
        self._running: dict[str, int] = {}  # Commands that have not ended, by what they are polled by.
        self._earlier_output: dict[int, list[str]] = {}  # Of those: what came before their latest result.
        self._answered = False
        self._size = 0

    def __bool__(self) -> bool:
        return bool(self.task or self.steps or self._unlisted)

    def user(self, text: str) -> None:
        if not text.strip():
            return
        text = self._kept(text).strip()
        if self.task or self.steps:
            self._turns.append(Turn(text, len(self.steps), self.last_reply))
        else:
            self.task = text
        self._said.clear()
        self._answered = True
        self.last_reply, self._earlier_reply = "", self.last_reply or self._earlier_reply

    def think(self, text: str) -> None:
        if text and not text.isspace():
            self._said.append(self._kept(text).strip())

    def say(self, text: str) -> None:
        """The agent's words: a thought if a call follows, and its answer if none does."""
        self.think(text)
        self.last_reply = tidy(text).strip() or self.last_reply

    def call(self, tool: str, arguments: Any = None, *, action: str = "", call_id: str = "") -> None:
        if self._answered:
            self._latest.clear()
            self._answered = False
        step = self._step(tool, arguments, action)
        # A poll is no step: what it brings back is the rest of the slow command's own result.
        index = self._running.get(polled(tool, step.arguments)) if self._running else None
        if index is None:
            index = len(self.steps)
            self.steps.append(step)
        self._latest.append(index)
        if call_id:
            self._by_id.setdefault(call_id, deque()).append(index)
        self.last_reply = final_answer(step)

    def result(
        self, text: str, failed: bool | None = None, *, call_id: str = "", refused: bool = False
    ) -> None:
        """What came back from the call with this id, or else from the last turn's first unanswered call."""
        self._answered = True
        waiting = self._by_id.get(call_id) if call_id and self._by_id else self._latest
        if not waiting:
            if failed and not self.has_call(call_id):
                self.unlisted_failure(text)
            return
        index = waiting.popleft()
        step, output = self.steps[index], unwrap(self._kept(text))
        if step.observation:
            self._earlier_output.setdefault(index, []).append(step.observation)
        if step.failed is not None and output.failed is None:  # Polled again after it had ended.
            failed = step.failed
        if output.running:
            self._running[output.running] = index
        self.steps[index] = step = _observed(step, output, failed, refused)
        if step.refused:
            self.aside(typed_with(output.text))

    def aside(self, text: str) -> None:
        """The person's words inside a result. Other calls of the same turn may still await theirs."""
        turn = Turn(self._kept(text).strip(), len(self.steps))
        if turn.text and turn not in self._turns[-1:]:  # One refusal may be given for several calls.
            self._turns.append(turn)

    def has_call(self, call_id: str) -> bool:
        return call_id in self._by_id

    def step(self, tool: str, arguments: Any, text: str, failed: bool | None, *, action: str = "") -> None:
        """A call and its result, where the log keeps them together."""
        self._answered = True
        self.call(tool, arguments, action=action)
        self.result(text, failed)

    def batch(self, calls: list[tuple[str, Any]], text: str, failed: bool | None, owner: int = -1) -> None:
        """Calls that were made together and share one result, which goes to the `owner`: the last."""
        for index, (tool, arguments) in enumerate(calls):
            owns = index == owner % len(calls)
            self.step(tool, arguments, text if owns else "", failed if owns else None)

    def unlisted_failure(self, error: str, tool: str = "", arguments: Any = None) -> None:
        attempt = _observed(self._step(tool, arguments, ""), unwrap(self._kept(error)), True, False)
        self._unlisted.append((len(self.steps), attempt))
        self.last_reply = ""

    def build(self) -> Trajectory:
        task, steps = tidy(self.task).strip(), list(self.steps)
        for index, earlier in self._earlier_output.items():
            whole = "\n".join([*earlier, steps[index].observation]).rstrip()
            steps[index] = replace(steps[index], observation=whole)
        return Trajectory(
            format=self.format,
            task=task,
            steps=tuple(steps),
            outcome=self.outcome,
            framework=self.framework,
            answer=tidy(self.answer).strip() or self.last_reply or self._earlier_reply,
            turns=tuple(self._turns),
            run_id=self.run_id or content_id(task, steps),
            folder=self.folder,
            visited=tuple(sorted(self.visited - {"", self.folder})),
            instance=self.instance,
            unlisted=tuple(self._unlisted),
            repository=self.repository,
            teammate=self.teammate,
            prelude=self.prelude,
        )

    def _step(self, tool: str, arguments: Any, action: str) -> Step:
        self._count(_size_of(arguments))
        decoded = embedded(arguments)
        if isinstance(decoded, dict):
            action = action or typed_action(tool, decoded)
        else:
            action, decoded = action or as_text(arguments), {}
        thought = "\n".join(self._said)
        self._said.clear()
        return Step(tool=tool, arguments=decoded, action=self._kept(action).strip(), thought=thought)

    def _kept(self, text: str) -> str:
        self._count(len(text))
        return tidy(text)

    def _count(self, characters: int) -> None:
        self._size += characters + _ENTRY_COST
        if self._size > MAX_CHARACTERS:
            raise run_too_large()


def _observed(step: Step, output: Output, flagged: bool | None, refused: bool) -> Step:
    failed = output.failed if flagged is None else flagged or bool(output.failed)
    refused = refused or (failed is not False and not output.exited and is_refusal(output.text))
    if refused:
        failed = True
    return Step(step.tool, step.arguments, step.action, output.text, failed, step.thought, refused)


def _size_of(value: Any) -> int:
    """Roughly its length as JSON, without the cost of writing that."""
    if isinstance(value, dict):
        return sum(len(item) if isinstance(item, str) else len(repr(item)) for item in value.values())
    return len(as_text(value))


def run_too_large() -> Fault:
    return Fault(f"too large: one run is over {MAX_CHARACTERS // 10**6} MB; split it into tasks")


def content_id(task: str, steps: list[Step]) -> str:
    """An id for a run whose log gives it none."""
    digest = hashlib.sha256(task.encode())
    for step in steps:
        digest.update(_ENCODER.encode([step.tool, step.arguments, step.action, step.observation]).encode())
    return digest.hexdigest()[:32]
