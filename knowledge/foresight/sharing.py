"""Rules as the payloads of records: which are due, how they are written, and how a peer's is read."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise
from typing import Any

from .predictors.cues import is_private
from .predictors.language_model import is_rule_text
from .rules.peers import PeerRules
from .rules.recall import FROM_EPISODE
from .rules.rulebook import ANY_KIND, WRITTEN, OwnVoice, Rulebook, RuleVoice, WorldRule
from .rules.templates import MAX_PATTERN_PARTS, MAX_SLOTS, Pattern, Template, describe

MAX_NAME_BYTES = 100  # In hexadecimal, they name the environment's file.
MAX_PER_HOUR = 60  # Records for one environment.
MIN_SECONDS = 600  # Between two records of one rule.

_VERSION = 1  # Of the cues and recalls. Another version's weights would mean something else.
_UNIT = 1_000  # Evidence and weights travel as thousandths.
_MAX_VALUE = 20 * _UNIT
_MAX_WEIGHTS = 256
_MAX_TEMPLATE_CHARS = 200
_MAX_WORD_CHARS = 40


@dataclass(frozen=True, slots=True)
class SharedRule:
    """Its key is (environment, rule)."""

    environment: str
    rule: WorldRule
    voice: RuleVoice


def is_name(environment: str) -> bool:
    return environment.isprintable() and 0 < len(environment.encode()) <= MAX_NAME_BYTES


def due(
    environment: str, rulebook: Rulebook, peers: PeerRules, now: int, scrub: Callable[[str], str]
) -> Iterator[tuple[WorldRule, dict[str, Any]]]:
    """Rules that are new, have lost or regained their evidence, or have doubled their hits; best first."""
    room = MAX_PER_HOUR - sum(
        abs(now - voice.published[2]) < 3_600 for _, voice in rulebook if voice.published
    )
    waiting = [(rule, voice) for rule, voice in rulebook if _has_news(voice, peers.support(rule) > 0, now)]
    for rule, voice in sorted(waiting, key=lambda entry: (entry[1].evidence > 0, -entry[1].hits)):
        if room <= 0:
            return
        if read_rule(payload := _payload(environment, rule, voice)) and _is_clean(environment, rule, scrub):
            room -= 1
            yield rule, payload


def mark_published(rulebook: Rulebook, rule: WorldRule, now: int) -> None:
    if voice := rulebook.get(rule):
        voice.published = [voice.evidence > 0, voice.hits, now]
        rulebook.changed.add(rule)


def read_rule(payload: Mapping[str, Any] | None) -> SharedRule | None:
    """None for a payload that is void. Fields that a later version adds are ignored."""
    match payload:
        case {
            "version": int(version),
            "environment": str(environment),
            "rule": dict(content),
            "evidence": int(evidence),
            "hits": int(hits),
            "cues": list(cues),
            "weights": list(weights),
        } if version == _VERSION and is_name(environment) and len(cues) == len(weights) <= _MAX_WEIGHTS:
            pass
        case _:
            return None
    rule = _read_content(content)
    if not (
        rule
        and all(type(number) is int for number in (evidence, hits, *cues, *weights))
        and all(abs(number) <= _MAX_VALUE for number in (evidence, *weights))
        and hits >= 0
    ):
        return None
    scaled = {cue: weight / _UNIT for cue, weight in zip(cues, weights, strict=True)}
    return SharedRule(environment, rule, RuleVoice(evidence / _UNIT, hits, scaled))


def _has_news(voice: OwnVoice, held_by_peers: bool, now: int) -> bool:
    if not voice.published:
        return voice.is_general if voice.evidence > 0 else held_by_peers
    held, hits, when = voice.published
    return abs(now - when) >= MIN_SECONDS and (held != (voice.evidence > 0) or voice.hits > 2 * hits)


def _payload(environment: str, rule: WorldRule, voice: OwnVoice) -> dict[str, Any]:
    general = (cue for cue in voice.weights if not is_private(cue))
    cues = sorted(nlargest(_MAX_WEIGHTS, general, key=lambda cue: abs(voice.weights[cue])))
    content: dict[str, Any] = {"text": rule.text}
    if not rule.text:
        outcome = {"recall": rule.recall} if rule.recall else {"template": list(rule.template)}
        content = {"kind": rule.kind, "pattern": list(rule.pattern), **outcome}
    return {
        "version": _VERSION,
        "environment": environment,
        "rule": content,
        "evidence": math.ceil(voice.evidence * _UNIT),
        "hits": voice.hits,
        "cues": cues,
        "weights": [max(-_MAX_VALUE, min(_MAX_VALUE, round(voice.weights[cue] * _UNIT))) for cue in cues],
    }


def _is_clean(environment: str, rule: WorldRule, scrub: Callable[[str], str]) -> bool:
    """A rule that scrubbing would change stays here: with <secret> in it, it would predict nothing."""
    # Tokens are joined both ways, because a key, or a name in an unspaced script, is cut into several.
    forms = (describe(rule.pattern, " "), describe(rule.pattern, ""), describe(rule.template, "").strip())
    return all(scrub(text) == text for text in (environment, rule.text, *forms))


def _read_content(content: Mapping[str, Any]) -> WorldRule | None:
    match content:
        case {"text": str(text)}:
            return WorldRule(WRITTEN, text=text) if is_rule_text(text) else None
        case {"kind": str(kind), "pattern": list(pattern)} if _is_pattern(kind, tuple(pattern)):
            pass
        case _:
            return None
    match content:
        case {"recall": str(recall)} if recall in FROM_EPISODE:
            return WorldRule(kind, tuple(pattern), recall=recall)
        case {"template": list(template)} if _is_template(tuple(template), tuple(pattern)):
            return WorldRule(kind, tuple(pattern), tuple(template))
    return None


def _is_pattern(kind: str, pattern: Pattern) -> bool:
    if not 0 < len(pattern) <= MAX_PATTERN_PARTS or kind not in (ANY_KIND, pattern[0]):
        return False
    slots = [part for part in pattern if part is not None and type(part) is not str]
    return (
        all(type(slot) is int for slot in slots)
        and slots == list(range(MAX_SLOTS))[: len(slots)]
        and all(
            0 < len(part) <= _MAX_WORD_CHARS and part.isprintable() for part in pattern if type(part) is str
        )
        and all(str in (type(left), type(right)) for left, right in pairwise(pattern))
    )


def _is_template(template: Template, pattern: Pattern) -> bool:
    if len(template) > MAX_PATTERN_PARTS:
        return False
    text = "".join(part for part in template if type(part) is str)
    return (
        all(type(part) is str or (type(part) is int and part in pattern) for part in template)
        and len(text) <= _MAX_TEMPLATE_CHARS
        and text.strip("\r\n").isprintable()  # One line: a message, not the contents of something.
    )
