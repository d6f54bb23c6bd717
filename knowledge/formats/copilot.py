"""GitHub Copilot CLI: a session's `events.jsonl`."""

from collections.abc import Iterable, Iterator

from ..model.scope import repository_name
from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject
from .session import Session
from .timeline import Logged, surviving

_OPENINGS = ("session.start", "session.resume", "user.message")


def recognises_log(head: list[JsonObject]) -> bool:
    return any(record.has("data") and record.get("type") in _OPENINGS for record in head)


def read_log(events: Iterable[JsonObject]) -> Iterator[Trajectory]:
    session = Session("copilot-cli", "copilot-cli")
    denials: dict[str, JsonObject] = {}
    for event in surviving(_entries(events)):
        kind, data = event.text("type"), event.child("data")
        if event.get("agentId") or data.get("parentToolCallId") or data.get("isUserRequested"):
            continue  # A subagent's, or a command that the person ran.
        if kind == "session.start":
            yield from session.begin(data.label("sessionId"))
        if kind in ("session.start", "session.resume", "session.context_changed"):
            _enter(session, data.child("context") if data.has("context") else data)
        elif kind == "user.message":
            yield from _add_prompt(session, event)
        elif kind == "assistant.message":
            session.run.think(data.text("reasoningText"))
            session.run.say(data.text("content"))
            for call in data.children("toolRequests"):
                session.run.call(call.text("name"), call.get("arguments"), call_id=call.label("toolCallId"))
        elif kind == "tool.execution_start" and not session.run.has_call(data.label("toolCallId")):
            session.run.call(data.text("toolName"), data.get("arguments"), call_id=data.label("toolCallId"))
        elif kind == "permission.completed" and data.child("result").text("kind").startswith("denied"):
            denials[data.label("toolCallId")] = data.child("result")
        elif kind == "tool.execution_complete":
            _add_result(session.run, data, denials.pop(data.label("toolCallId"), None))
            session.run.visited.add(session.folder)
        elif kind == "abort":
            session.interrupt()
    yield from session.finish()


def _entries(events: Iterable[JsonObject]) -> Iterator[Logged]:
    prompts: list[str] = []
    for event in events:
        if event.get("type") == "user.message":
            prompts.append(event.label("id"))
            yield Logged(event, opens_turn=True)
        elif event.get("type") == "session.snapshot_rewind":
            target = event.child("data").label("upToEventId")  # It goes, with all that came after it.
            kept = prompts.index(target) if target in prompts else len(prompts)
            yield Logged(event, takes_back=len(prompts) - kept)
            del prompts[kept:]
        else:
            yield Logged(event)


def _enter(session: Session, context: JsonObject) -> None:
    if context.text("cwd"):
        session.folder = context.text("cwd")
        host = context.text("repositoryHost") or ("github.com" if context.get("hostType") == "github" else "")
        name = context.text("repository")
        session.repository = (repository_name(f"{host}/{name}"),) if host and name else ()


def _add_prompt(session: Session, event: JsonObject) -> Iterator[Trajectory]:
    """A `source` marks what a skill or another agent sent."""
    data = event.child("data")
    if data.text("source") in ("", "user") and not data.flag("isAutopilotContinuation"):
        if data.get("delivery") == "steering":
            session.interrupt()
        yield from session.prompt(data.text("content"), event.label("id"))


def _add_result(run: RunBuilder, data: JsonObject, denial: JsonObject | None) -> None:
    """`success` is true whatever a command's exit code, which the text gives."""
    error = data.child("error")
    text = error.text("message") or data.child("result").text("content")
    refused = denial is not None or error.get("code") in ("denied", "rejected")
    run.result(text, data.flag("success") is False, call_id=data.label("toolCallId"), refused=refused)
    if denial and denial.get("kind") == "denied-interactively-by-user":
        run.aside(denial.text("feedback"))
