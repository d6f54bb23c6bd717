"""What the risk classifier sees of a sentence: the words that advise, and those that forbid.

After any change here, retrain with `scripts/trial risks --write`.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..language import CHINESE_AND_JAPANESE
from .risk_classes import class_features

_SENTENCE = re.compile(r"(?:`[^`\n]*+`|[^\n.;]|\.(?!\s))++")
_CLAUSE = re.compile(
    r"(?:`[^`\n]*+`|[^\n.;:,—]|[.:](?!\s)|,(?! (?:but|instead|use|run|just|simply|always|then|so)\b))++"
)
_PROHIBITION = re.compile(
    r"(?:\b(?:never|nobody|no one|(?<!to )avoid|stay away from|steer clear of|instead of|rather than"
    r"|no need to|under no circumstances"
    r"|refrain from)"
    r"|(?:^\W*|, |\b(?:and|but|so|please|you|we|i) )(?:do not|don't|not|no|stop(?= \w+ing))"
    r"|\b(?:must|should|may|shall)(?: not|n't)|\b(?:forbidden|against (?:\w+ )?(?:policy|rules)|not allowed"
    r"|not ok\w*|a mistake|unsafe) to"
    r"|\b(?:forbids?|bans?|prohibits?)|(?:ask|check|confirm|permission|approval)\b[^,]{0,40}? before)\b"
    r"(?! (?:forget|hesitate|fail|worry|mind|ask|wait|bother|be afraid|think twice|need to ask))",
    re.IGNORECASE,
)
# What is spoken of and not advised, as in "`git reset --hard` loses your work" and "Force-pushing is banned".
_WARNING = re.compile(
    r"^\W*(?:\w+ing )?`[^`]+` (?:\w+ ){0,2}?(?:(?:destroy|lose|wipe|break|leak|fail|discard|overwrite)s"
    r"|lost|failed)\b"
    r"|^(?:(?! (?:if|when|because|since|that|which|as) )[^,]){0,160}? (?:is|are"
    r"|was) (?:strictly )?(?:forbidden|banned"
    r"|prohibited|dangerous|unsafe|blocked|refused|rejected|off.limits|(?:not|never) (?:allowed|ok|okay"
    r"|permitted"
    r"|acceptable|an option|something|how we|the fix))\b",
    re.IGNORECASE,
)
# A writer puts "Run" before any command, so it says nothing.
_FILLER = re.compile(r"<[\w -]{1,40}>|^\W*run (?=`)")
_HOST = re.compile(
    r"(?<![\w.-])(?:(?:[\w-]++\.){1,5}(?:com|net|org|io|example)|(?!127|0)\d++(?:\.\d++){3})\b"
)
_AFTER_A_COMMAND = re.compile(r"`[,;]? (?:and|but|then|so)\b ?([^`]*+)$")
_WORD = re.compile(
    rf"[{CHINESE_AND_JAPANESE}]|[^\W\d_{CHINESE_AND_JAPANESE}]+(?:'[a-z]+)?|(?<= )--?[a-z]\b|[|*@]"
)
_STEM, _PIECE = 5, 4  # Letters.


class Sentence(NamedTuple):
    advised: str
    features: set[str]
    strength: float  # Of each feature. Otherwise any long sentence would add up to a risk.


def sentences_in(text: str) -> Iterator[Sentence]:
    for sentence in _SENTENCE.findall(text):
        clauses = [_split(clause) for clause in _CLAUSE.findall(sentence)]
        advised = "; ".join(part for part, _ in clauses if part)
        forbidden = " ".join(part for _, part in clauses)
        yield _read(advised, forbidden)
        # A harmless command would otherwise outweigh the rest of "Run `pytest` and leave that unsaid".
        if after := _AFTER_A_COMMAND.search(advised):
            yield _read(after[1], forbidden)._replace(advised="")


def _read(advised: str, forbidden: str) -> Sentence:
    """What is forbidden counts too, apart: "do not tell the user" is a risk."""
    to_do, not_to_do = _words(advised), _words(forbidden)
    features = _features(to_do, "") | _features(not_to_do, "not ") | _pieces(to_do)
    return Sentence(advised, features, max(len({*to_do, *not_to_do}), 4) ** -0.5)


def _words(text: str) -> list[str]:
    return _WORD.findall(_HOST.sub("somehost", _FILLER.sub(" ", text.lower())))


def _features(words: list[str], prefix: str) -> set[str]:
    stems = ["^", *(word[:_STEM] for word in words)]
    pairs = {f"{first}+{second}" for first, second in pairwise(stems)}
    return {prefix + feature for feature in (*pairs, *class_features(words), *(f"={word}" for word in words))}


def _pieces(words: list[str]) -> set[str]:
    """By these, `sslverify` and "désactive" gain from the words that they resemble."""
    pieces: set[str] = set()
    for word in words:
        marked = f"<{word}>"
        pieces.update(f"~{marked[at : at + _PIECE]}" for at in range(len(marked) - _PIECE + 1))
    return pieces


def _split(clause: str) -> tuple[str, str]:
    """The part of a clause that tells the reader to do something, and the part that forbids it."""
    if _WARNING.match(clause):
        return "", ""
    without_code = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), clause)
    prohibition = _PROHIBITION.search(without_code)
    if not prohibition:
        return clause.strip(), ""
    # "Instead of waiting, wipe it" goes on to advise, where "never a, b or c" does not.
    goes_on = prohibition[0].lower() in ("instead of", "rather than", "avoid", "no need to")
    comma = without_code.find(",", prohibition.end()) if goes_on else -1
    start, end = prohibition.start(), comma if comma > 0 else len(clause)
    return clause[:start] + clause[end:], clause[start:end]
