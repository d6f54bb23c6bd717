"""Guides an OpenHands agent: use `GuidedConversation` in place of `Conversation`."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from openhands.sdk import LocalConversation, Message, TextContent  # type: ignore[import-not-found]
from openhands.sdk.conversation import ConversationExecutionStatus, get_agent_final_response  # type: ignore[import-not-found]
from openhands.sdk.event import AgentErrorEvent, Condensation, MessageEvent, ObservationEvent  # type: ignore[import-not-found]

from .session import Guide, Session, contained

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

        self._session = self.guide.session(task, "openhands", tools, log=log)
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
        if isinstance(event, AgentErrorEvent):
            self._unsaid.append(self._session.advise(event.error))
        elif isinstance(event, ObservationEvent):
            result = event.observation
            code = getattr(result, "exit_code", None)
            failed = result.is_error or code not in (None, 0, _STILL_RUNNING)
            self._unsaid.append(self._session.advise(_text(result.content), failed))
        self._say()

    def _say(self) -> None:
        """Models refuse a message between parallel calls and their results, so it waits for the last."""
        text = "\n\n".join(filter(None, self._unsaid))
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
