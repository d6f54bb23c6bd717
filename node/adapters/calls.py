"""What a tool call is about to do, told from its name and arguments."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...knowledge.formats.documents import embedded
from ...knowledge.formats.tools import typed_action

_PATHS = ("file_path", "path", "filename", "file_name", "file", "target_file")
_NEW_TEXTS = ("content", "contents", "file_text", "new_str", "new_string", "new_text", "text", "diff")
_PATCHES = ("patch", "input")
_PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Update|Add) File: |\+\+\+ b/)(\S.*)$", re.MULTILINE)


class Action(NamedTuple):
    """Empty for a call that neither runs a command nor writes a file."""

    command: str = ""
    paths: tuple[str, ...] = ()
    text: str = ""  # What goes into those files.


def action_of(tool: str, arguments: Any) -> Action:
    """`arguments` is a mapping, the same as JSON, or a command."""
    given = embedded(arguments)
    if "python" in tool.lower():  # `import yaml` is no shell command.
        return Action()
    if not isinstance(given, Mapping):
        return Action(arguments if isinstance(arguments, str) else "")
    paths, texts = _strings(given, _PATHS), _strings(given, _NEW_TEXTS)
    if paths and texts:
        return Action("", (paths[0],), texts[0])
    for patch in _strings(given, _PATCHES):
        if paths := _PATCHED_FILE.findall(patch):
            return Action("", tuple(path.strip() for path in paths), patch)
    return Action(typed_action(tool, given))


def _strings(arguments: Mapping[str, Any], names: tuple[str, ...]) -> list[str]:
    return [arguments[name] for name in names if isinstance(arguments.get(name), str)]
