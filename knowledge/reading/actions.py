"""Turns a run's steps into actions of a few kinds, each with its failure, if it had one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from ..model.trajectory import Step
from .edits import UNSEEN_EDIT, Edit, edits_in_call, edits_in_command, edits_in_script, file_name, path_in
from .errors import Failure, failure_of_program, failure_of_tool
from .results import results_of
from .shell import Command, commands, unquote
from .words import parts_of, vocabulary, without_line_numbers

_GUIDANCE = re.compile(r"<fedke-guidance\b.*?(?:</fedke-guidance>|\Z)", re.DOTALL)
# Tools with which an agent thinks, plans or ends its turn. They do nothing to the world.
_BOOKKEEPING = re.compile(
    r"fedke|heartbeat|^(?:think|thinking|finish|final_answer|submit|done|exit_plan_mode|update_plan|todo_\w+"
    r"|task_(?:create|update|list|get|tracker)|tool_search|(?:mark_)?task_complete|attempt_completion)$"
)
_BROWSING_TOOLS = vocabulary(
    "read view open glob grep ls read_file view_file list_dir list_directory list_files find_file search_dir "
    "search_file search_files goto scroll_up scroll_down bash_output"
)
_CODE_TOOLS = vocabulary("python ipython interpreter code jupyter")
_SWE_AGENT_EDITORS = ("create", "edit", "insert", "str_replace_editor")
# Arguments that describe a call to the harness, and do not change what it does.
_ANNOTATIONS = vocabulary("description security_risk thought explanation timeout kind")


class Kind(Enum):
    LOOK = auto()  # Reads files or state.
    EDIT = auto()
    COMMAND = auto()
    CODE = auto()  # A block for an interpreter.
    CALL = auto()  # Any other tool.


@dataclass(frozen=True, slots=True)
class Action:
    kind: Kind
    tool: str
    command: Command | None = None
    script: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    edits: tuple[Edit, ...] = ()
    folder: str = ""  # Where a `cd` on the same line went first.
    output: str = ""
    failure: Failure | None = None
    conclusive: bool = True  # Its result was seen, so having no failure means that it worked.
    refused: bool = False  # A person, a rule or a hook kept it from running. That is no failure to be fixed.
    step: int = 0  # The position of the step that it came from.


def without_guidance(text: str) -> str:
    return _GUIDANCE.sub("", text) if "<fedke-guidance" in text else text


def actions_of(steps: tuple[Step, ...], finished: bool = False) -> list[Action]:
    """Unless the agent `finished`, a last step with no output may be one whose result was never logged."""
    actions: list[Action] = []
    files: dict[str, str] = {}
    failed: dict[str, Action] = {}  # Each program's last failure.
    for index, step in enumerate(steps):
        if _keeps_books(step.tool) or _gives_answer(step.action):
            continue
        if not (step.tool or step.action):  # A reply that did not parse.
            continue
        if step.refused:
            # What fedke's own guidance refused is already known, and learning from it would be an echo.
            if "fedke" not in step.observation.lower():
                actions += _never_run(step, index)
            continue
        cut_off = index == len(steps) - 1 and not (finished or step.observation) and step.failed is None
        if not step.actions_read:
            unguided = replace(step, observation=without_guidance(step.observation))
            step.actions_read[:] = list(_actions_in(unguided))
        for action in step.actions_read:
            action = replace(action, step=index, conclusive=action.conclusive and not cut_off)
            actions.append(_with_old_text(_with_hidden_failure(action, failed), files))
    return actions


@lru_cache(maxsize=256)
def _keeps_books(tool: str) -> bool:
    return bool(_BOOKKEEPING.search("_".join(parts_of(tool))))


def _gives_answer(action: str) -> bool:
    calls = "final_answer(" in action and re.search(r"\bfinal_answer\(", action)
    return bool(calls) or "COMPLETE_TASK_AND_SUBMIT" in action


def _never_run(step: Step, index: int) -> Iterator[Action]:
    for action in _actions_in(replace(step, observation="", failed=None)):
        yield replace(action, edits=(), conclusive=False, refused=True, step=index)


def edits_of(actions: list[Action]) -> list[Edit]:
    """The edits that were made, less those to files that git then put back."""
    edits: list[Edit] = []
    for action in actions:
        if action.failure:
            continue
        edits += action.edits
        if action.command and action.command.restores_files:
            files = set(map(file_name, action.command.operands[1:]))
            edits = [edit for edit in edits if not files & {".", file_name(edit.path)}]
    return edits


def _actions_in(step: Step) -> Iterator[Action]:
    if not step.action:
        yield _call(step, {key: value for key, value in step.arguments.items() if key not in _ANNOTATIONS})
    elif step.action.startswith("*** Begin Patch"):
        yield _call(step, {"patch": step.action})
    elif step.action.partition(" ")[0] in _SWE_AGENT_EDITORS:
        yield _swe_agent_edit(step)
    elif not _CODE_TOOLS.isdisjoint(parts_of(step.tool)) and "shell" not in step.tool:
        failure = failure_of_program(step.observation, step.failed) if step.failed is not False else None
        yield Action(Kind.CODE, step.tool, script=step.action, output=step.observation, failure=failure)
    else:
        yield from _shell(step)


def _call(step: Step, arguments: Mapping[str, Any]) -> Action:
    edits = tuple(edits_in_call(arguments))
    browses = "_".join(parts_of(step.tool)) in _BROWSING_TOOLS or arguments.get("command") == "view"
    kind = Kind.LOOK if browses else Kind.EDIT if edits else Kind.CALL
    failure = failure_of_tool(step.observation, step.failed)
    return Action(kind, step.tool, arguments=arguments, edits=edits, output=step.observation, failure=failure)


def _swe_agent_edit(step: Step) -> Action:
    """SWE-agent's editors are typed like commands, but stand for tool calls."""
    words = [unquote(word) for word in next(commands(step.action)).words]
    if words[0] == "str_replace_editor":
        options = {key.lstrip("-"): value for key, value in zip(words[3::2], words[4::2], strict=False)}
        arguments = dict(zip(("command", "path"), words[1:], strict=False)) | options
        return _call(replace(step, tool=words[0]), arguments)
    edit = UNSEEN_EDIT
    if words[0] == "create":
        edit = Edit(words[-1], "", "", whole_file=True)
    elif words[0] == "edit" and len(words) > 2:
        edit = Edit("", words[1], words[2])
    failed = failure_of_tool(step.observation, step.failed)
    return Action(Kind.EDIT, words[0], edits=(edit,), failure=failed and Failure())


def _shell(step: Step) -> Iterator[Action]:
    for result in results_of(step.action, step.observation, step.failed):
        command = result.command
        edits = tuple(edits_in_command(command))
        kind = Kind.EDIT if edits else Kind.LOOK if command.only_looks else Kind.COMMAND
        yield Action(
            kind,
            step.tool,
            command,
            command.script,
            edits=edits,
            folder=result.folder,
            output=result.output,
            failure=result.failure,
            conclusive=result.conclusive,
        )


def _with_hidden_failure(action: Action, failed: dict[str, Action]) -> Action:
    """`| tail` can hide both the exit code and the error, and leave a piece of the last failure's output."""
    if action.kind is not Kind.COMMAND or not (command := action.command):
        return action
    if action.failure:
        failed[command.program] = action
    elif command.trimmed and command.program in failed:
        last = failed[command.program]
        if (shown := _lines(action.output)) and shown <= _lines(last.output):
            return replace(action, failure=last.failure)
    return action


def _lines(output: str) -> set[str]:
    """Durations and process ids differ from run to run."""
    return set(filter(None, map(str.strip, re.sub(r"\d+", "0", output).splitlines())))


def _with_old_text(action: Action, files: dict[str, str]) -> Action:
    """Remembers what files held, to see what rewriting one changed, and what running one does."""
    if action.failure:
        return action
    if action.kind is Kind.LOOK:
        command = action.command
        shown = command.operands[0] if command and command.program == "cat" and command.operands else ""
        if path := shown or path_in(action.arguments):
            files[path] = without_line_numbers(action.output)
        return action
    if action.kind is Kind.COMMAND and action.command and len(action.command.operands) == 1:
        rewrites = (
            edits_in_script(files.get(action.command.operands[0], "")) if action.command.interprets else []
        )
        return replace(action, kind=Kind.EDIT, edits=tuple(rewrites)) if rewrites else action
    if not action.edits:
        return action
    edits = []
    for edit in action.edits:
        known = files.get(edit.path, "")
        edits.append(replace(edit, old=known) if edit.whole_file else edit)
        files[edit.path] = edit.new if edit.whole_file else known.replace(edit.old, edit.new, 1)
    return replace(action, edits=tuple(edits))
