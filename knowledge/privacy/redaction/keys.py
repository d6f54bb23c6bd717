"""Secrets that show in their own shape: vendors' formats, private key blocks and random strings."""

import re
from functools import cache
from itertools import pairwise

SECRET = "<secret>"

# The 230 commonest letter pairs in English technical text, as first letter and followers. They make up
# about 95% of the pairs in words, and a third of those in random letters.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvy b:aeilorsu c:acehiklortu d:adeilosu e:acdefgilmnpqrstvwxy f:aefiloru g:ehilnrsu "
    "h:aeiot i:abcdefglmnoprstvxz k:ei l:adeilostuy m:abeimopsu n:acdefgilnostuv o:bcdiklmnoprstuvw "
    "p:aeiloprtuy q:u r:acdegimnorstuy s:acehilopstuy t:acehilorstuy u:abceilmnprst v:aei w:aehior x:cipt "
    "y:pst z:e "
)
COMMON_PAIRS = frozenset(entry[0] + second for entry in _FOLLOWERS.split() for second in entry[2:])

_PRIVATE_KEY = re.compile(
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    r"(?:(?:(?!-{4} ?BEGIN ).)*?-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}"
    r"|(?:(?:\s|\\+[nr])*+[A-Za-z0-9+/=]{16,}+)++)",  # A block that was cut short.
    re.DOTALL,
)
_CANDIDATE = re.compile(
    r"(?:(?<!\d)\d{8,10}:)?[\w+/-](?:[\w+/.~%!$*^#-]|==?(?=\.\w)){14,}[\w+/-](?:={1,2}(?![\w=]))?", re.ASCII
)
_SEGMENT = re.compile(r"[A-Za-z0-9]+")
_HEX = re.compile(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PLAIN_FOLDERS = re.compile(r"/*+(?:[a-z][a-z.-]{2,40}/)*+")
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:sk|[rs]k_(?:live|test)|gh[pousr]|github_pat|gl[a-z]{2,4}|hf|gsk|xai|pplx|r8|npm|pypi"
    r"|whsec|shp[a-z]{2}|dop_v1|xox[a-z]|xapp|key|tok|token|secret|pat)[_-](?:[a-z0-9]{1,8}[_-]){0,2}"
    r"(?=[A-Za-z]{0,64}\d)[A-Za-z0-9]{16}|AIza[\w-]{30}|ya29\.[\w-]{16}|dapi[0-9a-f]{32}|^\d{8,10}:[\w-]{35}"
)
_KEY_WORD = r"key|token|(?<!<)secret|passw|credential|login|auth(?!or)"
_NAMED_AS_KEY = re.compile(rf"(?:{_KEY_WORD})[^\n]{{0,24}}$", re.IGNORECASE)
# No lesson needs a UUID, so a word further off is enough: "key:" above it, or "is my key" after it.
_KEY_BEFORE_UUID = re.compile(rf"(?:{_KEY_WORD})[^\n]*+\s*+$", re.IGNORECASE)
_KEY_AFTER_UUID = re.compile(rf"\W{{1,3}}(?:is|was|as) [\w ]{{0,24}}(?:{_KEY_WORD})", re.IGNORECASE)
_NAMED_AS_HASH = re.compile(
    r"sha-?\d|\bsha\b|md5|blake|hash|digest|checksum|commit|fingerprint", re.IGNORECASE
)
# What names a libp2p peer, an IPFS file or a certificate is published on purpose.
_PUBLIC_ID = re.compile(
    r"(?<![\w+-])((?:12D3KooW|16Uiu2HA[a-z]|Qm)[1-9A-HJ-NP-Za-km-z]{44}|(?<=/certhash/)uEi[\w-]{44}"
    r"|(?<=/ip[fn]s/)(?:baf|k51)[a-z0-9]{56,59})(?![\w+=-])"
)
_COMMIT_HASH_CHARS = 40
_CONTEXT_CHARS = 48
_VENDOR_SCAN_CHARS = 300  # Some of the library's patterns backtrack, so they see a bounded text.


def redact_private_keys(text: str) -> str:
    return _PRIVATE_KEY.sub("<private-key>", text) if "PRIVATE KEY" in text else text


def redact_keys(text: str) -> str:
    pieces = _PUBLIC_ID.split(_UUID.sub(_without_uuid_key, text) if text.count("-") >= 4 else text)
    pieces[::2] = (_CANDIDATE.sub(_without_keys, piece) for piece in pieces[::2])
    return "".join(pieces)


def _without_uuid_key(match: re.Match[str]) -> str:
    text, start = match.string, match.start()
    before = _KEY_BEFORE_UUID.search(text, max(0, start - _CONTEXT_CHARS), start)
    return SECRET if before or _KEY_AFTER_UUID.match(text, match.end()) else match[0]


def _without_keys(match: re.Match[str]) -> str:
    candidate = match[0]
    if max(map(len, _SEGMENT.findall(candidate)), default=0) < 9:
        return candidate
    before = match.string[max(0, match.start() - _CONTEXT_CHARS) : match.start()]
    # Base64 holds slashes, so judge a path as a whole before judging its parts.
    folders = _PLAIN_FOLDERS.match(candidate)
    kept = folders[0] if folders and folders[0].strip("/") and not _is_random(folders[0]) else ""
    if _is_random(candidate[len(kept) :]) or kept.endswith("hooks.slack.com/services/"):
        return kept + SECRET
    parts = []
    for part in candidate.split("/"):
        parts.append(SECRET if len(part) >= 16 and _is_key(part, before) else part)
        before = f"{before}{part}/"[-_CONTEXT_CHARS:]
    return "/".join(parts)


def _is_key(word: str, before: str) -> bool:
    head = word[:_VENDOR_SCAN_CHARS]
    if _PREFIXED.search(head) or any(pattern.search(head) for pattern in _vendor_patterns()):
        return True
    return _is_random(word) or any(
        _is_random(segment) or _is_hex_key(segment, before, head) for segment in _SEGMENT.findall(word)
    )


def _is_hex_key(segment: str, before: str, word: str) -> bool:
    """A hash and a hexadecimal key look alike. Only one of a commit's length is presumed to be a hash."""
    if len(segment) < 32 or not _HEX.fullmatch(segment) or segment.isdigit() or len(set(segment)) < 7:
        return False
    if _NAMED_AS_HASH.search(before + word):
        return False
    return len(segment) != _COMMIT_HASH_CHARS or bool(_NAMED_AS_KEY.search(before))


def _is_random(text: str) -> bool:
    """Whether neighbouring characters follow each other as they do in keys, and not as in names."""
    segments = [part for part in _SEGMENT.findall(text) if len(part) < 7 or not _HEX.fullmatch(part)]
    letters = "".join(segments)
    mixed = not (letters.islower() or letters.isupper() or letters.isalpha())
    if len(letters) < (16 if mixed else 20) or len(set(letters)) < 11 or max(map(len, segments)) < 9:
        return False
    pairs = [pair for segment in segments for pair in pairwise(segment)]
    natural = sum(
        (a.isdigit() and b.isdigit()) or ((a + b).lower() in COMMON_PAIRS and (a.isupper() or b.islower()))
        for a, b in pairs
    )
    return natural < 0.52 * len(pairs)


@cache
def _vendor_patterns() -> tuple[re.Pattern[str], ...]:
    """The scanner's patterns alone: its scan functions share global settings and can call vendors' APIs."""
    # Imported on first use, because it takes 0.1 s.
    from detect_secrets.plugins import (
        artifactory,
        aws,
        discord,
        github_token,
        jwt,
        mailchimp,
        npm,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        twilio,
    )

    detectors = (
        artifactory.ArtifactoryDetector,
        aws.AWSKeyDetector,
        discord.DiscordBotTokenDetector,
        github_token.GitHubTokenDetector,
        jwt.JwtTokenDetector,
        mailchimp.MailchimpDetector,
        npm.NpmDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        square_oauth.SquareOAuthDetector,
        stripe.StripeDetector,
        twilio.TwilioKeyDetector,
    )
    return tuple(pattern for detector in detectors for pattern in detector().denylist)
