"""Lessons about tool calls. They name tools and arguments, and never an argument's value."""

import re
from typing import Any

from ...model.lesson import Lesson
from ...reading.actions import Action, Kind
from ...reading.words import FUNCTION_WORDS, code, parts_of, words_in
from ..slots import is_name, leaves
from .attempts import Struggle, resembles, tools_called
from .remedy import Recovery, Remedy

_MAX_ARGUMENTS_SHOWN = 12
_MAX_DIFFERENCES = 2
_LIST = re.compile(r"(?:[Aa]uthori[sz]ed|[Aa]llowed|[Aa]vailable) \w+(?: are)?: \[([\w.*'\", ]{1,600})\]")


def call_with_slots(action: Action, tool: str) -> str:
    """A call with slots for arguments, such as `get_order(<order_id>)`."""
    if action.kind is Kind.CODE:
        call = re.search(rf"\b{tool}\(([^()]{{0,500}})", action.script)
        bare = re.sub(r"\"[^\"]*\"|'[^']*'", "", call[1] if call else "")
        names = re.findall(r"(\w+) ?=", bare) or ["url" if "://" in action.script else "…"]
    else:
        names = [name for name in action.arguments if is_name(name)]
    slots = (name if name == "…" else f"<{name}>" for name in names[:_MAX_ARGUMENTS_SHOWN])
    return code(f"{tool}({', '.join(slots)})")


def corrected_call(recovery: Recovery) -> Remedy | None:
    """For a call that worked with an argument in another form, or after another call."""
    before, after, error = recovery.before, recovery.after, recovery.failure.signature
    # A tool reports one fault at a time, in no known order, so only a call that works is evidence.
    if after.failure:
        return None
    if not (_swapped_function(before.arguments, after.arguments, error) or _has_same_aim(before, after)):
        return None
    changed = _changed(before, after)
    if not changed:
        return _call_first(recovery)
    differences = [_difference(name, before, after, error) for name in changed]
    if len(changed) > _MAX_DIFFERENCES or not all(differences):
        return None  # Only a value differs, and that is this run's data.
    if any(_is_told(name, how, before, after) for name, how in zip(changed, differences, strict=True)):
        return None
    step = f"Call {code(before.tool)} {' and '.join(differences)}"
    is_named = all(_is_named(name, before, error) for name in changed)
    return Remedy((step,), step, (), is_certain=is_named, tools=(before.tool,))


def _call_first(recovery: Recovery) -> Remedy | None:
    tool = recovery.before.tool
    helpers = {action.tool for action in recovery.between if action.kind is Kind.CALL and not action.failure}
    if len(helpers) != 1 or recovery.setups or recovery.edits:
        return None
    helper = helpers.pop()
    if helper == tool or set(parts_of(helper.rpartition("__")[2])) <= set(parts_of(recovery.before.output)):
        return None  # "Sign in first" needs no lesson.
    step = f"Call {code(helper)} before {code(tool)}"
    return Remedy((step,), step, (), tools=(tool, helper))


def _is_named(name: str, before: Action, error: str) -> bool:
    """By the argument's name, its value, or a function in its value."""
    value = str(before.arguments.get(name, name))
    functions = set(re.findall(r"(\w+)\(", value.lower()))
    return name.lower() in words_in(error) or value in before.output or bool(functions & words_in(error))


def _is_told(name: str, how: str, before: Action, after: Action) -> bool:
    """Whether the error already says what to do: "missing argument day", "must be YYYY-MM-DD"."""
    said = words_in(before.output)
    if (name in before.arguments) != (name in after.arguments):
        return name.lower() in said
    return bool(words_in(how) - FUNCTION_WORDS - {name.lower(), "form", "place"} <= said)


def restriction_lesson(struggle: Struggle, actions: list[Action]) -> Lesson | None:
    """For a module, function or tool that the harness does not allow. The refusal is evidence enough."""
    action, failure = actions[struggle.failed[0]], struggle.failure
    if not failure.is_restriction or action.command:
        return None
    imported = re.findall(r"^[ \t]*+(?:from|import) (\w+)", action.script, re.MULTILINE)
    used = (*imported, *tools_called(action), *re.findall(r"(?<![\w.])(\w+)\(", action.script))
    refusal, _, alternatives = failure.signature.partition(". ")
    refused = next((name for name in used if re.search(rf"\b{re.escape(name)}\b", refusal)), None)
    # A tool that refuses one request is not itself forbidden.
    if not refused or (action.kind is Kind.CALL and "tool" not in words_in(refusal)):
        return None
    verb = "import" if refused in imported else "call"
    where = f"in {code(action.tool)}" if action.kind is Kind.CODE else "here"
    warning = f"Do not {verb} {code(refused)} {where}: it is not allowed"
    if alternatives and (listed := _LIST.search(action.output)):
        names = ", ".join(sorted(re.findall(r"[\w.*]+", listed[1])))
        warning += f". That run was allowed only {names}"
    tools = (action.tool,) if action.kind is Kind.CODE else ()
    return Lesson(refusal, (), (warning,), tools=tools, kind="fix", origin="log")


def other_tool(recovery: Recovery) -> Remedy | None:
    """For a tool that stayed out of service, where the very next call did its job."""
    before, after = recovery.before, recovery.after
    failing = tools_called(before)[:1]
    others = [tool for tool in tools_called(after) if tool not in failing]
    if not (failing and others) or after.failure or not after.output.strip():
        return None
    if recovery.failure.is_about_access or not _subject(before) & _subject(after):
        return None  # A tool that denied access is not out of service, and another is a way around it.
    step = f"Call {call_with_slots(after, others[0])} instead of {code(failing[0])}"
    return Remedy((step,), f"{others[0]} for {failing[0]}", (), tools=(failing[0], others[0]))


def _subject(action: Action) -> set[str]:
    texts = re.findall(r"\"[^\"\n]*\"|'[^'\n]*'", action.script) + [
        text for _, text in leaves(action.arguments)
    ]
    return {word for word in words_in(" ".join(texts).replace("_", " ")) - FUNCTION_WORDS if len(word) > 3}


def _changed(first: Action, second: Action) -> list[str]:
    names = {**first.arguments, **second.arguments}
    return [
        name for name in names if is_name(name) and first.arguments.get(name) != second.arguments.get(name)
    ]


def _has_same_aim(first: Action, second: Action) -> bool:
    """Asking about something else is no correction."""
    pairs = [(str(value), str(second.arguments.get(name, ""))) for name, value in first.arguments.items()]
    return not pairs or any(old.lower() in new.lower() or _is_reformatted(old, new) for old, new in pairs)


def _is_reformatted(old: str, new: str) -> bool:
    return _shape(old) != _shape(new) and (resembles(old, new) or bool(words_in(old) & words_in(new)))


def _shape(value: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d", "0", value[:100]))


def _difference(name: str, before: Action, after: Action, error: str) -> str:
    old: Any = before.arguments.get(name)
    new: Any = after.arguments.get(name)
    if old is None or new is None:
        return f"{'without' if new is None else 'with'} {code(name)}"
    if type(old) is not type(new):
        kinds = {str: "a string", list: "a list", dict: "an object", bool: "a boolean"}
        return f"with {code(name)} as {kinds.get(type(new), 'a number')}"
    if isinstance(new, str) and new.startswith("/") and not old.startswith("/"):
        return f"with an absolute {code(name)}"
    if isinstance(new, str) and re.fullmatch(r"[\d:/. +TZ-]{5,30}", new) and _shape(old) != _shape(new):
        form = re.sub(r"\d", "N", new).replace("NNNN-NN-NN", "YYYY-MM-DD")
        return f"with {code(name)} in the form {code(form)}"
    if swap := _swapped_function(old, new, error):
        return f"with {swap} in {code(name)}"
    return ""


def _swapped_function(old: object, new: object, error: str) -> str:
    """In a query or an expression, a function's name belongs to the language, and is no one's data."""
    was, now = (set(re.findall(r"\b(\w{2,40})\(", str(text))) for text in (old, new))
    gone, come = (was - now) & set(re.findall(r"\w+", error)), now - was
    return f"{code(*come)} in place of {code(*gone)}" if len(gone) == len(come) == 1 else ""
