"""mini-swe-agent's `.traj.json` files, from versions 1 and 2."""

import re
from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject, as_text
from .messages import output_text
from .prompts import task_in
from .verdicts import stated_verdict

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n(.*?)(?:\n```|\Z)", re.DOTALL)
_TIMEOUT = "The last command <command>"


def recognises(record: JsonObject) -> bool:
    info = record.get("info")
    untagged = (
        record.has("messages") and isinstance(info, dict) and {"exit_status", "submission"} <= set(info)
    )
    return untagged or as_text(record.get("trajectory_format")).startswith("mini-swe-agent")


def read(record: JsonObject) -> Iterator[Trajectory]:
    run, info = _run(record.children("messages")), record.child("info")
    run.answer = info.text("submission")
    run.folder = info.child("config").child("environment").text("cwd")
    run.instance = record.label("instance_id")
    run.outcome = stated_verdict(record, info)
    if run:
        yield run.build()


def recognises_log(head: list[JsonObject]) -> bool:
    return head[0].has("role") and any(
        (message.get("role") == "user" and message.prose().startswith("<returncode>"))
        or (isinstance(message.get("extra"), dict) and message.child("extra").has("actions"))
        for message in head
    )


def read_log(messages: Iterable[JsonObject]) -> Iterator[Trajectory]:
    if run := _run(messages):
        yield run.build()


def _run(messages: Iterable[JsonObject]) -> RunBuilder:
    run = RunBuilder("mini-swe-agent", "mini-swe-agent")
    owed = 0  # Results still to come. They arrive in the user's name unless the model calls tools.
    malformed = False
    for message in messages:
        role, extra = message.text("role"), message.child("extra")
        if role == "assistant" or extra.has("actions"):
            owed = _add_commands(run, message)
            malformed = not owed
        elif role in ("system", "exit"):
            continue
        elif not run:
            run.user(task_in(message.prose()))
        elif malformed or extra.text("interrupt_type") == "FormatError":
            run.unlisted_failure(message.prose())
            malformed = False
        elif owed and not extra.has("interrupt_type"):
            _add_result(run, message)
            owed -= 1
        else:
            run.user(message.prose())
    return run


def _add_commands(run: RunBuilder, message: JsonObject) -> int:
    text, extra = message.prose(), message.child("extra")
    commands = [action.text("command") for action in extra.children("actions")]
    if not extra.has("actions") and len(fenced := _FENCE.findall(text)) == 1:  # Several are refused.
        commands = fenced
    run.think(message.text("reasoning_content"))
    run.think(_FENCE.sub("", text).removeprefix("THOUGHT:"))
    for command in commands:
        run.call("bash", action=command)
    return len(commands)


def _add_result(run: RunBuilder, message: JsonObject) -> None:
    extra = message.child("extra")
    if extra.has("raw_output"):
        code = extra.number("returncode")
        text = "\n".join(filter(None, [extra.text("raw_output"), extra.text("exception_info")]))
        run.result(text, None if code is None else code != 0)
    else:
        text = output_text(message, "content")
        run.result(text, text.startswith(_TIMEOUT) or None)
