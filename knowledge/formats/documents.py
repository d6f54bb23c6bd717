"""Decodes JSON and JSON Lines from a stream, one value at a time and within limits."""

import io
import json
import logging
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from .record import Fault

MAX_CHARACTERS = 64_000_000  # Of one JSON value. SWE-agent, the wordiest writer, needs 15 MB for 75 steps.
MAX_DEPTH = 100

_log = logging.getLogger(__name__)
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes a missing number as bare NaN.
_SPACE = re.compile(r"\s*")
_OPENS_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"]|$))')  # "[WARN] ..." does not.
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; flatten it or leave that record out"
_NOT_UNICODE = "is not UTF-8 or UTF-16 text; unpack the file if it is compressed, or save it as UTF-8"


def read_documents(stream: BinaryIO, name: str, *, strict: bool = False) -> Iterator[Any]:
    """The values of a JSON or JSON Lines stream.

    A log may still be growing, or have a program's warnings mixed in. So unless `strict`, an unfinished last
    line and lines that do not open like JSON are skipped, with a warning in the log.
    """
    try:
        yield from (value for _, value in numbered_documents(stream, name, strict=strict))
    except Fault as fault:
        raise fault.naming(name) from None


def read_document(file: Path) -> Any:
    """The value in a file that holds just one."""
    with file.open("rb") as stream:
        return next(read_documents(stream, str(file), strict=True))


def numbered_documents(stream: BinaryIO, name: str, *, strict: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value with the line on which it starts."""
    lines = _lines(stream)
    found = False
    first_skipped = 0
    for number, line in lines:
        if line.isspace():
            continue
        if not strict and not _OPENS_JSON.match(line):
            first_skipped = first_skipped or number
            continue
        try:
            value = _only_value(line)
        except json.JSONDecodeError as error:
            if not found and error.pos >= len(line.rstrip()):
                yield from _spread_documents(number, chain([line], (line for _, line in lines)))
            elif strict or not found or line.endswith("\n"):
                raise _broken(error, number) from None
            else:
                _log.warning("%s: skipped line %d, which is unfinished", name, number)
        else:
            yield number, value
        found = True
    if not found and first_skipped:
        raise Fault(f"unknown format: line {first_skipped} is not a JSON record; give JSON or JSON Lines")
    if not found:
        raise Fault("it is empty; check that whatever writes it has finished")
    if first_skipped:
        _log.warning("%s: skipped lines that are not JSON, the first being line %d", name, first_skipped)


def embedded(value: Any) -> Any:
    """The object or list that a string holds as JSON. Any other value comes back as it is."""
    if isinstance(value, str) and _OPENS_JSON.match(value):
        try:
            return _only_value(value)
        except (json.JSONDecodeError, Fault):
            pass  # Models do write broken arguments, and the text is then what the tool was given.
    return value


def _spread_documents(first_line: int, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """Values that each take several lines: usually one, but exporters and `jq` print one after another."""
    text = _joined(lines)
    start, number = _after_space(text, 0), first_line
    while start < len(text):
        try:
            value, end = _decode(text, start)
        except json.JSONDecodeError as error:
            last_read = min(error.pos, len(text.rstrip()))
            raise _broken(error, first_line + text.count("\n", 0, last_read)) from None
        yield number, value
        number += text.count("\n", start, end)
        start = end


def _joined(lines: Iterator[str]) -> str:
    text = io.BytesIO()  # A list of millions of short lines would take many times their size.
    size = 0
    for line in lines:
        size += len(line)
        if size > MAX_CHARACTERS:
            raise _too_large()
        text.write(line.encode(errors="replace"))
    return text.getvalue().decode()


def _only_value(text: str) -> Any:
    value, end = _decode(text, _after_space(text, 0))
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def _decode(text: str, start: int) -> tuple[Any, int]:
    """The value at `start`, and where the next one would begin."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise Fault(_TOO_DEEP) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise json.JSONDecodeError("Number too long", text, start) from None
    _check_depth(value)
    if _ESCAPED_SURROGATE.search(text, start, end):
        # JavaScript writers cut text in the middle of an emoji, and half of one cannot be stored or signed.
        value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value, _after_space(text, end)


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        inner = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
        level = [item for item in inner if type(item) in (dict, list)]
        if not level:
            return
    raise Fault(_TOO_DEEP)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _broken(error: json.JSONDecodeError, line: int) -> Fault:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return Fault(f"broken JSON on line {line} ({cause}); correct it, or wait if it is still being written")


def _too_large() -> Fault:
    return Fault(f"too large: one JSON value is over {MAX_CHARACTERS // 10**6} MB; save one run per line")


def _lines(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    number = 0
    try:
        source = _Peeked(stream)
        encoding = json.detect_encoding(source.head)
        text = io.TextIOWrapper(io.BufferedReader(source), encoding, errors="surrogateescape")
        while line := text.readline(MAX_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_CHARACTERS:
                raise _too_large()
            # A line that is still being written may stop within a character.
            if not line.isascii() and _UNDECODED_BYTE.search(line, 0, len(line) - 3):
                raise Fault(f"line {number} {_NOT_UNICODE}")
            yield number, line
    except UnicodeError:
        raise Fault(f"line {number + 1} {_NOT_UNICODE}") from None
    except OSError as error:
        raise Fault(f"cannot be read ({error.strerror or error}); try again") from None


class _Peeked(io.RawIOBase):
    """A stream whose first bytes can be looked at though it cannot seek. Closing this leaves it open."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.head = b"".join(stream.read(1) for _ in range(4))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self.head = self.head or self._stream.read(len(buffer)), b""
        buffer[: len(data)] = data
        return len(data)
