"""The procedure behind a successful run of commands, edits and tool calls."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.edits import file_name
from ...reading.shell import Command
from ...reading.words import code, parts_of, vocabulary
from ..slots import Slots, file_slot, is_name, leaves
from ..tasks import abstract_task
from .attempts import struggles, tools_called
from .calls import call_with_slots

_MAX_STEPS = 25
_MAX_CORRECTIONS = 5
_MAX_DIALOGUE_CHARS = 100_000
_ID = re.compile(r"\b(?=\w{0,40}\d|[A-Z]{5})(?=\d{0,40}[A-Za-z_])\w{5,40}\b")
# A step that says more than to run a file.
_INSTRUCTIVE = re.compile(r"Call|Run `(?!mkdir|(?:\S+ )?(?:-c )?\S*<\w+>\S*`)")
_RUN = re.compile(r"Run `[^`]+`(?: to find .*|, with .*)?")
_MIN_PLAIN_STEPS = 4
_QUESTION = re.compile(r"(?:\w+ )?(?:what|which|who|when|where|how (?:many|much))\b", re.IGNORECASE)
_CONSENT = re.compile(r"\b(?:^yes|i confirm|go ahead|proceed)\b", re.IGNORECASE)
_CHANGING_VERBS = vocabulary(
    "book cancel create delete exchange modify order pay place refund remove return send set submit update"
)
_LEFT_OUT_TESTS = re.compile(r" --(?:ignore|deselect)[= ][^\s`]+")
_EDIT = "Make the change in the source"
_CLEAN_UP = "Remove the scratch files"


def workflow_lesson(
    run: Trajectory, actions: list[Action], slots: Slots, fixes: list[Lesson]
) -> Lesson | None:
    task = abstract_task(run, slots)
    lines = sorted([*_call_lines(actions), *_dialogue_lines(run, actions), *_coding_lines(actions, slots)])
    steps = list(dict.fromkeys(line for _, line in lines))
    # A command that the user dictated teaches nothing, and nor does one look-up that answered a question.
    instructive = [step for step in steps if _INSTRUCTIVE.match(step) and step[5:-1] not in run.task]
    is_look_up = len(steps) == 1 and _QUESTION.match(task)
    if not task or is_look_up or (len(steps) < _MIN_PLAIN_STEPS and not instructive):
        return None
    if len(steps) > _MAX_STEPS:
        return None  # Several jobs in one session. A part of it would mislead, and the whole is a log.
    # A fix that only sets something up is among the steps already.
    pitfalls = [fix for fix in fixes if not all(map(_RUN.fullmatch, fix.workflow))][:_MAX_CORRECTIONS]
    corrections = [f"On {code(fix.task)}: {'; '.join(map(_lower_first, fix.workflow))}" for fix in pitfalls]
    tools = [tool for action in actions if not action.failure for tool in tools_called(action)]
    tools += [tool for fix in pitfalls for tool in fix.tools]
    return Lesson(task, tuple(steps), tuple(corrections), tools=tuple(dict.fromkeys(tools)), verified=True)


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _dialogue_lines(run: Trajectory, actions: list[Action]) -> Iterator[tuple[float, str]]:
    """What the agent had to get from the user, just before the call that needed it."""
    replies = "\n".join(run.follow_ups).lower()[:_MAX_DIALOGUE_CHARS]
    known, asked = run.task.lower()[:_MAX_DIALOGUE_CHARS], set()
    needs_consent = any(map(_CONSENT.search, run.follow_ups))
    for index, action in enumerate(actions if replies else ()):
        if action.kind is not Kind.CALL or action.failure:
            continue
        told = [
            f"<{name}>"
            for name, value in action.arguments.items()
            if is_name(name) and f"<{name}>" not in asked and isinstance(value, str) and len(value) > 3
            if value.lower() in replies and value.lower() not in known
        ]
        if told:
            yield index - 0.5, f"Ask the user for {', '.join(told)}"
        if needs_consent and _CHANGING_VERBS.intersection(parts_of(action.tool.rpartition("__")[2])[:1]):
            yield index - 0.25, "Tell the user what will change, and wait for them to confirm"
            needs_consent = False
        asked.update(told)
        known = (known + action.output.lower())[-_MAX_DIALOGUE_CHARS:]


def _call_lines(actions: list[Action]) -> Iterator[tuple[int, str]]:
    """Each tool that worked, where it was first used, and which earlier tool supplied its ids."""
    lines: dict[str, tuple[int, str]] = {}
    calls: defaultdict[str, set[str]] = defaultdict(set)
    origins: dict[str, str] = {}
    for index, action in enumerate(actions):
        for tool in [] if action.failure else tools_called(action):
            if tool not in lines:
                lines[tool] = index, f"Call {call_with_slots(action, tool)}{_sources(action, origins)}"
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


def _coding_lines(actions: list[Action], slots: Slots) -> Iterator[tuple[float, str]]:
    created, edited = _files_touched(actions)
    runs = [
        (index, action, action.command, code(_LEFT_OUT_TESTS.sub("", slots.in_command(action.command))))
        for index, action in enumerate(actions)
        if action.kind is Kind.COMMAND and action.command
    ]
    removed = {
        file_name(word) for _, _, command, _ in runs if command.program == "rm" for word in command.operands
    }
    last_success = {shown: index for index, action, _, shown in runs if not action.failure}
    first_edit = min(edited, default=len(actions))
    baselines = {shown: index for index, _, _, shown in runs if index < first_edit}

    # What was set up between two failures with one error did not help.
    dead_ends = {index for s in struggles(actions) for index in range(s.failed[0], s.last_seen(actions))}
    # Inline code is shown as <script>, which says nothing beside a check that has a name.
    if any(index > first_edit and not (command.script or command.sets_up) for index, _, command, _ in runs):
        runs = [run for run in runs if not run[2].script]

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
            if not action.failure and not command.is_housekeeping and index not in dead_ends:
                yield from _with_look_ups(index, slots.steps_to_run(command))
        elif index < first_edit < last_success.get(shown, -1):
            if index == baselines[shown]:
                yield index, f"Run {shown} to see the problem"
        elif index == last_success.get(shown) and not (command.script and index < first_edit):
            checks = index > first_edit and (shown in baselines or command.is_test or command.script)
            *look_ups, step = (_LEFT_OUT_TESTS.sub("", step) for step in slots.steps_to_run(command))
            yield from _with_look_ups(index, [*look_ups, step + (" to check the change" if checks else "")])


def _with_look_ups(index: int, steps: list[str]) -> Iterator[tuple[float, str]]:
    yield from ((index - 0.5, look_up) for look_up in steps[:-1])
    yield index, steps[-1]


def _files_touched(actions: list[Action]) -> tuple[dict[str, int], list[int]]:
    """The files that the run made, by name, and the positions of its edits to any others."""
    created: dict[str, int] = {}
    edited = []
    current = ""  # SWE-agent's edits go to the file that was last made or opened.
    for index, action in enumerate(actions):
        if action.command and action.command.program == "open":
            current = ""
        for edit in () if action.failure else action.edits:
            name = file_name(edit.path) or (current if not action.command else "")
            if edit.whole_file and not edit.old:
                created.setdefault(name, index)
                current = name
            elif name not in created:
                edited.append(index)
    return created, edited


def _removes_only(command: Command, created: dict[str, int]) -> bool:
    return command.program == "rm" and all(file_name(word) in created for word in command.operands)
