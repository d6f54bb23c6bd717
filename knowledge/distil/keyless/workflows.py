"""The procedure behind a successful run, where its steps say all of it: tool calls, or plain commands."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...model.lesson import Lesson
from ...model.scope import Scope
from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.words import code, parts_of, vocabulary
from ..slots import Slots, is_name, leaves
from ..tasks import abstract_task
from . import vetoes
from .attempts import tools_called
from .calls import call_with_slots
from .project import Project

_MAX_STEPS = 25
_COMMAND_STEPS = range(2, 9)
_MAX_CORRECTIONS = 5
_MAX_DIALOGUE_CHARS = 100_000
_ID = re.compile(r"\b(?=\w{0,40}\d|[A-Z]{5})(?=\d{0,40}[A-Za-z_])\w{5,40}\b")
_QUESTION = re.compile(r"(?:\w+ )?(?:what|which|who|when|where|how (?:many|much))\b", re.IGNORECASE)
_DENIED = re.compile(r"(?:access|permission) denied|forbidden", re.IGNORECASE)
_CONSENT = re.compile(r"\b(?:^yes|i confirm|go ahead|proceed)\b", re.IGNORECASE)
_CHANGING_VERBS = vocabulary(
    "book cancel create delete exchange modify order pay place refund remove return send set submit update"
)


def workflow_lesson(
    run: Trajectory, actions: list[Action], slots: Slots, fixes: list[Lesson]
) -> Lesson | None:
    # Where files were edited, the work was in the edits, and "run the tests" is all that the steps would say.
    # Where something was refused, the steps after it may be the way around.
    if any(action.edits or action.refused or _was_denied(action) for action in actions):
        return None
    task = abstract_task(run, slots)
    commands = _command_lines(run, actions, slots)
    if not task or commands is None:
        return None
    calls = list(_call_lines(actions))
    lines = sorted([*calls, *_dialogue_lines(run, actions), *commands])
    steps = tuple(dict.fromkeys(line for _, line in lines))
    is_look_up = len(steps) == 1 and _QUESTION.match(task)
    # Too many steps are several jobs in one session. A part would mislead, and the whole is a log.
    if is_look_up or len(steps) > _MAX_STEPS or not (calls or len(steps) in _COMMAND_STEPS):
        return None
    pitfalls = [fix for fix in fixes if fix.tools][:_MAX_CORRECTIONS]
    corrections = [f"On {code(fix.task)}: {'; '.join(map(_lower_first, fix.lines))}" for fix in pitfalls]
    tools = [tool for action in actions if not action.failure for tool in tools_called(action)]
    tools += [tool for fix in pitfalls for tool in fix.tools]
    return Lesson(
        task,
        steps,
        tuple(corrections),
        tools=tuple(dict.fromkeys(tools)),
        verified=True,
        kind="workflow",
        scope=Scope.of_repository(run.repository) if commands else Scope(),
        origin="log",
    )


def _was_denied(action: Action) -> bool:
    return action.kind is Kind.CALL and bool(action.failure and _DENIED.search(action.failure.signature))


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _command_lines(run: Trajectory, actions: list[Action], slots: Slots) -> list[tuple[int, str]] | None:
    """The commands that acted. None unless each one worked, and can be given just as it was typed."""
    project = Project(run, actions)
    lines: list[tuple[int, str]] = []
    for index, action in enumerate(actions):
        if action.kind is not Kind.COMMAND or not action.command:
            continue
        line = project.line_of(action.command)
        # After a failure, the log does not tell the steps that were needed from the dead ends.
        if action.failure or not action.conclusive or line is None or slots.holds_answer(line):
            return None
        if vetoes.is_drastic(action.command) or vetoes.weakens_a_check(line):
            return None
        if vetoes.person_had_a_say(run, [line, action.command.program], since=action.step):
            return None
        if vetoes.was_dictated_by_content(line, actions[max(0, index - _MAX_STEPS) : index]):
            return None
        folder = project.relative(action.folder, "") if action.folder else "."
        if folder is None or len(lines) > _MAX_STEPS:
            return None
        lines.append((index, f"Run {code(line)}" + (f" in {code(folder)}" if folder != "." else "")))
    return lines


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
