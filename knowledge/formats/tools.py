"""Conventions of agents' tools. They turn up in any format, since a message log can come from any agent."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from ..trajectory import Step
from .record import as_text

# Words in the name of a tool that runs what the agent typed, and the arguments that hold that text.
_RUNNERS = {"bash", "shell", "terminal", "sh", "powershell", "exec", "execute", "run", "interpreter"}
_RUNNERS |= {"python", "ipython", "cmd", "command"}
_TYPED_ARGUMENTS = ("command", "cmd", "code", "keystrokes", "script")
_ANSWER_ARGUMENTS = ("answer", "message", "final_thought")

_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_CODE = r"(?P<code>-?\d{1,10})"
_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"Exit code:? {_CODE}(?:\n|$)(?:Wall time: .*\n(?:Total output lines: .*\n)?Output:\n?)?",
        rf"(?:Chunk ID: .*\n)?Wall time: .*\n(?:Process exited with code {_CODE}\n|Process running .*\n)?"
        r"(?:Original token count: .*\n)?Output:\n?",
        rf"<returncode>{_CODE}</returncode>\s*",
    )
]
_TRAILER = re.compile(
    rf"\[(?:The command completed|Command finished) with exit code {_CODE}\.?\]"
    r"|\[(?:Current working directory|Python interpreter): .*\]"
    r"|\((?:Open file|Current directory): .*\)|bash-\$ ?"
)
_ENVELOPES = ("output", "tool_use_error")


def tidy(text: str) -> str:
    """Text without a terminal's line endings and colours."""
    return _COLOUR.sub("", text).replace("\r\r\n", "\n").replace("\r\n", "\n")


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


def unwrap(text: str) -> tuple[str, int | None]:
    """A tool's output without the frame that the agent's harness put around it, and the exit code in that."""
    code = None
    for pattern in _HEADERS:
        if header := pattern.match(text):
            text, code = text[header.end() :], header["code"]
            break
    lines = text.rstrip().split("\n")
    while lines and (trailer := _TRAILER.fullmatch(lines[-1])):
        code = code or trailer["code"]
        lines.pop()
    text = "\n".join(lines)
    for tag in _ENVELOPES:
        if text.startswith(f"<{tag}>") and text.endswith(f"</{tag}>"):
            text = text.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>")
    return text.lstrip("\n").rstrip(), int(code) if code else None
