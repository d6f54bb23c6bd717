"""Decodes JSON and JSON Lines from a stream, one value at a time and within limits."""

import codecs
import io
import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from .record import Fault

MAX_CHARACTERS = 64_000_000  # Of one JSON value. SWE-agent, the wordiest writer, needs 15 MB for 75 steps.
MAX_DEPTH = 100

_log = logging.getLogger(__name__)
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes a missing number as bare NaN.
# Incremental, because a line that is still being written may stop within a character.
_Utf8 = codecs.getincrementaldecoder("utf-8-sig")
_SPACE = re.compile(r"\s*")
_OPENS_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"]|$))')  # "[WARN] ..." does not.
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; flatten it or leave that record out"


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
        if not line.strip():
            continue
        if not strict and not _OPENS_JSON.match(line):
            first_skipped = first_skipped or number
            continue
        try:
            values = [value for _, value in _values_in(line)]
        except json.JSONDecodeError as error:
            if not found and error.pos >= len(line.rstrip()):
                yield from _spread_documents(number, chain([line], (line for _, line in lines)))
            elif strict or not found or line.endswith("\n"):
                raise _broken(error, number) from None
            else:
                _log.warning("%s: skipped line %d, which is unfinished", name, number)
        else:
            yield from ((number, value) for value in values)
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
        # Models do write broken arguments, and the text is then what the tool was given.
        with suppress(ValueError, Fault):
            [(_, value)] = _values_in(value)
    return value


def _spread_documents(first_line: int, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """Values that each take several lines: usually one, but exporters and `jq` print one after another."""
    text = _joined(lines)
    counted, number = 0, first_line
    try:
        for start, value in _values_in(text):
            counted, number = start, number + text.count("\n", counted, start)
            yield number, value
    except json.JSONDecodeError as error:
        last_read = min(error.pos, len(text.rstrip()))
        raise _broken(error, first_line + text.count("\n", 0, last_read)) from None


def _joined(lines: Iterator[str]) -> str:
    text = io.StringIO()  # A list of millions of short lines would take many times their size.
    size = 0
    for line in lines:
        size += text.write(line)
        if size > MAX_CHARACTERS:
            raise _too_large()
    return text.getvalue()


def _values_in(text: str) -> Iterator[tuple[int, Any]]:
    """Each value with the position at which it starts."""
    start = _after_space(text, 0)
    while start < len(text):
        value, end = _decode(text, start)
        yield start, value
        start = end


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
        value = cleaned(value)
    return value, _after_space(text, end)


def cleaned(value: Any) -> Any:
    """Within the limit on depth, and without the half emojis that JavaScript leaves where it cuts text."""
    _check_depth(value)
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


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
        while line := stream.readline(MAX_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_CHARACTERS:
                raise _too_large()
            yield number, _Utf8().decode(line)
    except UnicodeError:
        advice = "unpack the file if it is compressed, or save it as UTF-8"
        raise Fault(f"line {number} is not UTF-8 text; {advice}") from None
    except OSError as error:
        raise Fault(f"cannot be read ({error.strerror or error}); try again") from None
