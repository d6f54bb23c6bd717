"""Claude Code: session files, and the output of `--output-format stream-json`."""

import re
from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .messages import add_assistant, add_results
from .record import Record
from .session import Session
from .tools import without_reminders

# What the program itself writes in the user's name.
_INJECTED = re.compile(
    r"\[Request interrupted by user|Warmup$|Caveat: The messages below|This session is being continued from"
    r"|<(?:local-command-|bash-(?:input|stdout|stderr)|task-notification|ide_|user-prompt-submit-hook)"
)
_SLASH_COMMAND = re.compile(r"<command-(name|args)>([^<]*)")
_SETTINGS = {
    "/clear",
    "/compact",
    "/config",
    "/context",
    "/cost",
    "/exit",
    "/login",
    "/mcp",
    "/model",
    "/resume",
}


def recognises_log(head: list[Record]) -> bool:
    return any(
        record.has("type", "sessionId")
        or record.has("type", "leafUuid")
        or (record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict))
        or (record.get("type") == "system" and record.has("subtype", "session_id"))
        for record in head
    )


def read_log(records: Iterable[Record]) -> Iterator[Trajectory]:
    main, side = Session("claude-code", "claude-code"), Session("claude-code", "claude-code", split=False)
    has_main = False
    for record in records:
        if record.flag("isSidechain") or record.get("parent_tool_use_id"):
            if not has_main:
                yield from _add(side, record)
        else:
            has_main = has_main or record.has("message")
            yield from _add(main, record)
    # A subagent's work is part of one step of its parent's, and a run only in a file of its own.
    yield from (main if has_main else side).finish()


def _add(session: Session, record: Record) -> Iterator[Trajectory]:
    kind = record.text("type")
    session.id = record.text("sessionId") or record.text("session_id") or session.id
    session.folder = record.text("cwd") or session.folder
    if kind == "result":
        session.run.answer = record.text("result")
        yield from session.finish()
    elif kind == "assistant" and not record.flag("isApiErrorMessage"):
        message = record.child("message")
        if not any(session.run.has_call(block.label("id")) for block in message.blocks()):
            add_assistant(session.run, message)
    elif kind == "user" and not (record.flag("isMeta") or record.flag("isCompactSummary")):
        message = record.child("message")
        if not add_results(session.run, message, unflagged=False):  # It flags every error.
            yield from session.prompt(_prompt(message), record.text("uuid"))
    session.run.visited.add(record.text("cwd"))


def _prompt(message: Record) -> str:
    texts = (without_reminders(block.text("text")).strip() for block in message.blocks())
    text = "\n".join(text for text in texts if text and not _INJECTED.match(text))
    if not text.startswith("<command-"):
        return text
    command = dict(_SLASH_COMMAND.findall(text))
    if command.get("name") in _SETTINGS:
        return ""
    return f"{command.get('name', '')} {command.get('args', '')}"
