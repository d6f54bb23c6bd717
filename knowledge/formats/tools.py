"""Conventions of agents' tools. They turn up in any format, since a message log can come from any agent."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from ..model.trajectory import Step
from ..plain import COLOUR
from .documents import embedded
from .record import as_text

# Words in the name of a tool that runs what the agent typed, and the arguments that hold that text.
_RUNNERS = {"bash", "shell", "terminal", "sh", "powershell", "exec", "execute", "run", "interpreter"}
_RUNNERS |= {"python", "ipython", "cmd", "command"}
_TYPED_ARGUMENTS = ("command", "cmd", "code", "keystrokes", "script")
_ANSWER_ARGUMENTS = ("answer", "message", "final_thought")

_CODE = r"(?P<code>-?\d{1,10})"
_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"Exit code {_CODE}(?:\n|$)",  # Claude Code. The next three are Codex.
        rf"Exit code: {_CODE}\nWall time: .*\n(?:Total output lines: .*\n)?Output:\n?",
        rf"(?:Chunk ID: .*\n)?Wall time: .*\n(?:Process exited with code {_CODE}\n|Process running .*\n)?"
        r"(?:Original token count: .*\n)?Output:\n?",
        r"Script (?:completed|(?P<code>failed))\nWall time .*\nOutput:\n*(?:Script error:\n)?",
        rf"<returncode>{_CODE}</returncode>\s*",  # mini-swe-agent
    )
]
# Closing lines from OpenHands and SWE-agent.
_TRAILER = re.compile(
    rf"\[(?:The command completed|Command finished) with exit code {_CODE}\.?\]"
    r"|\[(?:Current working directory|Python interpreter): .*\]"
    r"|\((?:Open file|Current directory): .*\)|bash-\$ ?"
)
_ENVELOPES = ("output", "tool_use_error")
_REMINDER = re.compile(r"<system-reminder>.*?(?:(?P<closed></system-reminder>)|\Z)", re.DOTALL)
_JSON_REPORT = re.compile(r'\{\s*"(?:output|returncode)"')
_REPORT_FIELDS = {"output", "returncode", "metadata"}


def tidy(text: str) -> str:
    """Text without a terminal's line endings and colours."""
    return COLOUR.sub("", text).replace("\r\r\n", "\n").replace("\r\n", "\n")


def typed_action(tool: str, arguments: Mapping[str, Any]) -> str:
    """The command or code in a call to a shell or an interpreter; nothing for any other tool."""
    if _RUNNERS.isdisjoint(re.findall(r"[a-z]+", tool.lower())):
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


def unwrap(text: str) -> tuple[str, bool | None]:
    """A tool's output without the frame that a harness put around it, and whether that says it failed."""
    text, code = _without_header(without_reminders(text))
    lines = text.rstrip().split("\n")
    while lines and (trailer := _TRAILER.fullmatch(lines[-1])):
        code = code or trailer["code"]
        lines.pop()
    text = "\n".join(lines)
    for tag in _ENVELOPES:
        if text.startswith(f"<{tag}>") and text.endswith(f"</{tag}>"):
            text = text.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>")
    return text.lstrip("\n").rstrip(), code != "0" if code else None


def without_reminders(text: str) -> str:
    """Claude Code slips notes to its model into prompts and results."""
    return _REMINDER.sub(lambda note: "" if note["closed"] else note[0], text)


def _without_header(text: str) -> tuple[str, str | None]:
    for pattern in _HEADERS:
        if header := pattern.match(text):
            return text[header.end() :], header["code"]
    report = embedded(text) if _JSON_REPORT.match(text) else None
    if isinstance(report, dict) and report.keys() <= _REPORT_FIELDS and "output" in report:
        metadata = report.get("metadata")
        code = metadata.get("exit_code") if isinstance(metadata, dict) else report.get("returncode")
        if isinstance(code, int):
            return tidy(as_text(report["output"])), str(code)
    return text, None
