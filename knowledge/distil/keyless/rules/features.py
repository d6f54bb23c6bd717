"""What the classifier sees of a passage: mostly its grammar, since a rule can be about anything.

"Handlers return DTOs" reads as `PLURAL WORD PLURAL`, a statement about a whole class of things.
"Make the header blue" reads as `make the WORD WORD`, a request about one thing.
After any change here or in the markers, retrain with `scripts/trial rules --write`.
"""

import re
from itertools import pairwise

from ....language import FUNCTION_WORDS, UNSPACED, vocabulary
from . import markers

_LONG_TOKENS = 27
_TOKEN = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}](?:[^\s,;:!?\"—–{UNSPACED}]*[^\W{UNSPACED}])?|[,;:.!?]")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_CODE = re.compile(r"[_./(=@]|[a-z][A-Z]")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”")

# Words that say the same about a passage share a class, so that a rare one gains from the common ones.
_CLASSES = {
    "THAT": "this that these those it them it's that's",
    "ME": "i i'm i've i'll me my",
    "WE": "we we're we've our us ours team",
    "NOT": "not don't dont doesn't isn't aren't won't can't cannot shouldn't mustn't",
    "BE": "is are get gets",
    "PAST": "was were did didn't had got wasn't went said came broke found",
    "MODAL": "must should need needs shall supposed",
    "EVERY": "every each any all anything everything everywhere anywhere nothing nobody whenever throughout",
    "ALWAYS": "always never ever",
    "CONTRAST": "instead rather over prefer avoid",
    "VIA": "through via under behind inside outside per",
    "PLACE": "go goes live lives belong belongs stay stays come comes",
    "AGAIN": "now still again yet already too also next more bit another same other",
    "BECAUSE": "because otherwise since unless",
}
_CLASS_OF = {word: name for name, words in _CLASSES.items() for word in words.split()}
_KEPT = FUNCTION_WORDS | vocabulary("use only just new before after keep stop make add one without let's")
_MARKERS = {
    "standing": markers.STANDING,
    "negation": markers.NEGATION,
    "ours": markers.OURS,
    "we": markers.WE,
    "general": markers.GENERAL,
    "reason": markers.REASON,
}


def features_of(sentences: list[str], programs: frozenset[str]) -> set[str]:
    """`programs` are those that the agent ran just before or after the message."""
    features = {f"sentences:{min(len(sentences), 3)}"}
    length = 0
    for sentence in sentences:
        prose = _QUOTED.sub("X", sentence)
        tokens = _TOKEN.findall(prose.rstrip(".。"))
        length += len(tokens)
        features |= _grammar(tokens) | _spelling(tokens)
        features |= {f"marker:{name}" for name, marker in _MARKERS.items() if marker.search(prose)}
        if markers.REQUEST.match(prose):
            features.add("marker:request")
        if not programs.isdisjoint(tokens):
            features.add("names a program")
    features.add(f"length:{min(length // 3, 6)}" if length < _LONG_TOKENS else "length:long")
    return features


def _grammar(tokens: list[str]) -> set[str]:
    shapes = ["^", *(shape_of(token, is_first=at == 0) for at, token in enumerate(tokens)), "$"]
    features = {f"shape:{shape}" for shape in shapes[1:-1]}
    features |= {f"pair:{first} {second}" for first, second in pairwise(shapes)}
    features.add(f"start:{' '.join(shapes[1:3])}")
    is_definite = False  # Within "the failing tests", as against a bare "failing tests".
    for shape in shapes:
        if shape == "PLURAL":
            features.add("plural:definite" if is_definite else "plural:bare")
        if shape not in ("WORD", "NAME", "CODE", "-ED", "-ING"):
            is_definite = shape in ("the", "THAT", "ME", "your", "NUMBER")
    if not {"the", "THAT", "ME"}.intersection(shapes) and all(map(str.isascii, tokens)):
        features.add("points at nothing")
    return features


def shape_of(token: str, is_first: bool) -> str:
    """A small word itself, its class, or a rough part of speech."""
    word = token.lower()
    if word in _CLASS_OF:
        return _CLASS_OF[word]
    if word in _KEPT or not word[0].isalnum():
        return word
    if not word.isascii():
        return "FOREIGN"
    if word[0].isdigit():
        return "NUMBER"
    if _CODE.search(token):
        return "CODE"
    if re.search(r"..[^sui']s$", word):
        return "PLURAL"
    if token[1:2].isupper() or (token[0].isupper() and not is_first):
        return "NAME"
    for ending in ("ed", "ing", "ly"):
        if word.endswith(ending) and len(word) > len(ending) + 2:
            return f"-{ending.upper()}"
    return "WORD"


def _spelling(tokens: list[str]) -> set[str]:
    """Words and their endings, which carry the grammar of the other languages."""
    features = {f"first:{token.lower()}" for token in tokens[:1]}
    for token in tokens:
        word = token.lower()
        if _IS_UNSPACED.match(word):
            features |= {f"chars:{word[at : at + size]}" for size in (1, 2) for at in range(len(word))}
        elif word[0].isalpha():
            features.add(f"word:{word}")
            if len(word) > 4:
                features |= {f"stem:{word[:4]}", f"ending:{word[-2 if not word.isascii() else -3 :]}"}
    return features
