"""How a person changes a lesson: by options, or in their editor."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import FedkeError
from .command import Arguments, option
from .printing import Json, short

CHANGES = (
    option("--task", help="the new task"),
    option("--step", action="append", metavar="TEXT", help="a step of the new workflow; repeat it for each"),
    option("--correction", action="append", metavar="TEXT", help="a new correction; repeat it for each"),
    option("--kind", choices=["fix", "rule", "workflow"], help="what it is"),
    option("--why", metavar="TEXT", help="the reason for it"),
    option("--on-command", action="append", metavar="WORDS", help="say it before this command; repeat it"),
    option(
        "--on-path", action="append", metavar="GLOB", help="say it before such a file is written; repeat it"
    ),
    option("--on-error", action="append", metavar="LINE", help="say it after this error; repeat it"),
    option("--forbids", action=argparse.BooleanOptionalAction, help="that command or edit is the mistake"),
    option("--repo", metavar="NAME", help="only for this repository; `.` is this one, and '' is any"),
    option("--package", action="append", metavar="NAME=RANGE", help="only with these, such as 'vite=>=5'"),
    option("--os", help="only on linux, macos or windows; '' is any"),
)
_EDITED = {"task": "", "workflow": [], "corrections": [], "kind": "", "why": "", "when": {}, "scope": {}}


def changes_given(arguments: Arguments, current: Callable[[], Json]) -> dict[str, Any]:
    """An option changes one part of `when` or `scope`, and the rest stays as `current` has it."""
    packages = None
    if arguments.package is not None:
        packages = dict(given.partition("=")[::2] for given in arguments.package if given)
    changes = _given(
        task=arguments.task,
        workflow=arguments.step,
        corrections=arguments.correction,
        kind=arguments.kind,
        why=arguments.why,
    )
    when = _given(
        commands=arguments.on_command,
        paths=arguments.on_path,
        errors=arguments.on_error,
        forbids=arguments.forbids,
    )
    scope = _given(repo=arguments.repo, packages=packages, os=arguments.os)
    for name, part in (("when", when), ("scope", scope)):
        if part:
            changes[name] = current().get(name, {}) | part
    return changes


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def changes_in_editor(unit: Json) -> dict[str, Any]:
    import json
    import shlex
    import subprocess
    import tempfile

    from ..remote.inputs import checked_lessons

    if not (editor := os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise FedkeError("Give --task, --step or --correction, or set EDITOR.")
    # Kept if it does not parse, so that the user's work is not lost. The error names it.
    file = Path(tempfile.mkdtemp(prefix="fedke-"), f"{short(unit['id'])}.json")
    file.write_text(json.dumps({name: unit[name] for name in _EDITED}, indent=2, ensure_ascii=False), "utf-8")
    subprocess.run([*shlex.split(editor), file], check=False)
    (edited, *_), ignored = checked_lessons(file)
    if ignored:
        raise FedkeError(f"{file}: a lesson has no field {ignored[0]!r}. Nothing was changed.")
    file.unlink()
    file.parent.rmdir()
    return {name: edited.get(name, empty) for name, empty in _EDITED.items()}
