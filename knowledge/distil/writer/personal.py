"""The values in a run that belong to one person or one case: names, birth dates, addresses and ids."""

import json
import re
from collections.abc import Iterator

from ...llm.phrases import Phrase, cased_words, phrases, words
from ...model.trajectory import Trajectory
from ...reading.words import FUNCTION_WORDS, parts_of, vocabulary

_PERSON_KEYS = vocabulary(
    "first last full given family middle user customer passenger patient client contact employee holder"
)
_NAME_KEYS = vocabulary("firstname lastname fullname surname username passenger patient customer")
_PLACE_KEYS = vocabulary("address street city")
_NUMBER_KEYS = vocabulary("id ids number four date zip postcode phone mobile ssn passport iban account card")
_BIRTH_KEYS = vocabulary("dob birth birthday birthdate born")
# A field of a record in JSON, in Python's notation or in code; or a line such as `Surname: Okafor`.
_FIELD = re.compile(
    r"(?<![\w-])([A-Za-z][\w-]{0,40}+)\\?[\"']? ?(?:[:=] ?\\?[\"']([^\"'\\\n]{2,80})"
    r"|: ([A-Z\d][^\"'\\\n,;)}\]]{1,79}))"
)
_ID = re.compile(
    r"\b(?:(?=\w{0,40}\d{3})(?=\d{0,40}[A-Za-z])|(?=[A-Z\d]{0,40}\d[A-Z]))\w{5,40}\b|\b\d[\d-]{5,40}\b"
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_PROPER_NOUN = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][a-zß-ÿ]{2,}")
_MAX_VALUE_WORDS = 12


class PersonalValues:
    def __init__(self, run: Trajectory, is_coding: bool) -> None:
        dialogue = "\n".join((run.task, *run.follow_ups))
        arguments = [json.dumps(step.arguments, ensure_ascii=False, default=str) for step in run.attempts]
        texts = [dialogue, *arguments]
        texts += [text for step in run.attempts for text in (step.action, step.observation)]
        recorded = {(key, quoted or bare) for text in texts for key, quoted, bare in _FIELD.findall(text)}
        values = {value for field in recorded for value in _personal_in(*field)}
        self._nouns: set[str] = set()
        if is_coding:  # In code, `username="admin"` is a fixture, and what looks like an id is a library.
            values = {value for value in values if not re.fullmatch(r"[a-z_]+|[A-Z_]+", value)}
        else:
            values.update(_ID.findall("\n".join([dialogue, *arguments])))
            # The dialogue's proper nouns, unless the run also has them as plain words.
            plain = {word for text in texts for word in cased_words(text)} | FUNCTION_WORDS
            plain.update(part for step in run.attempts for part in parts_of(step.tool))
            self._nouns = {noun for noun in _PROPER_NOUN.findall(dialogue) if noun.lower() not in plain}
        self._values: set[Phrase] = {
            phrase for phrase in map(words, values) if not FUNCTION_WORDS.issuperset(phrase)
        }

    def are_in(self, text: str) -> bool:
        # Slots such as <last_name> are left out, but <Okafor> is no slot.
        said = words(re.sub(r"<[a-z_ ]+>", " ", text))
        return not self._nouns.isdisjoint(cased_words(text)) or any(
            not self._values.isdisjoint(phrases(said, size)) for size in range(1, _MAX_VALUE_WORDS + 1)
        )


def _personal_in(key: str, value: str) -> Iterator[str]:
    parts = set(parts_of(key))
    if parts & _BIRTH_KEYS and (years := _YEAR.findall(value)):
        yield from (value, *years)  # However the date is rewritten, its year stays.
    elif parts & _NUMBER_KEYS:
        if len(value) >= 4 and (value.isupper() or any(map(str.isdigit, value))):
            yield value
    elif parts & _NAME_KEYS or ("name" in parts and parts & _PERSON_KEYS):
        yield from value.split() if value.istitle() else [value]
    elif (parts & _PLACE_KEYS and not value.islower()) or (
        parts == {"name"} and value.istitle() and " " in value
    ):
        yield value
