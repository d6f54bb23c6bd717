"""Decides which of a lesson's words are known to be harmless. Every other value from the run is a slot.

A token passes if it is the writer's own, an ordinary word or setting, or something that the run shows to be
a name: of a program, a package, a flag, a file, or something in code. A project's own terms are plain words
that look just like passwords (`DB_FLAVOUR=quay`), so they pass only in a run with no sign of a secret.
"""

import re

from ..reading.words import FUNCTION_WORDS
from .context import Context
from .known import GIVEN_NAMES, INTIMATE, PRODUCTS
from .record import TOKEN, Record
from .words import (
    TRADE,
    bare_rows_in,
    is_coined,
    is_common_word,
    is_everyday,
    is_of_the_trade,
    is_ordinary,
    is_ordinary_number,
    is_plain_term,
    is_random,
    is_technical,
    is_wordlike,
    looks_made_up,
    parts,
)

_PIECE = re.compile(
    r"(?P<slot><[a-z][a-z_ -]{0,40}>)"
    r"|(?P<contraction>\b[A-Za-z]{2,6}n['’]t\b)"
    r"|(?P<zone>\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|Etc|US)/[A-Z][A-Za-z_]+)"
    r"|(?P<groups>(?<![\w.])\d{1,6}(?:[ /,-]\d{2,6}){1,6}(?![\w.]\w))"
    r"""|(?P<phrase>(?:(?<==")|(?<==')|(?<=\w ")|(?<=\w '))[^\W\d_]+(?: [^\W\d_]+){1,23}(?=["']))"""
    rf"|{TOKEN.pattern}"
)
_VERSION = re.compile(
    r"v?(?:\d{1,3}|20\d\d)(?:\.(?:\d{1,3}|x)){1,2}(?:[-.]?(?:a|b|rc|dev|post|beta|alpha)\.?\d*)?"
    r"(?:\+(?:g[\da-f]{7,10}|cpu|cu\d+))?"
)
_VERSIONED = re.compile(rf"(.*?[a-z+])[-@_]?(?:{_VERSION.pattern}(?:-[a-z]+)*)|(.*)[@-](?:\d\d?|latest|next)")
_SOURCE_FILE = re.compile(
    r".+\.(?:pyi?|pyx|[cm]?[jt]sx?|vue|[ch](?:pp)?|cc|rs|go|java|kt|rb|php|cs|swift|sh|sql|md|rst|proto|tf"
    r"|lock"
    r"|json|ya?ml|toml|ini|cfg|conf|xml|html|s?css|so|whl|mod)"
)
_BEFORE_SETTING = re.compile(
    r"(?:port|localhost|127\.0\.0\.1|0\.0\.0\.0|timeout|size|limit|max\w*|memory|lines?|errno|error|exit code"
    r"|status|width|height|length|version|chmod|iso|rfc|pep|-p)\W{0,4}$",
    re.IGNORECASE,
)
_BEFORE_TOOL = re.compile(r"\b(?:use[sd]?|using|prefer|not|never|instead of|over|install|via) $", re.I)
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:;\n(\"'`*—-])\s*$")
# An attribute, a module's path, a pattern's range or an HTTP header.
_PLAINLY_CODE = re.compile(
    r"(?:self\.|this\.|_)[A-Za-z_.]+\d?[a-z_]*|[a-z]+_\w+(?:\.\w+){2,}|[a-z]+\.[a-z]+_[a-z_]+|\w+\.__\w+__"
    r"|(?:a-z|A-Z|0-9)+"
    r"|(?:X|If|Content|Accept|Access|Cache|Retry)(?:-[A-Z][A-Za-z]+)+"
)
_MEMBER = re.compile(r"[a-z]+\.[A-Z][A-Za-z]+|[a-z]{2,3}\.[a-z]{2,4}")  # `collections.Mapping`, `np.inf`
_BEFORE_MISSING = re.compile(r"\b(?:no such|unknown|undefined|missing) \w+:? ['\"`]?$", re.IGNORECASE)
_TOPIC_SIGHTINGS = 10  # A word in so many different lines is what the work is about.
_MONTHS = ("April", "May", "June", "August")  # Those that are also names.
_ASSIGNED = re.compile(r"\b[A-Z][A-Z\d_]+=[\"']?$")


class Harmless:
    def __init__(self, record: Record, is_rule: bool, is_calm: bool) -> None:
        """`is_rule`: the text gives what a teammate said. `is_calm`: the run shows no sign of a secret."""
        self._is_calm = is_calm
        self._record, self._context = record, Context(record, is_rule)

    def slotted(self, text: str, unknown: list[str]) -> str:
        """`text` with a slot for each value that is not known to be harmless. Those join `unknown`."""

        def judged(piece: re.Match[str]) -> str:
            token, before = piece[0], text[max(0, piece.start() - 40) : piece.start()]
            if piece["slot"] or piece["zone"] or piece["contraction"]:
                return token
            if piece["phrase"] and not self._is_passphrase(token):
                return self.slotted(token, unknown)
            if not piece["phrase"] and self._passes(token, before):
                return token
            unknown.append(token)
            return (
                "<number>"
                if piece["groups"] or token.isdigit()
                else "<name>"
                if token.istitle()
                else "<value>"
            )

        for row in bare_rows_in(text, 3):
            if row in self._record.said and not self._context.is_stated(row):
                unknown.append(row)
                text = text.replace(row, "<value>")
        return re.sub(r"<name>(?: <name>)+", "<name>", _PIECE.sub(judged, text))

    def _is_passphrase(self, phrase: str) -> bool:
        """Quoted words that were given to a program, and are neither a sentence nor a command."""
        words = phrase.lower().split()
        if 2 * sum(map(is_technical, words)) >= len(words) or not FUNCTION_WORDS.isdisjoint(words[1:-1]):
            return False
        return any(phrase in act.typed for act in self._record.acts)

    def _passes(self, token: str, before: str) -> bool:
        record = self._record
        if not re.search(r"[^\d ,/-]", token):
            return self._number_passes(token, before)
        if _VERSION.fullmatch(token) or token in ("127.0.0.1", "0.0.0.0") or token.lower() in TRADE:
            return True
        if is_of_the_trade(token.replace("++", "-")) and not re.fullmatch(r"[\d.]+", token):
            return True
        if token.lower() in PRODUCTS:
            return True
        if token.lower() not in record.folded:
            # The writer's own, unless it has joined a value to something else.
            pieces = re.findall(r"[^\W_]+", token)
            if not token.isascii() and record.holds_a_value(token):
                return False  # With no spaces in the script, the writer's words run into it.
            return len(pieces) < 2 or all(self._passes(piece, "") for piece in pieces)
        if self._is_calm and is_plain_term(token) and self._is_the_projects_term(token):
            return True
        if token.isalpha() and (token.istitle() or token.islower() or token.isupper()):
            return self._word_passes(token, before)
        if re.search(r"=[\w-]*$", before) and re.fullmatch(r"[\w.-]+&\w+", token):  # In `?a=news&b=mail`.
            return all(self._passes(piece, "") for piece in token.split("&"))
        if self._is_part_of_a_rule(token):
            return True
        if re.fullmatch(r"0x[\da-f]{1,4}|[a-z]{2,4}\+(?:https?|ssh|s?ftp|file|git|svn|lp|json|xml)", token):
            return True
        if (versioned := _VERSIONED.fullmatch(token)) and ("." in token or record.names(token)):
            name = versioned[1] or versioned[2]
            return is_wordlike(name) and (record.names(token) or self._passes(name, ""))
        if re.search(r"[!#$%^&*~?@]", token):
            return False
        if _PLAINLY_CODE.fullmatch(token):
            return True
        if is_random(token):
            return not re.search(r"[\dA-Z]", token) and all(self._passes(part, "") for part in parts(token))
        if _SOURCE_FILE.fullmatch(token):
            return not self._names_a_person(token)
        if self._is_known_to_a_program(token):
            return True
        if record.names(token):
            is_readable = is_wordlike(token) or not re.search(
                r"\d{4}" if self._is_code(token) else r"\d\d|\d\D\d", token
            )
            return is_readable and not self._names_a_person(token)
        return is_wordlike(token) and self._unnamed_passes(token)

    def _is_the_projects_term(self, token: str) -> bool:
        """A setting or a name. A program's bare argument may be a secret that nothing in the run marks."""
        context, record = self._context, self._record
        if token in INTIMATE or context.is_medical(token) or context.is_delicate(token):
            return False
        is_given = record.gives_as_value(token) or context.is_offered(token)
        return "_" in token or token in record.settings or not is_given

    def _is_known_to_a_program(self, token: str) -> bool:
        """A module's member, or an identifier that an error misses, as in `no such table: berth_slots`."""
        if self._context.is_delicate(token) or parts(token)[0] in GIVEN_NAMES:
            return False
        is_missed = any(_BEFORE_MISSING.search(before) for before, _ in self._record.sightings(token))
        return bool(_MEMBER.fullmatch(token)) or (is_missed and "_" in token and is_wordlike(token))

    def _is_part_of_a_rule(self, token: str) -> bool:
        """A teammate who states a rule means its tags, names and examples to be shared."""
        if not self._context.is_stated(token) or self._names_a_person(token):
            return False
        if self._context.is_an_example(token) and re.match(r"[A-Z]{2,6}-\d{1,6}\b|\d{1,3}\.\d\d?$", token):
            return True
        loose = [
            word for word in token.split("-") if word.isalpha() and len(word) > 3 and not is_technical(word)
        ]
        if len(loose) > 1 and (token.count("-") > 1 or not any(map(is_everyday, loose))):
            return False  # As `northwind-gale` is, and `blue-green` is not.
        if self._context.is_offered(token) and not (self._is_code(token) or self._record.names(token)):
            return False
        return not (
            looks_made_up(token) or re.search(r"\d{5}|\d\.\d+\.\d|[a-z]\d+$|^[a-z]\.[a-z]{3,}$", token)
        )

    def _word_passes(self, word: str, before: str) -> bool:
        record, lower = self._record, word.lower()
        if lower in INTIMATE:
            return record.names(word)
        if is_technical(word) and not (word.istitle() and lower in GIVEN_NAMES and before.endswith(" ")):
            return True
        if word.istitle():
            is_any_word = is_ordinary(word) and (is_everyday(lower) or word.endswith("ly"))
            opens = is_any_word and lower not in GIVEN_NAMES and re.search(r"(?:^|[.!?:] )$", before)
            return bool(opens and not record.gives_as_value(word)) or self._capital_passes(word)
        if is_random(word):
            return record.names_a_package(word)
        if record.names(word) or len(word) <= 3 + word.isupper():
            return True
        if record.is_within_a_name(word):
            return True
        if word in record.subcommands and is_ordinary(word) and not self._context.is_delicate(word):
            return True
        if self._context.is_handed_over(word):
            return False
        if self._context.is_offered(word) and (is_ordinary(word) or is_coined(word)):
            return is_everyday(lower) and not self._context.is_delicate(word)
        if self._context.is_stated(word) and not is_coined(word):
            return True
        if not word.isascii():
            return word.islower() and not record.gives_as_value(word)
        if is_ordinary(word) and is_everyday(lower) and not _ASSIGNED.search(before):
            return True
        if self._context.is_medical(word):
            return False
        is_a_topic = len(set(record.sightings(word))) >= _TOPIC_SIGHTINGS and not self._context.is_delicate(
            word
        )
        if is_a_topic and (is_ordinary(word) or is_coined(word)):
            return True
        if record.gives_as_value(word):
            return is_ordinary(word) and self._is_in_prose(word) and not self._context.is_delicate(word)
        return is_ordinary(word) or not (is_coined(word) or self._context.is_delicate(word))

    def _unnamed_passes(self, token: str) -> bool:
        """A pronounceable token that the run never shows as a name, such as `no-cache` or `plum-orchid`."""
        words = [word.lower() for word in parts(token)]
        if re.fullmatch(r"\w+(?:Error|Exception|Warning)", token):
            return True
        if self._names_a_person(token):
            return False
        if self._is_code(token):
            return True
        if re.search(r"\.(?:txt|log|csv|env|db|gz|zip|com|org|io|dev)$", token):
            return all(is_ordinary(word) or len(word) <= 4 for word in words)
        if self._record.gives_as_value(token) or self._context.is_offered(token):
            return False
        rare = [word for word in words if len(word) > 2 and not self._is_familiar(word, token)]
        if len(words) > 2:
            return len(rare) < 2 and any(map(is_technical, words)) and not self._context.is_delicate(token)
        is_prose = "-" in token and not any(map(is_coined, rare))
        return not rare or (is_prose and not self._context.is_delicate(token))

    def _is_familiar(self, word: str, token: str) -> bool:
        return is_technical(word) or is_everyday(word) or self._is_named_apart(word, token)

    def _is_named_apart(self, word: str, token: str) -> bool:
        """The dot in `mango.chutney` makes each half look like a name in code."""
        return self._record.names_a_package(word) if "." in token else self._record.names(word)

    def _is_code(self, token: str) -> bool:
        """Most of its words are technical, as in `order_total` and `X-Pantry-Trace-Id`."""
        words = [word for word in parts(token) if len(word) > 1 and word.isalpha()]
        words = [word for word in words if word.lower() not in FUNCTION_WORDS] or words
        others = [word for word in words if not is_technical(word)]
        if len(others) == 1 and len(words) == 2:  # As much `pantry-api` as `open-sesame`.
            is_value = self._record.gives_as_value(token) or self._context.is_offered(token)
            return self._is_named_apart(others[0], token) or not (
                is_value or self._context.is_delicate(token)
            )
        return 2 * len(others) <= len(words)

    def _names_a_person(self, token: str) -> bool:
        """As `Okafor_passport.pdf` and `jane.doe` may. In code, `_` seldom follows a capitalised word."""
        first = parts(token)[0]
        if (
            first.lower() in GIVEN_NAMES
            and not is_technical(first)
            and re.match(r"[A-Za-z]+[._][a-z]", token)
        ):
            return not _SOURCE_FILE.fullmatch(token) or len(parts(token)) > 2
        capitals = re.findall(r"(?<![A-Za-z])[A-Z][a-z]{2,}(?=_|-[a-z])|(?<=_)[A-Z][a-z]{2,}", token)
        is_document = re.search(r"\.(?:pdf|docx?|xlsx?|csv|jpe?g|png|txt|eml|vcf)$", token)
        suspects = [word for word in parts(token)[:-1] if word.isalpha()] if is_document else capitals
        return any(len(word) > 3 and not (is_technical(word) or is_common_word(word)) for word in suspects)

    def _capital_passes(self, word: str) -> bool:
        record = self._record
        if not is_common_word(word) and any(before.endswith("_") for before, _ in record.sightings(word)):
            return False  # As in `payslip_Lindqvist.pdf`.
        if record.names(word) or (not is_ordinary(word) and record.names(word.lower())):
            return True
        is_a_word = is_ordinary(word) and word.lower() not in GIVEN_NAMES
        if is_a_word and self._is_in_prose(word.lower()):
            return True
        if any(re.search(r"\d $", before) for before, _ in record.sightings(word)) and word in _MONTHS:
            return not self._context.is_delicate(word)
        if is_common_word(word) and self._context.is_stated(word) and not self._context.is_offered(word):
            return True
        # A proper noun is a person or a place, unless it is spoken of as a tool: "use Zustand, not Redux".
        within = [
            before
            for before, after in record.sightings(word)
            if not _STARTS_SENTENCE.search(before) or re.match(r" [A-Z][a-z]|['’]s|[\"']", after)
        ]
        if not within:
            is_plain = is_common_word(word) or (is_a_word and is_everyday(word.lower()))
            if not record.sightings(word):  # The writer's own capital, or a piece of `Okafor_passport.pdf`.
                return is_a_word or not re.search(rf"{word}_|_{word}", record.text)
            return is_plain and not record.gives_as_value(word)
        is_a_tool = any(map(_BEFORE_TOOL.search, within)) and word.lower() not in GIVEN_NAMES
        return is_a_tool and not self._context.is_delicate(word) and not record.gives_as_value(word)

    def _is_in_prose(self, word: str) -> bool:
        """Whether an output or the task has it in a sentence. The agent's thoughts only echo its values."""
        own = re.escape(word)
        in_prose = re.compile(rf"(?<=[a-z,] ){own}(?= [a-z]+ [a-z])|(?<= not ){own}\b")
        return any(in_prose.search(act.shown) for act in self._record.acts) or (
            not self._record.gives_as_value(word) and bool(self._record.sightings(word))
        )

    def _number_passes(self, number: str, before: str) -> bool:
        groups = re.findall(r"\d+", number)
        digits = "".join(groups)
        if is_ordinary_number(digits) or (
            len(groups) == 2 and all(map(is_ordinary_number, groups)) and "," not in number
        ):
            return True
        if len(groups) == 2 and before.lower().endswith(("lines ", "line ")):
            return True
        if len(digits) <= 6 and _BEFORE_SETTING.search(before):
            return True
        if (len(digits) <= 6 or "000" in digits) and self._context.is_an_example(number):
            return True
        is_year_or_pair = re.fullmatch(r"20[1-3]\d|\d{1,2}[ ,-]\d{2,3}", number)
        if is_year_or_pair and self._context.is_stated(number):
            return True
        # However the writer groups them, digits that the run has are the run's.
        return not re.search(r"\D{0,2}".join(digits[:40]), self._record.text) and not any(
            len(group) >= 4 and len(groups) > 1 and group in self._record.text for group in groups
        )
