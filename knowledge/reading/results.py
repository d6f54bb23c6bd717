"""A shell line has one output and one exit code. This works out which commands ran, and which failed."""

import re
from dataclasses import dataclass

from .edits import edits_in_command, file_name
from .errors import Failure, failure_of_program, failure_of_tool
from .programs import Role
from .shell import Command, commands, unquote

_CLOSING_CHARS = 2_000
_SPEAKER = re.compile(r"^(?:\w+: )?(?:line \d+: |\d+: )?(?:\S*/)?([\w.+-]+):", re.MULTILINE)
# As bash, dash and zsh say it: `bash: cd: app: No such…`, `sh: 1: cd: can't…`, `(eval):cd:1: no such…`.
_CD_FAILED = re.compile(r"^\S+:(?: line \d+:| \d+:)? ?(cd:(?:\d+:)? .*)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"(?:command|process) (?:is )?(?:still )?running\b", re.IGNORECASE)


@dataclass(slots=True)
class Result:
    command: Command
    folder: str = ""  # Where a `cd` on the same line went first.
    output: str = ""  # The line's, kept with the command that most likely printed it.
    failure: Failure | None = None
    conclusive: bool = True  # Having no failure means that it ran, and worked.


def results_of(line: str, output: str, failed: bool | None) -> list[Result]:
    """The line's commands, less those known not to have run."""
    results: list[Result] = []
    folder = ""
    for command in commands(line):
        if command.program in ("cd", "pushd"):
            lost = _CD_FAILED.search(output[:_CLOSING_CHARS])
            if lost and file_name("".join(command.operands).rstrip("/")) in lost[1]:
                message = re.sub(r"^cd:\d+:", "cd:", lost[1])
                return [*results, Result(command, folder, output, failure_of_tool(message, True), False)]
            folder = " ".join(command.operands)
        elif command.program not in ("fedke", "submit"):
            results.append(Result(command, folder))
    if not results:
        return []
    passed = _known_to_pass(results, failed)
    has_ended = not _STILL_RUNNING.match(output)
    for at, result in enumerate(results):
        is_hidden = result.command.filtered or (result.command.redirected and at not in passed)
        result.conclusive = has_ended and not is_hidden
    culprit = _culprit(results, output, failed, passed)
    blamed = results[culprit]
    blamed.output = output
    if not _acts(blamed.command):
        blamed.failure = failure_of_tool(output, failed, blamed.command.program or "sh")
    elif not (culprit in passed and any(_shows_files(later.command) for later in results[culprit + 1 :])):
        blamed.failure = failure_of_program(output, failed, exited_well=culprit in passed)
    return _those_that_ran(results, output, failed)


def _acts(command: Command) -> bool:
    return not command.only_looks and not edits_in_command(command)


def _shows_files(command: Command) -> bool:
    """After `make && cat old.log` exits with 0, an error in the output is the log's."""
    return command.only_looks and not command.has_role(Role.PRINTS)


def _known_to_pass(results: list[Result], failed: bool | None) -> set[int]:
    """The commands for which the line's exit code of 0 speaks: those of its closing `a && b && c`."""
    passed: set[int] = set()
    if failed is not False:
        return passed
    for at in reversed(range(len(results))):
        command = results[at].command
        if command.joined_by == "||":
            break
        if command.ends_pipeline and not command.filtered:
            passed.add(at)
        if command.joined_by != "&&":
            break
    return passed


def _culprit(results: list[Result], output: str, failed: bool | None, passed: set[int]) -> int:
    """Which command failed, if one did: the one that the output names, else the last that acts."""
    if len(results) == 1:
        return 0
    speakers = set(_SPEAKER.findall(output[-_CLOSING_CHARS:]))
    acting = [at for at, result in enumerate(results) if _acts(result.command)]
    if not failed:  # In `a || b`, an error that did not fail the line is a's.
        acting = [at for at in acting if results[at].command.joined_by != "||"] or acting
    named = []
    for at, result in enumerate(results):
        command = result.command
        # A compiler speaks under the name of its source file.
        files = [file_name(word) for word in command.operands if "." in word] if at in acting else []
        if speakers & {command.program, *files} and (at in acting or failed):
            named.append(at)
    unproven = [at for at in acting if at not in passed]
    named_acting = [at for at in named if at in acting]
    return (named_acting or named or unproven or acting or [len(results) - 1])[-1]


def _those_that_ran(results: list[Result], output: str, failed: bool | None) -> list[Result]:
    ran = [results[0]]
    for result in results[1:]:
        before, joined_by = ran[-1], result.command.joined_by
        if joined_by == "&&" and before.failure and before.command.ends_pipeline:
            continue
        if joined_by == "||" and not _fallback_ran(before, result, output, failed):
            continue
        if joined_by != "||" and any(earlier.failure for earlier in ran):
            result.conclusive = False  # Only one error is read from a line, and it may have had its own.
        ran.append(result)
    return ran


def _fallback_ran(first: Result, fallback: Result, output: str, failed: bool | None) -> bool:
    """For `first || fallback`. Where the log cannot tell, neither is conclusive."""
    if fallback.failure:
        first.failure = first.failure or Failure()
        return True
    if not first.command.ends_pipeline and not first.command.filtered:
        return False  # The exit code of `make | tail` is tail's, which is 0.
    if first.failure:
        fallback.conclusive &= failed is False
        return True
    message = " ".join(map(unquote, fallback.command.operands))
    if fallback.command.program == "echo" and message and "$" not in message:
        if message in output:
            first.failure = Failure()
        return message in output
    if first.conclusive and not first.command.only_looks:
        return False  # It would have shown its error. `which` and `grep` fail without a word.
    first.conclusive = fallback.conclusive = False
    return True
