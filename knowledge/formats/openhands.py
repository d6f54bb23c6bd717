"""OpenHands: the events of its SDK and of the versions before that, as a list or in evaluation output."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .documents import embedded
from .json_object import JsonObject, as_text
from .messages import function_of, output_text
from .prompts import task_in
from .session import Session
from .verdicts import judged, stated_verdict

_NOT_ACTIONS = ("system", "recall", "null", "change_agent_state", "condensation", "condensation_request")
# Fields beside a tool's arguments that are there for the harness.
_BOOKKEEPING = {"kind", "thought", "security_risk", "summary", "confirmation_state", "hidden", "blocking"}
_BOOKKEEPING |= {"impl_source", "translated_ipython_code"}
_STILL_RUNNING = -1  # The exit code of a command that has not returned.


def recognises(record: JsonObject) -> bool:
    return record.has("instance_id", "history")


def read(record: JsonObject) -> Iterator[Trajectory]:
    """A line of the evaluation harness's output. Its `instance` holds the gold patch, and is left alone."""
    result = record.child("test_result")
    reports = [
        holder.child("report") for holder in (record, result) if isinstance(holder.get("report"), dict)
    ]
    outcome = stated_verdict(record, *reports, result)
    if isinstance(score := result.get("score"), bool):
        outcome = judged(score)
    for run in _tasks(_history(record), split=False):
        task = run.task or task_in(record.text("instruction"))
        yield replace(run, task=task, outcome=outcome, instance=record.label("instance_id"))


def recognises_log(head: list[JsonObject]) -> bool:
    first = head[0]
    legacy = first.has("action", "args") or first.has("observation", "extras")
    return legacy or as_text(first.get("kind")).endswith("Event")


def read_log(events: Iterable[JsonObject]) -> Iterator[Trajectory]:
    return _tasks(events, split=True)


def _history(record: JsonObject) -> Iterator[JsonObject]:
    for index, entry in enumerate(record.values("history")):
        for event in entry if isinstance(entry, list) else [entry]:  # Once, pairs of action and observation.
            yield JsonObject.of(event, f"{record.path}history[{index}]")


def _tasks(events: Iterable[JsonObject], *, split: bool) -> Iterator[Trajectory]:
    session = Session("openhands-legacy", "openhands", split=split)
    for event in events:
        if not session.id and event.text("timestamp"):
            session.id = f"{event.label('id')} {event.text('timestamp')}"
        if event.has("kind"):
            session.run.format = "openhands-sdk"
            yield from _add_sdk_event(session, event)
        elif event.has("action"):
            yield from _add_legacy_action(session, event)
        elif event.text("observation") not in (*_NOT_ACTIONS, "agent_state_changed"):
            _add_legacy_observation(session, event)
    yield from session.finish()


def _add_sdk_event(session: Session, event: JsonObject) -> Iterator[Trajectory]:
    run, kind, call_id = session.run, event.text("kind"), event.label("tool_call_id")
    if kind == "MessageEvent":
        text = event.child("llm_message").prose()
        if event.text("source") == "user":
            yield from session.prompt(task_in(text), event.label("id"))
        elif event.text("source") == "agent":
            run.say(text)
    elif kind == "ActionEvent":
        run.think(event.text("reasoning_content") or event.prose("thought"))
        given = function_of(event.child("tool_call")).get("arguments")
        run.call(event.text("tool_name"), _arguments(given or event.get("action")), call_id=call_id)
    elif kind == "ObservationEvent":
        observation = event.child("observation")
        text = output_text(observation, "content") or output_text(observation, "output")
        session.folder = session.folder or observation.child("metadata").text("working_dir")
        failed = _failed(observation, observation.flag("is_error"))
        if failed and not run.has_call(call_id):
            run.unlisted_failure(text, event.text("tool_name"), {"command": observation.get("command")})
        else:
            run.result(text, failed, call_id=call_id)
    elif kind == "AgentErrorEvent":
        run.result(event.text("error"), True, call_id=call_id)
    elif kind == "UserRejectObservation":
        reason = event.text("rejection_reason")
        run.result(reason, True, call_id=call_id, refused=True)
        if event.text("rejection_source") != "hook" and not reason.startswith("User rejected the action"):
            run.aside(reason)
    elif kind == "ACPToolCallEvent":
        _add_acp_call(run, event, call_id)


def _add_acp_call(run: RunBuilder, event: JsonObject, call_id: str) -> None:
    """A call by another agent that OpenHands drives. It is logged again each time its status changes."""
    if event.text("status") in ("pending", "in_progress") or run.has_call(call_id):
        return
    given, title = event.get("raw_input"), event.text("title")
    run.call(event.text("tool_kind") or title, given or {"command": title}, call_id=call_id)
    output, failed = event.get("raw_output"), bool(event.flag("is_error") or event.get("status") == "failed")
    if isinstance(output, dict) and "exit_code" in output:  # Codex's
        report = event.child("raw_output")
        text = report.text("aggregated_output") or report.text("formatted_output") or report.text("stdout")
        run.result(text or report.text("stderr"), _failed(report, failed), call_id=call_id)
    else:
        shown = "\n".join(block.prose() for block in event.blocks() if block.get("type") == "content")
        run.result(output_text(event, "raw_output") or shown, failed, call_id=call_id)


def _add_legacy_action(session: Session, event: JsonObject) -> Iterator[Trajectory]:
    run, action, source = session.run, event.text("action"), event.text("source")
    args = event.child("args")
    if action == "message":
        if source == "user":
            yield from session.prompt(task_in(args.text("content")))
        else:
            run.say(args.text("content"))
    elif source == "agent" and action not in _NOT_ACTIONS:
        run.think(args.text("thought"))
        _add_legacy_call(run, event)
        if action == "finish":
            run.last_reply = run.last_reply or event.text("message")


def _add_legacy_call(run: RunBuilder, event: JsonObject) -> None:
    """The call as the model made it, where that was kept, or else the harness's translation of it."""
    metadata = event.child("tool_call_metadata")
    given = event.child("args").data
    for choice in metadata.child("model_response").children("choices"):
        for call in choice.child("message").children("tool_calls"):
            if call.label("id") == metadata.label("tool_call_id"):
                given = call.child("function").get("arguments")
    run.call(
        metadata.text("function_name") or event.text("action"), _arguments(given), call_id=event.label("id")
    )


def _add_legacy_observation(session: Session, event: JsonObject) -> None:
    extras, cause = event.child("extras"), event.label("cause")
    text = extras.text("formatted_output_and_error") or event.text("content")
    flagged = event.text("observation") in ("error", "user_rejected") or text.startswith("ERROR:")
    session.folder = session.folder or extras.child("metadata").text("working_dir")
    failed = _failed(extras, flagged or extras.get("error") is True or None)
    # A cause that is no call of the agent's is a command that the user typed, or set-up.
    if session.run.has_call(cause) or not cause:
        session.run.result(text, failed, call_id=cause, refused=event.text("observation") == "user_rejected")


def _failed(observation: JsonObject, flagged: bool | None) -> bool | None:
    metadata = observation.child("metadata")
    code = (metadata if metadata.has("exit_code") else observation).number("exit_code")
    return flagged if code in (None, _STILL_RUNNING) else bool(flagged or code)


def _arguments(given: Any) -> Any:
    given = embedded(given)
    if not isinstance(given, dict):
        return given
    return {name: value for name, value in given.items() if name not in _BOOKKEEPING and value is not None}
