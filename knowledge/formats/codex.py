"""Codex's rollout files."""

import re
from collections.abc import Iterable, Iterator

from ..model.scope import repository_name
from ..model.trajectory import Trajectory
from .json_object import JsonObject
from .messages import add_item, output_text
from .python_text import leading_literal
from .session import Session
from .timeline import Logged, surviving

# Context that the program sends in the user's name: AGENTS.md, and blocks such as <environment_context>.
_INJECTED = re.compile(r"# AGENTS\.md instructions|<(?:[a-z]+(?:[_-][a-z]+)+|skill|image|/image)[ >]")
# The editor extension and the desktop app put open files and the like before this heading.
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_FROM_AN_AGENT = re.compile(r'\{\s*"(?:id|author)":.{0,500}"recipient":', re.DOTALL)
_SCRIPTED_CALL = re.compile(r"\btools\.(\w+)\(")
_SCRIPTED_COMMAND = re.compile(r"""[{,]\s*["']?cmd["']?:\s*""")
_SCRIPTED_SESSION = re.compile(r"""session_id["']?:\s*(\d+)""")
_SCRIPTED_TYPING = re.compile(r"""chars["']?:\s*+(?!""|'')""")


def recognises_log(head: list[JsonObject]) -> bool:
    wrapped = any(
        record.has("payload") and record.get("type") in ("session_meta", "response_item") for record in head
    )
    return wrapped or head[0].has("id", "timestamp", "instructions")


def read_log(records: Iterable[JsonObject]) -> Iterator[Trajectory]:
    session, script = Session("codex", "codex"), _Script()
    for record in surviving(map(_entry, records)):
        kind, item = record.text("type"), _item(record)
        if kind == "session_meta" or (not kind and record.has("id")):
            yield from _begin(session, item)
        elif kind == "turn_context":
            session.folder = item.text("cwd") or session.folder
        elif kind == "event_msg":  # Most only repeat a `response_item`.
            script.note(item)
            if item.get("type") == "turn_aborted":
                session.interrupt()
        elif kind == "response_item" or item is record:
            if not script.add(session, item):
                yield from _add(session, item)
            session.run.visited.add(session.folder)
    yield from session.finish()


def _item(record: JsonObject) -> JsonObject:
    return record.child("payload") if record.has("payload") else record  # Early versions do not wrap.


def _entry(record: JsonObject) -> Logged:
    """Codex counts another agent's message as a turn too."""
    item = _item(record)
    if item.get("type") == "thread_rolled_back":
        return Logged(record, takes_back=max(int(item.number("num_turns") or 0), 0))
    is_from_an_agent = record.get("type") == "inter_agent_communication" or (
        record.get("type") == "response_item" and _is_from_an_agent(item)
    )
    return Logged(record, opens_turn=is_from_an_agent or bool(_prompt(item)))


def _is_from_an_agent(item: JsonObject) -> bool:
    is_relayed = item.get("role") == "assistant" and _FROM_AN_AGENT.match(item.prose())
    return bool(is_relayed) or item.get("type") == "agent_message"


def _begin(session: Session, meta: JsonObject) -> Iterator[Trajectory]:
    yield from session.begin(meta.label("id"))
    session.folder = meta.text("cwd")
    remote = repository_name(meta.child("git").text("repository_url"))
    is_shared = not remote.startswith("name:") and "." in remote.partition("/")[0].strip(
        "."
    )  # No local path.
    session.repository = (remote,) if is_shared else ()
    source = meta.get("source")
    is_a_programs = source == "mcp" or (isinstance(source, dict) and "custom" not in source)  # A subagent.
    if is_a_programs or "sdk" in meta.text("originator"):
        session.teammate = False


def _prompt(item: JsonObject) -> str:
    if item.get("role") != "user":
        return ""
    texts = []
    for block in item.blocks():
        *context, text = _REQUEST.split(block.text("text").strip())
        if context or not _INJECTED.match(text):
            texts.append(text)
    return "\n".join(texts).strip()


def _add(session: Session, item: JsonObject) -> Iterator[Trajectory]:
    role = item.text("role")
    if role == "user":
        yield from session.prompt(_prompt(item))
    elif role != "assistant":
        add_item(session.run, item)
    elif not _is_from_an_agent(item):
        add = session.run.think if item.text("phase") == "commentary" else session.run.say
        add(item.prose())


class _Script:
    """In code mode the model calls its tools from JavaScript, and the result is what that script prints.

    A script that prints only `result.output` loses the exit code, which Codex's own events still hold.
    """

    def __init__(self) -> None:
        self._call: JsonObject | None = None
        self._commands: list[JsonObject] = []  # Those that ended while it ran.

    def note(self, event: JsonObject) -> None:
        ended = event.child("item") if event.get("type") == "item_completed" else event
        if self._call and ended.get("type") in ("CommandExecution", "exec_command_end"):
            self._commands.append(ended)

    def add(self, session: Session, item: JsonObject) -> bool:
        """Takes a script's call or its output, and says whether the item was either."""
        kind, call_id = item.get("type"), item.label("call_id")
        if kind == "custom_tool_call" and item.get("name") == "exec":
            self._call, self._commands = item, []
            tool, arguments = _scripted_call(item.text("input"))
            session.run.call(tool, arguments, call_id=call_id)
            return True
        if kind != "custom_tool_call_output" or not self._call or call_id != self._call.label("call_id"):
            return False
        commands, self._call = self._commands, None
        # With several commands, one that failed does not make the script's whole output an error.
        code = commands[0].number("exit_code") if len(commands) == 1 else None
        declined = any(command.get("status") == "declined" for command in commands)
        failed = None if code is None else code != 0
        session.run.result(output_text(item, "output"), failed, call_id=call_id, refused=declined)
        return True


def _scripted_call(script: str) -> tuple[str, object]:
    """Where a script makes one call, that call stands for it."""
    tools = _SCRIPTED_CALL.findall(script)
    if tools == ["exec_command"] and (found := _SCRIPTED_COMMAND.search(script)):
        command = leading_literal(script[found.end() :])[0]
        if isinstance(command, str):
            return "exec_command", {"cmd": command}
    polled = _SCRIPTED_SESSION.search(script) if tools == ["write_stdin"] else None
    if polled and not _SCRIPTED_TYPING.search(script):
        return "write_stdin", {"session_id": polled[1]}
    return "exec", script
