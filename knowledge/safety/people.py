"""Finds what belongs to a person: names, addresses, and the numbers by which they are known."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..reading.words import parts_of, vocabulary
from .secrets import fields_in

_PEOPLE = vocabulary(
    "first last full given family middle maiden customer passenger patient contact employee holder owner "
    "display legal user person guest member student tenant recipient"
)
_NAMES = vocabulary(
    "firstname lastname fullname surname username nickname passenger patient customer employee author "
    "assignee cardholder beneficiary payee spouse"
)
_DETAILS = vocabulary(
    "street city postcode zipcode phone mobile tel ssn nino passport iban dob birthday birthdate birth "
    "diagnosis medication salary religion plate mrn"
)
_NUMBERED = vocabulary("account card routing tax licence license policy national insurance member employee")
_NAME = r"[A-ZÀ-Þ][^\W\d_]+(?:['’-][^\W\d_]+)?"
_INTRODUCED = re.compile(
    r"\b(?:(?:Mrs?|Ms|Dr|Prof)\.?|[Mm]y name is|[Aa]sk|[Pp]ing|cc|[Cc]ustomer|[Pp]atient|[Ee]mployee"
    r"|colleague)"
    rf" ({_NAME}(?: {_NAME}){{0,2}})\b(?![(.]\w)"
)
_ACCOUNT = re.compile(r"/(?:home|Users)/([\w.-]{3,40})|\bfor user [\"']([\w.-]{3,40})[\"']")
_STREET = re.compile(
    rf"\b\d{{1,5}}[A-Za-z]?,? (?:{_NAME} ){{1,3}}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Way|Court"
    rf"|Close"
    r"|Place|Boulevard|Blvd|Terrace|Crescent|Square|Row|Gardens)\b"
)
_NUMBER = re.compile(
    r"(?<![\w.-])(?:[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?"  # An IBAN.
    r"|\d{4}(?:[ -]\d{4}){3}|\d{3}-\d\d-\d{4}|\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}"  # A card, an SSN, a telephone.
    r"|\+\d{1,3}(?:[ -]\(?\d{1,5}\)?){2,5}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})(?![\w-])"
)
_CELLS = re.compile(r"[|,\t;]")


def details_in(text: str) -> Iterator[tuple[str, str]]:
    """Each value, with the slot that stands for it."""
    for name, value in (*fields_in(text, _may_be_personal), *_cells(text)):
        if slot := _slot_for(name, value):
            yield value.partition(" <")[0], slot
    for found in _INTRODUCED.finditer(text):
        yield found[1], "<name>"
    for found in _ACCOUNT.finditer(text):
        yield found[1] or found[2], "<user>"
    yield from shaped_in(text)


def shaped_in(text: str) -> Iterator[tuple[str, str]]:
    yield from ((found[0], "<address>") for found in _STREET.finditer(text))
    yield from ((found[0], "<number>") for found in _NUMBER.finditer(text) if len(found[0]) > 5)


@lru_cache(maxsize=4096)
def _may_be_personal(name: str) -> bool:
    return not (_PEOPLE | _NAMES | _DETAILS | _NUMBERED | {"name", "address"}).isdisjoint(parts_of(name))


def _slot_for(name: str, value: str) -> str:
    if not _may_be_personal(name) or len(value) > 100:
        return ""
    words = parts_of(name)
    is_full_name = bool(re.fullmatch(rf"{_NAME}(?: {_NAME}){{1,2}}", value))
    if words[-1] in _NAMES or (words[-1] == "name" and not _PEOPLE.isdisjoint(words)):
        return "<name>"
    if is_full_name and (words[-1] in _PEOPLE or (words == ["name"] and name.islower())):
        return "<name>"
    if "address" in words and " " in value and re.search(r"\d", value):
        return "<address>"
    if not _DETAILS.isdisjoint(words) or (words[0] in _NUMBERED and re.search(r"\d{4}", value)):
        return "<personal>"
    return ""


def _cells(text: str) -> Iterator[tuple[str, str]]:
    """Each cell of a table, under its column's heading."""
    headings: list[str] = []
    for line in text.splitlines():
        if not line.strip("-+|=: "):
            continue
        cells = [cell.strip(" \"'") for cell in _CELLS.split(line)]
        if len(cells) == len(headings):
            yield from zip(headings, cells, strict=True)
        else:
            is_heading = len(cells) > 1 and all(re.fullmatch(r"\w{0,30}(?: \w+)?", cell) for cell in cells)
            headings = cells if is_heading and not line.endswith(",") else []
