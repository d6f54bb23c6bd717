"""The OpenAI Agents SDK: a saved `RunState`. Its `to_input_list()` is plain Responses API items."""

from collections.abc import Iterator

from ..model.trajectory import Trajectory
from .json_object import JsonObject
from .messages import conversation


def recognises(record: JsonObject) -> bool:
    return record.has("original_input", "generated_items")


def read(record: JsonObject) -> Iterator[Trajectory]:
    given = record.get("original_input")
    is_text = isinstance(given, str)
    items = (
        [JsonObject({"role": "user", "content": given})] if is_text else [*record.children("original_input")]
    )
    # After a handoff, `generated_items` may hold only what the next agent was shown.
    for item in record.children("session_items" if record.get("session_items") else "generated_items"):
        if item.get("type") != "tool_approval_item":  # It repeats the call that waits.
            items.append(item.child("raw_item"))
    run = conversation(items)
    run.format = run.framework = "openai-agents"
    if run:
        yield run.build()
