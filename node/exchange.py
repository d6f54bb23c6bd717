"""Export files: a line that names the format, then one signed record a line, in base64."""

import base64
import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from .errors import FedkeError
from .home import replacing

_FIRST_LINE = b"fedke records 1"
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
    except OSError as error:
        raise FedkeError(f"Cannot write {path}: {error.strerror}.") from error
    return {"records": count}


def import_records(call: Call, path: str | os.PathLike[str]) -> dict[str, int]:
    total = {"records": 0, "new": 0, "invalid": 0, "strangers": 0}
    try:
        with Path(path).open("rb") as file:
            if file.readline(64).strip().removeprefix(b"\xef\xbb\xbf") != _FIRST_LINE:
                raise FedkeError(
                    f"{path} is not from `fedke export`. For a file of lessons, use `fedke add`."
                )
            lines = _records(file)
            while batch := list(islice(lines, _BATCH)):
                total["records"] += len(batch)
                for name, count in call("ingest", records=batch).items():
                    total[name] += count
    except OSError as error:
        raise FedkeError(f"Cannot read {path}: {error.strerror}.") from error
    if total["invalid"] == total["records"] > 0:
        raise FedkeError(f"{path} is from another network, or damaged throughout. Nothing was imported.")
    return total


def _records(file: BinaryIO) -> Iterator[str]:
    """A damaged line becomes an empty record, so that it is counted as invalid and the rest go on."""
    while line := file.readline(_MAX_LINE_BYTES):
        if line := line.strip():
            try:
                base64.b64decode(line, validate=True)
            except ValueError:
                line = b""
            yield line.decode()
