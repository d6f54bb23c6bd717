"""Guides LangGraph: `create_agent` in place of LangChain's, or `GuidedGraph` for a graph of your own."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain import agents  # type: ignore[import-not-found]
from langchain.agents.middleware import AgentMiddleware  # type: ignore[import-not-found]
from langchain_core.callbacks import BaseCallbackHandler  # type: ignore[import-not-found]
from langchain_core.language_models import BaseChatModel  # type: ignore[import-not-found]
from langchain_core.messages import ToolMessage, convert_to_messages  # type: ignore[import-not-found]
from langchain_core.runnables import RunnableBinding  # type: ignore[import-not-found]
from langgraph.config import get_config  # type: ignore[import-not-found]
from langgraph.errors import GraphBubbleUp  # type: ignore[import-not-found]

from .chat import Chat, Message, Part
from .containing import contained
from .session import Guide
from .wrapping import Method, followed_by
from .writing import Writer, as_messages, counted

_REJECTED = "User rejected the tool call"  # How `HumanInTheLoopMiddleware` opens a refusal.
_ENDPOINTS = ("openai_api_base", "azure_endpoint", "anthropic_api_url", "base_url", "endpoint_url")


def create_agent(
    *args: Any, guide: Guide | None = None, middleware: Sequence[Any] = (), **options: Any
) -> Any:
    """Takes what `langchain.agents.create_agent` does. Each `invoke` or `stream` is a task."""
    guided = GuidedGraph(guide)
    # Last, so that it sees the model and the messages that the other middleware settled on.
    return guided.attach(agents.create_agent(*args, middleware=[*middleware, guided], **options))


class GuidedGraph(AgentMiddleware):  # type: ignore[misc]
    """Ask the model through `invoke`, give `wrap_tool_call` to the `ToolNode`, and `attach` the graph."""

    def __init__(self, guide: Guide | None = None) -> None:
        self.guide = guide or Guide()
        self._runs = _Runs()

    def attach(self, graph: Any) -> Any:
        """Returns a copy of the compiled graph, which tells us where each of its runs starts and ends."""
        return graph.with_config(callbacks=[self._runs])

    def invoke(self, model: Any, messages: Sequence[Any]) -> Any:
        reply = model.invoke(self._with_guidance(model, messages, _bound_tools(model)))
        self._note([reply])
        return reply

    async def ainvoke(self, model: Any, messages: Sequence[Any]) -> Any:
        prompt = await asyncio.to_thread(self._with_guidance, model, messages, _bound_tools(model))
        reply = await model.ainvoke(prompt)
        self._note([reply])
        return reply

    def wrap_model_call(self, request: Any, handler: Method) -> Any:
        prompt = self._with_guidance(request.model, request.messages, request.tools)
        response = handler(request.override(messages=prompt))
        self._note(response.result)
        return response

    async def awrap_model_call(self, request: Any, handler: Method) -> Any:
        prompt = await asyncio.to_thread(self._with_guidance, request.model, request.messages, request.tools)
        response = await handler(request.override(messages=prompt))
        self._note(response.result)
        return response

    def wrap_tool_call(self, request: Any, handler: Method) -> Any:
        return self._refusal(request.tool_call) or handler(request)

    async def awrap_tool_call(self, request: Any, handler: Method) -> Any:
        return await asyncio.to_thread(self._refusal, request.tool_call) or await handler(request)

    def _with_guidance(self, model: Any, messages: Sequence[Any], tools: Sequence[Any]) -> Sequence[Any]:
        with contained():
            run, prompt = self._runs.current(), convert_to_messages(messages)
            run.messages = [_parts(message) for message in prompt]
            run.chat = run.chat or Chat(self.guide, "langgraph", list(map(_name, tools)), run.messages)
            while isinstance(model, RunnableBinding):  # As `bind_tools` returns.
                model = model.bound
            if isinstance(model, BaseChatModel):  # A chain that holds one would not take the node's prompt.
                run.chat.session.seen_by(_writer(model))
            for index, note in enumerate(run.chat.read(run.messages)):
                if note:
                    content = followed_by(prompt[index].content, note)
                    prompt[index] = prompt[index].model_copy(update={"content": content})
            return list(prompt)
        return messages

    @contained()
    def _note(self, replies: Sequence[Any]) -> None:
        run = self._runs.current()
        for reply in replies:
            if getattr(reply, "type", "") in ("ai", "tool"):
                run.messages.append(_parts(reply))
                run.answer = reply.text
            else:  # From `with_structured_output`.
                run.answer = reply

    def _refusal(self, call: Any) -> Any:
        with contained():
            # A run that resumes with a call has no chat yet, and a person has just approved that call.
            chat = self._runs.current().chat
            if chat and (reason := chat.before(call["id"], call["name"], call["args"])):
                return ToolMessage(reason, tool_call_id=call["id"], name=call["name"], status="error")
        return None


@dataclass
class _Run:
    id: UUID
    chat: Chat | None = None
    messages: list[Message] = field(default_factory=list)  # The last prompt, and the reply to it.
    answer: Any = None
    is_saved: bool = False  # By a checkpointer, without which it cannot pause.


class _Runs(BaseCallbackHandler):  # type: ignore[misc]
    """Middleware hears of no crash, so the graph's callbacks mark the end of a task."""

    def __init__(self) -> None:
        self._by_chain: dict[UUID, _Run] = {}  # The graph and each node of it that is running.

    def current(self) -> _Run:
        config = get_config()
        chain = getattr(config.get("callbacks"), "parent_run_id", None)
        if chain not in self._by_chain:
            raise LookupError("This graph did not come from `GuidedGraph.attach`.")
        run = self._by_chain[chain]
        run.is_saved = "thread_id" in config["configurable"]
        return run

    def on_chain_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any) -> None:
        self._by_chain[run_id] = self._by_chain.get(parent_run_id or run_id) or _Run(run_id)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        run = self._by_chain.pop(run_id, None)
        if run and run.id == run_id and run.chat:
            state = outputs if isinstance(outputs, dict) else {}
            with contained():
                # No prompt holds the last results, if a limit or a tool with `return_direct` ended the run.
                answered = {part.id for message in run.messages for part in message if part.kind == "result"}
                awaited = {part.id for message in run.messages for part in message} - answered
                for message in state.get("messages", ()):
                    if getattr(message, "tool_call_id", None) in awaited:
                        run.messages.append(_parts(message))
                        run.answer = message.text
            run.chat.end(run.messages, state.get("structured_response", run.answer))
            if not (
                run.is_saved and run.chat.awaits_a_result
            ):  # That is a pause, which a later run takes up.
                run.chat.session.finish()

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        run = self._by_chain.pop(run_id, None)
        if run and run.id == run_id and run.chat and not isinstance(error, GraphBubbleUp):  # That is a pause.
            run.chat.session.interrupted = isinstance(error, KeyboardInterrupt)
            run.chat.end(run.messages, None)
            run.chat.session.finish(completed=False)


def _parts(message: Any) -> Message:
    text = str(message.text)
    if message.type == "human":
        return [Part("summary" if "lc_source" in message.additional_kwargs else "user", text)]
    if message.type == "tool":
        failed = message.status == "error" or None
        return [Part("result", text, message.tool_call_id, failed=failed, refused=text.startswith(_REJECTED))]
    if message.type == "ai":
        calls = [Part("call", "", call["id"], call["name"], call["args"]) for call in message.tool_calls]
        return [Part("assistant", text), *calls]
    return []


def _name(tool: Any) -> str:
    if isinstance(tool, dict):
        return str(tool.get("function", tool).get("name") or tool.get("type", ""))
    return str(tool.name)


def _bound_tools(model: Any) -> Sequence[Any]:
    return getattr(model, "kwargs", {}).get("tools") or ()


def _writer(model: Any) -> Writer:
    name = getattr(model, "model_name", "") or getattr(model, "model", "") or getattr(model, "model_id", "")
    provider = (type(model).__name__, [getattr(model, field, None) for field in _ENDPOINTS])

    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        unwatched = model.model_copy(update={"callbacks": None})  # Those count the agent's tokens.
        reply = unwatched.invoke(as_messages(instructions, prompt))
        return counted(str(reply.text), (reply.usage_metadata or {}).get("total_tokens"))

    return Writer(str(name), str(provider), ask)
