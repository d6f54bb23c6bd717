"""When two lessons give the same advice, so that one may hide the other.

A wrong match hides a lesson, and a missed one only repeats it. Neither vectors nor word lists can tell
"restart one worker" from "restart every worker", so the words must be equal. Only spellings that carry no
meaning are levelled. Most do carry some: `Make test` is not `make test`, nor `git add .` `git add`.

Texts are read as UTF-8 bytes, whose case and spaces are ASCII's. Unicode's tables change with Python.
"""

import re
from hashlib import sha256

from ...crypto.packing import pack
from ..model.lesson import Lesson
from ..model.scope import Scope

_BLANKS = re.compile(rb"[ \t]+")
# From the first quote to the last, a space may be data: `cut -d "  "`. The apostrophe in "don't" is no quote.
_QUOTE = re.compile(rb"""["`\\]|(?<![A-Za-z])'|'(?![A-Za-z])""")
_CURLY_APOSTROPHE = re.compile(rb"(?<=[A-Za-z])\xe2\x80\x99(?=[a-z])")
_ALL_CODE = re.compile(rb"`([^`]+)`")
# A full stop that only ends one: after a plain word or code, but not in `cd ..` or `dig example.org.`.
_CLOSING_STOP = re.compile(rb"(?:(?:^| )[A-Za-z0-9']+|`)\.$")


def advice_key(lesson: Lesson) -> bytes:
    """Equal for lessons that say the same, in the same situation, on the same cues and in the same scope."""
    when = lesson.when
    parts = [
        scope_parts(lesson.scope),
        lesson.kind == "rule",  # A rule is said at the start of a conversation, and its twin would not be.
        _levelled(lesson.task).lower().rstrip(b".!? "),  # It only finds the lesson. Search ignores these too.
        [_levelled(step) for step in lesson.workflow],
        [_levelled(correction) for correction in lesson.corrections],
        [sorted(set(cues)) for cues in (when.commands, when.paths, when.errors)],
        bool(when) and when.forbids,
    ]
    return sha256(pack(parts)).digest()[:16]


def scope_parts(scope: Scope) -> list[object]:
    """What makes two scopes equal. The label is no part of it, since private terms may hide that."""
    return [sorted(set(scope.repo_ids)), [list(package) for package in sorted(scope.packages)], scope.os]


def _levelled(text: str) -> bytes:
    line = text.encode().replace(b"\r\n", b"\n").strip()
    if b"\n" in line:  # A script or a file's contents, where even the indentation counts.
        return line
    line = _single_spaced(_CURLY_APOSTROPHE.sub(b"'", line))
    if line.endswith(b".") and _CLOSING_STOP.search(line):
        line = line[:-1]
    code = _ALL_CODE.fullmatch(line)
    return code[1] if code else line


def _single_spaced(line: bytes) -> bytes:
    if b"  " not in line and b"\t" not in line:
        return line
    quotes = [found.start() for found in _QUOTE.finditer(line)]
    if not quotes:
        return _BLANKS.sub(b" ", line)
    start, end = quotes[0], quotes[-1] + 1
    if line[end - 1 : end] == b"\\":  # It escapes what follows.
        end += 1
    return _BLANKS.sub(b" ", line[:start]) + line[start:end] + _BLANKS.sub(b" ", line[end:])
