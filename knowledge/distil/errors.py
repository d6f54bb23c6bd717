"""Finds the error in an action's output, and reduces it to a signature that other projects share."""

import re
from dataclasses import dataclass

from ..redaction import redact
from .words import FUNCTION_WORDS, shorten, vocabulary, words_in

_MAX_SIGNATURE_CHARS = 200
_MAX_MATCHED_CHARS = 500
_MAX_ERROR_LINES = 50

_EXCEPTION = (
    r"(?:[\w$]+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Exit|NotFound|DoesNotExist|Denied|Refused|Timeout)"
)
_LOCATION = r"\S+?(?::\d+(?::\d+)?:?|\(\d+,\d+\):)"
# What an error line looks like, most telling first. The signature starts at the group.
_ERROR_LINES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"^(?:E +|Uncaught |Caused by: |Exception in thread \S+ |.* due to: |Error: | {{2,6}})?"
        r"(?!Error: |Exception: )"
        rf"({_EXCEPTION}(?: \[\w+\])?: \S.*)",
        rf"^{_LOCATION} (?:- )?((?:fatal )?error\b.*)",
        r"^(error\[\w+\]: .*)",
        r"^\S.*: (undefined reference to .*|cannot find -l.*)",
        r"^\S+\.go:\d+:\d+: (.*)",
        r"^(?:\S+: )?(?:line \d+: |\d+: )?(\S+: (?:command )?not found|command not found: \S+)$",
        r"^\S*python[\d.]*: (No module named .*)",
        r"^(npm (?:error|ERR!) (?!code |errno|syscall|path|A complete).+)",
        r"^ {0,2}(?:\S+: )?((?:fatal|FATAL|error|Error|ERROR|Exception|panic|E|CMake Error)"
        r"(?: \[?[\w ()]{1,24}\]?)?: +\S.*)",
        r"^(?:(?:ba|z)?sh: )?(?:line \d+: )?"
        r"(\S+: .*(?:No such file or directory|Permission denied|Connection refused).*)",
        r"^\S+ (\*\*\* .*)",
    )
)
# How a tool's reply starts when it is a refusal.
_REFUSAL = re.compile(
    r"(?:(?:an )?error\b(?! [a-z]+ing\b(?![^\n]*:))|invalid |failed to |unable to |cannot "
    r"|could not |traceback "
    r"|your proposed edit has introduced|no replacement was performed|[^\n]{0,40}\[errno \d+\]"
    r"|\{\s*[\"']error[\"']: *(?!null|none|false|\"\"|\[\]))",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"error|fail|fatal|invalid|cannot|can't|couldn't|unable|denied|refused|missing|unknown|unrecogni|illegal"
    r"|\bnot\b|\bno\b|must|requires|timed out|conflict|rejected|exceeded|fault|already",
    re.IGNORECASE,
)
# These say that something failed, and not what.
_SUMMARY = re.compile(
    r"could not compile|ld returned|aborting due|exited.with|exit (?:status|code)|\] Error \d"
    r"|generation.failed"
    r"|[Cc]ommand .{0,200}failed|Failed (?:building|to build)|^Traceback|CalledProcessError"
    r"|dependency resolver"
)
_TESTS_FAILED = re.compile(
    r"^(?:=.*\b[1-9]\d* (?:failed|errors?)\b|FAILED\b|FAIL\b|AssertionError|\d+ failed\b)"
)
_NOT_PORTABLE = (
    (re.compile(r" \((?:[/~]|[A-Z]:\\|unknown location)[^()]*\)|\. Did you mean.*"), ""),
    (re.compile(r",? \(?(?:at |on |detected at )?line \d+(?:,? col(?:umn)? \d+)?\)?"), ""),
    (re.compile(r"\b[a-z]+://[^\s'\"`)]+"), "<url>"),
    (re.compile(r"(?<![\w<>@.:/-])(?:~|\.\.|[A-Z]:)?[/\\][\w.@~-][^\s'\"`,;:)]*(?::\d+)*"), "<path>"),
    (re.compile(r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+Z?)?"), "<date>"),
    (re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?"), "<address>"),
    (re.compile(r"\b0x[0-9a-f]{6,}|\b(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b"), "<id>"),
    (re.compile(r"(?<![\w./-])(?!git@)[\w.-]+@(?!latest|next|v\d)[A-Za-z][\w.()-]*"), "<user>@<host>"),
    (re.compile(r"[‘’]"), "'"),
    (re.compile(r"(?<=branch )'[^' ]+'|(?<=current branch )\S+"), "<branch>"),
    (re.compile(r"\s+"), " "),
)
_NAME = re.compile(
    r"['\"`]([\w.@/<>:+-]+)['\"`]|(\w+)\(\)|named (\w+)"
    r"|([\w./+-]+): (?:command )?[Nn]o|(\w+) is not def"
)
_COMMON_IN_ERRORS = vocabulary(
    "error fatal failed file directory such found name module type object line path"
)

_UNAVAILABLE = re.compile(
    r"credit|quota|rate.?limit|too many requests|unavailable|forbidden|unauthori[sz]ed|timed out"
    r"|\b(?:40[13]|429|50\d)\b",
    re.IGNORECASE,
)
_MISSING = re.compile(r"no module named|cannot find (?:module|package)|not found|no such file", re.IGNORECASE)
_BROKEN_CODE = re.compile(r"SyntaxError|IndentationError|NameError|ReferenceError|undeclared|error: expected")
_CHANGED_API = re.compile(r"import|module|deprecat|removed|(?:keyword|positional) argument", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Failure:
    signature: str = ""  # Empty when the action failed without saying why, as a failed assertion does.
    all_signatures: frozenset[str] = frozenset()

    @property
    def names(self) -> set[str]:
        """The words that say what the error is about: those it quotes, or failing that its rarer ones."""
        words = self.quoted or words_in(self.signature) - _COMMON_IN_ERRORS
        return {word for word in words - FUNCTION_WORDS if len(word) > 1}

    @property
    def quoted(self) -> set[str]:
        return words_in(" ".join(map("".join, _NAME.findall(self.signature)))) - {"path", "url"}

    @property
    def is_outage(self) -> bool:
        return bool(_UNAVAILABLE.search(self.signature))

    @property
    def is_something_missing(self) -> bool:
        return bool(_MISSING.search(self.signature))

    @property
    def is_broken_code(self) -> bool:
        return bool(_BROKEN_CODE.search(self.signature))

    @property
    def is_changed_api(self) -> bool:
        return bool(_CHANGED_API.search(self.signature))


def failure_of_program(output: str, flagged: bool | None) -> Failure | None:
    """For output that may hold an error anywhere. A pipe hides the exit code, so the flag is not enough."""
    lines = output.splitlines()
    found: list[tuple[bool, int, str]] = []
    for line in lines:
        for rank, pattern in enumerate(_ERROR_LINES):
            if match := pattern.match(line[:_MAX_MATCHED_CHARS]):
                found.append((bool(_SUMMARY.search(match[1])), rank, line[match.start(1) :]))
                break
    if "Traceback (most recent call last)" in output:
        # Python prints the exception that ended the program last; compilers print the cause first.
        found = [item for item in reversed(found) if item[1] == 0] + found
    telling = sorted((item for item in found if not item[0]), key=lambda item: item[1])
    if telling:
        return _failure([line for _, _, line in telling[:_MAX_ERROR_LINES]])
    if any(_TESTS_FAILED.match(line[:_MAX_MATCHED_CHARS]) for line in lines):
        return Failure()
    if flagged:
        complaints = (line for line in lines if _COMPLAINT.search(line) and not _SUMMARY.search(line))
        return _failure([next(complaints, "")])
    return None


def failure_of_tool(output: str, flagged: bool | None, program: str = "") -> Failure | None:
    """For output that shows other text, such as a file or a page: only its start can be an error."""
    output = output.strip()
    first = output.partition("\n")[0]
    complains = bool(program) and first.startswith((f"{program}: ", "bash: ", "zsh: ", "sh: ", "fatal: "))
    refuses = not program and flagged is None and bool(_REFUSAL.match(first))
    if not (flagged or complains or refuses):
        return None
    if program and not complains:  # As when grep finds nothing.
        return Failure()
    failure = failure_of_program(output, False) if "\n" in output else None
    return failure if failure and failure.signature else _failure([first])


def _failure(lines: list[str]) -> Failure:
    signatures = [_signature(line) for line in dict.fromkeys(lines)]
    return Failure("" if "AssertionError" in signatures[0] else signatures[0], frozenset(signatures))


def _signature(line: str) -> str:
    text = redact(line)[:_MAX_MATCHED_CHARS]
    for pattern, replacement in _NOT_PORTABLE:
        text = pattern.sub(replacement, text)
    return shorten(text.strip().rstrip(".:"), _MAX_SIGNATURE_CHARS)
