"""The predictor that needs no model.

Each rule that fits the action proposes an observation. A log-linear model over the situation's cues shares
the probability between those proposals and "none of them", and learns from every step.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from heapq import nlargest
from itertools import repeat
from typing import TypeVar

from ..history import Situation, Turn, phrase
from ..rules.peers import PeerRules
from ..rules.recall import from_episode
from ..rules.rulebook import ANY_KIND, OwnVoice, Rulebook, RuleVoice, WorldRule, worth
from ..rules.templates import MAX_SLOTS, Pattern, Tokenised, fill, induce, match
from ..text import normal, tokens
from .cues import read_cues

AnyVoice = TypeVar("AnyVoice", bound=RuleVoice)

FAMILIAR = 10  # Transitions of one kind, after which it no longer borrows the rules for any kind.

# Chosen on part of ALFWorld's training split and on ScienceWorld's training variations.
_RATE = 0.05
_MAX_EFFORT = 10.0  # Keeps the rate from dying away, for environments change.
_FIRST_EFFORT = 0.05
_MIN_GRADIENT = 0.005
_ESTABLISHED, _NEWEST = 10, 3  # Templates that may propose.
_CONNECTIVE_CHARS = 5
_MAX_CUES = 2_000  # Of one rule.
_MAX_TEMPLATE_CHARS = 1_000


@dataclass(frozen=True, slots=True)
class Guess:
    observation: str
    confidence: float
    rules: tuple[WorldRule, ...]  # Those that proposed it.
    supported: bool  # One of them has evidence above 0, and none is outdated.


class Forecast:
    """One situation, seen through the rules. `own` and `peers` are the best guesses of each."""

    def __init__(
        self,
        rulebook: Rulebook,
        peers: PeerRules,
        situation: Situation,
        remembered: Mapping[str, str],
        *,
        familiar: bool,
        templates: bool = True,
    ) -> None:
        self._rulebook, self._peers, self._templates = rulebook, peers, templates
        self._action = Tokenised(situation.next.action)
        self._matches: dict[Pattern, list[str] | None] = {}
        self._kind = kind = situation.next.kind
        self._kinds = (kind,) if familiar or kind == ANY_KIND else (kind, ANY_KIND)
        self._texts: dict[WorldRule, tuple[str, str]] = {}  # Each rule's proposal, and that in normal form.

        own = {rule: voice for kind in self._kinds for rule, voice in self._fitting(rulebook.of_kind(kind))}
        seats = peers.of_kind(kind) or peers.of_kind(ANY_KIND)
        seats = [{rule: voice for rule, voice in self._fitting(seat) if voice.evidence > 0} for seat in seats]
        self._pattern = self._parse(own, seats) or (kind, 0)
        values = match(self._pattern, self._action, wildcards=True) or []
        objects = [phrase(tokens(value)) for value in values[:MAX_SLOTS]]
        self._recalled = {**from_episode(situation, "".join(objects[:1])), **remembered}
        self._cues = read_cues(situation, objects, remembered)

        self._own = self._proposing(own)
        self._chances = self._weigh(self._own)
        self.own = self._best(self._chances, self._own)
        # A seat is one voice: it has the same share of the probability, whatever weights it sends.
        seats = [{rule: voice for rule, voice in seat.items() if self._propose(rule)} for seat in seats]
        pooled: dict[str, float] = {}
        speaking = list(filter(None, seats))
        for seat in speaking:
            for answer, chance in self._weigh(seat).items():
                pooled[answer] = pooled.get(answer, 0) + chance / len(speaking)
        self.peers = self._best(pooled, {rule: None for seat in seats for rule in seat})

    def learn(self, actual: Turn, now: int) -> None:
        for rule, voice in self._own.items():
            answer = self._texts[rule][1]
            self._adjust(voice, (answer == actual.answer) - self._chances[answer])
            if answer != actual.answer:
                voice.miss(self._chances[answer])
            self._rulebook.changed.add(rule)
        if self.peers and self.peers.confidence >= 0.5 and normal(self.peers.observation) != actual.answer:
            self._doubt(self.peers, now)
        for rule in self._explaining(actual):
            voice = self._rulebook.get(rule) or self._rulebook.add(rule, OwnVoice(evidence=0))
            voice.hit(1, now)
            voice.witness(self.named(rule.pattern))
            self._rulebook.changed.add(rule)

    def _doubt(self, guess: Guess, now: int) -> None:
        """A peer's rule that misses here gets this node's voice, which then decides whether it is shown."""
        for rule in guess.rules:
            if rule not in self._own:
                voice = self._rulebook.get(rule) or self._rulebook.add(rule, OwnVoice(2, last_hit=now))
                voice.miss(guess.confidence)
                self._rulebook.changed.add(rule)

    def _explaining(self, actual: Turn) -> Iterable[WorldRule]:
        """The rules, known or new, that give the actual observation."""
        right = {rule: None for rule in self._own if self._texts[rule][1] == actual.answer}
        for kind in self._kinds:
            anything = (kind, None) if kind else (None,)
            for name, text in self._recalled.items():
                if normal(text) == actual.answer:
                    right[WorldRule(kind, anything, recall=name)] = None
            if self._templates and len(actual.observation) <= _MAX_TEMPLATE_CHARS:
                rule = WorldRule(kind, *induce(self._action, actual.observation, fixed=int(kind != ANY_KIND)))
                values = self._match(rule.pattern)
                if kind != self._kind and rule.pattern[0] == self._kind:
                    continue  # It fits only this kind, which has just learned it.
                if values is not None and normal(fill(rule.template, values)) == actual.answer:
                    right[rule] = None
        return right

    def _adjust(self, voice: OwnVoice, gradient: float) -> None:
        """One step of AdaGrad."""
        if abs(gradient) < _MIN_GRADIENT:
            return
        weights, effort = voice.weights, voice.effort
        for cue in self._cues:
            effort[cue] = spent = min(_MAX_EFFORT, effort.get(cue, _FIRST_EFFORT) + gradient * gradient)
            weights[cue] = weights.get(cue, 0) + _RATE * gradient / math.sqrt(spent)
        if len(weights) > _MAX_CUES:
            kept = nlargest(_MAX_CUES // 2, weights, key=lambda cue: abs(weights[cue]))
            voice.weights, voice.effort = ({cue: old[cue] for cue in kept} for old in (weights, effort))

    def _match(self, pattern: Pattern) -> list[str] | None:
        if pattern not in self._matches:
            self._matches[pattern] = match(pattern, self._action)
        return self._matches[pattern]

    def _fitting(self, rules: Mapping[WorldRule, AnyVoice]) -> Iterable[tuple[WorldRule, AnyVoice]]:
        return (entry for entry in rules.items() if self._match(entry[0].pattern) is not None)

    def _parse(
        self, own: Mapping[WorldRule, RuleVoice], seats: Iterable[Mapping[WorldRule, RuleVoice]]
    ) -> Pattern | None:
        """The pattern that tells the action's objects apart: our own once proven, else most seats'."""
        ours = self._slotted(own)
        if max(ours.values(), default=0) < FAMILIAR:
            views = filter(None, (ours, *map(self._slotted, seats)))
            ours = Counter(view.most_common(1)[0][0] for view in views)
        return ours.most_common(1)[0][0] if ours else None

    def _slotted(self, rules: Mapping[WorldRule, RuleVoice]) -> Counter[Pattern]:
        hits: Counter[Pattern] = Counter()
        for rule, voice in rules.items():
            if 0 in rule.pattern and (rule.kind == self._kind or voice.hits > 1):
                hits[rule.pattern] += voice.hits
        return hits

    def named(self, pattern: Pattern = ()) -> list[str]:
        """All after the action's first word, but for short words that join its objects, such as "from"."""
        literals = (part for part in (*self._pattern, *pattern) if isinstance(part, str))
        connectives = {part for part in literals if len(part) <= _CONNECTIVE_CHARS and "." not in part}
        return [token for token in self._action.tokens[1:] if token not in connectives]

    def _proposing(self, rules: Mapping[WorldRule, OwnVoice]) -> dict[WorldRule, OwnVoice]:
        templates = [rule for rule in rules if not rule.recall]
        chosen = [rule for rule in rules if rule.recall]
        chosen += nlargest(_ESTABLISHED, templates, key=lambda rule: worth(rules[rule]))
        chosen += nlargest(_NEWEST, templates, key=lambda rule: rules[rule].last_hit)
        return {rule: rules[rule] for rule in chosen if self._propose(rule)}

    def _propose(self, rule: WorldRule) -> bool:
        if rule not in self._texts:
            values = self._match(rule.pattern) or []
            text = self._recalled.get(rule.recall) if rule.recall else fill(rule.template, values)
            if text is None:
                return False
            self._texts[rule] = text, normal(text)
        return True

    def _weigh(self, voices: Mapping[WorldRule, RuleVoice]) -> dict[str, float]:
        """Each proposal's probability. "None of them" scores 0, and has what is left."""
        scores: dict[str, float] = {}
        for rule, voice in voices.items():
            answer = self._texts[rule][1]
            scores[answer] = scores.get(answer, 0) + sum(map(voice.weights.get, self._cues, repeat(0.0)))
        top = max([0, *scores.values()])
        total = math.exp(-top) + sum(math.exp(score - top) for score in scores.values())
        return {answer: math.exp(score - top) / total for answer, score in scores.items()}

    def _best(self, chances: Mapping[str, float], proposing: Iterable[WorldRule]) -> Guess | None:
        if not chances:
            return None
        answer = max(chances, key=chances.__getitem__)
        rules = tuple(rule for rule in proposing if self._texts[rule][1] == answer)
        supported = any(map(self._has_evidence, rules)) and not any(map(self._is_outdated, rules))
        return Guess(self._texts[rules[0]][0], chances[answer], rules, supported)

    def _is_outdated(self, rule: WorldRule) -> bool:
        """Old transitions go on saying what such a template said, and must not bring it back."""
        voice = self._rulebook.get(rule)
        return voice is not None and not rule.recall and voice.evidence == 0 and voice.hits >= FAMILIAR

    def _has_evidence(self, rule: WorldRule) -> bool:
        voice = self._rulebook.get(rule)
        return voice.evidence > 0 if voice else self._peers.support(rule) > 0
