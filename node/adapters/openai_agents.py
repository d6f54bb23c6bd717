"""Guides the OpenAI Agents SDK: use `GuidedRunner()` in place of `Runner`."""

import asyncio
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import agents  # type: ignore[import-not-found]

from ...knowledge.formats.json_object import JsonObject
from ...knowledge.formats.messages import output_text
from .chat import Chat, Message, Part
from .connections import call_apart
from .containing import contained
from .session import Guide
from .writing import Writer, counted

_RAISED = "An error occurred while running the tool."  # All that the SDK tells a model by default.

_current: ContextVar["_Task | None"] = ContextVar("fedke_task", default=None)


class GuidedRunner:
    """Each run is a task, with all the agents that it hands off to. The methods are those of `Runner`."""

    def __init__(self, guide: Guide | None = None) -> None:
        self.guide = guide or Guide()

    async def run(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        with _Task(self.guide, input, options).running() as task:
            result = await agents.Runner.run(starting_agent, input, **options)
            await asyncio.to_thread(task.finish, result, True)
            return result

    def run_sync(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        with _Task(self.guide, input, options).running() as task:
            result = agents.Runner.run_sync(starting_agent, input, **options)
            task.finish(result, True)
            return result

    def run_streamed(self, starting_agent: Any, input: Any, *args: Any, **options: Any) -> Any:
        options = dict(zip(("context", "max_turns", "hooks", "run_config"), args, strict=False)) | options
        with _Task(self.guide, input, options).running() as task:
            result = agents.Runner.run_streamed(starting_agent, input, *args[4:], **options)

        def ended(loop: asyncio.Task[Any]) -> None:
            failed = loop.cancelled() or loop.exception() or result.final_output is None
            task.finish(result, bool(result.interruptions) or not failed)

        with contained("a run will not be handed over"):
            result.run_loop_task.add_done_callback(ended)
        return result


class _Task:
    def __init__(self, guide: Guide, input: Any, options: dict[str, Any]) -> None:
        """Adds itself to the `run_config` in the options, after any filter of the caller's."""
        self._guide = guide
        self.chat: Chat | None = None
        self._prompt: list[Message] = []
        self._approvals = getattr(input, "_context", None)  # Of a `RunState`, which resumes a paused run.
        given = options.get("run_config") or {}
        self._config = agents.RunConfig(**given) if isinstance(given, dict) else given
        if isinstance(given, dict):  # `Runner` then closes the model provider that it makes.
            options["run_config"] = given | {"call_model_input_filter": self._filter}
        else:
            options["run_config"] = replace(given, call_model_input_filter=self._filter)

    @contextmanager
    def running(self) -> Iterator["_Task"]:
        token = _current.set(self)
        try:
            yield self
        except BaseException as error:
            if self.chat:
                self.chat.session.interrupted = isinstance(error, KeyboardInterrupt)
            self.finish(None, False)
            raise
        finally:
            _current.reset(token)

    @contained("a run was not handed over")
    def finish(self, result: Any, completed: bool) -> None:
        if not self.chat or (result and result.interruptions):  # A pause, which a later run takes up.
            return
        # With `stop_on_first_tool`, no prompt holds the last call or its result.
        shown = {(part.kind, part.id) for message in self._prompt for part in message}
        made = list(map(_parts, result.to_input_list())) if result else []
        unshown = [message for message in made if any((p.kind, p.id) not in shown for p in message if p.id)]
        self.chat.end([*self._prompt, *unshown], result and result.final_output)
        self.chat.session.finish(completed)

    async def _filter(self, data: Any) -> Any:
        asked = data.model_data
        if callers := self._config.call_model_input_filter:
            asked = await asked if inspect.isawaitable(asked := callers(data)) else asked
        with contained():
            return replace(asked, input=await asyncio.to_thread(self._guided, data.agent, asked.input))
        return asked

    def _guided(self, agent: Any, items: list[Any]) -> list[Any]:
        self._prompt = self._with_refusals(list(map(_parts, items)))
        tools = [tool.name for tool in agent.tools]
        self.chat = self.chat or Chat(self._guide, "openai-agents", tools, self._prompt)
        self.chat.session.seen_by(_writer(self._config.model or agent.model, self._config.model_provider))
        for tool in agent.tools:
            if isinstance(tool, agents.FunctionTool) and _GUARD not in (tool.tool_input_guardrails or ()):
                tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), _GUARD]
        prompt, unsaid = [], []
        notes = self.chat.read(self._prompt)
        for item, note, following in zip(items, notes, [*self._prompt[1:], []], strict=False):
            prompt.append(item)
            unsaid += [{"role": "user", "content": note}] if note else []
            # Models refuse a message between parallel calls and their results.
            if not any(part.kind == "result" for part in following):
                prompt += unsaid
                unsaid = []
        return prompt

    def _with_refusals(self, prompt: list[Message]) -> list[Message]:
        """A person may reject a call in any words, so its result does not tell."""
        if not self._approvals:
            return prompt
        calls = [part for message in prompt for part in message if part.kind == "call"]
        rejected = {
            call.id for call in calls if self._approvals.is_tool_approved(call.tool, call.id) is False
        }
        return [[part._replace(refused=part.id in rejected) for part in message] for message in prompt]


async def _guard(data: Any) -> Any:
    """It stays on the tool, and lets through any call that is not in a guided run."""
    task, call = _current.get(), data.context
    with contained():
        # A run that resumes with a call has no chat yet, and a person has just approved that call.
        if task and task.chat:
            asked = (call.tool_call_id, call.tool_name, call.tool_arguments)
            if reason := await asyncio.to_thread(task.chat.before, *asked):
                return agents.ToolGuardrailFunctionOutput.reject_content(reason)
    return agents.ToolGuardrailFunctionOutput.allow()


_GUARD = agents.ToolInputGuardrail(_guard, "fedke")


def _parts(item: Any) -> Message:
    """An item of the Responses API. A hosted tool's call is its own result, and has no `call_id`."""
    record = JsonObject(item if isinstance(item, dict) else item.model_dump())
    kind, id_, role = record.text("type"), record.label("call_id"), record.text("role")
    if role in ("user", "assistant"):
        return [Part("user" if role == "user" else "assistant", record.prose())]
    if kind == "shell_call":
        return [
            Part("call", "", id_, "shell", {"command": "\n".join(record.child("action").texts("commands"))})
        ]
    if kind == "shell_call_output" and isinstance(record.get("output"), list):
        outputs = list(record.children("output"))
        text = "\n".join(output.text("stdout") + output.text("stderr") for output in outputs)
        failed = any(output.child("outcome").get("exit_code") != 0 for output in outputs)
        return [Part("result", text, id_, failed=failed)]
    if id_ and kind.endswith("_call"):
        arguments: Any = next(
            filter(None, map(record.get, ("arguments", "input", "action", "operation"))), {}
        )
        return [Part("call", "", id_, record.text("name") or kind.removesuffix("_call"), arguments)]
    if id_ and kind.endswith("_call_output"):
        text = output_text(record, "output")
        failed = text.startswith(_RAISED) or record.get("status") == "failed"
        return [Part("result", text, id_, failed=failed or None)]
    return []


def _writer(chosen: Any, provider: Any) -> Writer:
    """`chosen` is a model, its name, or None for the provider's default."""
    model = chosen if isinstance(chosen, agents.Model) else provider.get_model(chosen)
    url = getattr(getattr(model, "_client", model), "base_url", None)
    name = str(getattr(model, "model", ""))
    routed_to = name.rpartition("/")[0]  # As in litellm's `anthropic/claude-sonnet-4-5`.

    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        def request(twin: Any) -> Any:
            settings, untraced = agents.ModelSettings(), agents.ModelTracing.DISABLED
            alone = {"previous_response_id": None, "conversation_id": None, "prompt": None}
            return twin.get_response(instructions, prompt, settings, [], None, [], untraced, **alone)

        response = call_apart(model, request)
        text = "".join(agents.ItemHelpers.extract_last_text(item) or "" for item in response.output)
        return counted(text, response.usage.total_tokens)

    return Writer(name, f"{type(model).__name__} {url} {routed_to}", ask)
