"""Tells a standing rule from a one-off request or small talk, by its wording alone."""

import re

from ....reading.words import vocabulary
from . import markers

MAX_SPOKEN_CHARS = 450  # A longer message is a brief or a pasted report, where "never" is about its subject.
_MAX_READ_CHARS = 20_000
_MAX_SENTENCE_CHARS = 400
_MAX_RULE_SENTENCES = 4
_MIN_RULE_CHARS = 7
_ENGLISH = vocabulary("the and of to is it that this with for be not")
_PASTED = re.compile(r"```.*?(?:```|\Z)|^(?:>| {4}|\t)[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n+")
_BULLET = re.compile(r"^(?:[-*•]|\d\d?[.)]) +")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_ADDRESSES_THE_TEAM = re.compile(
    r"from now on|going forward|in (?:this|our) (?:repo\w*|project|code ?base)|house rule"
    r"|^(?:\w+[,:] )?we (?:always|never|only|use|don'?t use)\b",
    re.IGNORECASE,
)
_POLITE_ORDER = re.compile(
    r"(?i)(?:can|could|would) you (?:please )?(?:stop|always|never|not)|why (?:did|are) you"
)


def may_state_a_rule(message: str, *, is_reply: bool) -> bool:
    """Whether a model should read it. In doubt, and in any language but English, it should."""
    sentences = [s for s in sentences_in(message) if not markers.GO_AHEAD.fullmatch(s)]
    if any(markers.STANDING.search(_unquoted(sentence)) for sentence in sentences):
        return True
    if not is_reply and len(message) > MAX_SPOKEN_CHARS:
        return not _is_english(sentences) or any(map(_ADDRESSES_THE_TEAM.search, sentences))
    for sentence in sentences:
        is_plain = markers.REQUEST.match(sentence) or (not is_reply and _is_question(sentence))
        if not is_plain or _hints(sentence):
            return True
    return False


def _is_english(sentences: list[str]) -> bool:
    words = " ".join(sentences).lower().split()
    return sum(word in _ENGLISH for word in words) >= len(words) / 25


def rules_in(message: str, *, is_reply: bool) -> list[str]:
    """Each rule that it surely states, with the sentences that give its remedy or reason."""
    sentences = sentences_in(message)
    is_brief = not is_reply and len(message) > MAX_SPOKEN_CHARS
    objects = is_reply and bool(markers.OBJECTION.match(message.strip()))
    said = [_without_objection(sentence) for sentence in sentences]
    if is_brief:
        said = [sentence for sentence in said if len(sentence) <= _MAX_SENTENCE_CHARS]
        return [s for s in said if _ADDRESSES_THE_TEAM.search(s) and markers.STANDING.search(_unquoted(s))]

    rules = []
    for passage in _passages(said):
        if len(passage) > _MAX_RULE_SENTENCES:  # In a long stretch, two hints meet by chance.
            marked = (
                at for at, sentence in enumerate(passage) if markers.STANDING.search(_unquoted(sentence))
            )
            passage = passage[next(marked, len(passage)) :][:_MAX_RULE_SENTENCES]
        # "Don't use npm. This repo is on pnpm." has one hint in each sentence.
        is_rule = any(_is_rule(text, objects, is_reply) for text in (*passage, " ".join(passage)))
        if is_rule and (kept := [sentence for sentence in passage if not _is_reminder(sentence)]):
            rules.append(" ".join(kept))
    return rules


def sentences_in(message: str) -> list[str]:
    prose = _PASTED.sub("", message[:_MAX_READ_CHARS]).replace("’", "'")
    sentences = (" ".join(part.split()) for part in _SENTENCE_END.split(prose))
    return [sentence for sentence in sentences if re.search(r"[^\W\d]", sentence)]


def _passages(sentences: list[str]) -> list[list[str]]:
    """Runs of sentences that belong together, without the requests and pleasantries around them."""
    passages: list[list[str]] = [[]]
    for sentence in sentences:
        if _BULLET.match(sentence) or re.match(r"(?i)(?:and |oh,? )?also\b", sentence):
            passages.append([])
        sentence = _BULLET.sub("", sentence)
        if _is_aside(sentence, is_first=not passages[-1]):
            passages.append([])
        else:
            passages[-1].append(sentence)
    return [passage for passage in passages if passage and not markers.ONE_OFF.search(" ".join(passage))]


def _is_aside(sentence: str, is_first: bool) -> bool:
    if len(sentence) > _MAX_SENTENCE_CHARS or _is_question(sentence) or markers.CHATTER.search(sentence):
        return True
    if markers.STANDING.search(_unquoted(sentence)):
        return False
    if markers.CLEAN_UP.match(sentence) or markers.GO_AHEAD.fullmatch(sentence):
        return True
    # After a rule, "Change api.json and run pnpm gen" is its remedy. Before one, it is the task.
    is_task = is_first and markers.REQUEST.match(sentence) and len(_hints(sentence)) < 2
    return bool(is_task or (markers.ONE_OFF.search(sentence) and not _hints(sentence)))


def _is_reminder(sentence: str) -> bool:
    """It makes a rule of what came before it, and is no part of that rule."""
    return bool(re.fullmatch(r"(?i)(?:please )?remember th(?:at|is)(?: for next time)?\W*", sentence))


def _is_rule(text: str, objects: bool, is_reply: bool) -> bool:
    prose = _unquoted(text)
    if len(text) < _MIN_RULE_CHARS:
        return False
    if markers.STANDING.search(prose):
        return True
    hints = _hints(text)
    if markers.ABOUT_ONE_THING.search(prose) and len(markers.GENERAL.findall(prose)) == 1:
        hints.discard(markers.GENERAL)
    if markers.GENERAL not in hints:
        hints.discard(markers.WE)
    # "No, make it blue, not red" objects and negates, but says nothing that would hold tomorrow.
    count = len(hints) + (objects and bool(hints - {markers.NEGATION}))
    # An opening message is more often a specification: "It must return a list, not a tuple."
    return count >= (2 if is_reply or hints & {markers.OURS, markers.WE} else 3)


def _hints(sentence: str) -> set[re.Pattern[str]]:
    prose = _unquoted(sentence)
    sorts = (markers.NEGATION, markers.OURS, markers.WE, markers.GENERAL, markers.REASON)
    return {sort for sort in sorts if sort.search(prose)}


def _unquoted(sentence: str) -> str:
    """In `Change the label to "Never show again"`, the marker is not the speaker's."""
    return _QUOTED.sub("X", sentence[: 4 * _MAX_SENTENCE_CHARS])


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "吗")) and not _POLITE_ORDER.match(sentence)


def _without_objection(sentence: str) -> str:
    objection = markers.OBJECTION.match(sentence)
    return sentence[objection.end() :] if objection else sentence
