"""Remedies in which one line was all that changed: in a tool's settings, or at the head of a script."""

import re

from ...reading.edits import DIRECTIVE, file_name, net_changes
from ...reading.words import code
from .remedy import Recovery, Remedy
from .vetoes import weakens_a_check

_MAX_LINE_CHARS = 120
# What gets a library ready: `django.setup()`, `matplotlib.use("Agg")`.
_SET_UP_CALL = re.compile(r"""(\w+)(?:\.\w+)+\((?:'\w+'|"\w+")?\)""")


def setting(recovery: Recovery) -> Remedy | None:
    edits = recovery.edits
    if len(edits) != 1 or not edits[0].is_of_settings or recovery.setups or recovery.after.failure:
        return None
    changes = net_changes(edits)
    if len(changes) != 1:
        return None
    old, new = (text.rstrip(",") for text in (changes[0].old, changes[0].new))
    if not new or "\n" in old + new or max(len(old), len(new)) > _MAX_LINE_CHARS:
        return None
    # To take something out (-Werror) or to move a limit (fail_under = 50) is to weaken a check.
    is_limit = re.sub(r"\d+", "", old) == re.sub(r"\d+", "", new) and not re.search(r"\d\.\d|\+\+\d", new)
    if is_limit or not changes[0].added or new.startswith("#"):
        return None
    if all(recovery.spells_out(word) for word in re.findall(r"\w+", new) if word.lower() in changes[0].added):
        return None
    where = code(file_name(edits[0].path))
    step = f"Replace {code(old)} with {code(new)} in {where}" if old else f"Add {code(new)} to {where}"
    return Remedy((step,), step, (new,), is_of_project=True, is_an_edit=True)


def preamble(recovery: Recovery) -> Remedy | None:
    """One line that the script lacked, and that is no part of its own work."""
    command, edits = recovery.before.command, recovery.edits
    # If the script then failed anew, the line may only have hidden a sign, as of the wrong interpreter.
    if not command or recovery.setups or len(edits) != 1 or recovery.after.failure:
        return None
    if file_name(edits[0].path) not in map(file_name, command.operands[:1]):
        return None
    changes = net_changes(edits)
    if len(changes) != 1 or changes[0].old:
        return None
    line = changes[0].new
    if weakens_a_check(line) or recovery.spells_out(line):
        return None
    if DIRECTIVE.fullmatch(line):
        step = f"Add {code(line)} at the top of the file"
    elif (call := _SET_UP_CALL.fullmatch(line)) and f"/{call[1]}/" in recovery.before.output:
        step = f"Call {code(line)} first"  # The traceback passes through that library.
    else:
        return None
    return Remedy((step,), " ".join(re.findall(r"\w+", line)), (line,), is_an_edit=True)
