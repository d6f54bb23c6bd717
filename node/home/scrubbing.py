"""What every text goes through before it is signed or sent to a language model."""

import html
import json
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from ...knowledge.plain import plain
from ...knowledge.privacy.redaction import redact
from ..errors import FedkeError
from .paths import Home

_PLACEHOLDER = "<private>"
_SHORT_CHARS = 4
_WORD = re.compile(r"[^\s_.-]+")
_GAP = r"[\s_.-]{0,3}"
_LOOSE_WORD = re.compile(r"[^\s_.,/'‘’ʼ`´‐-―-]+")
# White space, what joins words in a name or a path, or a comment's marker, each perhaps escaped.
_LOOSE_GAP = r"\s++|%(?:25)?[0-9a-f]{2}|\\[nrt]|\\u[0-9a-f]{4}|&#?\w{2,6};|[_.+/\\#*'‘’ʼ`´‐-―-]"
_TAKES_COMMA = re.compile(r",|\s(?:inc|ltd|llc|llp|jr|sr)\b", re.IGNORECASE)
_WORD_START = r"(?:(?<![a-z])|(?<=%[0-9a-f]{2})|(?<=\\[nt]))"
_SPELT_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "o", "ł": "l", "&": "and"}


class Scrubber:
    """Holds the home's private terms as they were when it was made, so make one for each request."""

    def __init__(self, home: Home) -> None:
        self._terms = terms_pattern(read_private_terms(home.private_terms))

    def __call__(self, text: str) -> str:
        # Secrets go first: a term inside a key would otherwise cut it into pieces that look harmless.
        text = redact(plain(text))
        if not (terms := self._terms):
            return text
        return _PLACEHOLDER.join(terms.sub(_PLACEHOLDER, piece) for piece in text.split(_PLACEHOLDER))


def read_private_terms(file: Path) -> tuple[str, ...]:
    try:
        lines = file.read_text("utf-8-sig").splitlines() if file.exists() else []
    except UnicodeError as error:
        raise FedkeError(f"Nothing can be published until {file} is saved as UTF-8.") from error
    return tuple(term for line in lines if (term := line.strip()))


def matcher(home: Home, wanted: str) -> Callable[[str], bool]:
    """Whether a text holds `wanted` in any case or, if that is a private term, in any spelling."""
    folded = wanted.casefold()
    terms = read_private_terms(home.private_terms) if wanted else ()
    pattern = terms_pattern(tuple(term for term in terms if term.casefold() == folded))
    return lambda text: folded in text.casefold() or bool(pattern and pattern.search(text))


@lru_cache(maxsize=2)  # The whole list, and the term of a retract.
def terms_pattern(terms: tuple[str, ...]) -> re.Pattern[str] | None:
    """The term "Acme Corp" also matches acme_corp, Acme%20Corp and AcmeCorpClient, in raw text."""
    composed = (normalize("NFC", term) for term in terms)
    options = [_spellings(term) for term in sorted(composed, key=len, reverse=True)]
    return re.compile("|".join(options), re.IGNORECASE) if options else None


def _spellings(term: str) -> str:
    """A short term is easily part of another word, so it must stand alone and keep its accents."""
    is_short = len(term) <= _SHORT_CHARS

    def spelt(word: re.Pattern[str], gap: str) -> str:
        words = word.findall(term) or [term]
        return gap.join("".join(_forms(character, is_short) for character in each) for each in words)

    close = spelt(_WORD, _GAP)
    if is_short:
        return f"{_WORD_START}{close}(?![a-z])" if term.isascii() else close
    # Across other punctuation only whole words count, or "Data Lab" would be found in data/labels.
    loose = spelt(_LOOSE_WORD, f"(?:{_LOOSE_GAP}{'|,' if _TAKES_COMMA.search(term) else ''}){{0,5}}")
    return f"{close}|(?:{_WORD_START}|(?-i:(?=[A-Z]))){loose}(?-i:(?![a-z]))"


def _forms(character: str, keeps_accents: bool) -> str:
    """As it is typed, decomposed, and escaped in a URL, in JSON and in HTML."""
    if character.isascii() and character.isalnum():
        return character
    decomposed = normalize("NFD", character)
    forms = {character, html.escape(character)}
    for form in (character.lower(), character.upper(), decomposed):
        forms |= {form, quote(form), json.dumps(form)[1:-1]}
    if character in "'’":
        forms |= {"'", "’"}
    if not keeps_accents:
        forms.add(_SPELT_OUT.get(character.lower(), character))
        forms.add(decomposed[0] if decomposed[0].isascii() else character)
    # Forms that differ only in case would each match, and multiply the ways to fail.
    distinct = {form.lower(): form for form in sorted(forms)}.values()
    return f"(?:{'|'.join(map(re.escape, sorted(distinct, key=len, reverse=True)))})"
