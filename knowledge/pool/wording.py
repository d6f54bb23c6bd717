"""Whether two lines of a lesson can be rewordings of each other, judged on their UTF-8 bytes.

Unicode tables change with the Python version, so anything outside ASCII is a literal that must match exactly.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from . import vocabulary

_TOKEN = re.compile(rb"`[^`]+`|\S+")
_WORD = re.compile(rb"(?:[A-Za-z][a-z]*|[A-Z]+s?)(?:['-](?:[A-Za-z][a-z]*|[A-Z]+))*")
_SUFFIX = re.compile(rb"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(rb"(?<=..)([bdgmnprt])\1$")
_ARTICLE = re.compile(rb" (?:the|an?) ")
_SHELL = re.compile(rb"""(?:^| )(?:--?[A-Za-z]|[|"'$]|&&)""")
_NEGATION = b"not"


def _stem(word: bytes) -> bytes:
    return _DOUBLED.sub(rb"\1", _SUFFIX.sub(b"", _SUFFIX.sub(b"", word)))


def _lines(text: str) -> list[list[bytes]]:
    return [line.split() for line in text.strip().encode().splitlines()]


_FILLER = frozenset(vocabulary.FILLER.encode().split())
_EMPTY_WORDS = _FILLER | frozenset(vocabulary.LINKS.encode().split())
_NEGATIONS = frozenset(vocabulary.NEGATIONS.encode().split())
_PREFIXES = tuple(vocabulary.REVERSING_PREFIXES.encode().split())
_MEANING = {
    tuple(map(_stem, phrase.split(b"-"))): _stem(group[0])
    for group in _lines(vocabulary.SYNONYMS)
    for phrase in group
}


def _meaning(word: bytes) -> bytes:
    return word if word in _EMPTY_WORDS else _MEANING.get((_stem(word),), _stem(word))


_CONTRAST_GROUPS = [frozenset(map(_meaning, group)) for group in _lines(vocabulary.CONTRASTS)]
_CONTRASTS = {
    term: {other for group in _CONTRAST_GROUPS if term in group for other in group}
    for term in frozenset().union(*_CONTRAST_GROUPS)
}
_LIGHT_VERBS, _DESTRUCTIVE_VERBS, _CONDITIONS = (
    frozenset(map(_meaning, words.encode().split()))
    for words in (vocabulary.LIGHT_VERBS, vocabulary.DESTRUCTIVE_VERBS, vocabulary.CONDITIONS)
)


class Difference(Enum):
    NONE = 0  # The same words, but for synonyms, filler and harmless reordering.
    ADDITION = 1  # One line has words that the other lacks.
    SUBSTITUTION = 2  # Each has words that the other lacks.
    CONFLICT = 3  # They say different things, however alike they look.


@dataclass(frozen=True, slots=True)
class Wording:
    literals: tuple[bytes, ...]  # Numbers, flags, paths, code and negations, in order.
    terms: tuple[bytes, ...]  # Every word's meaning and every literal, in order.
    names: frozenset[bytes]  # The terms that were capitalised, as Python and CSV are.
    content: frozenset[bytes]  # The terms that are neither filler nor links.


def read_step(text: str) -> Wording:
    """A step that looks like a command is one literal: `podman ps` is no rewording of `docker ps`."""
    line = text.encode()
    if not line[:1].isupper() and (_SHELL.search(line) or not _ARTICLE.search(line)):
        return Wording((line,), (), frozenset(), frozenset())
    return read_prose(text)


def read_prose(text: str) -> Wording:
    literals: list[bytes] = []
    terms: list[bytes] = []
    names: set[bytes] = set()
    previous = b""  # The stem of the word before, which may begin a phrase such as "pick up".
    starts_sentence = True
    for token in map(_read_token, _TOKEN.findall(text.encode().replace("’".encode(), b"'"))):
        if token.literal is not None:
            literals.append(token.literal)
            terms.append(token.literal)
            previous = b""
        for stem, meaning in token.words:
            if phrase := _MEANING.get((previous, stem)):
                terms[-1] = phrase
            else:
                terms.append(meaning)
            previous = stem
        if token.has_capitals and not (starts_sentence and token.is_title):
            names.add(terms[-1])
        starts_sentence = token.ends_sentence
    return Wording(tuple(literals), tuple(terms), frozenset(names), frozenset(terms) - _EMPTY_WORDS)


class _Token(NamedTuple):
    literal: bytes | None
    words: tuple[tuple[bytes, bytes], ...]  # The stem and meaning of each, as a hyphen may join several.
    has_capitals: bool
    is_title: bool
    ends_sentence: bool


@lru_cache(maxsize=16_384)
def _read_token(raw: bytes) -> _Token:
    token, ends = raw.lstrip(b"([").rstrip(b".,:;!?)]") or raw, raw.endswith((b".", b":", b"!", b"?"))
    if not _WORD.fullmatch(token):
        return _Token(token.strip(b"`"), (), False, False, ends)
    if (lower := token.lower()) in _NEGATIONS or lower.endswith(b"n't"):
        return _Token(_NEGATION, (), False, False, ends)
    words = tuple((_stem(word), _meaning(word)) for word in lower.removesuffix(b"'s").split(b"-"))
    return _Token(None, words, token not in (lower, b"I"), token.istitle(), ends)


def difference(a: Wording, b: Wording) -> Difference:
    """Assumes equal literals. Symmetric."""
    if a.terms == b.terms:
        return Difference.NONE
    count_a, count_b = Counter(a.terms), Counter(b.terms)
    only_a, only_b = set(count_a - count_b), set(count_b - count_a)
    if (
        not (a.names <= count_b.keys() and b.names <= count_a.keys())
        or _contrast(only_a, only_b)
        or _contrast(only_b, only_a)
        or _reversed(a.terms, b.terms)
    ):
        return Difference.CONFLICT
    return Difference(bool(a.content - b.content) + bool(b.content - a.content))


def only_spells_out(longer: Wording, shorter: Wording, before: Iterable[Wording]) -> bool:
    """Whether a step's added words only repeat what the other lesson had said before its shorter step.

    Any other word may narrow the step, as "failed" does in "retry the failed jobs".
    """
    added = set(longer.terms).difference(shorter.terms)
    news = (added & longer.content).difference(_LIGHT_VERBS, *(line.content for line in before))
    return not news and added.isdisjoint(_CONDITIONS) and longer.content.isdisjoint(_DESTRUCTIVE_VERBS)


def _contrast(these: set[bytes], those: set[bytes]) -> bool:
    return any(not those.isdisjoint(_CONTRASTS.get(term, ())) for term in these) or any(
        prefix + term in those for term in these - _EMPTY_WORDS for prefix in _PREFIXES
    )


def _reversed(a: tuple[bytes, ...], b: tuple[bytes, ...]) -> bool:
    """Whether two terms trade places around a third, as in "CSV to JSON" and "JSON to CSV".

    Moving a phrase, as from "the columns of the table" to "the table columns", reverses no three terms.
    """
    place_in_b = _places(b)
    falling: list[int] = []  # Patience sorting: its length is that of the longest falling run of places.
    for term in _places(a):
        if term in place_in_b:
            at = bisect_left(falling, -place_in_b[term])
            falling[at : at + 1] = [-place_in_b[term]]
    return len(falling) >= 3


def _places(terms: tuple[bytes, ...]) -> dict[tuple[bytes, int], int]:
    seen: Counter[bytes] = Counter()
    places = {}
    for place, term in enumerate(terms):
        if term not in _FILLER:
            seen[term] += 1
            places[term, seen[term]] = place
    return places
