"""Guides a smolagents agent: `attach(agent)`, then `agent.run(task)` as before."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from smolagents import ActionStep, ChatMessage, FinalAnswerStep, MessageRole, RunResult  # type: ignore[import-not-found]

from .session import Guide, Session, contained
from .wrapping import Method, around


def attach(agent: Any, guide: Guide | None = None) -> Guide:
    """For a `CodeAgent` or a `ToolCallingAgent`. Each `run` is a task."""
    guide = guide or Guide()
    current: _Task | None = None

    @contextmanager
    def running(task: str) -> Iterator[Session]:
        nonlocal current
        current = ours = _Task(agent, guide, task)
        try:
            with ours.session as session:
                yield session
        finally:
            if current is ours:  # An abandoned stream may be closed during a later task.
                current = None

    def streamed(run: Method, task: str, *args: Any, **kwargs: Any) -> Iterator[Any]:
        with running(task) as session:
            for event in run(task, True, *args, **kwargs):
                if isinstance(event, FinalAnswerStep):
                    session.answer = event.output
                    session.finish()  # A reader may stop here, and never exhaust the stream.
                yield event

    @around(agent, "run")
    def _run(run: Method, task: str, stream: bool = False, *args: Any, **kwargs: Any) -> Any:
        if stream:
            return streamed(run, task, *args, **kwargs)
        with running(task) as session:
            result = run(task, False, *args, **kwargs)
            session.answer = result.output if isinstance(result, RunResult) else result
            return result

    @around(agent, "write_memory_to_messages")
    def _write(write: Method, summary_mode: bool = False) -> Any:
        messages = write(summary_mode=summary_mode)
        with contained():
            if current and not summary_mode:
                return current.with_guidance(messages)
        return messages

    return guide


class _Task:
    """Guidance is added to each prompt and never to the agent's memory, so the next task has none of it."""

    def __init__(self, agent: Any, guide: Guide, task: str) -> None:
        self._agent = agent
        self._earlier: list[Any] = []  # Steps of other tasks, which `reset=False` keeps.
        tools = None
        with contained():
            self._earlier = list(agent.memory.steps)
            interpreter = ["python_interpreter"] if hasattr(agent, "python_executor") else []
            tools = [*interpreter, *agent.tools, *agent.managed_agents]
        self.session = guide.session(task, "smolagents", tools, log=self._log)
        self._unsaid = self.session.guidance
        self._notes: list[tuple[int, str]] = []  # Each keeps its place, so that cached prompts stay valid.

    def with_guidance(self, messages: list[Any]) -> list[Any]:
        errors = (str(step.error) for step in self._steps()[-1:] if step.error)
        news = [self._unsaid, *map(self.session.advise, errors)]
        self._unsaid = ""
        self._notes += [(len(messages), text) for text in news if text]
        messages = list(messages)
        for place, text in reversed(self._notes):
            messages.insert(place, ChatMessage(MessageRole.USER, [{"type": "text", "text": text}]))
        return messages

    def _steps(self) -> list[Any]:
        earlier = set(map(id, self._earlier))
        return [s for s in self._agent.memory.steps if isinstance(s, ActionStep) and id(s) not in earlier]

    def _log(self) -> Any:
        steps = [
            replace(s, model_input_messages=None, observations_images=None).dict() for s in self._steps()
        ]
        return {"output": self.session.answer, "state": None, "steps": [{"task": self.session.task}, *steps]}
