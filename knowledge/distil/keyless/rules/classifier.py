"""A linear classifier of whether a passage states a rule. `scripts/trial rules --write` trains it."""

from pathlib import Path

from ....linear import read_weights, score
from .features import features_of

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


def rule_score(sentences: list[str], programs: frozenset[str] = frozenset()) -> int:
    """In hundredths of the log odds. Above 0, it states a rule."""
    return score(read_weights(WEIGHTS_FILE), features_of(sentences, programs))
