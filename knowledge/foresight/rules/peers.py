"""What other seats say of an environment's rules. The result depends on the set of records, not its order."""

from collections.abc import Iterator, Mapping
from itertools import islice

from .rulebook import RuleVoice, WorldRule

Recency = tuple[int, bytes]  # A record's sequence number and id.

MAX_RULES_PER_KIND = 24  # Of one seat; its best are heard.


class PeerRules:
    def __init__(self) -> None:
        self._latest: dict[
            str, dict[bytes, dict[WorldRule, tuple[Recency, RuleVoice]]]
        ] = {}  # By kind, then seat.
        self._heard: dict[
            str, dict[bytes, Mapping[WorldRule, RuleVoice]]
        ] = {}  # The best of those, once asked for.

    def __bool__(self) -> bool:
        return bool(self._latest)

    def add(self, seat: bytes, recency: Recency, rule: WorldRule, voice: RuleVoice) -> None:
        rules = self._latest.setdefault(rule.kind, {}).setdefault(seat, {})
        if rule not in rules or recency > rules[rule][0]:
            rules[rule] = recency, voice
            self._heard.get(rule.kind, {}).pop(seat, None)

    def clear(self) -> None:
        self._latest.clear()
        self._heard.clear()

    def of_kind(self, kind: str) -> list[Mapping[WorldRule, RuleVoice]]:
        """For each seat, its latest word on each rule."""
        if kind not in self._latest:
            return []
        seats, heard = self._latest[kind], self._heard.setdefault(kind, {})
        for seat in seats.keys() - heard.keys():
            latest = ((rule, voice) for rule, (_, voice) in seats[seat].items())
            best_first = sorted(latest, key=lambda entry: (-entry[1].hits, repr(entry[0])))
            heard[seat] = dict(islice(best_first, MAX_RULES_PER_KIND))
        return [heard[seat] for seat in sorted(heard)]

    def support(self, rule: WorldRule) -> int:
        """The seats whose evidence for the rule is above 0, less those whose evidence is not."""
        return sum(1 if seat[rule].evidence > 0 else -1 for seat in self.of_kind(rule.kind) if rule in seat)

    def __iter__(self) -> Iterator[WorldRule]:
        return iter({rule: None for kind in self._latest for seat in self.of_kind(kind) for rule in seat})
