"""Remedies in which code stopped using a name that a library has dropped or moved.

Any other edit is the project's own work: it helps no one else, and may be the task's answer.
"""

import re
from string import ascii_lowercase

from ...reading.edits import Change, Edit, net_changes
from ...reading.words import code, vocabulary, words_in
from .project import Project
from .remedy import Recovery, Remedy

_NAME = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")
_FROM_IMPORT = re.compile(r"from ([\w.]+) import (.+)")
_KEYWORD = re.compile(r"""\b(\w+) ?= ?(?:[\w.]+|'[\w -]*'|"[\w -]*")""")
_CALL = re.compile(r"\b([A-Za-z_]\w*(?:\.\w+)+)\(")
# A string, a number or a variable, but not an attribute, a function or a keyword argument's name.
_VALUE = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])\w++(?!\(| ?=[^=])""")
_LITERALS = ("True", "False", "None", "true", "false", "null")
# What is gone, and from where.
_GONE = (
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
    re.compile(r"module '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'"),
    re.compile(r"'(?P<owner>[\w.]+)'(?: object)? has no attribute '(?P<name>\w+)'"),
    re.compile(r"(?P<owner>\w+)(?:\.\w+)?\(\) got an unexpected keyword argument '(?P<name>\w+)'"),
    re.compile(r"No module named '(?P<owner>)(?P<name>[\w.]+)'"),
    re.compile(r"(?P<owner>\w+)\.(?P<name>\w+) is not a function"),
    re.compile(
        r"no (?:method|function or associated item) named `(?P<name>\w+)` found for \w+ `(?P<owner>\w+)"
    ),
)
# An error on one of these is about the data in hand, and not about a library's version.
_BASIC_TYPES = vocabulary("NoneType int float str list tuple dict set bool bytes function module")


def rename(recovery: Recovery, project: Project) -> Remedy | None:
    failure = recovery.failure
    gone = next(filter(None, (pattern.search(failure.signature) for pattern in _GONE)), None)
    if not gone or recovery.setups or gone["owner"] in _BASIC_TYPES:
        return None
    owner, name = gone["owner"], gone["name"]
    if project.defines(owner or name):
        return None
    # An agent that works in blocks of code edits by sending the block again.
    rewritten = Edit("", recovery.before.script, recovery.after.script)
    changes = net_changes([*recovery.edits, *([rewritten] if rewritten.old else [])])
    swaps = {swap for change in changes if (swap := _swap(change, owner, name))}
    if not swaps and owner and not recovery.after.failure:
        return _other_call(recovery, changes, project, owner, name)
    if len(swaps) != 1:
        return None
    old, new = swaps.pop()
    if old == f"{owner}.{name}" and new == name:  # `Mapping` for `collections.Mapping` needs its new module.
        imports = (found for change in changes for found in _FROM_IMPORT.finditer(change.new))
        module = next((found[1] for found in imports if name in re.findall(r"\w+", found[2])), ".")
        if module.startswith(".") or project.defines(module):
            return None
        new = f"{module}.{name}"
    new_words = words_in(new) - words_in(old)
    later = recovery.after.failure
    if later and (later.is_broken_code or later.quoted & (words_in(new) - {owner.lower()})):
        return None  # The new name was a wrong guess too.
    brought = [word for word in re.findall(r"\w+", new) if word.lower() in new_words]
    if any(map(project.defines, brought)) or _was_suggested(recovery, brought or [new]):
        return None
    steps = [f"Replace {code(old)} with {code(new)}"]
    for change in changes:  # `math.gcd` needs `import math`.
        if (
            change.is_import
            and not _FROM_IMPORT.match(old)
            and new_words & change.added
            and change.new != new
            and not change.new.startswith(f"from {new.rpartition('.')[0]} import")
        ):
            steps.insert(0, f"Add {code(change.new)}")
            break
    # One module may stand in for only the part of another that this project used, as importlib does for imp.
    is_certain = bool(owner) or old != name
    return Remedy(tuple(steps), f"{new} for {old}", (new,), is_certain, is_an_edit=True)


def _other_call(
    recovery: Recovery, changes: list[Change], project: Project, owner: str, name: str
) -> Remedy | None:
    """`a.append(b)` became `pd.concat([a, b])`: another call, which is given all that the old one was."""
    forms = set()
    for change in changes:
        if not re.search(rf"\.{name}\(", change.old):
            continue
        old, new = (_without_assignment(line) for line in (change.old, change.new))
        calls = [call for call in _CALL.findall(new) if call not in _CALL.findall(old)]
        slots = _slots_in(old, owner)
        # With a value dropped or brought in, the line does something else, and is the project's own work.
        if "\n" in old + new or f".{name}(" in new or not calls or not _takes_only(new, slots, calls):
            return None
        called = [call.rpartition(".")[2] for call in calls]
        if any(map(project.defines, called)) or _was_suggested(recovery, called[:1]):
            return None
        forms.add((_with_slots(old, slots), _with_slots(new, slots), called[0]))
    if len(forms) != 1:
        return None
    old, new, call = forms.pop()
    step = f"Replace {code(old)} with {code(new)}"
    return Remedy((step,), f"{call} for {name}", (call,), is_certain=True, is_an_edit=True)


def _without_assignment(line: str) -> str:
    return re.sub(r"^(?:return |[\w.]+ = )", "", line)


def _slots_in(expression: str, owner: str) -> dict[str, str]:
    """A slot for each of the project's own values, in order: `df.append(row)` gives <a> and <b>."""
    values = [value for value in _VALUE.findall(expression) if value not in (owner, *_LITERALS)]
    return {
        value: f"<{letter}>" for value, letter in zip(dict.fromkeys(values), ascii_lowercase, strict=False)
    }


def _takes_only(expression: str, slots: dict[str, str], calls: list[str]) -> bool:
    libraries = {call.partition(".")[0] for call in calls}
    values = set(_VALUE.findall(expression)) - set(_LITERALS)
    return slots.keys() <= values <= slots.keys() | libraries


def _with_slots(expression: str, slots: dict[str, str]) -> str:
    return _VALUE.sub(lambda value: slots.get(value[0], value[0]), expression)


def _was_suggested(recovery: Recovery, brought: list[str]) -> bool:
    """As by Python's "Did you mean: 'items'?" or NumPy's "use `float` by itself"."""
    for word in brought:
        if re.search(rf"(?i:did you mean|\buse)\b[^\n]{{0,30}}\b{re.escape(word)}\b", recovery.message):
            return True
    return False


def _swap(change: Change, owner: str, name: str) -> tuple[str, str] | None:
    """The name as the code used it and what stands there now, if nothing else about the line changed."""
    old_import = _FROM_IMPORT.search(change.old)
    for new_import in _FROM_IMPORT.finditer(change.new):  # One import may have become two.
        if not old_import or old_import[1] == new_import[1]:
            continue
        if old_import[1] == name and old_import[2] == new_import[2]:
            return f"from {name} import", f"from {new_import[1]} import"
        if name in re.findall(r"\w+", old_import[2]) and name in re.findall(r"\w+", new_import[2]):
            return f"from {old_import[1]} import {name}", f"from {new_import[1]} import {name}"
    if _NAME.sub("x", change.old) != _NAME.sub("x", change.new):
        return _keyword_swap(change, name)
    pairs = set(zip(_NAME.findall(change.old), _NAME.findall(change.new), strict=True))
    differing = [(old, new) for old, new in pairs if old != new]
    if len(differing) != 1 or f".{name}." not in f".{differing[0][0]}.":
        return None
    old, new = differing[0]
    holder, _, rest = f".{old}.".partition(f".{name}.")
    holder, new = holder.lstrip("."), new.removesuffix(f".{rest}".rstrip("."))
    if not holder:
        return name, new
    # The holder is the project's variable or alias, as `row` is in `row.iteritems`.
    return f"{owner}.{name}", (owner + new.removeprefix(holder) if new.startswith(f"{holder}.") else new)


def _keyword_swap(change: Change, name: str) -> tuple[str, str] | None:
    """A keyword's value may have to change with its name: `error_bad_lines=False`, `on_bad_lines='skip'`."""
    if _KEYWORD.sub("x", change.old) != _KEYWORD.sub("x", change.new):
        return None
    pairs = zip(_KEYWORD.finditer(change.old), _KEYWORD.finditer(change.new), strict=False)
    match [(old, new) for old, new in pairs if old[0] != new[0]]:
        case [(old, new)] if old[1] == name != new[1]:
            return old[0], new[0]
    return None
