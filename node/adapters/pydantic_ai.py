"""Guides pydantic-ai: `Agent(model, capabilities=[Guided()])`."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import DeferredToolRequests, messages  # type: ignore[import-not-found]
from pydantic_ai.capabilities import AbstractCapability  # type: ignore[import-not-found]
from pydantic_ai.direct import model_request  # type: ignore[import-not-found]
from pydantic_ai.exceptions import SkipToolExecution  # type: ignore[import-not-found]

from .chat import Chat, Message, Part
from .connections import call_apart
from .containing import contained
from .session import Guide
from .wrapping import Method
from .writing import Writer, counted


@dataclass
class _Run:
    chat: Chat | None = None


@dataclass
class Guided(AbstractCapability):  # type: ignore[misc]
    """Each run of the agent is a task, whether by `run`, `run_sync`, `run_stream` or `iter`."""

    guide: Guide = field(default_factory=Guide)
    _run: _Run = field(default_factory=_Run, repr=False)  # Shared with any copy that the run makes of us.

    async def for_run(self, ctx: Any) -> "Guided":
        return replace(self, _run=_Run())

    async def wrap_run(self, ctx: Any, *, handler: Method) -> Any:
        try:
            result = await handler()
        except Exception:
            await asyncio.to_thread(self._finish, ctx.messages, None, False)
            raise
        except BaseException:  # Cancelled, so nothing more can be awaited.
            self._finish(ctx.messages, None, False)
            raise
        if not isinstance(result.output, DeferredToolRequests):  # A pause, which a later run takes up.
            await asyncio.to_thread(self._finish, result.all_messages(), result.output, True)
        return result

    async def prepare_model_request(self, ctx: Any, request_context: Any) -> Any:
        """What this hook changes is sent to the model, and is not kept in the history."""
        with contained():
            return replace(request_context, messages=await asyncio.to_thread(self._guided, request_context))
        return request_context

    async def before_tool_execute(self, ctx: Any, *, call: Any, tool_def: Any, args: Any) -> Any:
        chat = self._run.chat
        if chat and not ctx.tool_call_approved:
            reason = await asyncio.to_thread(chat.before, call.tool_call_id, call.tool_name, call.args)
            if reason:
                raise SkipToolExecution(reason)
        return args

    def _guided(self, request: Any) -> list[Any]:
        prompt = list(request.messages)
        parts = [_parts(message) for message in prompt]
        if not self._run.chat:
            tools = [tool.name for tool in request.model_request_parameters.function_tools]
            self._run.chat = Chat(self.guide, "pydantic-ai", tools, parts)
        for model in getattr(request.model, "models", [request.model]):  # A `FallbackModel` has several.
            self._run.chat.session.seen_by(_writer(model))
        for index, note in enumerate(self._run.chat.read(parts)):
            if note:
                message = prompt[index]
                prompt[index] = replace(message, parts=[*message.parts, messages.UserPromptPart(note)])
        return prompt

    @contained("a run was not handed over")
    def _finish(self, history: list[Any], answer: Any, completed: bool) -> None:
        if self._run.chat:
            self._run.chat.end([_parts(message) for message in history], answer)
            self._run.chat.session.finish(completed)


def _parts(message: Any) -> Message:
    parts = []
    # A tool may return content for the user's voice, such as a page that it fetched. No person said that.
    is_results = any(isinstance(part, messages.ToolReturnPart) for part in message.parts)
    for part in message.parts:
        if isinstance(part, messages.UserPromptPart) and not is_results:
            items = [part.content] if isinstance(part.content, str) else part.content
            parts.append(Part("user", "\n".join(item for item in items if isinstance(item, str))))
        elif isinstance(part, messages.TextPart):
            parts.append(Part("assistant", part.content))
        elif isinstance(part, messages.ToolCallPart):
            parts.append(Part("call", "", part.tool_call_id, part.tool_name, part.args))
        elif isinstance(part, messages.ToolReturnPart):
            text = part.model_response_str(wrap_if_error=False)
            failed, refused = part.outcome in ("failed", "retried") or None, part.outcome == "denied"
            parts.append(Part("result", text, part.tool_call_id, failed=failed, refused=refused))
    return parts


def _writer(model: Any) -> Writer:
    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        async def request(twin: Any) -> Any:
            async with twin:  # This opens its HTTP client again, if the agent closed that.
                asked = messages.ModelRequest.user_text_prompt(prompt, instructions=instructions)
                return await model_request(twin, [asked])

        response = call_apart(model, request)
        return counted(response.text or "", response.usage.total_tokens)

    return Writer(model.model_name, f"{model.system} {model.base_url}", ask)
