"""Finds the words by which a sentence hands over a credential or a personal value.

A secret can be any word, and be introduced in any way: "the database takes pumpernickel". So a linear
classifier weighs each word, by what sort of word it is and by those around it. After any change to the
features, retrain with `scripts/trial risks values --write`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from ..language import FUNCTION_WORDS, UNSPACED
from ..linear import read_weights, score
from .known import GIVEN_NAMES
from .words import (
    is_coined,
    is_common_word,
    is_everyday,
    is_of_the_trade,
    is_ordinary,
    is_ordinary_number,
    is_random,
    is_technical,
    looks_made_up,
    parts,
)

WEIGHTS_FILE = Path(__file__).with_name("weights") / "hands-over-a-value.json"

_LETTER = rf"[^\W{UNSPACED}]"
# A slot or a variable; an option; digits in groups; a word with the signs in it; any other sign.
_TOKEN = re.compile(
    rf"<[\w -]{{1,40}}>|\$\{{?[A-Z_]+\b|(?<!\S)-p(?=\w{{5}})|(?<![\w-])--?[A-Za-z][\w-]*+"
    r"|\d++(?: \d++(?![\w.-]\w)){1,7}+"
    rf"|{_LETTER}++(?:[-.'’!#$%^&*+~?@]{{1,3}}{_LETTER}++)*+[!#$*]*+| / |[^\s`\"'“”]"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])|\n")
_REACH = 10  # Words further away say little about a word.
_LONGEST = 80


def handed_over_in(text: str, margin: int = 0) -> Iterator[str]:
    """`margin` asks for more certainty, in hundredths of the log odds."""
    weights = read_weights(WEIGHTS_FILE)
    for sentence in _SENTENCE_END.split(text):
        for token, features in candidates_in(sentence):
            if score(weights, features) > margin:
                yield token[0]


def candidates_in(sentence: str) -> Iterator[tuple[re.Match[str], set[str]]]:
    """Each word that could be a value, with its features."""
    tokens = list(_TOKEN.finditer(sentence))
    words = ["^", "^", *(token[0].lower() for token in tokens), "$", "$"]
    sorts = ["^", "^", *(_sort_of(token[0][:_LONGEST]) for token in tokens), "$", "$"]
    for at, token in enumerate(tokens, 2):
        sort = sorts[at]
        if sort in ("sign", "grammar", "technical", "Technical", "TECHNICAL") or len(token[0]) < 4:
            continue
        family = _family_of(token[0])
        before, after = words[at - 1], words[at + 1]
        nearby = " ".join(words[max(0, at - _REACH) : at] + words[at + 1 : at + _REACH])
        around = {
            f"after {before}",
            f"after {words[at - 2]} {before}",
            f"before {after}",
            f"before {after} {words[at + 2]}",
            f"after a {sorts[at - 1]}",
            f"before a {sorts[at + 1]}",
            f"between {sorts[at - 1]} and {sorts[at + 1]}",
            *(f"near {word[:7]}" for word in _PLAIN_WORD.findall(nearby)),
        }
        own = {f"is {sort}", f"is {family}", f"={words[at]}", *_traits_of(token[0][:_LONGEST])}
        yield token, own | around | {f"{family} {feature}" for feature in around}


def _family_of(token: str) -> str:
    if token.isalpha():
        return "name" if token.istitle() else "word"
    return "mixture" if re.search(r"[^\W\d_]", token) else "number"


@lru_cache(maxsize=8192)
def _sort_of(token: str) -> str:
    """`Marmot-71` is "Common-9", and `x86_64` "technical"."""
    if not token[0].isalnum():
        return "sign"
    if token.lower() in FUNCTION_WORDS or re.fullmatch(r"[A-Za-z]{1,6}['’][a-z]{1,2}", token):
        return "grammar"
    if re.search(r"[^\W\d_]", token) and is_of_the_trade(token):
        return "technical"
    return "-".join(map(_sort_of_part, parts(token)[:3])) or "sign"


def _sort_of_part(part: str) -> str:
    if part.isdigit():
        return "round" if len(part) > 3 and is_ordinary_number(part) else "9" * min(len(part), 7)
    word = part.lower()
    if is_technical(word):
        sort = "technical"
    elif len(word) < 4:
        sort = "short"
    elif is_ordinary(word):
        is_inflected = word.endswith(("s", "ly", "ing", "ity", "al", "ic", "ive", "ent", "ence", "ency"))
        sort = "everyday" if is_everyday(word) else "inflected" if is_inflected else "common"
        sort = "given" if part.istitle() and (word in GIVEN_NAMES or not is_common_word(word)) else sort
    else:
        sort = "coined" if is_coined(word) else "unknown" if word.isascii() else "foreign"
    return sort.upper() if part.isupper() else sort.title() if part.istitle() else sort


@lru_cache(maxsize=8192)
def _traits_of(token: str) -> frozenset[str]:
    pieces = parts(token)
    traits = {f"has {_sort_of_part(piece)}" for piece in pieces} if len(pieces) > 1 else set()
    traits.update(f"has {sign}" for sign in re.findall(r"[\W_]", token))
    traits.add(f"{_family_of(token)} of length {min(len(token) // 2, 8)}")
    shape = re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "9", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", token))))
    traits.add(f"shaped {shape[:8]}")
    traits.update(test.__name__ for test in (is_random, looks_made_up) if test(token))
    return frozenset(traits)
