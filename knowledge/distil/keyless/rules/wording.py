"""Tells a standing rule from a one-off request or small talk.

A message is cut into passages, without the requests and pleasantries around them, and a classifier judges
each. It knows only short replies, so an opening message or a long one also needs an explicit marker.
"""

import re

from ....reading.words import vocabulary
from . import markers
from .classifier import rule_score

MAX_SPOKEN_CHARS = 450  # A longer message is a brief or a pasted report, where "never" is about its subject.
_MAX_READ_CHARS = 20_000
_MAX_SENTENCE_CHARS = 400
_MAX_RULE_SENTENCES = 4
_MIN_RULE_CHARS = 7
_DOUBTFUL_SCORE = -200  # Above this, a model should read even what starts as a request.
_ENGLISH = vocabulary("the and of to is it that this with for be not")
_PASTED = re.compile(r"```.*?(?:```|\Z)|^(?:>| {4}|\t)[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n+")
_AFTERTHOUGHT = re.compile(r"(?i),? (?=and (?:btw|fyi|by the way)\b)")  # "Move it left, and btw we never..."
_REFERS_BACK = re.compile(r"(?i)(?:that|it|this|they)\b")
_BULLET = re.compile(r"^(?:[-*•]|\d\d?[.)]) +")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_ADDRESSES_THE_TEAM = re.compile(
    r"from now on|going forward|in (?:this|our) (?:repo\w*|project|code ?base)|house rule"
    r"|^(?:\w+[,:] )?we (?:always|never|only|use|don'?t use)\b",
    re.IGNORECASE,
)
_NEW_SUBJECT = re.compile(r"(?i)(?:oh,? )?(?:(?:and|also|btw|by the way)\b[,:]? )+")
_POLITE_ORDER = re.compile(
    r"(?i)(?:can|could|would) you (?:please )?(?:stop|always|never|not)|why (?:did|are) you"
)


def may_state_a_rule(message: str, *, is_reply: bool) -> bool:
    """Whether a model should read it. In doubt, and in any language but English, it should."""
    sentences = [s for s in sentences_in(message) if not markers.GO_AHEAD.fullmatch(s)]
    if any(map(_is_marked, sentences)):
        return True
    if not is_reply and len(message) > MAX_SPOKEN_CHARS:
        return not _is_english(sentences) or any(map(_ADDRESSES_THE_TEAM.search, sentences))
    for sentence in sentences:
        is_plain = markers.REQUEST.match(sentence) or (not is_reply and _is_question(sentence))
        if not is_plain or _has_a_hint(sentence):
            return True
    return any(rule_score(passage) > _DOUBTFUL_SCORE for passage in candidates_in(message, is_reply=is_reply))


def _is_english(sentences: list[str]) -> bool:
    words = " ".join(sentences).lower().split()
    return sum(word in _ENGLISH for word in words) >= len(words) / 25


def rules_in(message: str, *, is_reply: bool, programs: frozenset[str] = frozenset()) -> list[str]:
    """Each rule that it states, with the sentences that give its remedy or reason."""
    rules = []
    for passage in candidates_in(message, is_reply=is_reply):
        if rule_score(passage, programs) > 0:
            rules.append(" ".join(sentence for sentence in passage if not _is_reminder(sentence)))
    return [rule for rule in rules if len(rule) >= _MIN_RULE_CHARS]


def candidates_in(message: str, *, is_reply: bool) -> list[list[str]]:
    """The passages that the classifier is to judge, each as its sentences."""
    said = [_without_objection(sentence) for sentence in sentences_in(message)]
    # A reply may be long only for the log that is pasted into it.
    if (sum(map(len, said)) if is_reply else len(message)) > MAX_SPOKEN_CHARS:
        said = [sentence for sentence in said if len(sentence) <= _MAX_SENTENCE_CHARS]
        return [[s] for s in said if _ADDRESSES_THE_TEAM.search(s) and _is_marked(s)]

    candidates = []
    for passage in _passages(said):
        if len(passage) > _MAX_RULE_SENTENCES:
            start = next((at for at, sentence in enumerate(passage) if _is_marked(sentence)), len(passage))
            passage = passage[start : start + _MAX_RULE_SENTENCES]
        is_explicit = any(_is_marked(sentence) or markers.OURS.search(sentence) for sentence in passage)
        if passage and (is_reply or is_explicit):
            candidates.append(passage)
    return candidates


def sentences_in(message: str) -> list[str]:
    prose = _PASTED.sub("", message[:_MAX_READ_CHARS]).replace("’", "'")
    sentences = (" ".join(part.split()) for part in _SENTENCE_END.split(_AFTERTHOUGHT.sub("\n", prose)))
    return [sentence for sentence in sentences if re.search(r"[^\W\d]", sentence)]


def _passages(sentences: list[str]) -> list[list[str]]:
    """Runs of sentences that belong together, without the requests and pleasantries around them."""
    passages: list[list[str]] = [[]]
    for sentence in sentences:
        if lead := _BULLET.match(sentence) or _NEW_SUBJECT.match(sentence):
            passages.append([])
            sentence = sentence[lead.end() :]
        if _is_aside(sentence):
            passages.append([])
            continue
        # After a rule, "Change api.json and run pnpm gen" is its remedy. Before one, it is the task,
        # unless the rule rests on it: "Build it with the factory. That's how we do it."
        if len(passages[-1]) == 1 and _is_plain_request(passages[-1][0]) and not _REFERS_BACK.match(sentence):
            passages.append([])
        passages[-1].append(sentence)
    return [passage for passage in passages if passage and not _is_for_once(passage)]


def _is_aside(sentence: str) -> bool:
    if len(sentence) > _MAX_SENTENCE_CHARS or _is_question(sentence):
        return True
    if _is_marked(sentence):
        return False
    if markers.CLEAN_UP.match(sentence):  # Unless the rule follows: "Move it, scripts belong in bin/".
        return not re.search(r"[,;:—–] ?(?:\S+ ){2}", sentence)
    is_for_once = markers.ONE_OFF.search(sentence) and not _has_a_hint(sentence)
    return bool(is_for_once or markers.GO_AHEAD.fullmatch(sentence))


def _is_plain_request(sentence: str) -> bool:
    return bool(markers.REQUEST.match(sentence)) and not _has_a_hint(sentence)


def _is_for_once(passage: list[str]) -> bool:
    return any(map(markers.ONE_OFF.search, passage))


def _is_reminder(sentence: str) -> bool:
    """It makes a rule of what came before it, and is no part of that rule."""
    return bool(re.fullmatch(r"(?i)(?:please )?remember th(?:at|is)(?: for next time)?\W*", sentence))


def _is_marked(sentence: str) -> bool:
    return bool(markers.STANDING.search(_unquoted(sentence)))


def _has_a_hint(sentence: str) -> bool:
    prose = _unquoted(sentence)
    sorts = (markers.STANDING, markers.NEGATION, markers.OURS, markers.WE, markers.GENERAL, markers.REASON)
    return any(sort.search(prose) for sort in sorts)


def _unquoted(sentence: str) -> str:
    """In `Change the label to "Never show again"`, the marker is not the speaker's."""
    return _QUOTED.sub("X", sentence[: 4 * _MAX_SENTENCE_CHARS])


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "吗")) and not _POLITE_ORDER.match(sentence)


def _without_objection(sentence: str) -> str:
    objection = markers.OBJECTION.match(sentence)
    return sentence[objection.end() :] if objection else sentence
