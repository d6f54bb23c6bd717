"""A benchmark's tasks in a file of the user's, split once and for all into train, dev and test."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import FedkeError
from .interfaces import Split
from .journal import fingerprint

_SHARES: dict[Split, tuple[float, float]] = {"train": (0, 0.6), "dev": (0.6, 0.75), "test": (0.75, 1)}


class TaskFile:
    """JSON Lines. The first of `fields` is a task's id, and `kind` is an optional field to group by."""

    def __init__(self, path: Path, fields: Sequence[str], kind: str) -> None:
        self._kind = kind
        self.records: dict[str, Mapping[str, Any]] = {}
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    self._read(line, fields, f"{path}, line {number}")

    def _read(self, line: bytes, fields: Sequence[str], place: str) -> None:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise FedkeError(f"{place}: this is not JSON Lines ({error}).") from error
        for field in fields:
            if not isinstance(record, dict) or not isinstance(record.get(field), str) or not record[field]:
                raise FedkeError(f"{place}: `{field}` is missing, or is not text.")
        if self.records.setdefault(record[fields[0]], record) is not record:
            raise FedkeError(f"{place}: an earlier line has the same `{fields[0]}`.")

    def tasks(self, split: Split) -> dict[str, list[str]]:
        start, end = (round(share * len(self.records)) for share in _SHARES[split])
        kinds: dict[str, list[str]] = {}
        for task in sorted(self.records, key=fingerprint)[start:end]:
            kinds.setdefault(str(self.records[task].get(self._kind)), []).append(task)
        return kinds
