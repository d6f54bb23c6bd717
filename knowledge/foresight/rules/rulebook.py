"""A rule, one seat's experience of it, and the rules that this node keeps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text import checksum, words
from .recall import FROM_EPISODE, FROM_MEMORY
from .templates import Pattern, Template, describe

ANY_KIND = ""  # Rules for actions of a kind that has been met too seldom to have its own.
WRITTEN = "\n"  # Rules that a language model wrote. No action's first word is this.

WITNESSES = 3
_MAX_EVIDENCE = 5  # So that a rule with a long past still goes after about five misses.
_DOUBT = 0.25
_RECALLS = FROM_EPISODE | FROM_MEMORY


class WorldRule(NamedTuple):
    """An action that fits `pattern` gives `template`, or what `recall` names. A written rule has `text`."""

    kind: str
    pattern: Pattern = ()
    template: Template = ()
    recall: str = ""
    text: str = ""

    def __str__(self) -> str:
        if self.text:
            return self.text
        return f"{describe(self.pattern, ' ')} → {_RECALLS.get(self.recall) or describe(self.template, '')}"


@dataclass(slots=True)
class RuleVoice:
    """One seat's experience of a rule. A rule is shown only while its evidence is above 0."""

    evidence: float = 1
    hits: int = 0
    weights: dict[int, float] = field(default_factory=dict)  # How much each cue speaks for the rule.


@dataclass(slots=True)
class OwnVoice(RuleVoice):
    last_hit: int = 0  # The environment's count of transitions at the time.
    doubted: bool = False  # It missed when it was thought likely, and has not been right since.
    effort: dict[int, float] = field(default_factory=dict)  # Each cue's summed squared gradients.
    witnesses: list[list[int]] = field(default_factory=list)  # Checksums of the words that each named.
    quoted: list[int] = field(default_factory=list)  # Words that a written rule took from its transitions.
    published: list[int] = field(default_factory=list)  # Its evidence, hits and time when last published.

    def hit(self, gain: float, now: int) -> None:
        self.evidence = min(_MAX_EVIDENCE, self.evidence + gain)
        self.hits, self.last_hit, self.doubted = self.hits + 1, now, False

    def miss(self, confidence: float) -> None:
        """An outdated rule soon stops being the prediction, so once doubted it loses anyway."""
        self.doubted |= confidence >= 0.5
        self.lose(max(confidence, _DOUBT) * self.doubted)

    def lose(self, amount: float) -> None:
        left = self.evidence - amount
        self.evidence = left if left > 1e-6 else 0  # Thirds do not add up exactly.

    def witness(self, named: Iterable[str]) -> None:
        """Counts a hit towards sharing, if its action names nothing that an earlier witness named."""
        if len(self.witnesses) >= WITNESSES:
            return
        names = name_checksums(named)
        if names and all(names.isdisjoint(earlier) for earlier in self.witnesses):
            self.witnesses.append(sorted(names))

    @property
    def is_general(self) -> bool:
        """One file printed again and again is not: the actions that print it all name it."""
        return len(self.witnesses) >= WITNESSES and not self.quoted


def name_checksums(texts: Iterable[str]) -> set[int]:
    return {checksum(word) for text in texts for word in words(text) if not word.isdigit()}


class Rulebook:
    """This node's rules, by kind of action, within a fixed number."""

    MAX_PER_KIND = 96
    MAX_RULES = 4_000

    def __init__(self) -> None:
        self._kinds: dict[str, dict[WorldRule, OwnVoice]] = {}
        self._size = 0
        self.changed: set[WorldRule] = set()  # Since the last save; removed ones too.

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[tuple[WorldRule, OwnVoice]]:
        return (entry for rules in self._kinds.values() for entry in rules.items())

    def of_kind(self, kind: str) -> dict[WorldRule, OwnVoice]:
        return self._kinds.get(kind, {})

    def get(self, rule: WorldRule) -> OwnVoice | None:
        return self.of_kind(rule.kind).get(rule)

    def add(self, rule: WorldRule, voice: OwnVoice) -> OwnVoice:
        if len(self.of_kind(rule.kind)) >= self.MAX_PER_KIND:
            self.drop_weakest(1, rule.kind)
        if self._size >= self.MAX_RULES:
            self.drop_weakest(self.MAX_RULES // 20)
        self._kinds.setdefault(rule.kind, {})[rule] = voice
        self._size += 1
        self.changed.add(rule)
        return voice

    def drop_weakest(self, count: int, kind: str | None = None) -> None:
        among = self if kind is None else self.of_kind(kind).items()
        for rule, _ in sorted(among, key=lambda entry: worth(entry[1]))[:count]:
            del self._kinds[rule.kind][rule]
            if not self._kinds[rule.kind]:
                del self._kinds[rule.kind]
            self._size -= 1
            self.changed.add(rule)


def worth(voice: OwnVoice) -> int:
    """Each doubling of its hits keeps a rule as long as having been right 1,000 transitions later would."""
    return voice.last_hit + 1_000 * voice.hits.bit_length()
