"""Replaces what belongs to one run (names, ids, dates, files) with slots such as <order_id>."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..model.trajectory import Trajectory
from ..reading.actions import Action, Kind
from ..reading.words import FUNCTION_WORDS, vocabulary

_MAX_VALUE_WORDS = 8
_WORD = re.compile(r"<[\w -]+>|[A-Za-z0-9_À-ɏ]+|[^\W\d]")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]{0,6}(?:ary|ch|il|ust|ber)|[ey]|t)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:{_MONTH}\.? {_DAY}|{_DAY} (?:of )?{_MONTH})\b(?:,? \d{{4}})?|\b{_MONTH} \d{{4}}\b"
    r"|\b\d+[-/]\d\d?[-/]\d+\b"
)
_URL = re.compile(r"\b[a-z]{2,12}://[^\s'\"`)]+|(?:\bgit|<user>)@[\w.-]+:\S+")
_IDENTIFIER = re.compile(
    r"(?<![\w<-])#?(?=[\w-]{0,60}\d{3}|[A-Z]*\d[A-Z\d]*[A-Z])(?=[\d-]*[A-Za-z_])[\w-]{5,}"
)
_NUMBER = re.compile(r"(?<![\w.<-])[$€£#]?\d+(?:[.,:-]\d+)*(?:st|nd|rd|th|[ap]m)?(?!\w)")
# A number after one of these names a status or a standard, and is the same in every run.
_STANDARDS = "iso|iec|rfc|ieee|pep|ecma|ansi|bcp|utf|sha|aes|tls|http|oauth|base|ipv|int|float"
_BEFORE_CONSTANT = re.compile(rf"(?:code|status|errno|error|\b(?:{_STANDARDS}))\W{{0,4}}$", re.IGNORECASE)
_STANDARD = re.compile(rf"(?:{_STANDARDS})-?\d{{1,5}}(?:-\d\d?)?", re.IGNORECASE)
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]+(?:['’-][A-Z]\w+)?"
_PROPER_NOUN = re.compile(rf"(?<=[\w,;>] ){_CAPITALISED}(?: {_CAPITALISED})*\b")
_EXTENSIONS = (
    "py|pyx|ipynb|js|jsx|mjs|cjs|ts|tsx|c|cc|cpp|rs|go|java|kt|rb|php|cs|swift|sh|sql|txt|md|rst|csv|tsv|json"
    "|jsonl|ya?ml|toml|ini|cfg|conf|xml|html|css|log|pdf|png|jpg|xlsx|docx|zip|tgz|gz|db|o|patch"
)
_FILE = re.compile(rf"(?<![\w<>./@~-])[\w./@~-]*\w\.({_EXTENSIONS})(?:::\S+)?(?![\w(]|\.\w)")
_PATH = re.compile(
    r"(?<![\w<>.:/@*-])(?:~|\.\.?)?/(?!dev/|etc/|usr/|\.\.\.)[\w.@-][\w./@-]*"
    r"|(?<![\w./@-])[\w./-]+/(?!\S)"
)
# Files that mean the same in every project.
_CONVENTIONAL = vocabulary(
    "setup.py setup.cfg pyproject.toml requirements.txt requirements-dev.txt conftest.py "
    "manage.py __init__.py "
    "tox.ini package.json package-lock.json tsconfig.json Cargo.toml go.mod pom.xml build.gradle Makefile "
    "CMakeLists.txt CMakeCache.txt Dockerfile docker-compose.yml Gemfile README.md .gitignore .env "
    "Node.js Next.js ./configure ./gradlew ./mvnw ./autogen.sh"
)


class Slots:
    """The values in one run's arguments, records and dialogue."""

    def __init__(self, run: Trajectory, actions: list[Action]) -> None:
        self._names: dict[tuple[str, ...], str] = {}
        self.is_coding = any(action.command or action.edits for action in actions)
        calls = [action for action in actions if action.kind is Kind.CALL]
        for action in calls:
            for key, value in leaves(action.arguments):
                self._add(value, key)
        for action in calls:
            # A plain word in a record is a status or a category, and not one person's.
            with suppress(ValueError, RecursionError):
                for key, value in leaves(json.loads(action.output)):
                    if not (value.isalpha() and value.islower()) or "name" in key:
                        self._add(value, key)
        # A word that is capitalised within a sentence is a name at the start of one too.
        dialogue = "" if self.is_coding else "\n".join((run.task, *run.follow_ups))
        self._nouns = {
            word for noun in _PROPER_NOUN.findall(dialogue) for word in noun.split() if word.istitle()
        }
        answer = re.escape(run.answer.strip(" .\n")[:200]) or "(?!)"
        self._answer = re.compile(rf"(?<![\w<.-]){answer}(?![\w>])")

    def _add(self, value: str, key: str) -> None:
        words = tuple(_WORD.findall(value[:200].lower()))
        if 0 < len(words) <= _MAX_VALUE_WORDS and len(value) > 1 and not FUNCTION_WORDS.issuperset(words):
            self._names.setdefault(words, key if is_name(key) else "value")

    def in_prose(self, text: str) -> str:
        """For a task, or a tool's message. The text must already be redacted."""
        text = self._known(_DATE.sub("<date>", self.in_code(text)))
        text = _IDENTIFIER.sub(self._identifier, text)
        text = _PROPER_NOUN.sub(self._proper_noun, text)
        text = _WORD.sub(lambda match: "<name>" if match[0] in self._nouns else match[0], text)
        text = _NUMBER.sub(self._number, text)
        return re.sub(r"(<\w+>)(?:,? \1)+", r"\1", text)

    def in_code(self, text: str) -> str:
        """For a compiler's message or a command, where names and versions are the point."""
        return self._answer.sub("<value>", without_places(text))

    def holds_answer(self, text: str) -> bool:
        return bool(self._answer.search(text))

    def _known(self, text: str) -> str:
        words = list(_WORD.finditer(text))
        lowered = [word[0].lower() for word in words]
        pieces, position, index = [], 0, 0
        while index < len(words):
            sizes = range(min(_MAX_VALUE_WORDS, len(words) - index), 0, -1)
            size = next((size for size in sizes if tuple(lowered[index : index + size]) in self._names), 0)
            if size:
                name = self._names[tuple(lowered[index : index + size])]
                pieces += [text[position : words[index].start()], f"<{name}>"]
                position = words[index + size - 1].end()
            index += size or 1
        return "".join(pieces) + text[position:]

    def _identifier(self, match: re.Match[str]) -> str:
        return match[0] if self.is_coding or _STANDARD.fullmatch(match[0]) else "<id>"

    def _proper_noun(self, match: re.Match[str]) -> str:
        # Acronyms stay. In a coding task so does a single word, which is usually a language or a library.
        stays = match[0].isupper() or (self.is_coding and not (" " in match[0] and match[0].istitle()))
        return match[0] if stays else "<name>"

    def _number(self, match: re.Match[str]) -> str:
        is_constant = _BEFORE_CONSTANT.search(match.string[max(0, match.start() - 12) : match.start()])
        is_version = self.is_coding and "." in match[0]
        return match[0] if is_constant or is_version else "<number>"


def without_places(text: str) -> str:
    """Files, folders and URLs become slots."""
    return _PATH.sub("<path>", _FILE.sub(_file, _URL.sub("<url>", text)))


def _file(match: re.Match[str]) -> str:
    """A module's name can end like a file's, as `django.db` and `chart.js` do."""
    before = match.string[max(0, match.start() - 12) : match.start()]
    is_module = (
        re.search(r"(?:named|module|package|from|import) ['\"`]$", before) and match[0][0] not in "./~"
    )
    return match[0] if is_module or match.string.startswith(" is not", match.end()) else file_slot(match[0])


def file_slot(path: str) -> str:
    name = path.partition("::")[0].rpartition("/")[2]
    if name in _CONVENTIONAL:
        return name
    extension = re.search(r"\.[A-Za-z]{1,5}$", name)
    return ("./" if path.startswith("./") else "") + "<file>" + (extension[0] if extension else "")


def is_name(key: str) -> bool:
    """Whether a key names a field. In a map from ids to records, the keys are data."""
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z_-]{0,39}\d?", key))


def leaves(value: Any, key: str = "value") -> Iterator[tuple[str, str]]:
    """Each string in a nested value, with the key that holds it."""
    pending = [(key, value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, Mapping):
            pending.extend((str(name), item) for name, item in reversed(list(value.items())))
        elif isinstance(value, list | tuple):
            pending.extend((key, item) for item in reversed(value))
