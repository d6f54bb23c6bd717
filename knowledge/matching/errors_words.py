"""Splits an error's line into words, so that two printings of one error compare equal word by word.

Quotes, punctuation, case and small words go. What often differs between two printings (a path, a number, a
version) stays, marked, because only the rest of the line can say whether it is the error's subject.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from ..reading.words import vocabulary


class Sort(Enum):
    WORD = auto()
    CLASS = auto()  # The name of an exception's class.
    PATH = auto()  # A file, folder or URL, given from a root that differs between machines.
    NUMBER = auto()
    PARTICULAR = auto()  # A version, address, id or place in a file: never the subject.
    SLOT = auto()  # `<module>` or `...`, which stands for anything.


class Word(NamedTuple):
    text: str  # In lower case. Of a path, the last part.
    sort: Sort
    typed: str
    start: int
    quotes: int  # How many of its two sides have one.

    @property
    def quoted(self) -> bool:
        return self.quotes == 2

    @property
    def is_a_name(self) -> bool:
        """Such as `'yaml'` or `pg_config`, and unlike a word of the message."""
        return self.quoted or (self.is_rare and not self.typed.isalpha())

    @property
    def is_rare(self) -> bool:
        return self.sort in (Sort.WORD, Sort.PATH) and self.text not in COMMON


# These say that something went wrong, or who prints the line, and nothing of what.
_SKIPPED = vocabulary(
    "a an the is are was were be been being has have had do does did to of for at by it its this that and or "
    "as please error errors err fatal exception uncaught unhandled caused e s bash sh zsh dash"
)
_SAME = {
    **dict.fromkeys(["cannot", "can't", "cant", "couldn't", "unable", "doesn't", "isn't", "didn't"], "not"),
    **dict.fromkeys(["can", "could"], ""),
    **dict.fromkeys(["fails", "failing", "failure", "fail"], "failed"),
    "exists": "exist",
}
# An error made only of these could be about anything: `Permission denied`, `Build failed`.
COMMONPLACE = vocabulary(
    "no not such file files directory found find permission denied failed command test tests build exit "
    "exited code status non-zero returned with in on from invalid unknown unexpected missing bad wrong "
    "something went occurred value argument input syntax assert assertion traceback most recent call last "
    "open read run running exist enoent eacces operation request timeout timed out warning compilation"
)
# Too frequent in errors to find one by.
COMMON = COMMONPLACE | vocabulary(
    "module named name object attribute type import defined undefined nonetype str int list dict float bool "
    "tuple none null get got expected required positional keyword function method class property properties "
    "reading package option key connection connect refused server port address already use load resolve "
    "reference symbol variable declared must but only one supported unsupported unrecognized arguments "
    "callable while when you your if version install installed create write access npm python python3"
)

_END = r"""[^\s'"`,;:()<>\[\]{}]"""
_PIECE = re.compile(
    r"(?P<skip>\[(?i:errno|winerror) -?\d+\]|\(os error \d+\)|\bnpm (?:error|ERR!)(?: code)?|\(most likely)"
    r"|(?P<slot>\S{0,40}?(?<!\w)<(?!class )[a-z][a-z_ -]{0,30}>[^\s'\"`:,)]*"
    r"|\w+<(?:id|number|version|n|name|value)>\w*|\.\.\.|…)"
    rf"|(?P<url>\b[a-z][a-z+]{{1,12}}://(?:[^\s/@]*@)?(?P<host>[\w.-]*){_END}*(?::\d+{_END}*)?)"
    rf"|(?P<place>(?:[A-Z]:)?{_END}{{1,200}}\.[A-Za-z]{{1,6}}(?:(?::\d+){{1,2}}(?=:|\)|$| -)(?<!\.com:\d\d\d)"
    r"|\(\d+,\d+\)|:\(\.[\w.]+\+0x\w+\)|:\[\d+,\d+\])|\bline \d+(?:,? col(?:umn)? \d+)?)"
    rf"|(?P<path>(?<![\w@])(?:~|\.\.?|[A-Z]:)?[/\\]{_END}+)"
    r"|(?P<particular>\bv?\d+(?:\.(?:\d+|x\b))+[\w+-]*|\b0x[0-9a-f]+|\b\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b|\blocalhost\b|\b\d+(?:ms|s|[kKMG]i?B)\b)"
    r"|(?P<word>(?:--?|[@$.])?\w(?:\w|[./\\+-]+(?=\w)|'(?=t\b)|\+\+)*"
    r"|(?<=['\"`])[^\w\s'\"`]{1,3}(?=['\"`])(?<![,:])|(?<= )[-+*/|&%@]{1,2}=?(?=: ))"
)
_CLASS = re.compile(r"(?:[\w$]+\.)*(\w+(?:[Ee]rror|[Ee]xception|Warning))|(?:\w+\.)+(?:Error|Exception)")
_VERSION_ENDING = re.compile(r"(?<=[A-Za-z+])[-_]v?\d+(?:\.\d+)+[\w.+-]*$")
ERROR_CODE = re.compile(r"\b(?:E[A-Z]{4,}|ERR_[A-Z_]+|[A-Z]{1,3}-?\d{4,5})\b|^[a-z]+(?:-[a-z]+){2,}$")
_MARKS = ("'", '"', "`")
_QUOTES = str.maketrans("‘’“”´", "''\"\"'")
# zsh names the program last, where the other shells and their users name it first.
_ZSH = re.compile(r"command not found: (\S+)")


def tidy(line: str) -> str:
    return _ZSH.sub(r"\1: command not found", line.translate(_QUOTES))


def words_of(line: str) -> list[Word]:
    """`line` has been through `tidy`."""
    words = []
    for piece in _PIECE.finditer(line):
        typed, start = piece[0], piece.start()
        quotes = line.endswith(_MARKS, 0, start) + line.startswith(_MARKS, piece.end())
        text, sort = _read(piece)
        if sort is Sort.WORD and quotes < 2:
            text = "" if text in _SKIPPED else _SAME.get(text, text)
        if text:
            words.append(Word(text, sort, typed, start, quotes))
    return words


def _read(piece: re.Match[str]) -> tuple[str, Sort]:
    typed, group = piece[0], piece.lastgroup
    if group == "skip":
        return "", Sort.WORD
    if group == "slot":
        return typed, Sort.SLOT
    if group == "url":
        return piece["host"].lower(), Sort.PATH
    if group == "path":
        return _last_part(typed), Sort.PATH
    if group != "word":
        return typed.lower(), Sort.PARTICULAR
    if typed.lstrip("-").isdigit():
        return typed, Sort.NUMBER
    if (named := _CLASS.fullmatch(typed)) and "_" not in (named[1] or ""):  # Not `on_error`.
        return (named[1] or "").lower(), Sort.CLASS
    name = _VERSION_ENDING.sub("", typed).lower()
    return _last_part(name) if "." in _last_part(name) else name, Sort.WORD


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rstrip("/.").rpartition("/")[2].lower() or path


def are_same(first: Word, second: Word) -> bool:
    if first.text != second.text:
        return False
    if first.sort is second.sort is Sort.WORD and ("/" in first.typed or "/" in second.typed):
        # `openssl/ssl.h` is not `mbedtls/ssl.h`, though `ssl.h` may be either.
        shorter, longer = sorted((first.typed.lower(), second.typed.lower()), key=len)
        return shorter == longer or "." not in first.text or longer.endswith(f"/{shorter}")
    return True
