"""Claude Code: session files, and the output of `--output-format stream-json`."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from ..model.trajectory import Trajectory
from .json_object import JsonObject
from .messages import add_assistant, add_result
from .session import Session
from .timeline import Logged, surviving
from .tools import without_reminders

# What the program itself, or another agent, writes in the user's name.
_INJECTED = re.compile(
    r"\[Request interrupted by user|Warmup$|Caveat: The messages below|This session is being continued from"
    r"|Another Claude session sent a message|Stop hook feedback:|\[Subagent hand-back\]"
    r"|<(?:local-command-|bash-(?:input|stdout|stderr)|task-notification|ide_|user-prompt-submit-hook"
    r"|(?:teammate|agent|cross-session)-message|channel source=|fedke-guidance)"
)
_INTERRUPTED = "[Request interrupted by user"
_SLASH_COMMAND = re.compile(r"<command-(name|args)>([^<]*)")
_SETTING = re.compile(
    r"/(?:clear|compact|config|context|cost|effort|exit|help|hooks|login|logout|mcp|model|permissions|plugin"
    r"|rename|resume|rewind|status|usage)"
)
_AGENT_SDK = ("sdk-py", "sdk-ts")  # A program built on it may be serving a customer.
_NOT_DENIALS = (None, "interrupted", "cancelled")  # The other values of `toolDenialKind` are.


def recognises_log(head: list[JsonObject]) -> bool:
    return any(
        record.has("type", "sessionId")
        or record.has("type", "leafUuid")
        or (record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict))
        or (record.get("type") == "system" and record.has("subtype", "session_id"))
        for record in head
    )


def read_log(records: Iterable[JsonObject]) -> Iterator[Trajectory]:
    return tasks_in(live_records(records))


def live_records(records: Iterable[JsonObject]) -> Iterator[JsonObject]:
    return surviving(_entries(records))


def tasks_in(records: Iterable[JsonObject]) -> Iterator[Trajectory]:
    main, side = Session("claude-code", "claude-code"), Session("claude-code", "claude-code", split=False)
    has_main = False
    for record in records:
        if is_subagents(record):
            if not has_main:
                yield from _add(side, record)
        else:
            has_main = has_main or record.get("type") in ("user", "assistant")
            yield from _add(main, record)
    # A subagent's work is part of one step of its parent's, and a run only in a file of its own.
    yield from (main if has_main else side).finish()


def is_subagents(record: JsonObject) -> bool:
    return bool(record.flag("isSidechain") or record.get("parent_tool_use_id"))


def _entries(records: Iterable[JsonObject]) -> Iterator[Logged]:
    """Each record once, though compaction writes old ones again, and with the turns that it takes back.

    Every record names its parent. After a rewind, the next prompt's parent lies in an earlier turn than the
    last. Only a prompt tells this, since the results of parallel calls branch too.
    """
    turn_of: dict[str, int] = {}  # By a record's uuid. A turn's number is that of its prompt's record.
    live = [0]  # The turns that stand, after 0 for the time before any.
    first_prompts: dict[str, int] = {}  # By session: the turn before the prompt that has no parent.
    for number, record in enumerate(map(_lean, records), 1):
        if not record.has("parentUuid") or not (uuid := record.text("uuid")):
            # Where no record names a parent, none is taken back, and so none need be held for long.
            yield Logged(record, opens_turn=not turn_of)
            continue
        if uuid in turn_of:
            continue
        parent = record.text("parentUuid")
        turn = turn_of.get(parent, live[-1])
        if not _prompt(record) or is_subagents(record):
            turn_of[uuid] = turn
            yield Logged(record)
            continue
        if not parent:
            turn = first_prompts.setdefault(record.text("sessionId"), turn)
        kept = bisect_right(live, turn)
        # Its parent's turn may itself be gone, if two terminals write to one file. That undoes nothing.
        undone = len(live) - kept if live[kept - 1] == turn else 0
        live[len(live) - undone :] = [number]
        turn_of[uuid] = number
        yield Logged(record, opens_turn=True, takes_back=undone)


def _lean(record: JsonObject) -> JsonObject:
    """Without the bulk that is never read, such as a whole file beside each edit, since records are held."""
    data = dict(record.data)
    data.pop("snapshot", None)
    if "toolUseResult" in data:
        data["toolUseResult"] = None
    if type(message := data.get("message")) is dict:
        data["message"] = {"content": message.get("content")}
    return JsonObject(data, record.path)


def _add(session: Session, record: JsonObject) -> Iterator[Trajectory]:
    kind, folder = record.text("type"), record.text("cwd")
    session.id = record.text("sessionId") or record.text("session_id") or session.id
    session.folder = folder or session.folder
    if kind == "assistant" and not record.flag("isApiErrorMessage"):
        message = record.child("message")
        # A record with a parent has been checked for repeats already, by its uuid.
        if record.has("parentUuid") or not any(session.run.has_call(b.label("id")) for b in message.blocks()):
            add_assistant(session.run, message)
    elif kind == "user":
        if record.get("entrypoint") in _AGENT_SDK or record.has("session_id"):
            session.teammate = False
        if not _add_results(session, record):
            yield from session.prompt(_prompt(record), record.text("uuid"))
    elif kind == "attachment":
        session.run.user(_typed_mid_turn(record.child("attachment")))
    elif kind == "result":
        session.run.answer = record.text("result")
        yield from session.finish()
    session.run.visited.add(folder)


def _add_results(session: Session, record: JsonObject) -> bool:
    found = False
    for block in record.child("message").blocks():
        if block.text("type") == "tool_result":
            denied = record.get("toolDenialKind") not in _NOT_DENIALS
            add_result(session.run, block, unflagged=False, refused=denied)  # It flags every error.
            found = True
        elif block.text("text").startswith(_INTERRUPTED):
            session.interrupt()
    return found


def _prompt(record: JsonObject) -> str:
    """What the user typed, if the record holds that."""
    if record.get("type") != "user" or record.has("toolUseResult") or record.flag("isCompactSummary"):
        return ""
    return _own_words(record, record.child("message").blocks())


def _typed_mid_turn(attachment: JsonObject) -> str:
    if attachment.get("type") != "queued_command" or attachment.get("commandMode") not in (None, "prompt"):
        return ""
    return _own_words(attachment, attachment.blocks("prompt"))


def _own_words(holder: JsonObject, blocks: Iterable[JsonObject]) -> str:
    origin = holder.get("origin")
    if holder.flag("isMeta") or (isinstance(origin, dict) and origin.get("kind") not in (None, "human")):
        return ""
    texts = (without_reminders(block.text("text")).strip() for block in blocks)
    text = "\n".join(text for text in texts if text and not _INJECTED.match(text))
    if not text.startswith("<command-"):
        return text
    command = dict(_SLASH_COMMAND.findall(text))
    if _SETTING.fullmatch(command.get("name", "")):
        return ""
    return f"{command.get('name', '')} {command.get('args', '')}".strip()
