"""What the sentences around a token say of it: whether a teammate stated it, or it may be private."""

import re

from .handed import handed_over_in
from .record import Record
from .words import looks_made_up

_GETS_IN = re.compile(
    r"\b(?:secret|token|key(?:s?\b|pad|store)|cred|auth(?:\b|enticat)|prompt|answer|sudo|pair\b|username"
    r"|(?:the|my|use|enter) code|sign(?:ing|.?in\b)|\w{0,2}crypt|vault|log ?(?:in|on)\b|pw\b|pins?\b|unlock"
    r"|pass(?:word|phrase|code|wd)|unseal|salt|pepper|phrase|asks\b|door|wi-?fi|vpn|get in\b|hmac|snmp"
    r"|maiden name|(?:opens?|locked|protected|armed|connect|sign\w*) (?:\w+ )?(?:with|as)\b|opens? the"
    r"|(?:shared|service|admin) account)|pgpass|netrc",
    re.IGNORECASE,
)
_KEEPS_OUT = re.compile(r"(?i)denied|refused|forbidden|unauthori|\b40[13]\b|\b(?:locked|sealed|expired)\b")
_ERROR_CHARS = 500
_SPEAKS_OF_SOMEBODY = re.compile(
    r"\b(?:s?he\b|his\b|her\b|him\b|my\b|born|birth|lives? (?:at|on)|home\b|salary|paid|patient|customer"
    r"|client|employee|account|ask\b|ping|tell|check with|contact|call\b|phone|e-?mail|approv|review|assign"
    r"|sign.?off|owns|leave\b|send\b|cc\b)",
    re.IGNORECASE,
)
# Each of a run's many sentences is a chance of a false alarm. But in one about getting in, a doubt is enough.
_MARGIN = 150
_SURE = 220
_BEFORE_AILMENT = re.compile(
    r"\b(?:patient|diagnos|prescri|allerg|suffer|treated|sick|medicat)[^.]{0,30}$", re.I
)
_BEFORE_EXAMPLE = re.compile(r"\b(?:like|e\.g\.,?|such as|for example,?|as in|say|so|as|not|never) \S{0,20}$")
_BEFORE_OFFER = re.compile(r"\b(?:use|with|enter|type|put in|try|pass|give it|it'?s) [`\"']?$", re.IGNORECASE)
_AFTER_OFFER = re.compile(r"[`\"']?(?: (?:for|as|when|on|at|to|there|instead)\b|[.,]|$)")


def hands_over_a_value(text: str) -> bool:
    """For text with no run. A team's code names read as passwords do, so a plain word needs some sign."""
    if _GETS_IN.search(text) or _SPEAKS_OF_SOMEBODY.search(text):
        return any(handed_over_in(text))
    is_odd = any(looks_made_up(word) or not word.islower() for word in handed_over_in(text))
    return is_odd or any(handed_over_in(text, _SURE))


def speaks_of_access(record: Record) -> bool:
    """Whether a person or the agent does, or the end of an output, where its error would be."""
    texts = [record.said, *(text for act in record.acts for text in (act.typed, act.shown[-_ERROR_CHARS:]))]
    return any(_GETS_IN.search(text) or _KEEPS_OUT.search(text) for text in texts)


class Context:
    def __init__(self, record: Record, is_rule: bool) -> None:
        self._record, self._is_rule = record, is_rule

    def is_stated(self, token: str) -> bool:
        """Whether a teammate typed it in a rule, with nothing secret or personal around it."""
        return self._is_rule and bool(self._sentences_with(token)) and not self.is_delicate(token)

    def is_delicate(self, token: str) -> bool:
        """Whether its sentence is about getting in or, for a name or a number, about somebody."""
        lines = [f"{before[-40:]} {after}" for before, after in self._record.sightings(token)[:5]]
        around = "\n".join(self._sentences_with(token) or lines).replace(token, " ")
        could_be_personal = token.istitle() or bool(re.search(r"\d{3}", token))
        is_personal = could_be_personal and _SPEAKS_OF_SOMEBODY.search(around)
        return bool(_GETS_IN.search(around) or is_personal) or self.is_handed_over(token)

    def is_handed_over(self, word: str) -> bool:
        """As in "the phone word is still marmalade", whether a person or the agent says it."""
        for before, after in self._record.sightings(word)[:5]:
            sentence = before.rpartition(". ")[2] + word + after.partition(". ")[0]
            if word in handed_over_in(sentence, -_MARGIN if _GETS_IN.search(sentence) else _MARGIN):
                return True
        return False

    def is_medical(self, token: str) -> bool:
        sightings = self._record.sightings(token)[:5]
        return any(_BEFORE_AILMENT.search(before) for before, _ in sightings)

    def is_an_example(self, token: str) -> bool:
        """As in "branches look like feat/OPS-4412"."""
        sightings = self._record.sightings(token)
        return self.is_stated(token) and any(_BEFORE_EXAMPLE.search(before) for before, _ in sightings)

    def is_offered(self, token: str) -> bool:
        """As in "use marigold for the staging box"."""
        around = (sentence.partition(token) for sentence in self._sentences_with(token))
        return any(_BEFORE_OFFER.search(before) and _AFTER_OFFER.match(after) for before, _, after in around)

    def _sentences_with(self, token: str) -> list[str]:
        """Of those that a person typed."""
        whole = re.compile(rf"(?<!\w){re.escape(token)}(?!\w)")
        return [each for each in self._record.sentences if token in each and whole.search(each)]
