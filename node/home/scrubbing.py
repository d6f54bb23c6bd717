"""What every text goes through before it is signed or sent to a language model."""

import html
import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize
from urllib.parse import quote

from ...knowledge.model.scope import hashed_names
from ...knowledge.plain import plain
from ..errors import FedkeError
from .paths import Home
from .projects import network_name

_PLACEHOLDER = "<private>"
_ID = re.compile(r"#?[0-9a-f]{12,}")  # A short term such as ABC may occur in one by chance.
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
        self._terms = terms_pattern(_terms_for(home))

    def __call__(self, text: str) -> str:
        from ...knowledge.privacy.redaction import redact  # A client needs only the terms, and starts often.

        # Secrets go first: a term inside a key would otherwise cut it into pieces that look harmless.
        text = redact(plain(text))
        return _hidden(self._terms, text) if self._terms else text


def without_private_terms(home: Home, call: dict[str, Any], network: Callable[[], bytes]) -> dict[str, Any]:
    """A call's arguments for a team's node, which must learn none of this home's terms.

    `network` gives the network's id. It is called only if a repository's name holds a term: that name goes as
    the hash that the node would have made of it, so that the repository's lessons still apply.
    """
    if not (terms := terms_pattern(_terms_for(home))):
        return call

    def cleared(item: Any, key: str = "") -> Any:
        if isinstance(item, Mapping):
            return {cleared(name): cleared(each, name) for name, each in item.items()}
        if isinstance(item, list | tuple):
            shown = [cleared(each, key) for each in item]
            if key not in ("repository", "repo_ids") or shown == list(item):
                return shown
            telling = [name for name in item if not name.startswith("name:")] or item
            label = [f"name:{shown[0].removeprefix('name:')}"] if key == "repository" else []
            return [*label, *hashed_names(telling, network())]
        if not isinstance(item, str) or key == "records" or _ID.fullmatch(item):
            return item
        return _hidden(terms, plain(item)) if terms.search(plain(item)) else item

    return {name: cleared(value, name) for name, value in call.items()}


def _hidden(terms: re.Pattern[str], text: str) -> str:
    return _PLACEHOLDER.join(terms.sub(_PLACEHOLDER, piece) for piece in text.split(_PLACEHOLDER))


def _terms_for(home: Home) -> tuple[str, ...]:
    """The main home's terms also hold in every named network, including one that is bound later."""
    homes = [home, Home(home.folder.parent.parent)] if network_name(home) else [home]
    return tuple(term for each in homes for term in read_private_terms(each.private_terms))


def read_private_terms(file: Path) -> tuple[str, ...]:
    try:
        lines = file.read_text("utf-8-sig").splitlines() if file.exists() else []
    except UnicodeError as error:
        raise FedkeError(f"Nothing can be published until {file} is saved as UTF-8.") from error
    return tuple(term for line in lines if (term := line.strip()))


def matcher(home: Home, wanted: str) -> Callable[[str], bool]:
    """Whether a text holds `wanted` in any case or, if that is a private term, in any spelling."""
    folded = wanted.casefold()
    terms = _terms_for(home) if wanted else ()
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
