"""Learns from finished runs how likely a command is to fail, given how its like has fared in this one.

A logistic model weighs facts such as "`python -m pytest`, not yet tried in this conversation" and "a program
that has just failed twice with nothing changed". Tallies say which error followed, and what worked then.
Weights are shared between a node's repositories, as much of what fails is the machine's doing. Tallies hold
text, and never cross from one repository to another.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from ...reading.words import code
from ..predictors.gate import Gate
from .conversation import Conversation
from .remedies import Result, remedies
from .shapes import Line, Shape

MAX_FACTS = 50_000
# The gate keeps a wide margin: asked for this, it has let through warnings of which 85% or more were right.
_GATE_PRECISION = 0.72
_RATE = 0.25
_INERTIA = 0.3  # Keeps the first sighting of a fact from taking a whole step.
_MAX_EFFORT = 25.0  # So that a fact with a long past still follows a change.
_FADING = 0.95
_MAX_TALLIED = 4
# Of each level in which error to name. A `cd` runs first, and `python` alone could fail with anything.
_SAY = {"folder": 3, "program": 0.3}

Fact = dict[str, float]  # A weight with its summed squared gradients, or a tally of texts.


@dataclass(frozen=True, slots=True)
class Forecast:
    chance: float
    error: str  # What its like has failed with here. Empty if nothing has.
    remedy: str
    shown: bool

    def __str__(self) -> str:
        text = f"This command will probably fail here. Commands like it failed with {code(self.error)}."
        return f"{text} What worked then: {self.remedy}." if self.remedy else text


class Forecaster:
    def __init__(self, facts: Iterable[tuple[int, Fact]] = (), gate: Gate | None = None) -> None:
        self.facts = dict(facts)  # The latest to change goes last.
        self.gate = gate or Gate()
        self.changed: dict[int, None] = {}  # Since the last save, in order; removed ones too.

    def forecast(self, repository: str, conversation: Conversation, line: Line) -> Forecast:
        chance = self._chance(_features(repository, conversation, line))
        error = self._likeliest_error(repository, conversation, line) if chance >= 0.5 else ""
        tally = self.facts.get(_key(repository, "remedy", error, line.lead), {})
        remedy = max(tally, key=tally.__getitem__, default="")
        shown = bool(error) and self.gate.passes(chance, _GATE_PRECISION)
        return Forecast(chance, error, remedy if tally.get(remedy, 0) >= 1 else "", shown)

    def learn(
        self,
        repository: str,
        conversation: Conversation,
        results: Sequence[Result],
        scrub: Callable[[str], str],
    ) -> None:
        """From the first of `results`. The rest are what came next."""
        line, error = results[0]
        features = _features(repository, conversation, line)
        chance = self._chance(features)
        self.gate.note(chance, bool(error))
        for key, value in features.items():
            fact, gradient = self._changing(key), (bool(error) - chance) * value
            fact["effort"] = min(_MAX_EFFORT, fact.get("effort", _INERTIA) + gradient**2)
            fact["weight"] = fact.get("weight", 0) + _RATE * gradient / math.sqrt(fact["effort"])
        kept = error and scrub(error)
        for shape, its_error in line.blame(error).items():
            key = _errors_key(repository, conversation, shape)
            if shape.level != "line" and (its_error or key in self.facts):
                self._count(key, its_error and kept, 1)
        for remedy, worth in remedies(results[0], results[1:]) if error else ():
            if scrub(remedy) == remedy:  # With <secret> in it, it could not be followed.
                self._count(_key(repository, "remedy", kept, line.lead), remedy, worth)
        while len(self.facts) > MAX_FACTS:
            oldest = next(iter(self.facts))
            del self.facts[oldest]
            self.changed[oldest] = None

    def _chance(self, features: dict[int, float]) -> float:
        odds = sum(self.facts[key]["weight"] * value for key, value in features.items() if key in self.facts)
        return 1 / (1 + math.exp(-max(-30, odds)))

    def _likeliest_error(self, repository: str, conversation: Conversation, line: Line) -> str:
        votes: dict[str, float] = defaultdict(float)
        for shape in line.shapes:
            say = _SAY.get(shape.level.rpartition(" ")[2], 1)
            has_changed = "changed" in conversation.standing(shape)
            votes[conversation.error(shape)] += say * (0.15 if has_changed else 0.4)
            tally = self.facts.get(_errors_key(repository, conversation, shape), {})
            for error, count in tally.items():
                votes[error] += say * count / (sum(tally.values()) + 1)
        votes.pop("", None)
        return max(votes, key=votes.__getitem__, default="")

    def _count(self, key: int, text: str, worth: float) -> None:
        tally = self._changing(key)
        for other in tally:
            tally[other] *= _FADING
        if text not in tally and len(tally) >= _MAX_TALLIED:
            del tally[min(tally, key=tally.__getitem__)]
        tally[text] = tally.get(text, 0) + worth

    def _changing(self, key: int) -> Fact:
        fact = self.facts[key] = self.facts.pop(key, {})
        self.changed[key] = self.changed.pop(key, None)
        return fact


def _features(repository: str, conversation: Conversation, line: Line) -> dict[int, float]:
    features = {_key("always"): 1.0, _key("after", conversation.last, line.acts, line.changes): 1.0}
    if line.acts:
        features[_key("after error", conversation.last_error, line.changes)] = 1
    for shape in line.shapes:
        standing = conversation.standing(shape)
        features[_key("level", shape.level, standing)] = 1
        if shape.level == "line":  # Whole lines seldom come back in another run.
            continue
        features[_key("shape", *shape, standing)] = 1
        features[_key(repository, "shape", *shape)] = 0.5
        if error := conversation.error(shape):
            features[_key("error", shape.level, error, standing.partition(" ")[2])] = 1
    return features


def _errors_key(repository: str, conversation: Conversation, shape: Shape) -> int:
    """One error often follows another: a module is installed, and then the next is missing."""
    standing = conversation.standing(shape)
    is_fresh = standing == "new" or "changed" in standing
    return _key(repository, "errors", *shape, is_fresh, conversation.error(shape))


def _key(*parts: object) -> int:
    """Commands are kept only as these hashes."""
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=8).digest(), signed=True)
