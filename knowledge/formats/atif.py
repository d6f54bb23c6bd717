"""Harbor's Agent Trajectory Interchange Format."""

import re
from collections.abc import Iterator
from typing import Any

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .documents import embedded
from .json_object import JsonObject, as_text
from .prompts import task_in

_PARSE_ERROR = "Previous response had parsing errors"
_STAND_IN = re.compile(r"Executed \S+ \S+")  # Harbor writes this where the agent said nothing.
_SCREEN = re.compile(r"\A(?:(?:Current terminal state|New Terminal Output|Current Terminal Screen):\s*)+")
_SHELL_PROMPT = re.compile(r"[\w.-]+@[\w.-]+:\S*[#$](?: .*)?")
# After a result from Claude Code, Harbor repeats it in labelled parts.
_REPEATS = re.compile(r"\n\n\[(?:(?:stdout|stderr)\]\n|metadata\] \{|error\] tool reported failure)")
_XML_KEYSTROKES = re.compile(r"<keystrokes[^<>]*>(.*?)(?:</keystrokes>|\Z)", re.DOTALL)


def recognises(record: JsonObject) -> bool:
    return as_text(record.get("schema_version")).startswith("ATIF")


def read(record: JsonObject) -> Iterator[Trajectory]:
    agent = record.child("agent")
    run = RunBuilder("atif", agent.text("name"))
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
    # Harbor lists Claude Code's working directories in no set order. The outermost is where it began.
    folders = _folders(agent.child("extra"))
    run.visited.update(folders)
    run.folder = run.folder or agent.child("extra").text("cwd") or min(folders, key=len, default="")
    if run:
        yield run.build()


def _add_agent_step(run: RunBuilder, step: JsonObject) -> None:
    message, calls = step.prose("message"), list(step.children("tool_calls"))
    results = list(step.child("observation").children("results"))
    extra = step.child("extra")
    run.think(step.text("reasoning_content"))
    if calls:
        if not _STAND_IN.fullmatch(message):
            run.think(message)
        _add_calls(run, calls, results, extra)
        return
    output, failed = "\n".join(map(_output, results)), _failed(results, extra)
    if any(run.has_call(result.label("source_call_id")) for result in results):
        _add_results(run, results, extra)
    elif call_id := extra.label("tool_call_id"):  # OpenClaw gives each result a step of its own.
        run.result(output if results else message, failed, call_id=call_id)
    elif output.startswith(_PARSE_ERROR):
        run.unlisted_failure(output)
    elif not results:
        run.say(message)
    else:
        run.batch(_typed_calls(message), output, failed)


def _add_calls(
    run: RunBuilder, calls: list[JsonObject], results: list[JsonObject], extra: JsonObject
) -> None:
    named = [(call.text("function_name"), call.get("arguments")) for call in calls]
    linked = any(result.label("source_call_id") for result in results)
    if results and len(results) != len(calls) and not linked:
        run.batch(named, "\n".join(map(_output, results)), _failed(results, extra))
        return
    for call, (tool, arguments) in zip(calls, named, strict=True):
        run.call(tool, arguments, call_id=call.label("tool_call_id"))
    _add_results(run, results, extra)


def _add_results(run: RunBuilder, results: list[JsonObject], extra: JsonObject) -> None:
    for result in results:
        run.result(_output(result), _failed([result], extra), call_id=result.label("source_call_id"))


def _failed(results: list[JsonObject], of_step: JsonObject) -> bool | None:
    """Harbor flags each result. Its earlier versions, and OpenClaw, flag the step."""
    flags = [_flag(result.child("extra")) for result in results]
    return any(flags) if any(flag is not None for flag in flags) else _flag(of_step)


def _flag(extra: JsonObject) -> bool | None:
    if extra.get("exec_status") in ("error", "failed") or extra.get("is_error") is True:
        return True
    code = extra.number("exec_exit_code")
    return extra.flag("tool_result_is_error") if code is None else code != 0


def _folders(extra: JsonObject) -> list[str]:
    """An agent's `extra` may hold anything, so a field of another type is no fault."""
    return extra.texts("cwds") if isinstance(extra.get("cwds"), list) else []


def _typed_calls(message: str) -> list[tuple[str, Any]]:
    """With a linear history, Terminus keeps its commands only in the model's raw reply, as JSON or XML."""
    reply = embedded(message[message.find("{") : message.rfind("}") + 1])
    if isinstance(reply, dict) and isinstance(reply.get("commands"), list):
        return [("bash_command", command) for command in reply["commands"]]
    if "<commands>" in message:
        return [("bash_command", {"keystrokes": keys}) for keys in _XML_KEYSTROKES.findall(message)]
    return [("", message)]


def _output(result: JsonObject) -> str:
    text, on_screen = _SCREEN.subn("", _REPEATS.split(result.prose(), maxsplit=1)[0])
    if not on_screen:
        return text
    return "\n".join(line for line in text.split("\n") if not _SHELL_PROMPT.fullmatch(line))
