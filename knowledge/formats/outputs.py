"""What a tool's result says, without the frame that a harness put around it.

The frames turn up in any format, since a message log or an ATIF file can come from any agent.
"""

import re
from typing import Any, NamedTuple

from .documents import embedded
from .json_object import as_text
from .tools import tidy, without_reminders

_CODE = r"(?P<code>-?\d{1,10})"
_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"Exit code {_CODE}(?:\n|$)",  # Claude Code. The next three are Codex.
        rf"Exit code: {_CODE}\nWall time: .*\n(?:Total output lines: .*\n)?Output:\n?",
        rf"(?:Command: .*\n)?(?:Chunk ID: .*\n)?Wall time: .*\n(?:Process exited with code {_CODE}\n)?"
        r"(?:Process running with session ID (?P<session>\S+)\n)?(?:Original token count: .*\n)?Output:\n?",
        r"Script (?:completed|terminated|(?P<code>failed)|running with cell ID (?P<cell>\S+))\n"
        r"Wall time .*\nOutput:\n*(?:Script error:\n)?",
        rf"<returncode>{_CODE}</returncode>\s*",  # mini-swe-agent
        r"Command still running \(session (?P<session>[\w-]+),.*\n*",  # OpenClaw
    )
]
_HEADER_OPENINGS = ("Exit code", "Command", "Chunk ID", "Wall time", "Script ", "<returncode>")
_TRAILERS = [
    re.compile(pattern)
    for pattern in (
        rf"\[(?:The command completed|Command finished) with exit code {_CODE}\.?\]",  # OpenHands
        r"\[(?:Current working directory|Python interpreter): .*\]",
        r"\((?:Open file|Current directory): .*\)|bash-\$ ?",  # SWE-agent
        rf"\(?(?:Command|Process) exited with code {_CODE}[.)]|Process still running\.",  # OpenClaw
        r"\(no new output\)",
        rf"<(?:exited|shellId: \S+ completed) with exit code {_CODE}>",  # Copilot CLI
        r"<command with shellId: (?P<session>\S+) is still running.*>",
    )
]
_TRAILER_OPENINGS = ("[", "(", "bash-$", "Process ", "<exited", "<shellId", "<command with")
_ENVELOPES = (("<output>", "</output>"), ("<tool_use_error>", "</tool_use_error>"))
_JSON_REPORT = re.compile(r'\{\s*"(?:output|returncode|chunk_id|wall_time_seconds|exit_code|status)"')
_REPORT_FIELDS = {"output", "returncode", "metadata", "exit_code", "session_id"}
_REPORT_FIELDS |= {"chunk_id", "wall_time_seconds", "original_token_count"}


class Output(NamedTuple):
    text: str
    failed: bool | None = None  # None where the frame does not say.
    running: str = ""  # If the command has not ended: what the agent polls it by, such as "session 7".
    exited: bool = False  # The frame has an exit code, so the text is a program's, whatever it says.


def unwrap(text: str) -> Output:
    is_a_scripts = text.startswith("Script failed")  # As when Codex refused a command in it.
    text, failed, running, _ = _without_header(without_reminders(text))
    if report := _report(text):  # A script that printed a command's whole result has both frames.
        text, failed, running = report.text, failed or report.failed, running or report.running
    text, trailers = _without_trailers(text)
    if "session" in trailers:
        running = f"session {trailers['session']}"
    for opening, closing in _ENVELOPES:
        if text.startswith(opening) and text.endswith(closing):
            text = text[len(opening) : -len(closing)]
    if failed is None:
        failed = _is_failure(trailers.get("code"))
    return Output(text.lstrip("\n").rstrip(), failed, running, failed is not None and not is_a_scripts)


def _is_failure(code: Any) -> bool | None:
    return None if code is None else str(code) != "0"


def _without_header(text: str) -> Output:
    for pattern in _HEADERS if text.startswith(_HEADER_OPENINGS) else ():
        if header := pattern.match(text):
            found = header.groupdict()
            running = "".join(f"{kind} {found[kind]}" for kind in ("session", "cell") if found.get(kind))
            return Output(text[header.end() :], _is_failure(found.get("code")), running)
    return Output(text)


def _without_trailers(text: str) -> tuple[str, dict[str, str]]:
    """And the `code` or `session` that they give."""
    text = text.rstrip()
    found: dict[str, str] = {}
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if start < end and not text.startswith(_TRAILER_OPENINGS, start):
            break
        trailer = next(filter(None, (pattern.fullmatch(text, start, end) for pattern in _TRAILERS)), None)
        if trailer:
            found = {name: value for name, value in trailer.groupdict().items() if value} | found
        elif start < end:
            break
        end = max(start - 1, 0)
    return text[:end], found


def _report(text: str) -> Output | None:
    """A result given as JSON, such as `{"output": "...", "exit_code": 1}`."""
    report = embedded(text) if _JSON_REPORT.match(text) else None
    if not isinstance(report, dict):
        return None
    if report.keys() == {"status", "tool", "error"} and report["status"] == "error":  # OpenClaw
        return Output(tidy(as_text(report["error"])), True)
    if "output" not in report or not report.keys() <= _REPORT_FIELDS:
        return None
    holder = report["metadata"] if isinstance(report.get("metadata"), dict) else report
    code = holder.get("exit_code", holder.get("returncode"))
    if isinstance(code, int):
        return Output(tidy(as_text(report["output"])), code != 0)
    if report.get("session_id") is not None:
        return Output(tidy(as_text(report["output"])), None, f"session {report['session_id']}")
    return None
