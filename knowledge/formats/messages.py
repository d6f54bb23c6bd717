"""Chat messages in OpenAI's or Anthropic's layout, bare or inside a request log or benchmark result."""

from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .documents import embedded
from .json_object import Fault, JsonObject, as_text
from .prompts import task_in
from .verdicts import stated_verdict

_LISTS = ("messages", "traj")
_LESS_TELLING_LISTS = ("trajectory", "conversation", "history")
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_BLOCK_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_TOOL_RAISED = "An error occurred while running the tool."  # The OpenAI Agents SDK
_END_OF_DIALOGUE = "###STOP###"  # tau-bench's simulated customer hangs up with this.


def recognises(record: JsonObject) -> bool:
    return bool(_list_field(_request(record)))


def read(record: JsonObject) -> Iterator[Trajectory]:
    request = _request(record)
    key = _list_field(request)
    decoded = JsonObject(
        {key: embedded(request.get(key))}, request.path
    )  # Data sets often keep it as a string.
    run = conversation([*decoded.children(key), *_reply(record)])
    run.outcome = stated_verdict(record)
    run.instance = record.label("instance_id")
    if record.has("traj"):
        run.framework = "tau-bench"
    if run:
        yield run.build()


def recognises_log(head: list[JsonObject]) -> bool:
    return head[0].has("role")


def read_log(messages: Iterable[JsonObject]) -> Iterator[Trajectory]:
    if run := conversation(messages):
        yield run.build()


def add_assistant(run: RunBuilder, message: JsonObject) -> None:
    run.think(message.text("reasoning_content"))
    for block in message.blocks():
        kind = block.text("type")
        if kind in _BLOCK_CALLS:
            run.call(block.text("name"), block.get("input"), call_id=block.label("id"))
        elif kind.endswith("tool_result"):
            add_result(run, block)
        elif thought := block.text("thinking"):
            run.think(thought)
        else:
            run.say(block.text("text"))
    if message.get("tool_calls") is not None:
        for call in message.children("tool_calls"):
            add_call(run, call)
    if message.get("function_call"):
        add_call(run, message.child("function_call"))


def function_of(call: JsonObject) -> JsonObject:
    """What holds a call's name and arguments, which only some writers nest."""
    return call.child("function") if call.has("function") else call


def add_call(run: RunBuilder, call: JsonObject) -> None:
    function = function_of(call)
    arguments = next((function.get(key) for key in ("arguments", "args", "input") if function.has(key)), None)
    run.call(function.text("name"), arguments, call_id=_call_id(call) or call.label("id"))


def add_item(run: RunBuilder, item: JsonObject) -> None:
    """An item of OpenAI's Responses API that is not a message."""
    kind = item.text("type")
    if kind in ("function_call", "custom_tool_call"):
        add_call(run, item)
    elif kind == "local_shell_call":
        run.call("shell", item.get("action"), call_id=_call_id(item))
    elif kind == "shell_call":
        command = "\n".join(item.child("action").texts("commands"))
        run.call("shell", {"command": command}, call_id=_call_id(item))
    elif kind == "apply_patch_call":
        run.call("apply_patch", item.get("operation"), call_id=_call_id(item))
    elif kind == "mcp_call":
        text = as_text(item.get("error")) or output_text(item, "output")
        run.step(item.text("name"), item.get("arguments"), text, bool(item.get("error")))
    elif kind == "shell_call_output" and isinstance(item.get("output"), list):
        parts = list(item.children("output"))
        text = "\n".join(filter(None, (part.text(name) for part in parts for name in ("stdout", "stderr"))))
        failed = any(part.child("outcome").get("exit_code") != 0 for part in parts)
        run.result(text, failed, call_id=_call_id(item))
    elif kind.endswith("_call_output") or kind == "function_call_result":
        text = output_text(item, "output")
        raised = item.get("status") == "failed" or text.startswith(_TOOL_RAISED)
        run.result(
            text.removeprefix(f"{_TOOL_RAISED} Please try again. Error: "),
            raised or None,
            call_id=_call_id(item),
        )
    elif kind == "reasoning":
        run.think(item.prose("summary"))


def _call_id(item: JsonObject) -> str:
    return item.label("call_id") or item.label("callId")  # The Agents SDK for JavaScript has the second.


def output_text(record: JsonObject, key: str) -> str:
    """A tool's result: content blocks as their text, and any other data as JSON."""
    value = record.get(key)
    if isinstance(value, str):
        return value
    if value and all(map(_is_content_block, value if isinstance(value, list) else [value])):
        return record.prose(key)
    return as_text(value)


def _is_content_block(value: object) -> bool:
    return isinstance(value, dict) and as_text(value.get("type")).endswith(("text", "image", "image_url"))


def add_result(
    run: RunBuilder, block: JsonObject, unflagged: bool | None = None, refused: bool = False
) -> None:
    """A result in Anthropic's layout."""
    failed = unflagged if block.flag("is_error") is None else block.flag("is_error")
    call_id = block.label("tool_use_id")
    run.result(output_text(block, "content"), failed, call_id=call_id, refused=refused and bool(failed))


def conversation(messages: Iterable[JsonObject]) -> RunBuilder:
    run = RunBuilder("openai-messages")
    for message in messages:
        role = _role(message)
        if message.get("is_demo") or message.text("name").startswith("example_"):
            continue
        if role == "assistant":
            add_assistant(run, message)
            if any(block.text("type") in _BLOCK_CALLS for block in message.blocks()):
                run.format = "anthropic-messages"
        elif role == "tool":
            failed = True if message.get("status") == "error" else message.flag("is_error")
            run.result(output_text(message, "content"), failed, call_id=message.label("tool_call_id"))
        elif role == "user":
            for block in message.blocks():
                if block.text("type") == "tool_result":
                    add_result(run, block)
            said = message.prose().replace(_END_OF_DIALOGUE, "")
            run.user(said if run else task_in(said))
        elif not role:
            add_item(run, message)
    return run


def _role(message: JsonObject) -> str:
    """Nothing for an item of the Responses API. Any other message without a known role would be lost."""
    role = message.text("role").strip().lower()
    if not role and message.has("type") and message.get("type") not in tuple(_ROLES):
        return ""
    if role not in _ROLES:
        raise Fault(f'{message.path}role must be "system", "user", "assistant" or "tool", not {role[:40]!a}')
    return _ROLES[role]


def _list_field(record: JsonObject) -> str:
    """The name of the field that holds the messages, if there is one."""
    for key in filter(record.has, _LISTS + _LESS_TELLING_LISTS):
        value = record.get(key)
        first = value[0] if isinstance(value, list) and value else None
        if key in _LISTS or (isinstance(first, dict) and "role" in first):
            return key
    return ""


def _request(record: JsonObject) -> JsonObject:
    return record.child("request") if isinstance(record.get("request"), dict) else record


def _reply(record: JsonObject) -> list[JsonObject]:
    """The last turn of a completion log, which is not among the messages that were sent."""
    if not isinstance(record.get("response"), dict):
        return []
    response = record.child("response")
    if response.has("role"):
        return [response]
    return [choice.child("message") for choice in response.children("choices")][:1]
