"""Replaces what belongs to one run (names, ids, dates, files) with slots such as <order_id>."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..model.trajectory import Trajectory
from ..privacy.redaction import redact
from ..reading.actions import Action, Kind
from ..reading.remotes import without_remotes
from ..reading.shell import Command, unquote
from ..reading.transients import transients, with_slots
from ..reading.words import FUNCTION_WORDS, code, shorten, vocabulary

_MAX_VALUE_WORDS = 8
_MAX_COMMAND_CHARS = 240
_MAX_STAGES = 4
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
_SHELL_WORD = re.compile(r"""(?:[^\s'"]|'[^']*+'?|"[^"]*+"?)++""")
_BRANCH = re.compile(r"(?!(?:\w+/)?(?:main|master|HEAD)$|origin$|upstream$)\w[\w/:-]*")
# How many of a git command's operands, with its verb, come before the branches.
_BEFORE_BRANCHES = dict.fromkeys(("push", "pull", "fetch"), 2) | dict.fromkeys(
    ("checkout", "switch", "branch", "merge", "rebase"), 1
)
_COMPILER = re.compile(r"(?:gcc|g\+\+|cc|c\+\+|clang\+*|rustc|go)(?:-\d+)?")
_SQL_VERBS = re.compile(
    r"""['"]((?:CREATE|ALTER|DROP|GRANT) (?:(?:UNIQUE|TABLE|INDEX|EXTENSION|DATABASE|ROLE) )*)"""
)
_HASH = re.compile(r"\b(?!ed25519\b)(?=[a-f]*\d)[0-9a-f]{7,64}\b")


class Slots:
    """The values in one run's arguments, records and dialogue."""

    def __init__(self, run: Trajectory, actions: list[Action]) -> None:
        self._names: dict[tuple[str, ...], str] = {}
        self.is_coding = any(action.command or action.edits for action in actions)
        self._transients = transients(actions)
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

    def steps_to_run(self, command: Command) -> list[str]:
        """The command as a step, after the look-ups that fill its slots."""
        shown = self.in_command(command)
        if "xargs" in command.words and command.pipeline:  # Its operands come down the pipe.
            shown = " | ".join([*map(self.in_command, command.pipeline[:_MAX_STAGES]), shown])
        look_ups, origins = [], {}
        for slot, source in self._transients.get(tuple(command.words), {}).values():
            if not source or slot not in shown:
                continue
            if source.failure or not source.command:
                origins[slot] = "the error" if source.failure else code(source.tool)
            elif source.command.only_looks:
                searches = [stage for stage in source.command.pipeline if "grep" in stage.program]
                line = " | ".join(map(self.in_command, [source.command, *searches[:1]]))
                look_ups.append(f"Run {code(line)} to find {code(slot)}")
            else:  # Running it again might make another.
                origins[slot] = code(self.in_command(source.command))
        told = "".join(f", with {code(slot)} from {origin}" for slot, origin in sorted(origins.items()))
        return [*sorted(set(look_ups)), f"Run {code(shown)}{told}"]

    def in_command(self, command: Command) -> str:
        typed = ["<script>" if unquote(word) == command.script else word for word in command.words]
        if values := self._transients.get(tuple(command.words)):
            typed = [with_slots(word, at, values) for at, word in enumerate(typed)]
        verb = command.operands[0] if command.program == "git" and command.operands else ""
        branches = command.operands[_BEFORE_BRANCHES[verb] :] if verb in _BEFORE_BRANCHES else []
        shown: list[str] = []
        # Redacted as one line, because some secrets show only by their neighbours.
        for word in without_remotes(
            _SHELL_WORD.findall(redact(" ".join(typed)))[:_MAX_COMMAND_CHARS], command
        ):
            is_phrase = word != unquote(word) and " " in word and not re.search(r"^.-|[<>=]=|: ", word)
            is_package = "install" in shown and "/" not in word and shown[-1] not in ("-r", "-c")
            if is_phrase:
                statement = _SQL_VERBS.match(word)
                shown.append(f"'{statement[1]}<text>'" if statement else "<text>")
            elif word in branches and _BRANCH.fullmatch(word):
                shown.append("<branch>")
            elif shown[-1:] == ["-o"] and _COMPILER.fullmatch(command.program):
                shown.append(file_slot(word))
            else:
                shown.append(word if is_package else self._word(word, is_program=not shown))
        return shorten(" ".join(shown + ["< <script>"] * bool(command.stdin)), _MAX_COMMAND_CHARS)

    def _word(self, word: str, is_program: bool) -> str:
        if is_program and "/bin/" in word and "=" not in word:
            return word.rpartition("/")[2]
        if is_program and word.startswith("./") and word not in _CONVENTIONAL:
            return file_slot(word)
        if re.fullmatch(r"/[A-Z]{1,3}", word):  # A switch on Windows.
            return word
        if word.endswith("/bin/activate"):
            return "<venv>/bin/activate"
        return _HASH.sub(_id_unless_round, self.in_code(word[: _MAX_COMMAND_CHARS * 2]))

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


def _id_unless_round(match: re.Match[str]) -> str:
    """A size or a limit is round, as 1048576 and 2147483647 are, and an id hardly ever is."""
    is_round = match[0].isdigit() and (match[0].endswith("000") or int(match[0]) % 1024 in (0, 1023))
    return match[0] if is_round else "<id>"
