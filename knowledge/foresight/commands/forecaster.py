"""Learns from finished runs how likely a command is to fail, given how its like has fared in this one.

One logistic model says whether it will fail, from facts such as "`python -m pytest`, not yet tried in this
conversation". A second says with which error, among those that its like has met. A warning needs both.

Weights are shared between a node's repositories, as much of what fails is the machine's doing. Tallies of
errors and remedies hold text, and never cross from one repository to another.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...reading.words import code
from ..predictors.gate import Gate
from .conversation import Conversation
from .facts import Facts, Features, key_of
from .remedies import Result, remedies
from .shapes import Line, Shape

# The gate keeps a wide margin: asked for this, it has let through warnings of which 85% or more were right.
_GATE_PRECISION = 0.72
_LEAST_FOR_AN_ERROR = 0.3  # That it will fail somehow is no use to hear.
_FAILURE_RATE, _ERROR_RATE = 0.25, 0.4


@dataclass(frozen=True, slots=True)
class Forecast:
    chance: float
    error: str = ""  # Empty unless it is sure enough to warn.
    remedy: str = ""

    @property
    def shown(self) -> bool:
        return bool(self.error)

    def __str__(self) -> str:
        text = f"This command will probably fail here. Commands like it failed with {code(self.error)}."
        return f"{text} What worked then: {self.remedy}." if self.remedy else text


class Forecaster:
    def __init__(self, facts: Facts | None = None, gate: Gate | None = None) -> None:
        self.facts, self.gate = facts or Facts(), gate or Gate()

    def forecast(self, repository: str, conversation: Conversation, line: Line) -> Forecast:
        chance = self.facts.chance(_signs_of_failure(repository, conversation, line))
        if not self.gate.passes(chance, _GATE_PRECISION):
            return Forecast(chance)
        candidates = self._possible_errors(repository, conversation, line)
        ranked = ((self.facts.chance(signs), error) for error, signs in candidates.items())
        certainty, error = max(ranked, default=(0, ""))
        if certainty < _LEAST_FOR_AN_ERROR:
            return Forecast(chance)
        tally = self.facts.tally(key_of(repository, "remedy", error, line.lead))
        return Forecast(chance, error, max(tally, key=tally.__getitem__, default=""))

    def learn(
        self,
        repository: str,
        conversation: Conversation,
        results: Sequence[Result],
        scrub: Callable[[str], str],
    ) -> None:
        """From the first of `results`. The rest are what came next."""
        line, error, _ = results[0]
        signs = _signs_of_failure(repository, conversation, line)
        self.gate.note(self.facts.chance(signs), bool(error))
        self.facts.train(signs, bool(error), _FAILURE_RATE)
        kept = error and scrub(error)
        if error:
            for candidate, signs in self._possible_errors(repository, conversation, line).items():
                self.facts.train(signs, candidate in (error, kept), _ERROR_RATE)
            for remedy in remedies(results[0], results[1:]):
                if scrub(remedy) == remedy:  # With <secret> in it, it could not be followed.
                    self.facts.count(key_of(repository, "remedy", kept, line.lead), remedy)
        for shape, its_error in line.blame(error).items():
            if shape.level != "line":
                self.facts.count(_errors_key(repository, conversation, shape), its_error and kept)

    def _possible_errors(
        self, repository: str, conversation: Conversation, line: Line
    ) -> dict[str, Features]:
        found: dict[str, Features] = defaultdict(dict)
        for shape in line.shapes:
            found[conversation.error(shape)][key_of("again", shape.level, conversation.standing(shape))] = 1
            tally = self.facts.tally(_errors_key(repository, conversation, shape))
            for error, count in tally.items():
                found[error][key_of("before", shape.level)] = 3 * count / (sum(tally.values()) + 1)
        found.pop("", None)
        for error, signs in found.items():
            past = conversation.past_of(error)
            for about in (("past", past), ("its past", error, past), ("its lead", error, line.lead)):
                signs[key_of(*about)] = 1
        return found


def _signs_of_failure(repository: str, conversation: Conversation, line: Line) -> Features:
    features = {key_of("always"): 1.0, key_of("after", conversation.last, line.acts, line.changes): 1.0}
    if line.acts:
        features[key_of("after error", conversation.last_error, line.changes)] = 1
    for shape in line.shapes:
        standing = conversation.standing(shape)
        features[key_of("level", shape.level, standing)] = 1
        if shape.level == "line":  # Whole lines seldom come back in another run.
            continue
        features[key_of("shape", *shape, standing)] = 1
        features[key_of(repository, "shape", *shape)] = 0.5
        if error := conversation.error(shape):
            features[key_of("error", shape.level, error, standing.partition(" ")[2])] = 1
    return features


def _errors_key(repository: str, conversation: Conversation, shape: Shape) -> int:
    """One error often follows another: a module is installed, and then the next is missing."""
    standing = conversation.standing(shape)
    return key_of(
        repository, "errors", *shape, standing.lstrip("+-=") or standing[-1], conversation.error(shape)
    )
