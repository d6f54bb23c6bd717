"""Export files: one signed record a line, in base64, between lines that name the format and the end."""

import base64
import os
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import FedkeError
from ..home.paths import replacing

_FIRST_LINE, _LAST_LINE = b"fedke records 1", b"fedke records end"
_MAX_LINE_BYTES = 512 * 1024  # Above the largest record.
_BATCH = 96  # So many of the largest records fit in one request.

Call = Callable[..., Any]


def export_records(call: Call, path: str | os.PathLike[str]) -> dict[str, int]:
    count, page = 0, call("records")
    try:
        with replacing(Path(path)) as file:
            file.write(_FIRST_LINE + b"\n")
            while page["records"]:
                file.writelines(record.encode() + b"\n" for record in page["records"])
                count += len(page["records"])
                page = call("records", after=page["next"])
            file.write(_LAST_LINE + b"\n")
    except OSError as error:
        raise FedkeError(f"Cannot write {path}: {error.strerror}.") from error
    return {"records": count}


def import_records(call: Call, path: str | os.PathLike[str]) -> dict[str, int]:
    total = {"records": 0, "new": 0, "invalid": 0, "strangers": 0}
    try:
        with Path(path).open("rb") as file:
            if _bare(file.readline(64)) != _FIRST_LINE:
                raise FedkeError(
                    f"{path} is not from `fedke export`. For a file of lessons, use `fedke add`."
                )
            marks: Counter[bytes] = Counter([_FIRST_LINE])
            lines = _records(file, marks)
            while batch := list(islice(lines, _BATCH)):
                total["records"] += len(batch)
                for name, count in call("ingest", records=batch).items():
                    total[name] += count
    except OSError as error:
        raise FedkeError(f"Cannot read {path}: {error.strerror}.") from error
    if total["invalid"] == total["records"] > 0:
        raise FedkeError(f"{path} is from another network, or damaged throughout. Nothing was imported.")
    return {**total, "cut_short": marks[_LAST_LINE] < marks[_FIRST_LINE]}


def _bare(line: bytes) -> bytes:
    return line.removeprefix(BOM_UTF8).strip()


def _records(file: BinaryIO, marks: Counter[bytes]) -> Iterator[str]:
    """A damaged line becomes an empty record, so that it is counted as invalid and the rest go on."""
    while line := file.readline(_MAX_LINE_BYTES):
        if (line := _bare(line)) in (_FIRST_LINE, _LAST_LINE):  # Exports may have been joined end to end.
            marks[line] += 1
        elif line:
            try:
                base64.b64decode(line, validate=True)
            except ValueError:
                line = b""
            yield line.decode()
