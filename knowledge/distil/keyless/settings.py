"""Remedies in which one line of a build or tool's settings was all that changed."""

import re

from ...reading.edits import file_name, net_changes
from ...reading.words import code
from .remedy import Recovery, Remedy

_MAX_LINE_CHARS = 120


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
