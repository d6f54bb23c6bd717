"""Codex CLI's rollout files."""

import re
from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .messages import add_item
from .python_text import leading_literal
from .record import Record
from .session import Session

# Context that the program sends in the user's name: AGENTS.md, and blocks such as <environment_context>.
_INJECTED = re.compile(r"# AGENTS\.md instructions|<(?:[a-z]+(?:_[a-z]+)+|skill|image|/image)[ >]")
_IDE_REQUEST = "## My request for Codex:"
_SCRIPTED_COMMAND = re.compile(r'tools\.exec_command\(\{\s*"?cmd"?:\s*')


def recognises_log(head: list[Record]) -> bool:
    wrapped = any(
        record.has("payload") and record.get("type") in ("session_meta", "response_item") for record in head
    )
    return wrapped or head[0].has("id", "timestamp", "instructions")


def read_log(records: Iterable[Record]) -> Iterator[Trajectory]:
    session = Session("codex", "codex")
    for record in records:
        kind = record.text("type")
        item = record.child("payload") if record.has("payload") else record  # Early versions do not wrap.
        if kind == "session_meta" or (not kind and record.has("id")):
            if item.label("id") != session.id:
                yield from session.finish()
            session.id, session.folder = item.label("id"), item.text("cwd")
        elif kind == "turn_context":
            session.folder = item.text("cwd") or session.folder
        elif kind == "response_item" or item is record:  # The `event_msg` records only repeat these.
            yield from _add(session, item)
            session.run.visited.add(session.folder)
    yield from session.finish()


def _add(session: Session, item: Record) -> Iterator[Trajectory]:
    role = item.text("role")
    if role == "user":
        texts = (block.text("text").strip() for block in item.blocks())
        text = "\n".join(text for text in texts if not _INJECTED.match(text))
        yield from session.prompt(text.rpartition(_IDE_REQUEST)[2])
    elif role == "assistant":
        add = session.run.think if item.text("phase") == "commentary" else session.run.say
        add(item.prose())
    elif item.text("type") == "custom_tool_call" and (command := _scripted_command(item.text("input"))):
        session.run.call("exec_command", {"cmd": command}, call_id=item.label("call_id"))
    else:
        add_item(session.run, item)


def _scripted_command(script: str) -> str:
    """Recent versions call tools from JavaScript. Where that runs one command, the command is the action."""
    _, *calls = _SCRIPTED_COMMAND.split(script, maxsplit=2)
    command = leading_literal(calls[0])[0] if len(calls) == 1 else None
    return command if isinstance(command, str) else ""
