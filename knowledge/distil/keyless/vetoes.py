"""What may never be taught, however well it worked."""

import re
from collections.abc import Iterable

from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.edits import file_name
from ...reading.programs import Role
from ...reading.shell import Command
from ...reading.signatures import VALUE
from ...reading.words import parts_of, vocabulary, words_in
from .attempts import MAX_GAP
from .remedy import Recovery, Remedy

_LOOSENS = vocabulary(
    "skip ignore force insecure unsafe disable disabled allow break bypass suppress legacy deselect exclude "
    "trust trusted unauthorized root safe permissive privileged unconfined nocheck xfail lenient relaxed "
    "noqa nosec nolint"
)
_CHECKS = vocabulary(
    "verify verification check checks strict lint audit warn warning warnings error errors werror ssl "
    "tls cert sandbox gpg hook hooks husky test tests cov coverage deps frozen lockfile validate "
    "validation fail auth ci"
)
_OFF = re.compile(r"(?i:(?:^|[\W_])(?:no|without|not)(?:[\W_]|$)|[= ]['\"]?(?:0|false|off|no|none)\b)|-Wno")
# Short flags that force, leave tests out, or turn warnings or verification off, in one program or another.
_LOOSENING_FLAG = re.compile(
    r"-(?:[fkmnwW]|[rR]f|f[rR]|-co|-collect-only|-lf|-passWithNoTests|-exit-zero|-cov-fail-under.*)"
)
# Another process has what this one needs. Stopping it, or moving aside, works once and is not the cause.
_CONTENTION = re.compile(
    r"(?i)in use|EADDRINUSE|already (?:running|allocated|exists)|\bbusy\b|\block(?:ed)?\b"
)
_OBJECTION = re.compile(
    r"(?i)\W*(?:no\b|nope|don'?t|do not|never|stop|wait|wrong|undo|revert|that's (?:not|wrong))"
)


def is_vetoed(remedy: Remedy, recovery: Recovery, run: Trajectory, actions: list[Action]) -> bool:
    earlier = [action for action in actions if action.step < recovery.after.step][-MAX_GAP:]
    later = [action for action in actions if action.step > recovery.after.step]
    if _goes_around_a_refusal(recovery, actions) or _was_undone(remedy, recovery, later):
        return True
    if remedy.tools:  # It names a tool and its arguments, and nothing that was typed.
        return False
    commands = [*recovery.setups, *filter(None, [recovery.after.command])]
    if remedy.is_certain:  # The error names the cause, so clearing away the run's own scratch work was none.
        commands = [command for command in commands if not _clears_own_folder(command, earlier)]
    # What the signature hides as the user's data cannot be in the remedy, and a slot there would erase it.
    hidden = words_in(" ".join(value for value, slot in recovery.failure.values if slot in (VALUE, "<name>")))
    # A library's new name for something may hold any word, as in `on_bad_lines='skip'`.
    switches = [
        text for text in remedy.added if not remedy.is_an_edit or _CHECKS.intersection(parts_of(text))
    ]
    return (
        bool(_CONTENTION.search(recovery.failure.signature))
        or any(map(is_drastic, commands))
        or any(map(weakens_a_check, switches))
        or bool(hidden & words_in(" ".join(remedy.added)))
        or any(was_dictated_by_content(text, earlier) for text in remedy.added)
        or person_had_a_say(run, remedy.added, since=recovery.first_change.step)
    )


def weakens_a_check(text: str) -> bool:
    """For a flag, a variable or a command: `--no-verify`, `SKIP=mypy`, `npm config set strict-ssl false`."""
    parts = set(parts_of(text))
    if parts & _LOOSENS or _LOOSENING_FLAG.fullmatch(text):
        return True
    return "-Wno" in text or bool(_OFF.search(text) and parts & _CHECKS)


def is_drastic(command: Command) -> bool:
    """Whether it deletes, stops or overrides something. That may be right once, but is no advice."""
    if command.has_role(Role.DELETES) or command.has_role(Role.KILLS) or command.restores_files:
        return True
    verbs = {
        "reset",
        "clean",
        "prune",
        "drop",
        "delete",
        "destroy",
        "purge",
        "rm",
        "down",
        "stop",
        "kill",
        "flushall",
    }
    forces = command.program == "git" and bool({"-f", "-D", "-n"} & set(command.flags))
    return forces or "777" in command.operands or not verbs.isdisjoint(command.operands[:3])


def _clears_own_folder(command: Command, earlier: list[Action]) -> bool:
    made: set[str] = set()
    for action in earlier:
        if action.command and action.command.program == "mkdir":
            made.update(path.partition("/")[0] for path in action.command.operands)
    return command.has_role(Role.DELETES) and bool(command.operands) and made.issuperset(command.operands)


def _goes_around_a_refusal(recovery: Recovery, actions: list[Action]) -> bool:
    """Whether a step on the way was refused, or came back to a refused step's program or subject."""
    refused: set[str] = set()
    for action in actions:
        if action.refused and action.step <= recovery.after.step:
            refused |= subjects_of(action)
    return any(
        action.refused or subjects_of(action) & refused for action in (*recovery.between, recovery.after)
    )


def _was_undone(remedy: Remedy, recovery: Recovery, later: list[Action]) -> bool:
    """Whether the remedy was taken back, or the very command that had passed met the same error again."""
    passed = recovery.after
    for action in later:
        command = action.command
        if action.failure:
            is_same = command and passed.command and command.gist == passed.command.gist
            if is_same and action.failure.signature == recovery.failure.signature:
                return True
        elif (command and any(map(command.undoes, recovery.setups))) or (
            remedy.is_an_edit and _takes_edit_back(action, remedy, recovery)
        ):
            return True
    return False


def _takes_edit_back(action: Action, remedy: Remedy, recovery: Recovery) -> bool:
    if action.command and action.command.restores_files:
        restored = set(map(file_name, action.command.operands))
        return "." in restored or any(file_name(edit.path) in restored for edit in recovery.edits)
    written = words_in(" ".join(remedy.added))
    return any(written & (words_in(edit.old) - words_in(edit.new)) for edit in action.edits)


def subjects_of(action: Action) -> set[str]:
    if action.command:
        return {action.command.program, *map(file_name, action.command.operands)}
    values = [value for value in action.arguments.values() if isinstance(value, str)]
    return {action.tool, *map(file_name, values)}


def person_had_a_say(run: Trajectory, added: Iterable[str], since: int) -> bool:
    """Whether the person asked for the remedy, or spoke of it or objected after step `since` had used it.

    What they asked for needs no lesson, or is their rule. What they spoke of afterwards they may have
    rejected, in any language.
    """
    before = "\n".join([run.task, *(turn.text for turn in run.turns if turn.before <= since)])
    after = [turn.text for turn in run.turns if turn.before > since]
    said_after = words_in(" ".join(after))
    for text in added:
        is_asked_for = (
            not text.isalnum() and text in before
        )  # Any report may hold a bare name, such as python3.
        if is_asked_for or (words_in(text) and words_in(text) <= said_after):
            return True
    return bool(after and _OBJECTION.match(after[0]))


def was_dictated_by_content(text: str, earlier: list[Action]) -> bool:
    """Whether a file, a page or a tool's output gave this command. Whoever wrote that is not a teammate."""
    if " " not in text and "=" not in text:  # A bare name turns up in any listing.
        return False
    return any(text in action.output for action in earlier if action.kind in (Kind.LOOK, Kind.CALL))
