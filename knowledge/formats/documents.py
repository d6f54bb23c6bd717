"""Decodes JSON and JSON Lines from a stream, one value at a time and within limits."""

import codecs
import gc
import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from .json_object import Fault, printable

MAX_CHARACTERS = 64_000_000  # Of one JSON value. SWE-agent, the wordiest writer, needs 15 MB for 75 steps.
MAX_DEPTH = 100

Notice = Callable[[str], None]  # Takes one line for the user, about input that was passed over.

_log = logging.getLogger(__name__)
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes a missing number as bare NaN.
_SPACE = re.compile(r"[\s\ufeff]*")  # Files that were joined may each have a byte-order mark.
_OPENS_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"]|$))')  # "[WARN] ..." does not.
_SURROGATES = re.compile(
    r"u[dD](?:[89abAB][\da-fA-F]{2}(\\u[dD][c-fC-F])|[89a-fA-F])"
)  # The group ends a pair.
_TEAR = re.compile(rb'\r?\n?\Z|\{"')
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; flatten it or leave that record out"


class Source(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def readline(self, size: int, /) -> bytes: ...


def log_notice(message: str) -> None:
    _log.warning("%s", message)


def read_documents(
    stream: Source, name: str, *, strict: bool = False, notice: Notice = log_notice
) -> Iterator[Any]:
    """The values of a JSON or JSON Lines stream.

    A log may still be growing, be torn by a crash, or have a program's warnings mixed in. So unless `strict`,
    lines that break off and lines that do not open like JSON are skipped, and `notice` is told.
    """
    try:
        yield from (value for _, value in numbered_documents(stream, name, strict=strict, notice=notice))
    except Fault as fault:
        raise fault.naming(name) from None


def read_document(file: Path) -> Any:
    """The value in a file that holds just one."""
    with file.open("rb") as stream:
        return next(read_documents(stream, str(file), strict=True))


def numbered_documents(
    stream: Source, name: str, *, strict: bool = False, notice: Notice = log_notice
) -> Iterator[tuple[int, Any]]:
    """Each value with the line on which it starts."""
    name = printable(name)
    found = False
    first_skipped = number = 0
    while data := _read(stream.readline):
        number += 1
        line = _text(data, number)
        if not line or line.isspace():
            continue
        if not strict and not _OPENS_JSON.match(line):
            first_skipped = first_skipped or number
            continue
        try:
            values = _values_in(line)
        except json.JSONDecodeError as error:
            if not found and error.pos >= len(line.rstrip()):
                yield from _spread_documents(number, line + _text(_read(stream.read), number + 1))
                values = []
            elif strict or not found or (whole := _after_tear(line, error)) is None:
                raise _broken(error, number) from None
            else:
                values = whole
                state = "torn" if line.endswith("\n") else "unfinished"
                notice(f"{name}: skipped {'part of ' * bool(values)}line {number}, which is {state}")
        for value in values:
            yield number, value
        found = True
    if not found and first_skipped:
        raise Fault(f"unknown format: line {first_skipped} is not a JSON record; give JSON or JSON Lines")
    if not found:
        raise Fault("it is empty; check that whatever writes it has finished")
    if first_skipped:
        notice(f"{name}: skipped lines that are not JSON, the first being line {first_skipped}")


def _after_tear(line: str, error: json.JSONDecodeError) -> list[Any] | None:
    """What is whole in a line whose record breaks off. None if the line is wrong in some other way.

    A writer that starts again after a crash may put its next record on the same line.
    """
    restart = line.rfind('{"', 1, error.pos + 6)
    if restart > 0 and error.pos < len(line.rstrip()):
        with suppress(json.JSONDecodeError):
            return _values_in(line[restart:])
    # The decoder points to the start of a word or an escape that is cut short, as in `tru` or `\\u00`.
    rest = line[error.pos :].rstrip()
    return [] if not line.endswith("\n") or (len(rest) <= 10 and not rest.endswith(("}", "]"))) else None


def embedded(value: Any) -> Any:
    """The object or list that a string holds as JSON. Any other value comes back as it is."""
    if isinstance(value, str) and _OPENS_JSON.match(value):
        # Models do write broken arguments, and the text is then what the tool was given.
        with suppress(ValueError, Fault):
            [value] = _values_in(value)
    return value


def _spread_documents(first_line: int, text: str) -> Iterator[tuple[int, Any]]:
    """Values that each take several lines: usually one, but exporters and `jq` print one after another."""
    start, number = _after_space(text, 0), first_line
    try:
        while start < len(text):
            value, end = _decode(text, start)
            yield number, value
            if end < len(text):
                number += text.count("\n", start, end)
            start = end
    except json.JSONDecodeError as error:
        last_read = min(error.pos, len(text.rstrip()))
        raise _broken(error, first_line + text.count("\n", 0, last_read)) from None


def _values_in(text: str) -> list[Any]:
    values = []
    start = 0 if text[0] == "{" else _after_space(text, 0)
    while start < len(text):
        value, start = _decode(text, start)
        values.append(value)
    return values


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
    if _may_hold_half_an_emoji(text, start, end):
        value = cleaned(value)
    return value, _after_space(text, end)


def _may_hold_half_an_emoji(text: str, start: int, end: int) -> bool:
    """Whole pairs are common, and cleaning a large value is slow."""
    for found in _SURROGATES.finditer(text, start, end):
        before = text[found.start() - 2 : found.start()]
        is_escape = before.endswith("\\")
        if found[1] and is_escape and before != "\\\\":  # After an escaped backslash, its first half is text.
            continue
        if found[1] or is_escape:
            return True
    return False


def cleaned(value: Any) -> Any:
    """Within the limit on depth, and without the half emojis that JavaScript leaves where it cuts text."""
    _check_depth(value)
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = gc.get_referents(
            *level
        )  # All that these lists and objects hold, many times faster than a loop.
        if not level:
            return
    if any(isinstance(item, dict | list) for item in level):
        raise Fault(_TOO_DEEP)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _broken(error: json.JSONDecodeError, line: int) -> Fault:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return Fault(f"broken JSON on line {line} ({cause}); correct it, or wait if it is still being written")


def _too_large() -> Fault:
    return Fault(f"too large: one JSON value is over {MAX_CHARACTERS // 10**6} MB; save one run per line")


def _read(read: Callable[[int], bytes]) -> bytes:
    try:
        data = read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise Fault(f"cannot be read ({error.strerror or error}); try again") from None
    if len(data) > MAX_CHARACTERS:
        raise _too_large()
    return data


def _text(data: bytes, first_line: int) -> str:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        # A line may break off within a character.
        if error.reason != "invalid start byte" and _TEAR.match(data, error.end):
            return data.decode(errors="ignore")
        number = first_line + data.count(b"\n", 0, error.start)
        advice = "unpack the file if it is compressed, or save it as UTF-8"
        raise Fault(f"line {number} is not UTF-8 text; {advice}") from None
