"""Conventions of agents' tools. They turn up in any format, since a message log can come from any agent."""

import re
import shlex
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..model.trajectory import Step
from ..plain import COLOUR
from .json_object import as_text

# Words in the name of a tool that runs what the agent typed, and the arguments that hold that text.
_RUNNERS = {"bash", "shell", "terminal", "sh", "powershell", "exec", "execute", "run", "interpreter"}
_RUNNERS |= {"python", "ipython", "cmd", "command"}
_TYPED_ARGUMENTS = ("command", "cmd", "code", "keystrokes", "script")
_ANSWER_ARGUMENTS = ("answer", "message", "final_thought")

_REMINDER = re.compile(r"<system-reminder>.*?(?:(?P<closed></system-reminder>)|\Z)", re.DOTALL)


def tidy(text: str) -> str:
    """Text without a terminal's line endings and colours."""
    if "\x1b" in text:
        text = COLOUR.sub("", text)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n") if "\r" in text else text


def typed_action(tool: str, arguments: Mapping[str, Any]) -> str:
    """The command or code in a call to a shell or an interpreter; nothing for any other tool."""
    if not _is_runner(tool):
        return ""
    for value in map(arguments.get, _TYPED_ARGUMENTS):
        if isinstance(value, str):
            return value
        if isinstance(value, list):
            words = [as_text(word) for word in value]
            return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    return ""


def final_answer(step: Step) -> str:
    if step.tool not in ("finish", "final_answer"):
        return ""
    given = (as_text(step.arguments.get(name)) for name in _ANSWER_ARGUMENTS)
    return next(filter(None, given), step.action)


def polled(tool: str, arguments: Mapping[str, Any]) -> str:
    """Which running command a call asks about, if it only waits for more of its output."""
    if tool == "write_stdin" and not arguments.get("chars"):  # Codex
        return f"session {arguments.get('session_id')}"
    if tool == "wait" and not arguments.get("terminate"):
        return f"cell {arguments.get('cell_id')}"
    if tool == "process" and arguments.get("action") == "poll":  # OpenClaw
        return f"session {arguments.get('sessionId')}"
    if tool in ("read_bash", "read_powershell"):  # Copilot CLI
        return f"session {arguments.get('shellId')}"
    return ""


def without_reminders(text: str) -> str:
    """Claude Code slips notes to its model into prompts and results."""
    if "<system-reminder>" not in text:
        return text
    return _REMINDER.sub(lambda note: "" if note["closed"] else note[0], text)


@lru_cache(maxsize=256)
def _is_runner(tool: str) -> bool:
    return not _RUNNERS.isdisjoint(re.findall(r"[a-z]+", tool.lower()))
