"""Reads only what is new in a conversation's file, for a hook that runs after every turn."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..model.trajectory import Trajectory
from . import claude_code
from .documents import Notice, log_notice, numbered_documents
from .files import faults_named, read_path
from .json_object import Fault, JsonObject
from .reader import HEAD


class Tail(NamedTuple):
    runs: list[Trajectory]  # The last may still go on, and then comes again with the same `run_id`.
    offset: int  # For the next call. It is where the last task's prelude, the task before it, begins.
    prompt_ids: dict[str, set[str]]  # By `run_id`: the `promptId`s of the task's records.


def read_tail(path: Path, offset: int = 0, notice: Notice = log_notice) -> Tail:
    """The tasks that are new or have grown since the call that gave `offset`, as `read_path` gives them.

    A few earlier ones may come with them. Only Claude Code's files are read in part: any other log is read
    whole, and its offset is always 0. Raises `UnreadableRun`.
    """
    with faults_named(path), path.open("rb") as stream:
        if not _is_claude_codes(stream):
            return Tail(list(read_path(path, notice)), 0, {})
        stream.seek(max(offset - 1, 0))
        if offset > 0 and stream.read(1) == b"\n":
            notices: list[str] = []
            part = _Reading(stream, f"{path}, from byte {offset}", notices.append)
            if part.stands_alone():
                for message in notices:
                    notice(message)
                return part.tail(first=1)
        else:
            offset = 0  # The file is not the one that the offset came from.
        stream.seek(0)
        whole = _Reading(stream, str(path), notice)
        return whole.tail(first=max(bisect_right(whole.starts, offset) - 1, 0))


def _is_claude_codes(stream: BinaryIO) -> bool:
    with suppress(Fault):  # Reading it as any other log then says what is wrong.
        for _, value in islice(numbered_documents(stream, "", notice=lambda _: None), HEAD):
            if isinstance(value, dict) and "parentUuid" in value:
                return True
    return False


class _Reading:
    """The tasks from a stream's position on, and the offset at which each starts."""

    def __init__(self, stream: BinaryIO, name: str, notice: Notice) -> None:
        self._stream = stream
        self._begin = self._line_start = stream.tell()
        self._offsets: dict[str, int] = {}  # By each record's uuid.
        self._prompt_ids: list[tuple[int, str]] = []  # Of the records that no rewind took back.
        self._refers_back = False
        live = claude_code.live_records(self._records(name, notice))
        self.runs = list(claude_code.tasks_in(map(self._noted, live)))
        self.starts = [self._offsets.get(run.run_id, self._begin) for run in self.runs]

    def readline(self, size: int, /) -> bytes:
        self._line_start = self._stream.tell()
        return self._stream.readline(size)

    def read(self, size: int, /) -> bytes:
        return self._stream.read(size)

    def stands_alone(self) -> bool:
        """Not after a rewind to before the offset, nor where compaction wrote earlier records again."""
        return not self._refers_back and len(self.runs) > 1 and self.starts[0] == self._begin

    def tail(self, first: int) -> Tail:
        prompt_ids: dict[str, set[str]] = {run.run_id: set() for run in self.runs[first:]}
        for offset, prompt_id in self._prompt_ids:
            if (index := bisect_right(self.starts, offset) - 1) >= first:
                prompt_ids[self.runs[index].run_id].add(prompt_id)
        return Tail(self.runs[first:], self.starts[-2] if len(self.starts) > 1 else 0, prompt_ids)

    def _records(self, name: str, notice: Notice) -> Iterator[JsonObject]:
        seen = self._offsets
        for line, value in numbered_documents(self, name, notice=notice):
            record = JsonObject.of(value, f"line {line}", ": ")
            if (uuid := record.text("uuid")) and uuid not in seen:
                parent = record.text("parentUuid") or record.text("logicalParentUuid")
                is_marker = not parent and record.get("type") == "system"
                if seen and parent not in seen and not is_marker and not claude_code.is_subagents(record):
                    self._refers_back = True
                seen[uuid] = self._line_start
            yield record

    def _noted(self, record: JsonObject) -> JsonObject:
        if record.text("promptId") and record.text("uuid"):
            self._prompt_ids.append((self._offsets[record.text("uuid")], record.text("promptId")))
        return record
