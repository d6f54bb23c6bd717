"""Looks for secrets in text that a person adds. With no run to check it against, its shape must tell."""

import re
from collections.abc import Iterator

from ..model.lesson import Lesson
from ..plain import plain
from ..privacy.redaction import redact
from ..privacy.redaction.keys import SECRET
from ..privacy.redaction.rules import STATE
from .context import GETS_IN
from .people import shaped_in
from .private import PrivateValues
from .record import TOKEN
from .secrets import named_in, phrases_in, told_in
from .words import (
    is_coined,
    is_everyday,
    is_ordinary_number,
    is_passphrase,
    is_technical,
    looks_made_up,
)

_FILE_OR_HOST = re.compile(r".+\.[a-z][a-z\d]{0,4}")
_OFFERED = re.compile(
    r"(?:\b(?:admin|root|user|guest) / ?|\b(?:with|enter|type|use|using|is|it's|answer|password|code"
    r"|pin):? [`\"']?)"
    r"(?P<value>[^\W\d_]{5,}|\d{4,8})(?=[`\"']|[.,;]?$|[.,;] | (?:when|at|to|as|for|if|and) )",
    re.IGNORECASE,
)
_QUOTED_WORDS = re.compile(r"[\"'`]([a-z]+(?: [a-z]+){1,7})[\"'`]")
_PERSONAL = re.compile(
    r"(?i:\b(?:born|birth\w*|dob)\b)[^\n]{0,20}?\d{2}|(?i:\b(?:account|sort code"
    r"|passport))\D{0,10}\d[\d -]{6}|(?<![\w.-])0\d{2,4} \d{3,4} ?\d{3,4}\b"
)


def doubt_about(lesson: Lesson) -> str:
    """Why a person should look again at text that came with no run, or nothing."""
    text = redact(plain(lesson.text))
    told = [value for value in told_in(text) if not _is_prose(value)]
    secrets = [(value, SECRET) for value in (*named_in(text), *told, *phrases_in(text))]
    without = PrivateValues(secrets, lambda value: "_" in value or "." in value).removed(text)
    if without != text or any(any(_made_up_in(line)) for line in text.splitlines()):
        return "it seems to hold a secret"
    return (
        "it seems to hold a person's address or number"
        if any(shaped_in(text)) or _PERSONAL.search(text)
        else ""
    )


def _is_prose(value: str) -> bool:
    """As in "the token is only valid for an hour". A passphrase has more words, or rarer ones."""
    words = value.split()
    is_plain = all(is_technical(word) or is_everyday(word.lower()) or STATE.fullmatch(word) for word in words)
    return is_plain and (len(words) < 3 or 2 * sum(map(is_technical, words)) >= len(words))


def _made_up_in(line: str) -> Iterator[str]:
    gets_in = bool(GETS_IN.search(line) or re.search(r"\b(?:admin|root) / |pepper", line))
    for token in TOKEN.findall(line):
        if (len(token) >= 7 and not _FILE_OR_HOST.fullmatch(token) and looks_made_up(token, gets_in)) or (
            gets_in and token.isalpha() and token.islower() and is_coined(token)
        ):
            yield token
    if gets_in or "`" in line:
        yield from filter(is_passphrase, _QUOTED_WORDS.findall(line))
    for offer in _OFFERED.finditer(line) if gets_in else ():
        value = offer["value"].lower()
        if not (is_ordinary_number(value) if value.isdigit() else is_technical(value) or is_everyday(value)):
            yield value
