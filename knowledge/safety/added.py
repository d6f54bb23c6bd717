"""Looks for secrets in text that a person adds. With no run to check it against, its shape must tell."""

import re
from collections.abc import Iterator

from ..language import FUNCTION_WORDS
from ..model.lesson import Lesson
from ..plain import plain
from ..privacy.redaction import redact
from ..privacy.redaction.keys import SECRET
from ..privacy.redaction.rules import STATE
from .access import GETS_IN, unexplained_in
from .context import SPEAKS_OF_SOMEBODY
from .people import shaped_in
from .private import PrivateValues
from .record import TOKEN
from .secrets import named_in, phrases_in, told_in
from .words import (
    bare_rows_in,
    is_coined,
    is_common_word,
    is_counted,
    is_everyday,
    is_ordinary,
    is_ordinary_number,
    is_passphrase,
    is_technical,
    looks_made_up,
    parts,
)

_FILE_OR_HOST = re.compile(r".+\.[a-z][a-z\d]{0,4}")
# These need no word about getting in, as "press 30771#" shows.
_TYPED_NUMBER = re.compile(
    r"\b(?:enter|press|dial|type|key in|punch in|number is|exits with|(?:pass)?code)"
    r" (\d{4,}|\d{3}(?: \d{3,4})+)(?![\w.-]\w)",
    re.I,
)
_CODE = re.compile(r"`[^`]*`")
_PROSE_WORD = re.compile(r"(?<!\S)\w++(?:[-.]\w++)*+(?=[,.;!?]*(?:\s|$))")
_DATE = re.compile(r"20[1-3]\d-\d\d(?:-\d\d)?")
_TOLD_PHRASE = re.compile(r"\b(?:the|pass) ?phrase:? ([a-z]+(?: [a-z]+){2})")
_FULL_NAME = re.compile(r"(?<=[a-z,:] )([A-Z][a-z]{2,}) ([A-Z][a-z]{2,})\b")
_QUOTED_WORDS = re.compile(r"[\"'`]([a-z]+(?: [a-z]+){1,7})[\"'`]")
_PERSONAL = re.compile(
    r"(?i:\b(?:born|birth\w*|dob)\b)[^\n]{0,20}?\d{2}|(?i:\b(?:account|sort code"
    r"|passport))\D{0,10}\d[\d -]{6}|(?<![\w.-])0\d{2,4} \d{3,4} ?\d{3,4}\b"
    r"|(?i:\b(?:his|her)\b)[^\n.]{0,40}?\d(?:[ -]?\d){4}"
    r"|\b(?:lives at|home address)[^\n./]{1,12}\d,? "
)


def doubt_about(lesson: Lesson) -> str:
    """Why a person should look again at text that came with no run, or nothing."""
    text = redact(plain(lesson.text))
    told = [value for value in told_in(text) if not _is_prose(value)]
    secrets = [(value, SECRET) for value in (*named_in(text), *told, *phrases_in(text))]
    without = PrivateValues(secrets, lambda value: "_" in value or "." in value).removed(text)
    if without != text or any(any(_made_up_in(line)) for line in text.splitlines()):
        return "it seems to hold a secret"
    if any(shaped_in(text)) or _PERSONAL.search(text) or any(map(_names_somebody, text.splitlines())):
        return "it seems to hold a person's name, address or number"
    return ""


def _names_somebody(line: str) -> bool:
    """As "the account of Wilhelmina Stroudacre" does, and "we follow Conventional Commits" does not."""
    for name in _FULL_NAME.findall(line):
        rare = sum(not is_common_word(word) for word in name)
        if not any(map(is_technical, name)) and rare >= (1 if SPEAKS_OF_SOMEBODY.search(line) else 2):
            return True
    return False


def _is_prose(value: str) -> bool:
    """As in "the token is only valid for an hour". A passphrase has more words, or rarer ones."""
    words = value.split()
    is_plain = all(is_technical(word) or is_everyday(word.lower()) or STATE.fullmatch(word) for word in words)
    return is_plain and (len(words) < 3 or 2 * sum(map(is_technical, words)) >= len(words))


def _made_up_in(line: str) -> Iterator[str]:
    gets_in = bool(GETS_IN.search(line))
    for token in TOKEN.findall(line):
        if (len(token) >= 7 and not _FILE_OR_HOST.fullmatch(token) and looks_made_up(token, gets_in)) or (
            gets_in and token.isalpha() and token.islower() and is_coined(token)
        ):
            yield token
    if gets_in or "`" in line:
        yield from filter(is_passphrase, _QUOTED_WORDS.findall(line))
    yield from filter(_is_odd_in_prose, _PROSE_WORD.findall(_CODE.sub("", line)))
    for sentence in line.split(". "):
        yield from unexplained_in(sentence)
    yield from (
        number for number in _TYPED_NUMBER.findall(line) if not is_ordinary_number(number.replace(" ", ""))
    )
    yield from (words for words in _TOLD_PHRASE.findall(line) if FUNCTION_WORDS.isdisjoint(words.split()))
    yield from bare_rows_in(line, 5)


def _is_odd_in_prose(word: str) -> bool:
    """A long number, or an English word with a digit set in, as `attic0wl` is. A tool's name seldom is."""
    if not re.search(r"\d", word) or re.search(r"\d\.\d", word) or is_counted(word):
        return False
    if re.fullmatch(r"[\d-]+", word):
        digits = re.sub(r"\D", "", word)
        return len(digits) >= 5 and not is_ordinary_number(digits) and not _DATE.fullmatch(word)
    loose = (part for part in parts(word) if len(part) >= 5 and part.isalpha() and not is_technical(part))
    return any(is_ordinary(part) or is_coined(part) for part in loose)
