"""Changes a JSON text while leaving every part that did not change as its owner wrote it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")


class _Item(NamedTuple):
    key: str  # Empty in a list.
    lead: str  # All between the comma and the value.
    text: str
    value: Any
    trail: str  # The space before a comma.


def rewritten(text: str, new: Any) -> str:
    """`text`, which is valid JSON, changed to say `new`."""
    indented = re.search(r"\n([ \t]+)\S", text)
    body = text.strip()
    return text.replace(body, _value(body, json.loads(body), new, indented[1] if indented else "  ", "\n"), 1)


def _value(text: str, old: Any, new: Any, indent: str, margin: str) -> str:
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(old, dict | list)):
        return json.dumps(new, indent=indent).replace("\n", margin)
    items, inner = list(_items(text)), margin + indent

    def fresh(lead: str, value: Any) -> str:
        return inner + lead + _value("null", None, value, indent, inner)

    if isinstance(old, dict):
        parts = [
            item.lead + _value(item.text, old[item.key], new[item.key], indent, inner) + item.trail
            for item in items
            if item.key in new
        ]
        parts += [fresh(f"{json.dumps(key)}: ", value) for key, value in new.items() if key not in old]
    else:
        kept = {json.dumps(item.value): item.lead + item.text + item.trail for item in items}
        parts = [kept.get(json.dumps(value)) or fresh("", value) for value in new]
    return text[0] + ",".join(parts) + text[len(text[:-1].rstrip()) :]


def _items(text: str) -> Iterator[_Item]:
    """Of an object or a list that is not empty."""
    end = 0
    while text[end] not in "]}":
        start, key = _past(_SPACE, text, end + 1), ""
        if text[0] == "{":
            key, start = _DECODER.raw_decode(text, start)
            start = _past(_COLON, text, start)
        value, stop = _DECODER.raw_decode(text, start)
        lead, end = text[end + 1 : start], _past(_SPACE, text, stop)
        yield _Item(key, lead, text[start:stop], value, text[stop:end] if text[end] == "," else "")


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    assert found
    return found.end()
