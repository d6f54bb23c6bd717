"""Harbor's Agent Trajectory Interchange Format."""

import re
from collections.abc import Iterator
from typing import Any

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .documents import embedded
from .prompts import task_in
from .record import Record, as_text

_PARSE_ERROR = "Previous response had parsing errors"
_STAND_IN = re.compile(r"Executed \S+ \S+")  # Harbor writes this where the agent said nothing.
_SCREEN = re.compile(r"\A(?:(?:Current terminal state|New Terminal Output|Current Terminal Screen):\s*)+")
_SHELL_PROMPT = re.compile(r"[\w.-]+@[\w.-]+:\S*[#$](?: .*)?")
# After a result from Claude Code, Harbor repeats it in labelled parts.
_REPEATS = re.compile(r"\n\n\[(?:(?:stdout|stderr)\]\n|metadata\] \{|error\] tool reported failure)")
_XML_KEYSTROKES = re.compile(r"<keystrokes[^<>]*>(.*?)(?:</keystrokes>|\Z)", re.DOTALL)


def recognises(record: Record) -> bool:
    return as_text(record.get("schema_version")).startswith("ATIF")


def read(record: Record) -> Iterator[Trajectory]:
    run = RunBuilder("atif", record.child("agent").text("name"))
    for step in record.children("steps"):
        source, extra = step.text("source"), step.child("extra")
        # A continuation repeats its predecessor's steps, and of those only the task is wanted.
        if extra.flag("is_sidechain") or (step.flag("is_copied_context") and (run or source != "user")):
            continue
        run.folder = run.folder or extra.text("cwd")
        if source == "user":
            run.user(step.prose("message") if run else task_in(step.prose("message")))
        elif source == "agent":
            _add_agent_step(run, step)
    if run:
        yield run.build()


def _add_agent_step(run: RunBuilder, step: Record) -> None:
    message, calls = step.prose("message"), list(step.children("tool_calls"))
    results = list(step.child("observation").children("results"))
    output = "\n".join(map(_output, results))
    failed = step.child("extra").flag("tool_result_is_error")
    run.think(step.text("reasoning_content"))
    if calls:
        if not _STAND_IN.fullmatch(message):
            run.think(message)
        _add_calls(run, calls, results, failed)
    elif output.startswith(_PARSE_ERROR):
        run.unlisted_failure(output)
    elif not results:
        run.say(message)
    else:
        run.batch(_typed_calls(message), output, failed)


def _add_calls(run: RunBuilder, calls: list[Record], results: list[Record], failed: bool | None) -> None:
    named = [(call.text("function_name"), call.get("arguments")) for call in calls]
    if len(results) != len(calls) and not any(result.label("source_call_id") for result in results):
        run.batch(named, "\n".join(map(_output, results)), failed)
        return
    for call, (tool, arguments) in zip(calls, named, strict=True):
        run.call(tool, arguments, call_id=call.label("tool_call_id"))
    for result in results:
        run.result(_output(result), failed, call_id=result.label("source_call_id"))


def _typed_calls(message: str) -> list[tuple[str, Any]]:
    """With a linear history, Terminus keeps its commands only in the model's raw reply, as JSON or XML."""
    reply = embedded(message[message.find("{") : message.rfind("}") + 1])
    if isinstance(reply, dict) and isinstance(reply.get("commands"), list):
        return [("bash_command", command) for command in reply["commands"]]
    if "<commands>" in message:
        return [("bash_command", {"keystrokes": keys}) for keys in _XML_KEYSTROKES.findall(message)]
    return [("", message)]


def _output(result: Record) -> str:
    text, on_screen = _SCREEN.subn("", _REPEATS.split(result.prose(), maxsplit=1)[0])
    if not on_screen:
        return text
    return "\n".join(line for line in text.split("\n") if not _SHELL_PROMPT.fullmatch(line))
