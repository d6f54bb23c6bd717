"""LangGraph and LangChain: a state's messages, from `model_dump`, `messages_to_dict` or `dumpd`."""

from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import Fault, JsonObject, as_text
from .messages import add_call, output_text
from .verdicts import stated_verdict

_TYPES = ("human", "ai", "tool", "system")


def recognises(record: JsonObject) -> bool:
    messages = _state(record).get("messages")
    first = messages[0] if isinstance(messages, list) and messages else None
    return isinstance(first, dict) and _is_message(JsonObject(first))


def read(record: JsonObject) -> Iterator[Trajectory]:
    run = _conversation(_state(record).children("messages"))
    run.outcome = stated_verdict(record)
    if run:
        yield run.build()


def recognises_log(head: list[JsonObject]) -> bool:
    return _is_message(head[0])


def read_log(messages: Iterable[JsonObject]) -> Iterator[Trajectory]:
    if run := _conversation(messages):
        yield run.build()


def _state(record: JsonObject) -> JsonObject:
    """A thread's snapshot and a checkpoint each hold the state in a field."""
    for key in ("values", "channel_values"):
        if isinstance(record.get(key), dict):
            return record.child(key)
    return record


def _is_message(record: JsonObject) -> bool:
    if record.has("lc", "kwargs"):
        return "Message" in as_text(record.get("id"))
    has_text = record.has("content") or (record.has("data") and isinstance(record.get("data"), dict))
    return record.get("type") in _TYPES and has_text and not record.has("role")


def _opened(message: JsonObject) -> tuple[str, JsonObject]:
    """Its type, and what holds its fields. JavaScript names the type only by class, as `AIMessage`."""
    if message.has("lc", "kwargs"):
        kind, message = "".join(message.texts("id")[-1:]), message.child("kwargs")
    else:
        kind, message = message.text("type"), message.child("data") if message.has("data") else message
    return kind.removesuffix("Chunk").removesuffix("Message").lower(), message


def _conversation(messages: Iterable[JsonObject]) -> RunBuilder:
    run = RunBuilder("langgraph", "langgraph")
    for kind, message in map(_opened, messages):
        if kind == "human":
            run.user(message.prose())
        elif kind == "ai":
            for block in message.blocks():  # A provider's own blocks for calls repeat `tool_calls`.
                run.think(block.text("thinking"))
                run.say(block.text("text"))
            for call in (*message.children("tool_calls"), *message.children("invalid_tool_calls")):
                add_call(run, call)
        elif kind == "tool":
            failed = True if message.get("status") == "error" else None  # "success": the function returned.
            run.result(output_text(message, "content"), failed, call_id=message.label("tool_call_id"))
        elif kind not in ("system", "remove"):
            raise Fault(f'{message.path}type must be "human", "ai", "tool" or "system", not {kind[:40]!a}')
    return run
