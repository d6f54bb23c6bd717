"""In a sentence about getting in, finds the words that the sentence cannot account for.

A secret can be any word, and be introduced in any way: "the database takes pumpernickel". So this is an
allow-list. A word passes if it is everyday or technical, or if grammar makes it part of a phrase.
"""

import re
from collections.abc import Iterator

from ..language import FUNCTION_WORDS, UNSPACED, vocabulary
from ..privacy.redaction.rules import PASSWORD, STATE
from .words import is_common_word, is_everyday, is_ordinary, is_ordinary_number, is_technical

# Words that are as often about something else: a dictionary's keys, a lexer's tokens, a model's prompt.
_MAY_GET_IN = (
    r"\b(?:secret|token|keys?\b|cred|auth(?:\b|enticat)|prompt|answer|(?:the|my|use|enter) code|sudo|pair\b"
    r"|username|signing|\w{0,2}crypt|vault|log ?(?:in|on)\b)"
)
_SURELY_GETS_IN = (
    r"\b(?:pass(?:word|phrase|code|wd)|pw\b|pins?\b|key(?:pad|store)|sign.?in\b|unlock|unseal|salt|phrase"
    r"|asks\b|door|wi-?fi|vpn|opens? (?:with|the (?:archive|zip|box|safe))|get in\b|prompts you"
    r"|(?:shared|service|admin) account|(?:locked|protected|armed|disarmed) (?:with|by)|protected,|padlock"
    r"|sign\w* (?:\w+ )?with|hmac|snmp|voicemail|pepper|maiden name|security question|first pet"
    r"|the (?:\w+ )?word (?:is|was)\b|(?:admin|root) / |(?:connect|bind|ftp|ssh|log ?in)\w*"
    r" (?:\w+ ){0,2}(?:as|with)\b"
    r"|(?:recovery|secret) answer|get root|login \w+ \w)|pgpass|netrc"
)
GETS_IN = re.compile(f"{_MAY_GET_IN}|{_SURELY_GETS_IN}", re.IGNORECASE)
# This one adds the word for a password in other languages.
_SURELY = re.compile(
    rf"{_SURELY_GETS_IN}|{PASSWORD}|合言葉|暗証|口令|密碼|암호|\b(?:senha|clave|hasło|wachtwoord|kennwort"
    r"|lösenord|salasana|heslo|şifre|parola|adgangskode|jelszó)\b",
    re.IGNORECASE,
)
# A whole word or number, and no piece of a path, a flag, a slot or a name in code.
_WORD = re.compile(
    rf"(?<![^\W{UNSPACED}])(?<![./$<@\\|’-])(?<!\w')[^\W_{UNSPACED}]{{4,}}+(?![_/(=>-]|[.'’]\w)"
)
_DETERMINERS = vocabulary("a an the its their our your my his her each every any no this that per some")
_BEFORE_A_SUBJECT = vocabulary("of for in on from into about or")
_AFTER_A_VALUE = FUNCTION_WORDS | vocabulary("first instead before after again now until unless while")
_OFFERS = re.compile(r"\b(?:with|enter|type|use[sd]?|using|is|it's|try|takes|wants|accepts|answer):? \W?$")
_DEMANDS = re.compile(r"\b(?:takes|wants|accepts) ")  # As in "our Redis wants porcupine".
_DERIVED = re.compile(r"(?:[eo]r|ure|al|ic|ive|ity|less|ful)$")


def unexplained_in(sentence: str) -> Iterator[str]:
    is_sure = bool(_SURELY.search(sentence))
    if not (is_sure or GETS_IN.search(sentence) or _DEMANDS.search(sentence)):
        return
    for found in _WORD.finditer(sentence):
        word = found[0]
        before = sentence[max(0, found.start() - 40) : found.start()].lower()
        after = sentence[found.end() : found.end() + 30]
        if not (is_sure or _OFFERS.search(before)):
            continue
        if word.isdigit():
            if not is_ordinary_number(word) and not re.fullmatch(r"20[1-3]\d", word):
                yield word
        elif word.isalpha() and not (_is_known(word) or _is_in_a_phrase(before.split(), after)):
            yield word


def _is_in_a_phrase(before: list[str], after: str) -> bool:
    """As it is in "the system keychain", "for onboarding" and "use hardware keys"."""
    if not before or before[-1] in _DETERMINERS or before[-1] in _BEFORE_A_SUBJECT:
        return True
    if len(before) > 1 and before[-2] in _DETERMINERS and not GETS_IN.search(" ".join(before[-2:])):
        return before[-1].isalpha() and before[-1] not in FUNCTION_WORDS and before[-1] != "word"
    following = re.match(r" ([a-z]+)", after)
    return following is not None and following[1] not in _AFTER_A_VALUE


def _is_known(word: str) -> bool:
    lower = word.lower()
    if not (word.islower() or word.istitle()):
        return True  # An acronym or a name in code. `looks_made_up` judges those.
    if is_technical(lower) or is_everyday(lower) or _SURELY.fullmatch(lower) or GETS_IN.fullmatch(lower):
        return True
    stem = _DERIVED.sub("", lower)
    if stem != lower and (is_technical(stem) or is_technical(stem + "e")):
        return True
    is_inflected = lower.endswith(("s", "ly")) and is_common_word(lower)
    return is_inflected or (is_ordinary(lower) and bool(STATE.fullmatch(lower)))
