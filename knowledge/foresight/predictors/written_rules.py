"""Evidence for the rules that a language model writes, and the choice of those that its prompt shows."""

from collections.abc import Iterable, Sequence

from ..history import Turn
from ..rules.peers import PeerRules
from ..rules.rulebook import WRITTEN, OwnVoice, Rulebook, WorldRule, name_checksums
from ..text import checksum, words
from .language_model import Mismatch

_BUDGET_CHARS = 2_000  # About 500 tokens.


def to_show(rulebook: Rulebook, peers: PeerRules, upcoming: Turn) -> list[WorldRule]:
    """Rules with evidence above 0, within the budget: first those that speak of the action, then the best.

    This node's own evidence decides where it has any. Otherwise each seat counts for 1.
    """
    evidence: dict[WorldRule, float] = {
        rule: peers.support(rule) for seat in peers.of_kind(WRITTEN) for rule in seat
    }
    evidence |= {rule: voice.evidence for rule, voice in rulebook.of_kind(WRITTEN).items()}
    shown, room = [], _BUDGET_CHARS
    for rule in sorted(evidence, key=lambda rule: (upcoming.kind not in words(rule.text), -evidence[rule])):
        if evidence[rule] > 0 and len(rule.text) <= room:
            shown.append(rule)
            room -= len(rule.text)
    return shown


def credit(
    rulebook: Rulebook, shown: Sequence[WorldRule], actual: Turn, named: Sequence[str], now: int
) -> None:
    """Each of the n rules behind a prediction that matched gains 1/n."""
    names, seen = name_checksums(named), _word_checksums([actual.action, actual.observation])
    for voice in _voices(rulebook, shown):
        voice.hit(1 / len(shown), now)
        if names and voice.witnesses and names.isdisjoint(voice.witnesses[0]):
            voice.quoted = [word for word in voice.quoted if word not in seen]  # Not peculiar to its source.
        voice.witness(named)


def blame(rulebook: Rulebook, shown: Sequence[WorldRule]) -> None:
    for voice in _voices(rulebook, shown):
        voice.lose(1 / len(shown))


def adopt(rulebook: Rulebook, texts: Iterable[str], sources: Sequence[Mismatch], now: int) -> None:
    """New rules start at 1. Each remembers which of its words it took from the transitions behind it."""
    seen = _word_checksums(text for old in sources for text in (old.action, old.predicted, old.actual))
    names = name_checksums(" ".join(old.action.split()[1:]) for old in sources)
    for text in texts:
        rule = WorldRule(WRITTEN, text=text)
        if voice := rulebook.get(rule):
            voice.evidence = max(1, voice.evidence)
            rulebook.changed.add(rule)
        else:
            quoted = sorted(seen & _word_checksums([text]))
            rulebook.add(rule, OwnVoice(last_hit=now, witnesses=[sorted(names)], quoted=quoted))


def _voices(rulebook: Rulebook, rules: Iterable[WorldRule]) -> Iterable[OwnVoice]:
    for rule in rules:
        rulebook.changed.add(rule)
        yield rulebook.get(rule) or rulebook.add(rule, OwnVoice())


def _word_checksums(texts: Iterable[str]) -> set[int]:
    return {checksum(word) for text in texts for word in words(text)}
