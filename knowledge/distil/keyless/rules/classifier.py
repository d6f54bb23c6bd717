"""A linear classifier of whether a passage states a rule. `scripts/trial rules --write` trains it."""

import json
from functools import cache
from pathlib import Path

from .features import features_of

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
BIAS = "bias"  # Trained so that a score of 0 is the threshold.


def rule_score(sentences: list[str], programs: frozenset[str] = frozenset()) -> int:
    """In hundredths of the log odds. Above 0, it states a rule."""
    weights = _weights()
    return weights[BIAS] + sum(weights.get(feature, 0) for feature in features_of(sentences, programs))


@cache
def _weights() -> dict[str, int]:
    weights: dict[str, int] = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return weights
