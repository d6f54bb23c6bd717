"""Tells from a tool's output whether it failed, and picks out the part worth searching for."""

import re

_ERROR_LINE = re.compile(
    r"(?:E +)?[\w.$]*(?:Error|Exception)(?: \[\w+\])?: \S"
    r"|(?:\S+: )?(?i:(?:fatal )?error|fatal|panic)(?: ?\[\w+\]| TS\d+)?: +\S"
    r"|Error \w+ing\b[^:]*: \S|npm (?:error|ERR!) "
    r"|\S+: .*(?:not found|No such file or directory|Permission denied|Connection refused|No module named)"
    r"|.*: undefined reference to "
)
_LINE_CHARS = 500
_LINES = 3
_TAIL_CHARS = 1000


def error_in(output: str, failed: bool | None) -> str:
    """Empty if all went well. Where the framework does not say (`failed` is None), the output decides."""
    if failed is False:
        return ""
    lines = (line[:_LINE_CHARS] for line in output.splitlines())
    errors = list(dict.fromkeys(line.strip() for line in lines if _ERROR_LINE.match(line)))
    # Python prints the exception that ended the program last; compilers print the cause first.
    telling = errors[-1:] if "Traceback (most recent call last)" in output else errors[:_LINES]
    return "\n".join(telling) or (output.strip()[-_TAIL_CHARS:] if failed else "")
