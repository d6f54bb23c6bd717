"""Typed access to decoded JSON, so that a wrong type is an error that names its field."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_KINDS = {
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a number",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


class UnreadableRun(ValueError):
    """Input that gives no run. The message is one line: the file, the cause and what to do."""


class Fault(Exception):
    """A cause of `UnreadableRun`, raised where the file's name is not known."""

    def naming(self, name: str) -> UnreadableRun:
        return UnreadableRun(f"{printable(name)}: {self}")


def printable(name: str) -> str:
    """A file's name that cannot break a message's line, or drive the terminal."""
    return name if name.isprintable() else ascii(name)


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON: for answers and results, which may be anything."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def wrong_type(where: str, value: Any, expected: str) -> Fault:
    return Fault(f"{where} must be {expected}, not {_KINDS[type(value)]}; correct it or export the run again")


@dataclass(slots=True)  # Not frozen, which would double the time to make the millions of them.
class JsonObject:
    """A JSON object and its place in the file. A missing or null field reads as empty."""

    data: Mapping[str, Any]
    path: str = ""  # A prefix for field names in errors, such as "line 3: steps[0].".

    @classmethod
    def of(cls, value: Any, where: str, separator: str = ".") -> "JsonObject":
        if not isinstance(value, dict):
            raise wrong_type(where or "the content", value, "an object")
        return cls(value, where + separator if where else "")

    def has(self, *keys: str) -> bool:
        for key in keys:  # noqa: SIM110  (A generator takes three times as long.)
            if key not in self.data:
                return False
        return True

    def get(self, key: str) -> Any:
        return self.data.get(key)

    def text(self, key: str) -> str:
        value = self.data.get(key, "")
        return value if type(value) is str else self._typed(key, str) or ""

    def flag(self, key: str) -> bool | None:
        value = self.data.get(key)
        if value is None or type(value) is bool:
            return value
        raise wrong_type(self.path + key, value, _KINDS[bool])

    def number(self, key: str) -> float | None:
        value: float | None = self._typed(key, int, float)
        return value

    def label(self, key: str) -> str:
        """An identifier, which one writer gives as text and another as a number."""
        value = self.data.get(key, "")
        if type(value) is str:
            return value
        value = self._typed(key, str, int, float)
        return f"{value:.0f}" if isinstance(value, float) else as_text(value)

    def values(self, key: str) -> list[Any]:
        return self._typed(key, list) or []

    def texts(self, key: str) -> list[str]:
        for index, value in enumerate(self.values(key)):
            if not isinstance(value, str):
                raise wrong_type(f"{self.path}{key}[{index}]", value, "text")
        return self.values(key)

    def child(self, key: str) -> "JsonObject":
        value = self.data.get(key)
        return JsonObject(
            value if type(value) is dict else self._typed(key, dict) or {}, f"{self.path}{key}."
        )

    def children(self, key: str) -> Iterator["JsonObject"]:
        for index, value in enumerate(self.values(key)):
            yield self._item(key, index, value)

    def blocks(self, key: str = "content") -> Iterator["JsonObject"]:
        """A message's content as blocks, whether it is text, one block or a list of either."""
        content = self._typed(key, str, list, dict) or []
        for index, block in enumerate(content if type(content) is list else [content]):
            yield self._item(key, index, {"type": "text", "text": block} if type(block) is str else block)

    def prose(self, key: str = "content") -> str:
        """The text of a message's content, without its images, calls and results."""
        if type(content := self.data.get(key)) is str:
            return content
        return "\n".join(text for block in self.blocks(key) if (text := block.text("text")))

    def _item(self, key: str, index: int, value: Any) -> "JsonObject":
        if isinstance(value, dict):
            return JsonObject(value, f"{self.path}{key}[{index}].")
        raise wrong_type(f"{self.path}{key}[{index}]", value, "an object")

    def _typed(self, key: str, *kinds: type) -> Any:
        value = self.data.get(key)
        if value is None or type(value) in kinds:
            return value
        raise wrong_type(self.path + key, value, " or ".join(dict.fromkeys(_KINDS[kind] for kind in kinds)))
