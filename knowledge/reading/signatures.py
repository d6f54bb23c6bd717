"""Reduces an error's line to what other projects share: no places, no ids, and none of the user's data."""

import re
from functools import partial

from ..privacy.redaction import redact
from .words import shorten

_MAX_SIGNATURE_CHARS = 200
MAX_LINE_CHARS = 500
VALUE = "<value>"

COMPLAINT = re.compile(
    r"error|fail|fatal|invalid|cannot|can't|couldn't|unable|denied|refused|missing|unknown|unrecogni|illegal"
    r"|\bnot\b|\bno\b|must|requires|timed out|conflict|rejected|exceeded|fault|already",
    re.IGNORECASE,
)
RETIRED = re.compile(r"deprecat|removed|no longer|renamed|has been moved", re.IGNORECASE)

_NOISE = re.compile(
    r"^/(?:usr/(?:local/)?)?s?bin/"
    r"| \((?:[/~]|[A-Z]:\\|unknown location|@INC |you may need)[^()]*\)|[.;] [Dd]id you mean.*"
    r"|,? \(?(?:at |on |detected at )?line \d+(?:,? col(?:umn)? \d+)?\)?| \{aka [^{}]*\}"
    r"|; \S+ first defined here"
)
_PARTICULARS = {
    "<url>": r"\b[a-z]+://[^\s'\"`)]+",
    "<byte>": r"(?<=')\\(?:x[0-9a-f]{2}|u[0-9a-f]{4})(?=')",
    "<path>": r"(?<![\w<>@.:/-])(?:~|\.\.|[A-Z]:)?[/\\][\w.@~-][^\s'\"`,;:)]*(?::\d+)*",
    "./<file>": r"^\./[\w./-]+(?=:)",
    "<date>": r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+Z?)?",
    "<address>": r"\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?",
    "<pid>": r"(?i:(?<=\bprocess )|(?<=\bpid[ =])|(?<=\bpid: ))\d{2,}\b",
    "<id>": r"\b0x[0-9a-f]{6,}|\b(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b",
    "<user>@<host>": r"(?<![\w./-])(?!git@)[\w.-]+@(?!latest|next|v\d)[A-Za-z][\w.()-]*",
    "<branch>": r"(?<=branch )'[^' ]+'|(?<=current branch )\S+",
    "<name>": r"(?:(?<=variable [`'])|(?<=moved value: `)|(?<=borrow `))[a-z_]\w*(?=[`'])",
    VALUE: r"(?<=\)=\()[^()]+",  # A row, as PostgreSQL shows it.
}
# An exception that is not about code or the machine was raised over the data in hand.
_EXCEPTION = re.compile(r"(?!Error)[\w.$]*[A-Z]\w*:")
_ABOUT_CODE = re.compile(
    r"[\w.$]*(?:Import|Module|Package|Distribution|Attribute|Name|Type|Syntax|Reference|Unbound|Method|Class"
    r"|File|Directory|OS|Permission|Link|Build|Compile|Config|Interpreter|Usage|HTTP)"
    r"\w*(?:Error|Exception)"
)
_UNQUOTED_DATA = {
    "<name>": r"(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)+\b"
    r"|(?:(?<=user )|(?<=customer )|(?<= for ))[A-Z][a-z]+\b",
    "<number>": r"(?<![\w.-])(?<![A-Z] )(?:\d{4,}|\d+(?:[,-]\d{3,})+)(?:\.\d+)?(?![\w-]|\.\d)",
    VALUE: r"(?:(?<=string format: )|(?<=remains: )|(?<=value: )|(?<=input: ))[^'\"<].*",
}
_QUOTED = re.compile(r"""(?<![^\Wb])(['"])(.+?)(?:\1(?!\w)|$)""")
# Formats, flags, constants, punctuation and what is already a slot.
_NOTATION = re.compile(r".*%[A-Za-z].*|--?[a-z][\w=-]*|[A-Z]+_[A-Z_]+|[A-Za-z]{1,2}|\W+|<\w+>|utf-?8|ascii")
_BEFORE_DATA = re.compile(
    r"\b(?:string|literal|(?:input_)?value|data|entry|input|user|role|text)\W{1,3}$", re.I
)
_BEFORE_CODE = re.compile(
    r"\b(?:argument|parameter|keyword|option|attribute|method|function|module|package|class|d?type|mode|engine"
    r"|backend|plugin|command|encoding|use)s?\W{1,3}$",
    re.IGNORECASE,
)


def signature_of(line: str) -> tuple[str, dict[str, str]]:
    """The signature, and the slot that each piece of text in the line became."""
    values: dict[str, str] = {}

    def slot_for(slot: str, match: re.Match[str]) -> str:
        values[match[0].strip("'")] = slot
        return slot

    def without_data(match: re.Match[str]) -> str:
        if match[1] == '"' and "'" in match[2] and COMPLAINT.search(match[2]):  # A message with quotes in it.
            return f'"{_QUOTED.sub(without_data, match[2])}"'
        if not _is_data(match, is_about_data):
            return match[0]
        values[match[2]] = VALUE
        return f"{match[1]}{VALUE}{match[1]}"

    text = " ".join(redact(line)[:MAX_LINE_CHARS].split())
    text = _NOISE.sub("", re.sub("[‘’]", "'", text))
    is_about_data = bool(_EXCEPTION.match(text)) and not (_ABOUT_CODE.match(text) or RETIRED.search(text))
    for slot, pattern in (*_PARTICULARS.items(), *(_UNQUOTED_DATA.items() if is_about_data else ())):
        text = re.sub(pattern, partial(slot_for, slot), text)
    text = re.sub(f"('{VALUE}')(?:, \\1)+", r"\1", _QUOTED.sub(without_data, text))
    return shorten(text.strip().rstrip(".:"), _MAX_SIGNATURE_CHARS), values


def _is_data(match: re.Match[str], is_about_data: bool) -> bool:
    text, before, after = match[2], match.string[: match.start()], match.string[match.end() :]
    is_field = after.startswith(":") and before.endswith(("{", ", ")) and text.isidentifier()
    is_message = " " in text and before.endswith(("': ", '": ', "(", ", ")) and COMPLAINT.search(text)
    if _NOTATION.fullmatch(text) or is_field or is_message:
        return False
    if _BEFORE_DATA.search(before[-20:].removesuffix("b")) or re.match(r"[A-Z\d][a-z\d,.]* ", text):
        return True
    return is_about_data and not _BEFORE_CODE.search(before[-20:])
