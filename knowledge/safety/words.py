"""Tells words and names, which people read, from values, which people make up or are given."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise

from ..privacy.redaction.keys import COMMON_PAIRS
from ..reading.words import FUNCTION_WORDS, vocabulary
from .known import CODE_WORDS, GIVEN_NAMES, PRODUCTS

_EVERYDAY_COUNT = 40_000  # In the dictionary's corpus. About two thousand words are commoner.
# Words of the trade, and what settings are set to. Nobody's secret or name is taken to be one of these.
TRADE = FUNCTION_WORDS | vocabulary("""
    true false none null nil off auto default always never enabled disabled enable disable require required
    prefer strict lax debug info warn warning error trace verbose quiet silent release production prod staging
    stage development dev test tests testing qa ci local localhost remote global public private latest stable
    main master develop head origin upstream root admin user users guest password secret token key pass
    example changeme dummy fake mock sandbox read write readonly full basic bearer digest trust peer plain
    login logout signin auth refresh renew configure config set get list show status create update delete add
    remove install build run start stop restart deploy push pull fetch sync init check verify validate apply
    migrate connect unlock decrypt encrypt sign export import upload download publish exec use switch rotate
    new old file files path name id type host port server client app api web db database service cache data
    backup restore dump select table schema profile account project region cluster context scope repo env
    noninteractive headless legacy force fast slow unit integration lint format clean src lib bin docs tmp
    json yaml toml xml csv html css sql text utf ascii http https ssh ssl tls tcp udp dns url uri sso oauth
    jwt rsa sha md scram aes gpg pem cli sdk ide ui os cpu gpu ram utc eof pr mr todo readme makefile
    dockerfile linux unix windows macos ubuntu debian alpine android ios chrome firefox safari python java
    javascript typescript node go rust ruby php swift kotlin perl bash shell sh zsh powershell git github
    gitlab docker compose kubernetes kubectl helm terraform aws gcp gcloud azure google npm pnpm yarn bun npx
    pip uv poetry conda cargo maven gradle make cmake gcc clang apt brew curl sudo pytest jest vitest ruff
    mypy eslint prettier playwright django flask fastapi rails spring react vue angular next vite webpack
    tailwind prisma numpy pandas torch postgres postgresql psql mysql sqlite redis mongo mongodb kafka nginx
    vault jenkins jira slack stripe sentry vercel claude codex openai markdown unicode graphql rest grpc pypi
    bad request not found internal unauthorized forbidden denied failed invalid expired missing timeout
    exception traceback module content authorization english monday tuesday wednesday thursday friday
    saturday sunday yyyy mm dd hh ss east west north south central eu us
    however otherwise instead finally therefore afterwards meanwhile note unless whenever
""")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
# A name with a number that is part of it, as utf8, int64, x86_64, python3, s3, v2 and E501 are.
_NUMBERED = re.compile(
    r"(?:(?:utf|u?int|float|double|complex|sha|md|base|ipv|x|arm|amd|aarch|win|es|iso|latin|cp|py|python|pip"
    r"|node|java|jdk|gcc|cuda|cu|http|tlsv?|oauth|aes|rsa|[hre]s|ed|pep|rfc|sqlite|[bf]p?|ec|log|ext|mp)"
    r"[-_]?\d{1,5}|[a-z]\d{1,2}[a-z]?|\d{1,4}(?:[kmgt]i?b?|[dhsx]|xx|ms|px|bit|st|nd|rd|th))(?![a-z\d])",
    re.IGNORECASE,
)
_DIAGNOSTIC = re.compile(r"(?:[A-Z]|TS|CS|SC|PL[CERW]|RUF|SIM|UP|MSB|LNK|NU|DL|ORA-|CVE-\d{4}-)\d{3,5}")


@cache
def _dictionary() -> Mapping[str, int]:
    from spellchecker import SpellChecker  # On first use, because it takes 0.2 s.

    return SpellChecker().word_frequency.dictionary


def is_ordinary(word: str) -> bool:
    """The dictionary also holds common first names, so a word with a capital needs more than this."""
    return word.lower() in TRADE or word.lower() in _dictionary()


def is_everyday(word: str) -> bool:
    """A word of any sentence, as opposed to the kind that people pick for a password, such as `marigold`."""
    is_formed = re.search(r"...(?:ed|tions?|ments?|able|ible|ally|ness|ized?|ised?|ous|ively)$", word)
    return bool(is_formed) or _dictionary().get(word, 0) >= _EVERYDAY_COUNT


def is_common_word(word: str) -> bool:
    """Tells `Pantry`, which has a plural, from `Priya`, though the dictionary may have both."""
    word = word.lower()
    forms = (
        word + "s",
        word + "es",
        word + "ly",
        word + "ed",
        word[:-1] + "ies",
        re.sub(r"(?:s|ed|ing)$", "", word),
        re.sub(r"ies$", "y", word),
        re.sub(r"^un(?=.*ed$)", "", word),
    )
    has_forms = any(form != word and form in _dictionary() for form in forms)
    return is_ordinary(word) and has_forms and word not in GIVEN_NAMES


def is_technical(word: str) -> bool:
    """As `billing`, `retries`, `makemigrations` and `Alembic` are."""
    word = word.lower()
    if _is_listed(word) or is_of_the_trade(word):
        return True
    splits = range(3, len(word) - 2) if len(word) < 30 and word not in _dictionary() else ()
    return any(_is_listed(word[:at]) and _is_listed(word[at:]) for at in splits)


def is_coined(word: str) -> bool:
    """Words run together, as in `velvetotter`, which is how many a password is made."""
    word = word.lower()
    if is_ordinary(word) or len(word) > 40:
        return False
    halves = ((word[:at], word[at:]) for at in range(4, len(word) - 3))
    return any(all(is_ordinary(half) and not is_technical(half) for half in pair) for pair in halves)


def is_plain_term(token: str) -> bool:
    """A word such as `quay` or `restamp`, or words joined as in code: `depot_base`, but not `plum-orchid`."""
    if not re.fullmatch(r"[a-z]+(?:[_-][a-z]*){0,2}", token):
        return False
    words = [re.sub(r"^(?:re|un|pre)", "", word) if not is_ordinary(word) else word for word in parts(token)]
    loose = [word for word in words if len(word) > 2 and not is_technical(word)]
    is_known = all(is_ordinary(word) and word not in GIVEN_NAMES for word in loose)
    return is_known and len(loose) <= 1


def is_passphrase(phrase: str) -> bool:
    """A few words with no grammar and nothing technical, as in "purple monkey dishwasher"."""
    words = phrase.split()
    if not 3 <= len(words) <= 12 or not FUNCTION_WORDS.isdisjoint(words):
        return False
    return all(word.islower() and is_ordinary(word) for word in words) and 3 * sum(
        map(is_technical, words)
    ) < len(words)


def bare_rows_in(text: str, length: int) -> Iterator[str]:
    """So many plain words in a row, with no grammar and nothing technical, may be a passphrase."""
    for words in re.findall(r"(?<![\w-])[a-z]{3,}+(?: [a-z]{3,}+){3,}+", text):
        row: list[str] = []
        for word in words.split():
            is_bare = is_ordinary(word) and not is_technical(word) and not word.endswith(("ed", "ing", "ly"))
            row = [*row, word] if is_bare else []
            if len(row) == length:
                yield " ".join(row)


def _is_listed(word: str) -> bool:
    stem = re.sub(r"(?:ing|ed|es|er)$", "", word)
    forms = (word, word.removesuffix("s"), stem, stem + "e", re.sub(r"ies$", "y", word))
    return any(form in TRADE or form in CODE_WORDS for form in forms) or word in PRODUCTS


def parts(token: str) -> list[str]:
    return _PART.findall(token)


def is_of_the_trade(token: str) -> bool:
    """As `verify-full`, `us-east-1`, `utf8` and `E501` are, and `admin2024` is not."""
    if _DIAGNOSTIC.fullmatch(token):
        return True
    return all(
        piece.lower() in TRADE
        or _NUMBERED.fullmatch(piece)
        or re.fullmatch(r"\d{0,2}|256|512|[A-Za-z]", piece)
        for piece in re.split(r"[-_.:/]", token)
    )


@lru_cache(maxsize=4096)
def is_wordlike(token: str) -> bool:
    """Whether it could be a name in code: pronounceable parts, and no number but as in `to_utf8`."""
    for piece in re.split(r"[-_.]", token):
        if is_of_the_trade(piece):
            continue
        letters = re.sub(r"(?<=[a-z])(?:[1-4]|16|32|64)(?=[A-Z]|$)|(?<=[a-z])2(?=[a-z])", "", piece, count=1)
        if not letters.isalpha() or is_random(letters):
            return False
    return True


def is_random(token: str) -> bool:
    pieces = parts(token)
    if len(pieces) >= 4 and sum(map(len, pieces)) < 2.3 * len(pieces):
        return True
    for piece in pieces:
        if len(piece) >= 7 and piece.isascii() and piece.isalpha() and not is_ordinary(piece):
            natural = sum(a + b in COMMON_PAIRS for a, b in pairwise(piece.lower()))
            if natural < 0.5 * (len(piece) - 1):
                return True
    return False


def is_ordinary_number(digits: str) -> bool:
    """A small or round number, a power of two, a file's mode or a well-known port."""
    if len(digits) <= 3 or re.fullmatch(r"0[0-7][0-7][0-7]|[1-9]\d?00+", digits):
        return True
    if len(digits) > 10:
        return False
    number = int(digits)
    ports = (8080, 8443, 8888, 5432, 5433, 3306, 6379, 27017, 5173, 5672, 9092, 9090, 1433, 3001, 8001, 8081)
    return number in ports or 1 in (number.bit_count(), (number + 1).bit_count())


def _is_counted(token: str) -> bool:
    """One of a series, as `replica-12`, `PAY-212`, `argon2` and `package1` are."""
    return bool(re.fullmatch(r"(?:[a-z]+|[A-Z]+)(?:[-_]\d{1,5})+|[A-Za-z_]+[1-3]", token))


def looks_made_up(token: str) -> bool:
    """As `Winter2023`, `Tr0ub4dor&3` and `plum-orchid-velvet` do, and `x86_64` and `max-age` do not."""
    if _DIAGNOSTIC.fullmatch(token) or _is_counted(token):
        return False
    words = [word.lower() for word in parts(token) if word.isalpha() and len(word) > 2]
    loose = [word for word in words if not is_technical(word) and word not in FUNCTION_WORDS]
    if is_wordlike(token) and not re.search(r"\d", token):
        is_phrase = len(loose) == len(words) >= 3 and all(map(is_ordinary, loose))
        return is_phrase and "_" not in token and not all(map(is_everyday, loose))
    if (
        not re.search(r"[^\W\d_]", token)
        or re.search(r"\d\.\d", token)
        or re.match(r"0x|\d{4}-\d\d-|\d+-?[a-z]{1,4}$", token)
    ):
        return False
    if is_random(token) or re.search(r"[a-z][0134@$][a-z]+[0134@$!]", token):
        return bool(re.search(r"\d", token)) and not is_wordlike(token)
    return bool(re.search(r"\d\d|[!#$%&*]", token)) and bool(loose)
