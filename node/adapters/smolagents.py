"""Guides a smolagents agent: `attach(agent)`, then `agent.run(task)` as before."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from smolagents import ActionStep, ChatMessage, FinalAnswerStep, LocalPythonExecutor, MessageRole, RunResult  # type: ignore[import-not-found]

from .calls import action_of
from .containing import contained
from .session import Guide, Session, joined
from .wrapping import Method, around
from .writing import Writer, counted

# These run in the agent's own process, where a second request would slow or corrupt the next task's.
_LOCAL_MODELS = {"TransformersModel", "VLLMModel", "MLXModel"}


def attach(agent: Any, guide: Guide | None = None) -> Guide:
    """For a `CodeAgent` or a `ToolCallingAgent`. Each `run` is a task."""
    guide = guide or Guide()
    current: _Task | None = None
    last: Session | None = None

    @contextmanager
    def running(task: str, args: Any, kwargs: Any) -> Iterator[Session]:
        nonlocal current, last
        resets = args[0] if args else kwargs.get("reset", True)
        current = ours = _Task(agent, guide, task, None if resets else last)
        last = ours.session
        try:
            with ours.session as session:
                yield session
        finally:
            if current is ours:  # An abandoned stream may be closed during a later task.
                current = None

    def streamed(run: Method, task: str, *args: Any, **kwargs: Any) -> Iterator[Any]:
        with running(task, args, kwargs) as session:
            for event in run(task, True, *args, **kwargs):
                if isinstance(event, FinalAnswerStep):
                    session.answer = event.output
                    session.finish()  # A reader may stop here, and never exhaust the stream.
                yield event

    @around(agent, "run")
    def _run(run: Method, task: str, stream: bool = False, *args: Any, **kwargs: Any) -> Any:
        if stream:
            return streamed(run, task, *args, **kwargs)
        with running(task, args, kwargs) as session:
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

    def _call(execute: Method, tool_name: str, arguments: Any) -> Any:
        return current.call(execute, tool_name, arguments) if current else execute(tool_name, arguments)

    def _send(send: Method, tools: dict[str, Any]) -> Any:
        return send({name: current.guarded(name, tool) for name, tool in tools.items()} if current else tools)

    if hasattr(agent, "execute_tool_call"):
        around(agent, "execute_tool_call")(_call)
    elif isinstance(getattr(agent, "python_executor", None), LocalPythonExecutor):  # Others get source code.
        around(agent.python_executor, "send_tools")(_send)
    return guide


class _Task:
    """Guidance is added to each prompt and never to the agent's memory, so the next task has none of it."""

    def __init__(self, agent: Any, guide: Guide, task: str, after: Session | None) -> None:
        self._agent = agent
        self._earlier: list[Any] = []  # Steps of other tasks, which `reset=False` keeps.
        tools = None
        with contained():
            self._earlier = list(agent.memory.steps)
            interpreter = ["python_interpreter"] if hasattr(agent, "python_executor") else []
            tools = [*interpreter, *agent.tools, *agent.managed_agents]
        self.session = guide.session(task, "smolagents", tools, log=self._log, after=after)
        self._unsaid = [self.session.guidance]
        self._notes: list[tuple[int, str]] = []  # Each keeps its place, so that cached prompts stay valid.
        self._read = 0  # Steps of code whose results the node has been shown.
        self._command = ""  # The last that the step's code gave to a tool.
        with contained():
            if _LOCAL_MODELS.isdisjoint(kind.__name__ for kind in type(agent.model).__mro__):
                self.session.seen_by(_writer(agent.model))

    def call(self, execute: Method, tool: str, arguments: Any) -> Any:
        """A call by a `ToolCallingAgent`."""
        if tool == "final_answer":
            return execute(tool, arguments)
        if refusal := self.session.before(tool, arguments):
            return refusal
        command = action_of(tool, arguments).command
        try:
            output = execute(tool, arguments)
        except Exception as error:
            # smolagents' own message quotes the arguments, and its cause is what the tool said.
            cause = error.__cause__ or error
            self._unsaid.append(self.session.advise(f"{type(cause).__name__}: {cause}", True, command))
            raise
        with contained():
            self._unsaid.append(self.session.advise(str(output), None, command))
        return output

    def guarded(self, name: str, tool: Any) -> Any:
        """The tool as a `CodeAgent`'s code is given it."""

        def called(*args: Any, **kwargs: Any) -> Any:
            arguments = dict(zip(tool.inputs, args, strict=False)) | kwargs
            if refusal := self.session.before(name, arguments):
                raise PermissionError(refusal)  # The rest of the code must not go on as if it had run.
            self._command = action_of(name, arguments).command
            return tool(*args, **kwargs)

        return tool if name == "final_answer" else called

    def with_guidance(self, messages: list[Any]) -> list[Any]:
        if hasattr(self._agent, "python_executor"):
            steps = self._steps()
            for step in steps[self._read :]:
                output = joined(step.observations or "", str(step.error or ""))
                self._unsaid.append(self.session.advise(output, bool(step.error) or None, self._command))
            self._read, self._command = len(steps), ""
        if news := joined(*self._unsaid):
            self._notes.append((len(messages), news))
        self._unsaid = []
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


def _writer(model: Any) -> Writer:
    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        texts = {MessageRole.SYSTEM: instructions, MessageRole.USER: prompt}
        reply = model.generate(
            [ChatMessage(role, [{"type": "text", "text": t}]) for role, t in texts.items()]
        )
        return counted(reply.content or "", reply.token_usage and reply.token_usage.total_tokens)

    client = getattr(model, "client_kwargs", {})
    routing = [getattr(model, "api_base", None), *map(client.get, ("base_url", "azure_endpoint", "provider"))]
    return Writer(str(model.model_id), f"{type(model).__name__} {routing}", ask)
