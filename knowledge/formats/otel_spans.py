"""Reduces OpenTelemetry spans, in their several layouts and attribute conventions, to what a run needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .documents import embedded
from .json_object import JsonObject, as_text

_TASK_KEYS = ("task", "input", "question", "query", "prompt")
# Flattened messages: OpenInference's, and those of the GenAI convention's first drafts.
_FLAT_MESSAGE = re.compile(
    r"(?:llm\.(?P<side>in|out)put_messages|gen_ai\.(?P<draft>prompt|completion))"
    r"\.(?P<index>\d{1,6})\.(?:message\.)?(?P<field>.+)"
)
_FLAT_CALL = re.compile(r"tool_calls\.(\d+)\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)")


@dataclass(slots=True)
class Message:
    role: str = ""
    text: str = ""
    calls: list[dict[str, Any]] = field(default_factory=list)  # Each with `id`, `name` and `arguments`.
    results: dict[str, str] = field(default_factory=dict)  # By the id of the call.


@dataclass(frozen=True, slots=True)
class ToolUse:
    name: str
    arguments: Any
    output: str
    failed: bool | None


@dataclass(slots=True)
class Span:
    trace: str
    start: str  # Sorts by time.
    prompt: str = ""
    tool: ToolUse | None = None
    results: dict[str, str] = field(default_factory=dict)  # Results of earlier calls, as the model saw them.
    reply: Message | None = None


def spans_in(record: JsonObject) -> Iterator[Span]:
    """The spans of an OTLP batch, of an object with `spans`, or the one span that the record is."""
    if record.has("resourceSpans"):
        holders = [
            scope for group in record.children("resourceSpans") for scope in group.children("scopeSpans")
        ]
    else:
        holders = [record] if record.has("spans") else []
    raw = [span for holder in holders for span in holder.children("spans")] if holders else [record]
    return map(_span, raw)


def _span(raw: JsonObject) -> Span:
    start = raw.label("startTimeUnixNano") or raw.label("start_time")
    span = Span(raw.label("traceId") or raw.child("context").label("trace_id"), start.zfill(40))
    attributes = _attributes(raw)
    kind = as_text(attributes.get("openinference.span.kind") or attributes.get("gen_ai.operation.name"))
    if kind in ("TOOL", "execute_tool"):
        span.tool = _tool_use(raw, attributes)
    elif kind in ("AGENT", "CHAIN"):
        span.prompt = _prompt(embedded(attributes.get("input.value")))
    else:
        sent, replies = _messages(attributes)
        span.prompt = next((m.text for m in reversed(sent) if m.role == "user" and m.text), "")
        for message in sent:
            if message.calls:
                span.results.clear()  # An earlier span has the results up to here.
            span.results.update(message.results)
        if replies and kind != "invoke_agent":
            span.reply = replies[0]
    return span


def _tool_use(raw: JsonObject, attributes: dict[str, Any]) -> ToolUse:
    def first(*keys: str) -> Any:
        return next((attributes[key] for key in keys if key in attributes), None)

    status = raw.child("status")
    code = as_text(status.get("code") or status.get("status_code")).lower().removeprefix("status_code_")
    failed = (
        True if "error.type" in attributes else {"2": True, "error": True, "1": False, "ok": False}.get(code)
    )
    output = as_text(first("gen_ai.tool.call.result", "gen_ai.output", "output.value"))
    if failed and not output:
        raised = (as_text(_attributes(event).get("exception.message")) for event in raw.children("events"))
        output = status.text("message") or status.text("description") or next(filter(None, raised), "")
    arguments = embedded(first("gen_ai.tool.call.arguments", "gen_ai.tool.args", "input.value"))
    if isinstance(arguments, dict) and "kwargs" in arguments and not arguments.get("args"):
        arguments = arguments["kwargs"]
    return ToolUse(
        as_text(first("gen_ai.tool.name", "tool.name")) or raw.text("name"), arguments, output, failed
    )


def _prompt(given: Any) -> str:
    if isinstance(given, dict):
        given = next((given[key] for key in _TASK_KEYS if key in given), None)
    return given if isinstance(given, str) else ""


def _attributes(raw: JsonObject) -> dict[str, Any]:
    if not isinstance(raw.get("attributes"), list):
        return dict(raw.child("attributes").data)
    return _pairs(raw, "attributes")


def _pairs(holder: JsonObject, key: str) -> dict[str, Any]:
    return {pair.text("key"): _any_value(pair.child("value")) for pair in holder.children(key)}


def _any_value(value: JsonObject) -> Any:
    if value.has("kvlistValue"):
        return _pairs(value.child("kvlistValue"), "values")
    if value.has("arrayValue"):
        return [_any_value(item) for item in value.child("arrayValue").children("values")]
    return next(iter(value.data.values()), None)


def _messages(attributes: dict[str, Any]) -> tuple[list[Message], list[Message]]:
    """What was sent to a model, and what it replied."""
    flat: dict[tuple[bool, int], dict[str, Any]] = {}
    for key, value in attributes.items():
        if part := _FLAT_MESSAGE.fullmatch(key):
            is_reply = part["side"] == "out" or part["draft"] == "completion"
            flat.setdefault((is_reply, int(part["index"])), {})[part["field"]] = value
    sent, replies = (
        [_flat_message(flat[place]) for place in sorted(flat) if place[0] == is_reply]
        or [_message(message) for message in _decoded(attributes, key).children(key)]
        for is_reply, key in ((False, "gen_ai.input.messages"), (True, "gen_ai.output.messages"))
    )
    output = as_text(attributes.get("gen_ai.output"))  # any-agent's own, which lists calls by `tool.name`.
    if output and not replies and '"tool.name"' not in output:
        replies = [Message("assistant", output)]
    return sent, replies


def _decoded(attributes: dict[str, Any], key: str) -> JsonObject:
    value = embedded(attributes.get(key))
    return JsonObject({key: value if isinstance(value, list) else None})  # Exporters cut long values short.


def _flat_message(fields: dict[str, Any]) -> Message:
    texts = (as_text(value) for key, value in fields.items() if key == "content" or key.endswith(".text"))
    message = Message(as_text(fields.get("role")), "\n".join(texts))
    calls: dict[str, dict[str, Any]] = {}
    for key, value in fields.items():
        if part := _FLAT_CALL.fullmatch(key):
            calls.setdefault(part[1], {})[part[2]] = value
    message.calls = list(calls.values())
    if "tool_call_id" in fields:
        message.results[as_text(fields["tool_call_id"])] = message.text
    return message


def _message(raw: JsonObject) -> Message:
    texts, message = [raw.prose()], Message(raw.text("role"))
    for part in raw.children("parts"):
        kind = part.text("type")
        if kind == "text":
            texts.append(part.text("content"))
        elif kind == "tool_call":
            message.calls.append(dict(part.data))
        elif kind == "tool_call_response":
            message.results[part.label("id")] = as_text(
                part.get("response" if part.has("response") else "result")
            )
    message.text = "\n".join(filter(None, texts))
    return message
