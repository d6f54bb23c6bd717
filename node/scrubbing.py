"""What every text goes through before it is signed or sent to a language model."""

import re
from functools import lru_cache
from pathlib import Path

from ..knowledge.plain import plain
from ..knowledge.redaction import redact
from .errors import FedkeError
from .home import Home

_PLACEHOLDER = "<private>"


class Scrubber:
    """Holds the home's private terms as they were when it was made, so make one for each request."""

    def __init__(self, home: Home) -> None:
        self._terms = terms_pattern(read_private_terms(home.private_terms))

    def __call__(self, text: str) -> str:
        # Secrets go first: a term inside a key would otherwise cut it into pieces that look harmless.
        text = redact(plain(text))
        return self._terms.sub(_PLACEHOLDER, text) if self._terms else text


def read_private_terms(file: Path) -> tuple[str, ...]:
    try:
        lines = file.read_text("utf-8-sig").splitlines() if file.exists() else []
    except UnicodeError as error:
        raise FedkeError(f"Nothing can be published until {file} is saved as UTF-8.") from error
    return tuple(term for line in lines if (term := line.strip()))


@lru_cache(maxsize=1)
def terms_pattern(terms: tuple[str, ...]) -> re.Pattern[str] | None:
    """The term "Acme Corp" also matches acme_corp and AcmeCorpClient. A short one must stand alone."""
    options = []
    for term in sorted(terms, key=len, reverse=True):
        words = re.findall(r"[^\s_.-]+", term) or [term]
        spelt = r"[\s_.-]{0,3}".join(map(re.escape, words))
        options.append(spelt if len(term) > 4 or not term.isascii() else f"(?<![a-z]){spelt}(?![a-z])")
    return re.compile("|".join([_PLACEHOLDER, *options]), re.IGNORECASE) if options else None
