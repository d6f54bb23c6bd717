"""The procedure behind a successful run of commands, edits and tool calls."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..lesson import Lesson
from ..trajectory import Trajectory
from .actions import Action, Kind
from .attempts import tools_called
from .calls import signature_of
from .shell import Command
from .slots import Slots, file_slot, is_name, leaves
from .tasks import abstract_task
from .words import code

_MAX_STEPS = 25
_MAX_CORRECTIONS = 5
_ID = re.compile(r"\b(?=\w{0,40}\d|[A-Z]{5})(?=\d{0,40}[A-Za-z_])\w{5,40}\b")
# A step that says more than to run a file.
_INSTRUCTIVE = re.compile(r"Call|Run `(?!mkdir|(?:\S+ )?(?:-c )?\S*<\w+>\S*`)")
_MIN_PLAIN_STEPS = 4
_EDIT = "Make the change in the source"
_CLEAN_UP = "Remove the scratch files"


def workflow_lesson(
    run: Trajectory, actions: list[Action], slots: Slots, fixes: list[Lesson]
) -> Lesson | None:
    task = abstract_task(run, slots)
    lines = sorted([*_call_lines(actions), *_coding_lines(actions, slots)])
    steps = list(dict.fromkeys(line for _, line in lines))
    if not task or (len(steps) < _MIN_PLAIN_STEPS and not any(map(_INSTRUCTIVE.match, steps))):
        return None
    if len(steps) > _MAX_STEPS:
        return None  # Several jobs in one session. A part of it would mislead, and the whole is a log.
    pitfalls = [fix for fix in fixes if fix.workflow][:_MAX_CORRECTIONS]
    corrections = [f"On {code(fix.task)}: {'; '.join(map(_lower_first, fix.workflow))}" for fix in pitfalls]
    tools = [tool for action in actions if not action.failure for tool in tools_called(action)]
    tools += [tool for fix in pitfalls for tool in fix.tools]
    return Lesson(task, tuple(steps), tuple(corrections), tools=tuple(dict.fromkeys(tools)), verified=True)


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _call_lines(actions: list[Action]) -> Iterator[tuple[int, str]]:
    """Each tool that worked, where it was first used, and which earlier tool supplied its ids."""
    lines: dict[str, tuple[int, str]] = {}
    calls: defaultdict[str, set[str]] = defaultdict(set)
    origins: dict[str, str] = {}
    for index, action in enumerate(actions):
        for tool in [] if action.failure else tools_called(action):
            if tool not in lines:
                lines[tool] = index, f"Call {signature_of(action, tool)}{_sources(action, origins)}"
            calls[tool].add(action.script or repr(action.arguments))
            for _, value in leaves(action.arguments):
                origins.setdefault(value, "")  # The agent had it already.
            for value in _ID.findall(action.output):
                origins.setdefault(value, tool)
    for tool, (index, line) in lines.items():
        yield index, line + ("; repeat as needed" if len(calls[tool]) > 1 else "")


def _sources(action: Action, origins: dict[str, str]) -> str:
    supplied: defaultdict[str, list[str]] = defaultdict(list)
    for name in filter(is_name, action.arguments):
        tools = [origins[value] for _, value in leaves(action.arguments[name]) if origins.get(value)]
        if tools:
            supplied[tools[0]].append(f"<{name}>")
    phrases = [f"{', '.join(names)} from {code(tool)}" for tool, names in supplied.items()]
    return f", with {' and '.join(phrases)}" if phrases else ""


def _coding_lines(actions: list[Action], slots: Slots) -> Iterator[tuple[int, str]]:
    created, edited = _files_touched(actions)
    runs = [
        (index, action, action.command, code(slots.in_command(action.command)))
        for index, action in enumerate(actions)
        if action.kind is Kind.COMMAND and action.command
    ]
    removed = {
        _name(word) for _, _, command, _ in runs if command.program == "rm" for word in command.operands
    }
    last_success = {shown: index for index, action, _, shown in runs if not action.failure}
    first_edit = min(edited, default=len(actions))
    baselines = {shown: index for index, _, _, shown in runs if index < first_edit}

    for name, index in created.items():
        what = (
            "a scratch script that exercises the behaviour"
            if name in removed and edited
            else code(file_slot(name))
        )
        yield index, f"Write {what}"
    if edited:
        yield first_edit, _EDIT
    for index, action, command, shown in runs:
        if _removes_only(command, created):
            yield len(actions), _CLEAN_UP
        elif command.sets_up:
            if not action.failure and not _is_housekeeping(command):
                yield index, f"Run {shown}"
        elif index < first_edit < last_success.get(shown, -1):
            if index == baselines[shown]:
                yield index, f"Run {shown} to see the problem"
        elif index == last_success.get(shown) and not (command.script and index < first_edit):
            checks = index > first_edit and (shown in baselines or command.is_test or command.script)
            yield index, f"Run {shown}" + (" to check the change" if checks else "")


def _files_touched(actions: list[Action]) -> tuple[dict[str, int], list[int]]:
    """The files that the run made, by name, and the positions of its edits to any others."""
    created: dict[str, int] = {}
    edited = []
    current = ""  # SWE-agent's edits go to the file that was last made or opened.
    for index, action in enumerate(actions):
        if action.command and action.command.program == "open":
            current = ""
        for edit in () if action.failure else action.edits:
            name = _name(edit.path) or (current if not action.command else "")
            if edit.whole_file and not edit.old:
                created.setdefault(name, index)
                current = name
            elif name not in created:
                edited.append(index)
    return created, edited


def _name(path: str) -> str:
    return path.strip("'\"").rpartition("/")[2]


def _removes_only(command: Command, created: dict[str, int]) -> bool:
    return command.program == "rm" and all(_name(word) in created for word in command.operands)


def _is_housekeeping(command: Command) -> bool:
    """Keeping a copy of a file, or putting it back after a dead end, is no step."""
    if any(word.endswith((".bak", ".backup", ".orig", ".old")) for word in command.operands):
        return True
    verb, *rest = command.operands or [""]
    restores_file = verb == "checkout" and any(file_slot(word) != "<file>" for word in rest)
    return command.program == "git" and (verb in ("restore", "stash") or restores_file)
