"""A bounded memory of weights and tallies, each under a hash of what it is about."""

import math
from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b

MAX_FACTS = 50_000
_INERTIA = 0.3  # Keeps the first sighting of a fact from taking a whole step.
_MAX_EFFORT = 25.0  # So that a weight with a long past still follows a change.
_FADING = 0.95
_MAX_TALLIED = 5

Fact = dict[str, float]  # A weight with its summed squared gradients, or a tally of texts.
Features = dict[int, float]


def key_of(*parts: object) -> int:
    """Commands are kept only as these hashes."""
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=8).digest(), signed=True)


class Facts:
    def __init__(self, known: Iterable[tuple[int, Fact]] = ()) -> None:
        self.known = dict(known)  # The latest to change goes last, and the first is forgotten first.
        self.changed: dict[int, None] = {}  # Since the last save, in order; forgotten ones too.

    def chance(self, features: Features) -> float:
        odds = sum(self.known[key]["weight"] * value for key, value in features.items() if key in self.known)
        return 1 / (1 + math.exp(-max(-30, odds)))

    def train(self, features: Features, happened: bool, rate: float) -> None:
        """One step of logistic regression, with AdaGrad."""
        surprise = happened - self.chance(features)
        for key, value in features.items():
            fact, gradient = self._changing(key), surprise * value
            fact["effort"] = min(_MAX_EFFORT, fact.get("effort", _INERTIA) + gradient**2)
            fact["weight"] = fact.get("weight", 0) + rate * gradient / math.sqrt(fact["effort"])

    def tally(self, key: int) -> Mapping[str, float]:
        return self.known.get(key, {})

    def count(self, key: int, text: str) -> None:
        tally = self._changing(key)
        for other in tally:
            tally[other] *= _FADING
        if text not in tally and len(tally) >= _MAX_TALLIED:
            del tally[min(tally, key=tally.__getitem__)]
        tally[text] = tally.get(text, 0) + 1

    def forget(self, is_unwanted: Callable[[str], bool]) -> None:
        """Drops such texts from every tally."""
        for key, fact in self.known.items():
            for text in [] if "weight" in fact else list(filter(is_unwanted, fact)):
                del fact[text]
                self.changed[key] = None

    def _changing(self, key: int) -> Fact:
        fact = self.known[key] = self.known.pop(key, {})
        self.changed[key] = self.changed.pop(key, None)
        if len(self.known) > MAX_FACTS:
            oldest = next(iter(self.known))
            del self.known[oldest]
            self.changed[oldest] = None
        return fact
