"""Finds the lines of an output that are shaped like errors, and weighs each by what stands around it.

The same traceback can end a program or be printed on the way to success. Its neighbours tell which: Python
puts "Exception ignored in" above one that it survives, and a logger puts its record there.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from .signatures import MAX_LINE_CHARS

_MAX_CANDIDATES = 200  # From each end of the output.
_MAX_TRACEBACK_LINES = 400

EXCEPTION = (
    r"(?:[\w$]+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Exit|NotFound|DoesNotExist|Denied|Refused"
    r"|Timeout|Violation)"
)
_IN_ERRORS_MODULE = r"(?:\w+\.)+(?:exceptions?|errors?|exc)\.[A-Z]\w+"
_LOCATION = r"\S+?(?::\d+(?::\d+)?:?|\(\d+,\d+\):)"
# What an error's line looks like, most telling first. The signature starts at the group. Each shape comes
# with words of which the line must hold one, in lower case: finding those is far faster than any pattern.
_SHAPES = (
    (
        "error|exception|exit:|notfound|doesnotexist|denied|refused|timeout|violation|.exc.",
        r"(?:E +|Uncaught |Caused by: |Exception in thread \S+ |.* due to: |Error: |# | {2,6})?"
        rf"(?!Error: |Exception: )((?:{EXCEPTION}|{_IN_ERRORS_MODULE})(?: \[\w+\])?: \S.*)",
    ),
    ("uncaught ", r"Uncaught (.*)"),
    ("error", rf"{_LOCATION} (?:- )?((?:fatal )?error\b.*)"),
    ("error", r"(error\[[\w-]+\]:? .*)"),
    ("error", r"\[ERROR\] \S+:\[\d+,\d+\] (.*)"),
    ("warning: |not found", r"E +(\w+Warning: .*|fixture .* not found)"),
    (
        "undefined reference|cannot |multiple definition|error",
        r"\S.*: (undefined reference to .*|cannot find -l.*|multiple definition of \S+'"
        r"|error while loading shared libraries.*|cannot load such file.*)",
    ),
    ("can't |panic", r"(Can't locate .*? in @INC|thread '.*' .*panicked: .*)"),
    (".go:", r"\S+\.go:\d+:\d+: (.*)"),
    ("not found", r"(?:\S+: )?(?:line \d+: |\d+: )?(\S+: (?:command )?not found|command not found: \S+)$"),
    ("no module named", r"\S*python[\d.]*: (No module named .*)"),
    ("npm err", r"(npm (?:error|ERR!) (?!code |errno|syscall|path|A complete).+)"),
    (
        "fatal|error|exception|panic|\ne: ",
        r" {0,6}(?:\S+: )?((?:fatal|FATAL|error|Error|ERROR|Exception|panic|E|CMake Error)"
        r"(?: \[?[\w ()]{1,24}\]?)?: +\S.*)",
    ),
    (
        "error",
        r"((?:[\w./-]+ ){1,3}[\w.-]+: error: .*|(?:Parse|Runtime|Syntax|Fatal) error\b[\w ]{0,24}: \S.*)",
    ),
    (
        "no such file|denied|refused",
        r"(?:(?:ba|z)?sh: )?(?:line \d+: )?"
        r"(\S+: .*(?:No such file or directory|Permission denied|Connection refused).*)",
    ),
    (" *** ", r"\S+ (\*\*\* .*)"),
    (
        "cannot |can't |bad | option|unbound variable|error",
        r"(?:\S+: (?:line )?\d+: |(?:ba|z)?sh: )?"
        r"((?:[a-z./][\w./+-]*: ){1,2}(?:cannot |can't |bad |(?:invalid|unrecognized|illegal|unknown) option"
        r"|unbound variable).*|Syntax error: .*|syntax error near .*|Bad substitution|Illegal option .*)",
    ),
    (": line ", r"\S+: line \d+: (?!warning)(.*)"),
)
_PATTERNS = [re.compile(pattern) for _, pattern in _SHAPES]
_RANKS_BY_WORD: dict[str, list[int]] = {}
for _rank, (_words, _) in enumerate(_SHAPES):
    for _word in _words.split("|"):
        _RANKS_BY_WORD.setdefault(_word, []).append(_rank)

# Errors whose first line does not say what is wrong: a sign of one, its lines, and the line that they become.
_CONTINUED = (
    (
        "cannot find symbol",
        r"cannot find symbol\n(?:.*\n){0,2}?.{0,20}symbol: +(.*)",
        r"cannot find symbol: \1",
    ),
    ("CMake Error", r"CMake Error (?:at|in) .{1,500}:\n +(.*)(?:\n +(.*))?", r"CMake Error: \1 \2"),
    ("panicked at", r"panicked at \S+:\n(.*)", r"panicked: \1"),
    # Python's last word is the exception, whatever its class is called.
    ("    raise ", r"(?m)^(    raise .*\n)(?=(?:\w+\.)*[A-Z]\w+: )", r"\1Uncaught "),
    # pytest puts a failure that has no traceback right under the test's name.
    ("___\n", r"(?m)^_{3,} (?:ERROR collecting )?\S+ _{3,}\n(?=\S+ [a-z]+ [a-z]+\b)(?!\w+Error)", "Error: "),
    # smolagents prints the whole object, which is the user's data.
    (
        "Error: Object ",
        r"(?s)Error: Object .{0,2000}? has no attribute (\w+)",
        r"Error: Object has no attribute '\1'",
    ),
)

# A line that a program prints and goes on. pip's "ERROR" about its resolver is one: it installs all the same.
NOTICE = re.compile(
    r"\W{0,3}(?:[\d:.,TZ/ -]{8,32}\W{1,3})?(?:\S+:? )?\W?"
    r"(?:\w*warn(?:ing)?|note|notice|hint|help|info|debug|deprecation)\b"
    r"|W: |ERROR: pip's dependency resolver",
    re.IGNORECASE,
)
_TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above", "The above exception was")
DISMISSAL = re.compile(
    r"Exception ignored|--- Logging error|Error in (?:atexit|sitecustomize)|Error processing line \d"
    r"|.*\b(?i:ignor(?:ed|ing)|non-?fatal|suppressed)\b.*:$"
)
_DISMISSED_BELOW = re.compile(r"[\w ]{0,40}\bignored\.?$")
_WENT_ON = re.compile(r"\b(?:retrying|falling back|continuing|recovered)\b", re.IGNORECASE)
# A logger's record, as in `ERROR:root:no reply` or `2024-05-01 10:00:01 WARNING no reply`.
_LOG_RECORD = re.compile(
    r"(?:DEBUG|INFO|WARNING|ERROR):[\w.]+:|\[(?:DEBUG|INFO|WARN(?:ING)?|ERROR)\]"
    r"|\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d"
)


class Weight(Enum):
    FATAL = auto()  # Nothing says that the program survived it.
    QUOTED = auto()  # Indented in another program's report, as pip shows a build's traceback.
    HANDLED = auto()  # Logged, or followed by word of a retry.
    DISMISSED = auto()  # The program itself says that it ignored it.


class ErrorLine(NamedTuple):
    number: int
    rank: int  # 0 is an exception, and lower is more telling.
    text: str
    weight: Weight


def joined(output: str) -> str:
    """The output with each error that spans lines on one line."""
    for sign, pattern, replacement in _CONTINUED:
        if sign in output:
            output = re.sub(pattern, replacement, output)
    return output


def error_lines(output: str, lines: list[str]) -> list[ErrorLine]:
    """`lines` are the output's, split at each newline."""
    candidates = sorted(_candidates(output).items())
    if len(candidates) > 2 * _MAX_CANDIDATES:
        candidates = candidates[:_MAX_CANDIDATES] + candidates[-_MAX_CANDIDATES:]
    found = []
    for number, ranks in candidates:
        line = lines[number]
        for rank in sorted(ranks):
            if match := _PATTERNS[rank].match(line[:MAX_LINE_CHARS]):
                if rank == 0 or not NOTICE.match(line[:MAX_LINE_CHARS]):
                    found.append(ErrorLine(number, rank, line[match.start(1) :], _weight(lines, number)))
                break
    return found


def _candidates(output: str) -> dict[int, set[int]]:
    """For each line that holds a shape's word, by number, the ranks of the shapes to try."""
    lowered = "\n" + output.lower()
    places = []
    for word, ranks in _RANKS_BY_WORD.items():
        at = lowered.find(word)
        while at >= 0:
            places.append((at + 1, ranks))
            line_end = lowered.find("\n", at + 1)
            at = lowered.find(word, line_end) if line_end >= 0 else -1
    candidates: dict[int, set[int]] = {}
    number, counted = -1, 0
    for at, ranks in sorted(places):
        number += lowered.count("\n", counted, at)
        counted = at
        candidates.setdefault(number, set()).update(ranks)
    return candidates


def _weight(lines: list[str], number: int) -> Weight:
    line = lines[number]
    above = _above_traceback(lines, number)
    below = next(filter(str.strip, lines[number + 1 : number + 4]), "")[:MAX_LINE_CHARS]
    if DISMISSAL.match(above) or DISMISSAL.match(line[:MAX_LINE_CHARS]):
        return Weight.DISMISSED
    if line.startswith(" ") and _DISMISSED_BELOW.match(below):  # `tail` may have cut off the line above.
        return Weight.DISMISSED
    if _WENT_ON.search(below) or _WENT_ON.search(above) or _is_failure_record(above):
        return Weight.HANDLED
    return Weight.QUOTED if line.startswith("  ") else Weight.FATAL


def _is_failure_record(line: str) -> bool:
    """A server that logs "INFO started" and then crashes has not handled the crash."""
    return bool(_LOG_RECORD.match(line) and re.search(r"\b(?:ERROR|WARN)", line[:80]))


def _above_traceback(lines: list[str], number: int) -> str:
    """The line that introduces the traceback, or chain of them, that ends at `number`. It may be empty."""
    indent = lines[number][: len(lines[number]) - len(lines[number].lstrip())]
    expected = "frame"
    for at in range(number - 1, max(-1, number - _MAX_TRACEBACK_LINES), -1):
        line = lines[at]
        if not line or line.isspace():
            continue
        if expected == "exception":
            expected = "frame"
        elif expected == "introduction":
            if not line.lstrip().startswith(_CHAINED):
                return line[:MAX_LINE_CHARS]
            expected = "exception"
        elif line.startswith(_TRACEBACK, len(indent)):
            expected = "introduction"
        elif not line.startswith(indent + " "):
            break
    return ""
