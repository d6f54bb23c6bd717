"""Secrets that a layout parts from what names them: a command written as a list, and a table's column."""

import re

from .commands import redact_commands
from .credentials import redact_credentials
from .keys import SECRET
from .rules import KEY, PASSWORD, QUOTED

_ITEM = re.compile(rf"{QUOTED}|[\w.]{{1,64}}+")
_LIST = re.compile(rf"(?<=[\[(])\s{{0,40}}+(?:{_ITEM.pattern})(?:,[\s\[]{{0,40}}+(?:{_ITEM.pattern}))++")
_YAML_ITEM = re.compile(r"(?<=- )\S[^\r\n]*+")
_YAML_LIST = re.compile(r"(?:^[ \t]*+- \S[^\n]*+\n?){2,}+", re.MULTILINE)
_SPACE = "\ue000"  # Stands for a space inside an item, so that each item stays one word.

_HEADING = re.compile(rf"[\w -]{{0,30}}(?:{PASSWORD}|{KEY}|token)", re.IGNORECASE)
_CELL_BORDER = re.compile(r"([|,\t])")
_RULED_LINE = re.compile(r"[\s|:+=-]+")
_PADDING = " \r*`\"'"


def redact_lists(text: str) -> str:
    if "," in text and ("[" in text or "(" in text):
        text = _LIST.sub(lambda match: _as_command(match[0], _ITEM, bare_is_variable=True), text)
    if "\n" in text and "- " in text:
        text = _YAML_LIST.sub(lambda match: _as_command(match[0], _YAML_ITEM, bare_is_variable=False), text)
    return text


def _as_command(listed: str, item: re.Pattern[str], bare_is_variable: bool) -> str:
    """Redacts the items as the command line that they would make."""
    words = [
        "$item" if bare_is_variable and found[-1] not in "\"'`" else found.strip("\\\"'`")
        for found in item.findall(listed)
    ]
    line = " ".join(word.replace(" ", _SPACE) for word in words)
    shown = redact_commands(redact_credentials(line)).split(" ")
    if len(shown) != len(words):
        return listed
    pairs = zip(words, shown, strict=True)

    def redacted(match: re.Match[str]) -> str:
        old, new = next(pairs)
        # An item of several words is a sentence or a script, which the rules have read as it stands.
        if " " in old and new != SECRET:
            return match[0]
        return match[0].replace(old, new, 1)

    return item.sub(redacted, listed)


def redact_columns(text: str) -> str:
    """In Markdown, CSV and what a database prints, the cells under a heading that names a secret."""
    if "\n" not in text:
        return text
    lines = text.split("\n")
    headings: dict[int, str] = {}
    width = 0
    for number, line in enumerate(lines):
        if _RULED_LINE.fullmatch(line):
            continue
        cells = _CELL_BORDER.split(line)
        names = [cell.strip(_PADDING) for cell in cells]
        if len(cells) != width:
            width = len(cells)
            headings = {at: name for at, name in enumerate(names) if width > 1 and _HEADING.fullmatch(name)}
            continue
        for at, heading in headings.items():
            if " " not in names[at] and redact_credentials(f"{heading} {names[at]}").endswith(SECRET):
                cells[at] = cells[at].replace(names[at], SECRET)
        lines[number] = "".join(cells)
    return "\n".join(lines)
