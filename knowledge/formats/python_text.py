"""Reads values that a log holds as Python's `repr`. Only literals are parsed; nothing is run."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from .documents import embedded

MAX_LITERAL = 1_000_000  # Characters. Python's parser takes a few hundred bytes for each.

# The closing quote is optional, so that an unclosed string is scanned once and not from each quote in it.
_TOKEN = re.compile(r"""'(?:[^'\\\n]++|\\.)*+'?|"(?:[^"\\\n]++|\\.)*+"?|[()\[\]{},]""")


def literal(source: str) -> Any:
    """The JSON or Python literal as JSON data, or None if it is not one."""
    if (value := embedded(source)) is not source:
        return value
    if len(source) > MAX_LITERAL:
        return None
    try:
        wrapped = embedded(json.dumps([ast.literal_eval(source.strip())], default=_plain, skipkeys=True))
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return None
    return wrapped[0] if isinstance(wrapped, list) else None


def leading_literal(text: str) -> tuple[Any, str]:
    """The bracketed or quoted literal that the text starts with, and the rest of the text."""
    for token, depth in _tokens(text):
        if depth == 0:
            value = literal(text[: token.end()])
            return (None, text) if value is None else (value, text[token.end() :])
    return None, text


def parts(source: str) -> list[str]:
    """The source of each item within the first brackets: of `[a, b]`, or of `Name(a, key=b)`.

    An object's `repr` is often not valid Python, so the items are cut apart for the caller to parse singly.
    """
    found: list[str] = []
    start = None
    for token, depth in _tokens(source):
        if start is None:
            start = token.end() if depth == 1 else None
        elif depth == 0 or (depth == 1 and token[0] == ","):
            found.append(source[start : token.start()].strip())
            start = token.end()
            if depth == 0:
                break
    return [part for part in found if part]


def fields(source: str) -> dict[str, str]:
    """The source of each field of `Name(key=value, ...)`."""
    return {key: value for key, _, value in (part.partition("=") for part in parts(source))}


def _tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Strings, brackets and commas, each with the number of brackets that are open after it."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        yield token, depth


def _plain(value: object) -> object:
    return sorted(value, key=repr) if isinstance(value, set) else repr(value)
