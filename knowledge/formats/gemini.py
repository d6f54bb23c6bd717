"""Gemini CLI's session files: lines that add to and amend a list of messages, or in older ones that list."""

import re
from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject, as_text
from .session import Session

_INJECTED = re.compile(r"<(?:session_context|hook_context|state_snapshot)>|System: Please continue|[/?]\w*$")
_ATTACHED = "--- Content from referenced "  # The files that the prompt names with @ follow this.
_WORKSPACE = re.compile(r"Workspace Directories:\*\*\s+- (.+)|currently working in the directory: (.+)")
_HOOK_CONTEXT = "\n\n<hook_context>"
_SHELL_FIELD = re.compile(r"(Exit Code|Signal|Error|Background PIDs|Process Group PGID): (.*)")
_SHELL_OUTPUT = re.compile(r"(?:Command: (?s:.*?)\nDirectory: .*\n)?Output: (?:\(empty\))?")


def recognises(record: JsonObject) -> bool:
    return record.has("sessionId", "projectHash", "messages")


def read(record: JsonObject) -> Iterator[Trajectory]:
    return read_log([record])


def recognises_log(head: list[JsonObject]) -> bool:
    return head[0].has("sessionId", "projectHash")


def read_log(records: Iterable[JsonObject]) -> Iterator[Trajectory]:
    header = JsonObject({})
    messages: dict[str, JsonObject] = {}  # A message is written again, whole, each time that it changes.
    for record in records:
        if record.has("$rewindTo"):
            while record.label("$rewindTo") in messages:
                messages.popitem()
        elif record.has("id", "type"):
            messages[record.label("id")] = record
        else:
            if record.has("projectHash"):
                if record.get("sessionId") != header.get("sessionId"):
                    yield from _tasks(header, messages.values())
                    messages = {}
                header = record
            # Later lists are the history as compression left it, which has less than the lines before.
            if not any(message.get("type") == "gemini" for message in messages.values()):
                listed = (record.child("$set") if record.has("$set") else record).children("messages")
                messages |= {message.label("id"): message for message in listed}
    yield from _tasks(header, messages.values())


def _tasks(header: JsonObject, messages: Iterable[JsonObject]) -> Iterator[Trajectory]:
    session = Session("gemini-cli", "gemini-cli", split=header.get("kind") != "subagent")
    session.id = header.label("sessionId")
    for message in messages:
        if message.get("type") == "user":
            if workspace := _WORKSPACE.search(message.prose().partition("</session_context>")[0][:2_000]):
                session.folder = session.folder or (workspace[1] or workspace[2]).strip()
            yield from session.prompt(_prompt(message))
        elif message.get("type") == "gemini" or message.has("toolCalls"):
            for thought in message.children("thoughts"):
                session.run.think(thought.text("description"))
            for part in message.blocks():
                (session.run.think if part.get("thought") else session.run.say)(part.text("text"))
            for call in message.children("toolCalls"):
                _add_call(session.run, call)
    yield from session.finish()


def _prompt(message: JsonObject) -> str:
    parts = message.blocks("displayContent" if message.get("displayContent") else "content")
    texts = (_after_hooks(part.text("text").strip()) for part in parts)
    return "\n".join(text for text in texts if text and not _INJECTED.match(text)).partition(_ATTACHED)[0]


def _after_hooks(text: str) -> str:
    """With -p, what hooks said at the start stands in front of the person's words, in the same part."""
    return text.rpartition("</hook_context>")[2].strip() if text.startswith("<hook_context>") else text


def _add_call(run: RunBuilder, call: JsonObject) -> None:
    texts, failed = [], call.get("status") in ("error", "cancelled")
    for part in call.blocks("result"):
        response = part.child("functionResponse").child("response")
        failed = failed or bool(response.get("error"))
        texts.append(as_text(response.get("error") or response.get("output")) or part.text("text"))
    text = "\n".join(filter(None, texts)).partition(_HOOK_CONTEXT)[0]
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call.get("name") == "run_shell_command" and (opening := _SHELL_OUTPUT.match(text)):
        text, exited_badly = _shell_result(text[opening.end() :])
        failed = failed or exited_badly
    has_ended = failed or call.get("status") == "success"
    run.step(call.text("name"), call.get("args"), text, failed if has_ended else None)


def _shell_result(text: str) -> tuple[str, bool]:
    """The status is "success" whatever the exit code, which is among the lines after the output."""
    lines, failed = text.split("\n"), False
    while len(lines) > 1 and (field := _SHELL_FIELD.fullmatch(lines[-1])):
        name, value = field.groups()
        if name == "Error" and value != "(none)":  # The command's own last line may begin so.
            break
        failed = failed or (name in ("Exit Code", "Signal") and value not in ("0", "(none)"))
        lines.pop()
    return "\n".join(lines), failed
