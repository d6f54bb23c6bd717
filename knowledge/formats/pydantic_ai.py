"""pydantic-ai: the messages of a run, as `all_messages_json()` gives them."""

from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject, as_text
from .messages import output_text

_OUTPUT_TOOL = "final_result"  # How a model gives a structured answer.


def recognises_log(head: list[JsonObject]) -> bool:
    return head[0].has("parts") and head[0].get("kind") in ("request", "response")


def read_log(messages: Iterable[JsonObject]) -> Iterator[Trajectory]:
    run = RunBuilder("pydantic-ai", "pydantic-ai")
    for message in messages:
        for part in message.children("parts"):
            _add_part(run, part)
    if run:
        yield run.build()


def _add_part(run: RunBuilder, part: JsonObject) -> None:
    kind, call_id = part.text("part_kind").removeprefix("builtin-"), part.label("tool_call_id")
    is_answer = part.text("tool_name").startswith(_OUTPUT_TOOL)
    if kind == "user-prompt":
        run.user(part.prose())
    elif kind == "text":
        run.say(part.text("content"))
    elif kind == "thinking":
        run.think(part.text("content"))
    elif kind == "tool-call" and is_answer:
        run.say(as_text(part.get("args")))
    elif kind == "tool-call":
        run.call(part.text("tool_name"), part.get("args"), call_id=call_id)
    elif kind == "tool-return" and not is_answer:
        outcome = part.get("outcome")  # "success" says only that the function returned.
        failed = True if outcome == "failed" else None
        run.result(output_text(part, "content"), failed, call_id=call_id, refused=outcome == "denied")
    elif kind == "retry-prompt" and run.has_call(call_id):
        run.result(output_text(part, "content"), True, call_id=call_id)
    elif kind == "retry-prompt":  # The answer did not pass validation.
        run.unlisted_failure(output_text(part, "content"))
