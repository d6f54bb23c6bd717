"""Recognises a log's format from its content, and hands it to that format's reader."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, Protocol

from ..model.trajectory import Trajectory
from . import (
    atif,
    claude_code,
    codex,
    copilot,
    episodes,
    gemini,
    langgraph,
    messages,
    mini_swe_agent,
    openai_agents,
    opencode,
    openhands,
    otel,
    owl,
    own,
    pydantic_ai,
    smolagents,
    swe_agent,
)
from .documents import Notice, log_notice, numbered_documents
from .json_object import Fault, JsonObject


class RunFormat(Protocol):
    """A format in which one JSON object holds a whole run."""

    def recognises(self, record: JsonObject, /) -> bool: ...
    def read(self, record: JsonObject, /) -> Iterator[Trajectory]: ...


class LogFormat(Protocol):
    """A format in which a run is spread over the items of a list, or the lines of a file."""

    def recognises_log(self, head: list[JsonObject], /) -> bool: ...
    def read_log(self, records: Iterable[JsonObject], /) -> Iterator[Trajectory]: ...


# The first to recognise a record reads it, so a format comes before any that it is a special case of.
_RUN_FORMATS: tuple[RunFormat, ...] = (
    atif,
    gemini,
    opencode,
    openai_agents,
    langgraph,
    mini_swe_agent,
    swe_agent,
    openhands,
    owl,
    smolagents,
    episodes,
    own,
    messages,
)
_LOG_FORMATS: tuple[LogFormat, ...] = (
    gemini,
    claude_code,
    codex,
    copilot,
    pydantic_ai,
    langgraph,
    openhands,
    otel,
    owl,
    mini_swe_agent,
    smolagents,
    messages,
)
HEAD = 32  # Records that a log is recognised by. Sessions open with a few lines of bookkeeping.
_KNOWN = (
    "OpenAI or Anthropic messages, Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI, SWE-agent, "
    "mini-swe-agent, OpenHands, smolagents, LangGraph, pydantic-ai, the OpenAI Agents SDK, OWL, ATIF, "
    'OpenTelemetry, or {"task": ..., "steps": [{"action": ..., "observation": ...}]}'
)

_Placed = tuple[str, Any]  # Where a value is in the file, for errors, and the value.


def read_stream(stream: BinaryIO, name: str, notice: Notice = log_notice) -> Iterator[Trajectory]:
    """The runs in a stream, which need not be seekable. `name` is for messages.

    Runs come as they are read, so `UnreadableRun` can follow the good runs that precede a fault.
    `notice` is told of lines that were skipped.
    """
    documents = numbered_documents(stream, name, notice=notice)
    return read_values(((f"line {line}", value) for line, value in documents), name)


def read_values(values: Iterator[_Placed], name: str) -> Iterator[Trajectory]:
    found = False
    try:
        for run in _runs(values):
            found = True
            yield run
        if not found:
            raise Fault(
                "holds no run: it has neither a task nor an action; give a log in which an agent worked"
            )
    except Fault as fault:
        raise fault.naming(name) from None


def _runs(values: Iterator[_Placed]) -> Iterator[Trajectory]:
    for where, value in values:
        if isinstance(value, list):
            outer = "" if where == "line 1" else f"{where}, "
            yield from _runs((f"{outer}item {number}", item) for number, item in enumerate(value, 1))
            continue
        if not isinstance(value, dict):
            raise _unknown(where)
        record = JsonObject.of(value, where, ": ")
        if format := next((format for format in _RUN_FORMATS if format.recognises(record)), None):
            yield from format.read(record)
            continue
        rest = (JsonObject.of(value, where, ": ") for where, value in values)
        head = [record, *islice(rest, HEAD - 1)]
        log = next((log for log in _LOG_FORMATS if log.recognises_log(head)), None)
        if log is None:
            raise own.missing_field(record) or _unknown(where)
        yield from log.read_log(chain(head, rest))


def _unknown(where: str) -> Fault:
    return Fault(f"unknown format at {where}; give a log of {_KNOWN}")
