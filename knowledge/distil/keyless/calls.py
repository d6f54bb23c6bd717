"""Lessons about tool calls. They name tools and arguments, and never an argument's value."""

import re
from typing import Any

from ...model.lesson import Lesson
from ...reading.actions import Action, Kind
from ...reading.words import FUNCTION_WORDS, code, words_in
from ..slots import is_name, leaves
from .attempts import Struggle, is_retry, resembles, tools_called

_MAX_ARGUMENTS_SHOWN = 12
_MAX_LATER_ATTEMPTS = 20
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


def call_fix(struggle: Struggle, passed: int, actions: list[Action]) -> Lesson | None:
    before, after = actions[struggle.failed[-1]], actions[passed]
    # A tool reports one fault at a time, in no known order, so only a call that works is evidence.
    later = actions[passed : passed + _MAX_LATER_ATTEMPTS]
    success = next((action for action in later if is_retry(before, action) and not action.failure), None)
    if not success:
        return None
    changed_at_once = set(_changed(before, after))
    changed = [name for name in _changed(before, success) if name in changed_at_once]
    swapped = _swapped_function(before.arguments, success.arguments, struggle.failure.signature)
    if not (swapped or _has_same_aim(before, success)):
        return None
    between = [action for action in actions[struggle.failed[-1] + 1 : passed] if not action.failure]
    new_values = {value for name in changed for _, value in leaves(success.arguments.get(name))}
    helpers = [
        action.tool
        for action in between
        if action.tool != before.tool and not action.command and action.kind in (Kind.CALL, Kind.LOOK)
        if not changed or any(value in action.output for value in new_values if len(value) > 3)
    ]
    helpers = list(dict.fromkeys(helpers))[-2:]
    how = " and ".join(_difference(name, before, success, struggle.failure.signature) for name in changed[:3])
    only_looked_elsewhere = before.kind is Kind.LOOK and "a different" in how
    if only_looked_elsewhere or not (changed or helpers):
        return None
    steps = [f"Call {code(tool)} {'to find a valid value' if changed else 'first'}" for tool in helpers]
    steps.append(f"Call {code(before.tool)} again {how}".strip())
    repeated = len(struggle.failed) > 1 and actions[struggle.failed[-2]].arguments == before.arguments
    warnings = ("Repeating the call unchanged gives the same error",) if repeated else ()
    task = f"{before.tool}: {struggle.failure.signature}"
    return Lesson(task, tuple(steps), warnings, tools=(*helpers, before.tool), verified=True)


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
    return Lesson(refusal, (), (warning,), tools=(action.tool,) if action.kind is Kind.CODE else ())


def outage_lesson(struggle: Struggle, actions: list[Action]) -> Lesson | None:
    """For a tool that stayed unusable: whether retrying helped, and which tool did its job instead."""
    last = actions[struggle.failed[-1]]
    tools = tools_called(last)[:1]
    if not tools or not struggle.failure.is_outage or struggle.passed is not None:
        return None
    steps: tuple[str, ...] = ()
    for action in actions[struggle.failed[-1] + 1 : struggle.failed[-1] + 2]:
        others = [tool for tool in tools_called(action) if tool != tools[0]]
        if others and not action.failure and action.output.strip() and _subject(last) & _subject(action):
            steps = (f"Call {call_with_slots(action, others[0])} instead of {code(tools[0])}",)
            tools.append(others[0])
    retried = len(struggle.failed) > 1
    warnings = (f"Calling {code(tools[0])} again gave the same error",) if retried else ()
    if not steps and not warnings:
        return None
    task = f"{tools[0]}: {struggle.failure.signature}"
    return Lesson(task, steps, warnings, tools=tuple(tools), verified=bool(steps))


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
    return f"with a different {code(name)}"


def _swapped_function(old: object, new: object, error: str) -> str:
    """In a query or an expression, a function's name belongs to the language, and is no one's data."""
    was, now = (set(re.findall(r"\b(\w{2,40})\(", str(text))) for text in (old, new))
    gone, come = (was - now) & set(re.findall(r"\w+", error)), now - was
    return f"{code(*come)} in place of {code(*gone)}" if len(gone) == len(come) == 1 else ""
