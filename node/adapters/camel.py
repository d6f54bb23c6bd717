"""Guides CAMEL and OWL: `attach(agent)` for an agent or a worker, `guided(society)` for role play."""

import asyncio
import copy
import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from camel.agents import chat_agent  # type: ignore[import-not-found]

from .calls import action_of
from .containing import contained
from .session import Guide, Session
from .wrapping import Method, around, followed_by
from .writing import Writer, as_messages, reply_of

_WORKER_TASK = re.compile(
    r"the content of the task that you need to do(?: is)?:\n+=+\n(.*?)\n={30}\n", re.DOTALL
)
# What CAMEL puts before a tool's exception. It quotes the arguments, which belong in no lesson.
_RAISED = re.compile(
    r"(?:Tool execution failed: |Error executing (?:async )?tool '[^']*': )+"
    r"(?:Execution of function \S+ failed with .*?\. Error: )?",
    re.DOTALL,
)
# Settings of the agent's model that would keep it from answering in plain text.
_NOT_FOR_WRITING = {"stream", "stream_options", "tools", "tool_choice", "response_format", "stop"}


def attach(agent: Any, guide: Guide | None = None) -> Guide:
    """Each `step` or `astep` of a `ChatAgent` is a task. Its clones, as in a `Workforce`, are guided too."""
    return _Attachment(agent, guide or Guide()).guide


@contextmanager
def guided(society: Any, guide: Guide | None = None) -> Iterator[Session]:
    """All that the assistant of a `RolePlaying` or an `OwlRolePlaying` does in the block is one task."""
    attachment = _Attachment(society.assistant_agent, guide or Guide(), each_step=False)
    with attachment.running(attachment.begin(str(society.task_prompt))) as session:
        yield session


class _Attachment:
    def __init__(self, agent: Any, guide: Guide, each_step: bool = True) -> None:
        self._agent, self.guide = agent, guide
        self._task: _Task | None = None
        self._last: Session | None = None
        self._each_step = each_step
        agent.model_backend = copy.copy(agent.model_backend)  # Other agents may share it.
        around(agent.model_backend, "run")(self._ask_model)
        around(agent.model_backend, "arun")(self._ask_model_async)
        around(agent, "update_memory")(self._remember)
        for name in ("execute_tool", "execute_tool_from_stream_data"):
            around(agent, f"_{name}")(self._execute)
            around(agent, f"_a{name}")(self._aexecute)
        around(agent, "step")(self._step)
        around(agent, "astep")(self._astep)
        around(agent, "clone")(self._clone)

    def begin(self, message: Any) -> "_Task":
        text, tools, found = "", None, None
        with contained():
            text = getattr(message, "content", message)
            text = found[1] if (found := _WORKER_TASK.search(text)) else text
            tools = [*self._agent.tool_dict, *self._agent._external_tool_schemas]
        task = _Task(self.guide, text, tools, self._last)
        self._last = task.session
        if found:  # A workforce's planner wrote it, and no person.
            task.session.teammate = False
        return task

    @contextmanager
    def running(self, task: "_Task") -> Iterator[Session]:
        self._task = task
        try:
            with task.session:
                yield task.session
        finally:
            self._task = None

    def _step(self, step: Method, input_message: Any, *args: Any, **kwargs: Any) -> Any:
        def streamed() -> Iterator[Any]:
            with self.running(self.begin(input_message)):
                yield from step(input_message, *args, **kwargs)

        if self._task or not self._each_step:
            return step(input_message, *args, **kwargs)
        if self._streams():
            return chat_agent.StreamingChatAgentResponse(streamed())
        with self.running(self.begin(input_message)):
            return step(input_message, *args, **kwargs)

    async def _astep(self, astep: Method, input_message: Any, *args: Any, **kwargs: Any) -> Any:
        async def streamed() -> AsyncIterator[Any]:
            with self.running(await asyncio.to_thread(self.begin, input_message)):
                async for response in await astep(input_message, *args, **kwargs):
                    yield response

        if self._task or not self._each_step:
            return await astep(input_message, *args, **kwargs)
        if self._streams():
            return chat_agent.AsyncStreamingChatAgentResponse(streamed())
        with self.running(await asyncio.to_thread(self.begin, input_message)):
            return await astep(input_message, *args, **kwargs)

    def _streams(self) -> bool:
        return bool(self._agent.model_backend.model_config_dict.get("stream"))

    def _clone(self, clone: Method, *args: Any, **kwargs: Any) -> Any:
        twin = clone(*args, **kwargs)
        with contained():
            _Attachment(twin, self.guide, self._each_step)
        return twin

    def _remember(self, update: Method, message: Any, role: Any, *args: Any, **kwargs: Any) -> Any:
        with contained():
            if self._task:
                self._task.record(message.to_openai_message(role), getattr(message, "result", None))
        return update(message, role, *args, **kwargs)

    def _execute(self, execute: Method, call: Any) -> Any:
        return self._refusal(call) or execute(call)

    async def _aexecute(self, aexecute: Method, call: Any) -> Any:
        return await asyncio.to_thread(self._refusal, call) or await aexecute(call)

    def _refusal(self, call: Any) -> Any:
        """CAMEL's record of the call, if a rule stops it. A streamed call is a mapping."""
        with contained():
            if isinstance(call, dict):
                tool, id_, extra = call["function"]["name"], call["id"], call.get("extra_content")
                arguments = json.loads(call["function"]["arguments"])
            else:
                tool, id_, extra, arguments = call.tool_name, call.tool_call_id, call.extra_content, call.args
            if self._task and (reason := self._task.session.before(tool, arguments)):
                return self._agent._record_tool_calling(tool, arguments, reason, id_, extra_content=extra)
        return None

    def _ask_model(self, run: Method, messages: list[Any], *args: Any, **kwargs: Any) -> Any:
        return run(self._with_guidance(messages), *args, **kwargs)

    async def _ask_model_async(self, arun: Method, messages: list[Any], *args: Any, **kwargs: Any) -> Any:
        return await arun(await asyncio.to_thread(self._with_guidance, messages), *args, **kwargs)

    def _with_guidance(self, messages: list[Any]) -> list[Any]:
        with contained():
            if self._task:
                for model in self._agent.model_backend.models:  # It may take turns between several.
                    self._task.session.seen_by(_writer(model))
                return self._task.with_guidance(messages)
        return messages


class _Task:
    """Guidance is added to each prompt and never to the agent's memory, so the next task has none of it."""

    def __init__(self, guide: Guide, text: str, tools: list[str] | None, after: Session | None) -> None:
        self.session = guide.session(text, "camel", tools, log=self._log, after=after)
        self._prompt: Any = None  # The first message from the user, which the task's guidance follows.
        self._calls: dict[str, dict[str, Any]] = {}  # By id, as are the next two.
        self._unasked: dict[str, tuple[str, bool | None, str]] = {}
        self._notes: dict[str, str] = {}
        self._done: list[dict[str, Any]] = []

    def record(self, message: dict[str, Any], result: Any) -> None:
        if message["role"] == "user":
            self._prompt = self._prompt or message["content"]
        elif message["role"] == "tool":
            id_, (output, failed) = message["tool_call_id"], _read(message["content"], result)
            call = self._calls.get(id_, {})
            self._done.append(call | {"result": output})
            self._unasked[id_] = (
                output,
                failed,
                action_of(call.get("tool_name", ""), call.get("args")).command,
            )
        elif calls := message.get("tool_calls"):
            for call in calls:
                function = call["function"]
                self._calls[call["id"]] = {"tool_name": function["name"], "args": function["arguments"]}
        elif message["role"] == "assistant":
            self.session.answer = message["content"]

    def with_guidance(self, messages: list[Any]) -> list[Any]:
        unasked, self._unasked = self._unasked, {}
        self._notes |= {id_: self.session.advise(*result) for id_, result in unasked.items()}
        notes = [self._notes.get(message.get("tool_call_id"), "") for message in messages]
        prompts = [index for index, message in enumerate(messages) if message.get("content") == self._prompt]
        if prompts:  # An earlier task may have had the same words.
            notes[prompts[-1]] = self.session.guidance
        return [_followed_by(message, note) for message, note in zip(messages, notes, strict=True)]

    def _log(self) -> Any:
        # OWL's layout for results, in which a score that is no boolean means ungraded.
        graded = {"question": self.session.task, "model_answer": self.session.answer, "score": None}
        return graded | {"history": [{"tool_calls": self._done}]}


def _read(content: str, result: Any) -> tuple[str, bool | None]:
    """A tool's output, and True if it raised. Tools that catch their own errors only say so in words."""
    if isinstance(result, dict) and result.keys() == {"error"}:
        return f"Error: {_RAISED.sub('', str(result['error']), count=1)}", True
    if raised := _RAISED.match(content):
        return f"Error: {content[raised.end() :]}", True
    return content, None


def _followed_by(message: dict[str, Any], note: str) -> dict[str, Any]:
    return message | {"content": followed_by(message["content"], note)} if note else message


def _writer(model: Any) -> Writer:
    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        plain = copy.copy(model)
        settings = model.model_config_dict.items()
        plain.model_config_dict = {name: value for name, value in settings if name not in _NOT_FOR_WRITING}
        return reply_of(plain.run(as_messages(instructions, prompt)))

    return Writer(str(model.model_type), f"{type(model).__name__} {model._url}", ask)
