"""Finds the error in an action's output, and says what it is about."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ..plain import plain
from .signatures import COMPLAINT, MAX_LINE_CHARS, RETIRED, VALUE, signature_of
from .words import FUNCTION_WORDS, vocabulary, words_in

_MAX_ERROR_LINES = 50
_MAX_TRACEBACK_CHARS = 10_000

_EXCEPTION = (
    r"(?:[\w$]+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Exit|NotFound|DoesNotExist|Denied|Refused"
    r"|Timeout|Violation)"
)
_IN_ERRORS_MODULE = r"(?:\w+\.)+(?:exceptions?|errors?|exc)\.[A-Z]\w+"
_LOCATION = r"\S+?(?::\d+(?::\d+)?:?|\(\d+,\d+\):)"
# What an error line looks like, most telling first. The signature starts at the group.
_ERROR_LINES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"^(?:E +|Uncaught |Caused by: |Exception in thread \S+ |.* due to: |Error: |# | {{2,6}})?"
        r"(?!Error: |Exception: )"
        rf"((?:{_EXCEPTION}|{_IN_ERRORS_MODULE})(?: \[\w+\])?: \S.*)",
        r"^Uncaught (.*)",
        rf"^{_LOCATION} (?:- )?((?:fatal )?error\b.*)",
        r"^(error\[\w+\]: .*)",
        r"^\[ERROR\] \S+:\[\d+,\d+\] (.*)",
        r"^E +(\w+Warning: .*|fixture .* not found)",
        r"^\S.*: (undefined reference to .*|cannot find -l.*|multiple definition of \S+'"
        r"|error while loading shared libraries.*|cannot load such file.*)",
        r"^(Can't locate .*? in @INC|thread '.*' .*panicked: .*)",
        r"^\S+\.go:\d+:\d+: (.*)",
        r"^(?:\S+: )?(?:line \d+: |\d+: )?(\S+: (?:command )?not found|command not found: \S+)$",
        r"^\S*python[\d.]*: (No module named .*)",
        r"^(npm (?:error|ERR!) (?!code |errno|syscall|path|A complete).+)",
        r"^ {0,6}(?:\S+: )?((?:fatal|FATAL|error|Error|ERROR|Exception|panic|E|CMake Error)"
        r"(?: \[?[\w ()]{1,24}\]?)?: +\S.*)",
        r"^((?:[\w./-]+ ){1,3}[\w.-]+: error: .*|(?:Parse|Runtime|Syntax|Fatal) error\b[\w ]{0,24}: \S.*)",
        r"^(?:(?:ba|z)?sh: )?(?:line \d+: )?"
        r"(\S+: .*(?:No such file or directory|Permission denied|Connection refused).*)",
        r"^\S+ (\*\*\* .*)",
        r"^(?!warning|note|hint|help)(?:\S+: (?:line )?\d+: |(?:ba|z)?sh: )?"
        r"((?:[a-z./][\w./+-]*: ){1,2}(?:cannot |can't |bad |(?:invalid|unrecognized|illegal|unknown) option"
        r"|unbound variable).*|Syntax error: .*|syntax error near .*|Bad substitution|Illegal option .*)",
        r"^\S+: line \d+: (?!warning)(.*)",
    )
)
# Errors whose first line does not say what is wrong, each with the one line that it becomes.
_CONTINUED = (
    (re.compile(r"cannot find symbol\n(?:.*\n){0,2}?.{0,20}symbol: +(.*)"), r"cannot find symbol: \1"),
    (re.compile(r"CMake Error (?:at|in) .{1,500}:\n +(.*)(?:\n +(.*))?"), r"CMake Error: \1 \2"),
    (re.compile(r"panicked at \S+:\n(.*)"), r"panicked: \1"),
    # Python's last word is the exception, whatever its class is called.
    (re.compile(r"(?m)^(    raise .*\n)(?=(?:\w+\.)*[A-Z]\w+: )"), r"\1Uncaught "),
    # pytest puts a failure that has no traceback right under the test's name.
    (
        re.compile(r"(?m)^_{3,} (?:ERROR collecting )?\S+ _{3,}\n(?=\S+ [a-z]+ [a-z]+\b)(?!\w+Error)"),
        "Error: ",
    ),
    # smolagents prints the whole object, which is the user's data.
    (
        re.compile(r"(?s)Error: Object .{0,2000}? has no attribute (\w+)"),
        r"Error: Object has no attribute '\1'",
    ),
)
# How a tool's reply starts when it is a refusal.
_REFUSAL = re.compile(
    r"(?:(?:an )?error\b(?! [a-z]+ing\b(?![^\n]*:))|invalid |failed to |unable to |cannot "
    r"|could not |traceback "
    r"|your proposed edit has introduced|no replacement was performed|[^\n]{0,40}\[errno \d+\]"
    rf"|(?-i:{_EXCEPTION}): \S"
    r"|\{\s*[\"']error[\"']: *(?!null|none|false|\"\"|\[\]))",
    re.IGNORECASE,
)
# These say that something failed, and not what.
_SUMMARY = re.compile(
    r"could not compile|ld returned|aborting due|exited.with|exit (?:status|code)|\] Error \d"
    r"|generation.failed|finished with status|tests? failed"
    r"|[Cc]ommand .{0,200}failed|Failed (?:building|to build)|^Traceback|CalledProcessError"
    r"|dependency resolver|usage: "
)
_TESTS_FAILED = re.compile(
    r"^(?:=.*\b[1-9]\d* (?:failed|errors?)\b|FAILED\b|FAIL\b|AssertionError|\d+ (?:failed\b|errors? in ))"
)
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
_BAD_DATA = re.compile(
    r"KeyError|IndexError|ZeroDivision|NullPointer|properties of (?:null|undefined)"
    r"|'(?:NoneType|int|float|str|list|tuple|dict|set|bool)' object"
)
# A frame of Python's or pytest's traceback, and whether its line of code is a `raise`.
_FRAME = re.compile(r'^(?: *+File "(.+)", line \d+|(\S+\.py):\d+: ).*\n? *+(raise )?', re.MULTILINE)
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

    def with_slots(self, step: str) -> str:
        """What the signature leaves out is left out of the code in a step too."""

        def replaced(span: re.Match[str]) -> str:
            text = span[0]
            for value, slot in self.values:
                text = re.sub(rf"(?<![\w<.-]){re.escape(value)}(?![\w>-])", slot, text)
            return text

        return re.sub(r"`` .*? ``|`[^`]*`", replaced, step)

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
    def is_retired(self) -> bool:
        return bool(RETIRED.search(self.signature))

    @property
    def is_about_data(self) -> bool:
        return VALUE in self.signature or bool(_BAD_DATA.search(self.signature))

    @property
    def is_restriction(self) -> bool:
        return bool(_RESTRICTED.search(self.signature))


def failure_of_program(output: str, flagged: bool | None) -> Failure | None:
    """For output that may hold an error anywhere. A pipe hides the exit code, so the flag is not enough."""
    output = _as_shown(output)
    for pattern, joined in _CONTINUED:
        output = pattern.sub(joined, output)
    lines = output.splitlines()
    found: list[tuple[bool, int, str]] = []
    for line in lines:
        for rank, pattern in enumerate(_ERROR_LINES):
            if match := pattern.match(line[:MAX_LINE_CHARS]):
                found.append((bool(_SUMMARY.search(match[1])), rank, line[match.start(1) :]))
                break
    if "Traceback (most recent call last)" in output:
        # Python prints the exception that ended the program last; compilers print the cause first.
        found = [item for item in reversed(found) if item[1] == 0] + found
    telling = sorted((item for item in found if not item[0]), key=lambda item: item[1])
    if telling:
        failure = _failure([line for _, _, line in telling[:_MAX_ERROR_LINES]])
        return replace(failure, raised_by=_raiser(output))
    if any(_TESTS_FAILED.match(line[:MAX_LINE_CHARS]) for line in lines):
        return Failure()
    if flagged or found:  # What was found only says that something failed, so another line must say what.
        complaints = (line for line in lines if COMPLAINT.search(line) and not _SUMMARY.search(line))
        return _failure([next(complaints, "")])
    return None


def failure_of_tool(output: str, flagged: bool | None, program: str = "") -> Failure | None:
    """For output that shows other text, such as a file or a page: only its start can be an error."""
    output = _as_shown(output).strip()
    first = output.partition("\n")[0]
    complains = bool(program) and first.startswith((f"{program}: ", "bash: ", "zsh: ", "sh: ", "fatal: "))
    refuses = not program and flagged is None and bool(_REFUSAL.match(first))
    if not (flagged or complains or refuses):
        return None
    if program and not complains:  # As when grep finds nothing.
        return Failure()
    failure = failure_of_program(output, False) if "\n" in output else None
    return failure if failure and failure.signature else _failure([first])


def _as_shown(output: str) -> str:
    """A query or a run written by hand may still have a terminal's colours and line endings."""
    return "\n".join(map(plain, output.splitlines()))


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
