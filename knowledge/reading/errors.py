"""Finds the error in an action's output, and says what it is about."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ..plain import plain
from .error_lines import DISMISSAL, EXCEPTION, NOTICE, ErrorLine, Weight, error_lines, joined
from .signatures import COMPLAINT, MAX_LINE_CHARS, VALUE, signature_of
from .words import FUNCTION_WORDS, vocabulary, words_in

_MAX_ERROR_LINES = 20
_CLOSING_LINES = 40  # Where a verdict or a complaint is looked for.
_MAX_TRACEBACK_CHARS = 10_000

# How a tool's reply starts when it is a refusal.
_REFUSAL = re.compile(
    r"(?:(?:an )?error\b(?! [a-z]+ing\b(?![^\n]*:))|invalid |failed to |unable to |cannot "
    r"|could not |traceback "
    r"|your proposed edit has introduced|no replacement was performed|[^\n]{0,40}\[errno \d+\]"
    rf"|(?-i:{EXCEPTION}): \S"
    r"|\{\s*[\"']error[\"']: *(?!null|none|false|\"\"|\[\]))",
    re.IGNORECASE,
)
# These say that something failed, and not what.
_SUMMARY = re.compile(
    r"could not compile|ld returned|aborting due|exited.with|exit (?:status|code)|\] Error \d"
    r"|generation.failed|finished with status|tests? failed"
    r"|[Cc]ommand .{0,200}failed|Failed (?:building|to build)|^Traceback|CalledProcessError"
    r"|usage: |Could not build wheels"
)
_TESTS_FAILED = re.compile(
    r"\n(?:=.{0,200}\b[1-9]\d* (?:failed|errors?)\b|FAILED\b|FAIL\b|AssertionError"
    r"|\d+ (?:failed\b|errors? in ))"
)
_PASSED = re.compile(
    r"OK(?: \(.*\))?$|[= ]*\d+ passed\b|Tests: +\d+ passed|test result: ok|Successfully (?:installed|built) "
    r"|(?:\[INFO\] )?BUILD SUCCESS"
)
_TESTS_RAN = re.compile(
    r"Ran [1-9]\d* tests?|\b[1-9]\d* pass(?:ed|ing)\b|\.\.\. ok\n| PASSED\b|\nok\s|Tests run: [1-9]"
)
_NOT_FOUND = re.compile(r"not found\b")
_NAME = re.compile(
    r"['\"`]([\w.@/<>:+-]+)['\"`]|(\w+)\(\)|named (\w+)"
    r"|([\w./+-]+): (?:command )?(?:not found|No such)|(\w+) is not def"
)
_COMMON_IN_ERRORS = vocabulary(
    "error fatal failed file directory such found find name module type object line path class symbol"
)

_UNAVAILABLE = re.compile(
    r"credit|quota|rate.?limit|too many requests|unavailable|forbidden|unauthori[sz]ed|timed out"
    r"|\b(?:40[13]|429|50\d)\b",
    re.IGNORECASE,
)
_MISSING = re.compile(r"no module named|cannot find (?:module|package)|not found|no such file", re.IGNORECASE)
_ACCESS = re.compile(
    r"permi[st]|denied|access|owner|privilege|executable|(?:read|writ)e?able|read.?only|unprotected|insecure"
    r"|(?:not|n't|unable to|failed to) (?:be )?(?:open|read|writ|creat|exec)",
    re.IGNORECASE,
)
_BROKEN_CODE = re.compile(r"SyntaxError|IndentationError|NameError|ReferenceError|undeclared|error: expected")
# A frame of Python's or pytest's traceback, and whether its line of code is a `raise`.
_FRAME = re.compile(r'^(?: *+File "(.+)", line \d+|(\S+\.py):\d+: ).*(?:\n *+(raise ))?', re.MULTILINE)
DEPENDENCY_FOLDER = re.compile(r"(?:site|dist)-packages|node_modules|/usr/(?!src)|\.cargo/|/lib/python\d")
_RESTRICTED = re.compile(
    r"not (?:\w+ ){0,3}(?:allowed|permitted|authori[sz]ed)|forbidden \w|disallowed|(?:unknown|no such) tool",
    re.IGNORECASE,
)


Raiser = Literal["project", "dependency", ""]


@dataclass(frozen=True, slots=True)
class Failure:
    signature: str = ""  # Empty when the action failed without saying why, as a failed assertion does.
    all_signatures: frozenset[str] = frozenset()
    values: tuple[tuple[str, str], ...] = ()  # Each text that the signature leaves out, with its slot.
    raised_by: Raiser = ""  # Where a traceback shows it.

    @property
    def names(self) -> set[str]:
        """The words that say what the error is about: those it quotes, or failing that its rarer ones."""
        words = self.quoted or words_in(self.signature) - _COMMON_IN_ERRORS
        return {word for word in words - FUNCTION_WORDS if len(word) > 1}

    @property
    def quoted(self) -> set[str]:
        shown = re.sub(r"<\w+>", "", " ".join(map("".join, _NAME.findall(self.signature))))
        hidden = (value for value, slot in self.values if slot in (VALUE, "<name>"))
        return words_in(" ".join((shown, *hidden)))

    @property
    def is_outage(self) -> bool:
        return bool(_UNAVAILABLE.search(self.signature))

    @property
    def is_something_missing(self) -> bool:
        return bool(_MISSING.search(self.signature))

    @property
    def is_about_access(self) -> bool:
        return any(map(_ACCESS.search, self.all_signatures))

    @property
    def is_broken_code(self) -> bool:
        return bool(_BROKEN_CODE.search(self.signature))

    @property
    def is_restriction(self) -> bool:
        return bool(_RESTRICTED.search(self.signature))


def failure_of_program(output: str, flagged: bool | None, exited_well: bool = False) -> Failure | None:
    """For output that may hold an error anywhere.

    A pipe hides the exit code, so `flagged=False` alone proves nothing. `exited_well` says that the 0 was
    the program's own.
    """
    output = joined(_as_shown(output)).rstrip()
    lines = output.split("\n")
    found = []
    for error in error_lines(output, lines):
        if error.weight is Weight.DISMISSED:
            lines[error.number] = ""
        else:
            found.append(error)
    if exited_well:
        # Some frameworks call every reply a success, so a crash that ends the output still counts.
        found = [error for error in found if error.number == len(lines) - 1 and _is_crash(error)]
        return _failure([found[0].text]) if found else None
    closing = [line[:MAX_LINE_CHARS] for line in lines[-_CLOSING_LINES:]]
    tests_failed = bool(_TESTS_FAILED.search(f"\n{output}"))
    if not (flagged or tests_failed):  # What came before "5 passed" was printed on the way there.
        passed_at = max((at for at, line in enumerate(closing) if _PASSED.match(line)), default=None)
        if passed_at is not None:
            found = [error for error in found if error.number > len(lines) - len(closing) + passed_at]
    if not (flagged or tests_failed or any(_proves_failure(error) for error in found)):
        return None
    if telling := _most_telling(found, has_traceback="Traceback (most recent call last)" in output):
        return replace(_failure(telling), raised_by=_raiser(output))
    return Failure() if tests_failed else _failure([_complaint(closing)])


def tests_ran(output: str) -> bool:
    """Whether a test runner says that it ran some, whatever became of them."""
    return bool(_TESTS_RAN.search(output))


def dependencies_in(output: str) -> set[str]:
    """The installed packages that a traceback passes through."""
    return set(
        re.findall(r"(?:(?:site|dist)-packages|node_modules)/([\w-]+)", output[-_MAX_TRACEBACK_CHARS:])
    )


def raising_file(output: str) -> str:
    """The file of a traceback's last frame."""
    frames = _FRAME.findall(output[-_MAX_TRACEBACK_CHARS:])
    return "".join(frames[-1][:2]) if frames else ""


def _is_crash(error: ErrorLine) -> bool:
    return error.weight is Weight.FATAL and (error.rank <= 1 or bool(_NOT_FOUND.search(error.text)))


def _proves_failure(error: ErrorLine) -> bool:
    return error.weight is Weight.FATAL or bool(_SUMMARY.search(error.text[:MAX_LINE_CHARS]))


def _most_telling(found: list[ErrorLine], has_traceback: bool) -> list[str]:
    def order(error: ErrorLine) -> tuple[bool, int, int]:
        # Python prints the exception that ended the program last; compilers print the cause first.
        place = -error.number if has_traceback and error.rank == 0 else error.number
        return error.weight is Weight.HANDLED, error.rank, place

    telling = [error for error in found if not _SUMMARY.search(error.text[:MAX_LINE_CHARS])]
    return [error.text for error in sorted(telling, key=order)[:_MAX_ERROR_LINES]]


def _complaint(closing: list[str]) -> str:
    """For a failure in no known shape: the first line that complains, and is no warning, frame or banner."""
    complaints = []
    for line in closing:
        if line.startswith("  ") or DISMISSAL.match(line) or NOTICE.match(line) or _SUMMARY.search(line):
            continue
        if COMPLAINT.search(line):
            complaints.append(line)
    # A banner, such as "this is not a stable release", comes first and seldom says "error".
    outright = [line for line in complaints if re.search(r"(?i)\b(?:error|fatal|failed)\b", line)]
    return outright[0] if outright else complaints[-1] if complaints else ""


def failure_of_tool(output: str, flagged: bool | None, program: str = "") -> Failure | None:
    """For output that shows other text, such as a file or a page: only its start can be an error."""
    first = _as_shown(output.lstrip()[:_MAX_TRACEBACK_CHARS]).strip().partition("\n")[0]
    complains = bool(program) and first.startswith((f"{program}: ", "bash: ", "zsh: ", "sh: ", "fatal: "))
    refuses = not program and flagged is None and bool(_REFUSAL.match(first))
    if not (flagged or complains or refuses):
        return None
    if program and not complains:  # As when grep finds nothing.
        return Failure()
    failure = failure_of_program(output, False) if "\n" in output.strip() else None
    return failure if failure and failure.signature else _failure([first])


def _as_shown(output: str) -> str:
    """A query or a run written by hand may still have a terminal's colours and line endings."""
    return plain(output.replace("\r\n", "\n").replace("\r", "\n"))


def _raiser(output: str) -> Raiser:
    frames = _FRAME.findall(output[-_MAX_TRACEBACK_CHARS:])
    *paths, raises = frames[-1] if frames else ("", "", "")
    if DEPENDENCY_FOLDER.search("".join(paths)):
        return "dependency"
    return "project" if raises or re.search(r"^> +raise ", output, re.MULTILINE) else ""


def _failure(lines: list[str]) -> Failure:
    signatures, values = zip(*map(signature_of, dict.fromkeys(lines)), strict=True)
    signature = "" if "AssertionError" in signatures[0] else signatures[0]
    return Failure(signature, frozenset(signatures), tuple(values[0].items()))
