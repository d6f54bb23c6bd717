"""Guides an OpenHands agent: use `GuidedConversation` in place of `Conversation`."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from openhands.sdk import LocalConversation, Message, TextContent  # type: ignore[import-not-found]
from openhands.sdk.conversation import ConversationExecutionStatus, get_agent_final_response  # type: ignore[import-not-found]
from openhands.sdk.event import ActionEvent, AgentErrorEvent, Condensation, MessageEvent, ObservationEvent  # type: ignore[import-not-found]

from .calls import action_of
from .containing import contained
from .session import Guide, Session, joined
from .writing import Writer, reply_of

_SENDER = "fedke"
_UNFINISHED = (ConversationExecutionStatus.PAUSED, ConversationExecutionStatus.WAITING_FOR_CONFIRMATION)
_STILL_RUNNING = -1  # The exit code of a command that has not returned.


class GuidedConversation(LocalConversation):  # type: ignore[misc]
    """A task lasts from a user's message until the agent stops. A pause or a confirmation does not end it."""

    _session: Session | None = None  # `close` can be called on a conversation that was never made.

    def __init__(
        self, agent: Any, workspace: Any = "workspace/project", *, guide: Guide | None = None, **options: Any
    ) -> None:
        self.guide = guide or Guide()
        self._unsaid: list[str] = []
        self._commands: dict[str, str] = {}  # Of the calls that await their results.
        self._last: Session | None = None
        callbacks = [*(options.pop("callbacks", None) or ()), self._observe]
        super().__init__(agent, workspace, callbacks=callbacks, **options)

    def run(self) -> None:
        self._begin()
        with self._ending():
            super().run()

    async def arun(self) -> None:
        await asyncio.to_thread(self._begin)
        with self._ending():
            await super().arun()

    def close(self) -> None:
        self._end(completed=False)
        super().close()

    @contained()
    def _begin(self) -> None:
        if self._session or self.state.execution_status == ConversationExecutionStatus.FINISHED:
            return
        events = self.state.active_branch()
        if not (prompts := _latest_prompts(events)):
            return
        start, tools = events.index(prompts[0]), None
        with suppress(RuntimeError):  # A resumed agent has no tools until it runs.
            tools = list(self.agent.tools_map)
        task = "\n\n".join(_text(prompt.llm_message.content) for prompt in prompts)

        def log() -> Any:
            work = [e.model_dump(mode="json") for e in self.state.active_branch()[start:] if e not in prompts]
            opening = {"kind": "MessageEvent", "source": "user", "llm_message": {"content": task}}
            named = {"id": prompts[0].id, "timestamp": prompts[0].timestamp}  # The run's id comes from these.
            # In the evaluation's layout a later message from the user is a follow-up, and starts no task.
            return {"instance_id": "", "history": [opening | named, *work]}

        self._session = self._last = self.guide.session(
            task, "openhands", tools, log=log, after=self._last, workspace=self.workspace.working_dir
        )
        with self.state:
            if stale := {event.id for event in self.state.view.events if _is_guidance(event)}:
                self.state.append_event(Condensation(forgotten_event_ids=stale, llm_response_id=_SENDER))
            self._unsaid = [self._session.guidance]
            self._say()

    @contextmanager
    def _ending(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self.state.execution_status not in _UNFINISHED:
                self._end(self.state.execution_status == ConversationExecutionStatus.FINISHED)

    def _end(self, completed: bool) -> None:
        session, self._session = self._session, None
        if session:
            with contained():
                session.answer = get_agent_final_response(self.state.active_branch())
            session.finish(completed)

    @contained()
    def _observe(self, event: Any) -> None:
        if not self._session:
            return
        if isinstance(event, ActionEvent | MessageEvent) and event.source == "agent":
            self._note_model(self._session)
        if isinstance(event, ActionEvent) and event.action:
            arguments = event.action.model_dump(mode="json")
            if refusal := self._session.before(event.tool_name, arguments):
                self.state.block_action(event.id, refusal)  # As a hook of its own does.
            else:
                self._commands[event.tool_call_id] = action_of(event.tool_name, arguments).command
            return  # The event may not be in the log yet, so `_say` could come between it and its result.
        if isinstance(event, AgentErrorEvent):
            self._unsaid.append(self._session.advise(event.error))
        elif isinstance(event, ObservationEvent):
            result = event.observation
            code = getattr(result, "exit_code", None)
            failed = result.is_error or code not in (None, 0, _STILL_RUNNING)
            command = self._commands.pop(event.tool_call_id, "")
            self._unsaid.append(self._session.advise(_text(result.content), failed, command))
        self._say()

    def _note_model(self, session: Session) -> None:
        if type(self.agent).__name__ != "ACPAgent":  # That drives another program, and has no model.
            llm = self.agent.llm
            for model in getattr(llm, "llms_for_routing", {"": llm}).values():
                session.seen_by(_writer(model))

    def _say(self) -> None:
        """Models refuse a message between parallel calls and their results, so it waits for the last."""
        text = joined(*self._unsaid)
        if text and not self.state.get_unmatched_actions(self.state.active_branch()):
            self._unsaid = []
            message = Message(role="user", content=[TextContent(text=text)])
            self.state.append_event(MessageEvent(source="environment", sender=_SENDER, llm_message=message))


def _latest_prompts(events: list[Any]) -> list[Any]:
    """The user's last messages, back to the agent's work before them."""
    prompts: list[Any] = []
    for event in reversed(events):
        if isinstance(event, MessageEvent) and event.source == "user":
            prompts.insert(0, event)
        elif prompts and event.source == "agent":
            break
    return prompts


def _is_guidance(event: Any) -> bool:
    return isinstance(event, MessageEvent) and event.sender == _SENDER


def _text(content: list[Any]) -> str:
    return "\n".join(part.text for part in content if isinstance(part, TextContent))


def _writer(llm: Any) -> Writer:
    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        apart = llm.model_copy(update={"usage_id": _SENDER, "stream": False, "log_completions": False})
        apart.reset_metrics()  # A copy shares the agent's, which count towards its budget.
        texts = {"system": instructions, "user": prompt}
        messages = [Message(role=role, content=[TextContent(text=text)]) for role, text in texts.items()]
        return reply_of(apart.generate(messages, store=False).raw_response)

    return Writer(llm.model, f"{llm.model.rpartition('/')[0]} {llm.base_url}", ask)
