"""OpenCode: what `opencode export` prints."""

from collections.abc import Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject
from .session import Session

_RAN_BY_THE_USER = "The following tool was executed by the user"


def recognises(record: JsonObject) -> bool:
    info = record.get("info")
    return record.has("messages") and isinstance(info, dict) and {"id", "directory"} <= info.keys()


def read(record: JsonObject) -> Iterator[Trajectory]:
    info = record.child("info")
    session = Session("opencode", "opencode", split=not info.get("parentID"))
    session.id, session.folder = info.label("id"), info.text("directory")
    undone_from = info.child("revert").label("messageID")  # They stay in the file until the next prompt.
    is_the_users_command = False
    for message in record.children("messages"):
        about, parts = message.child("info"), list(message.children("parts"))
        if undone_from and about.label("id") == undone_from:
            break
        if about.get("role") == "user":
            is_the_users_command = any(part.get("text") == _RAN_BY_THE_USER for part in parts)
            yield from session.prompt("\n".join(map(_typed, parts)), about.label("id"))
        elif about.get("summary") is not True and not is_the_users_command:  # Compaction writes a summary.
            for part in parts:
                _add_part(session.run, part)
            session.run.visited.add(about.child("path").text("cwd"))
            if about.child("error").get("name") == "MessageAbortedError":
                session.interrupt()
    yield from session.finish()


def _typed(part: JsonObject) -> str:
    is_own = part.get("type") == "text" and not (part.flag("synthetic") or part.flag("ignored"))
    return part.text("text") if is_own else ""


def _add_part(run: RunBuilder, part: JsonObject) -> None:
    kind = part.get("type")
    if kind == "reasoning":
        run.think(part.text("text"))
    elif kind == "text":
        run.say(_typed(part))
    elif kind == "tool":
        state = part.child("state")
        exited_badly = state.child("metadata").get("exit") not in (None, 0, "0")
        failed = {"error": True, "completed": exited_badly}.get(state.text("status"))
        text = state.text("error") or state.text("output").removeprefix("(no output)")
        run.step(part.text("tool"), state.get("input"), text, failed)
