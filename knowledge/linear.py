"""A linear classifier over named features. Its weights are package data, which a trial trains."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import repeat
from pathlib import Path

BIAS = "bias"  # Trained so that a score of 0 is the threshold.


def score(weights: Mapping[str, int], features: Iterable[str], strength: float = 1) -> int:
    """In hundredths of the log odds. `strength` is what each feature counts for."""
    return weights[BIAS] + round(strength * sum(map(weights.get, features, repeat(0))))


@cache
def read_weights(file: Path) -> Mapping[str, int]:
    weights: dict[str, int] = json.loads(file.read_text("utf-8"))
    return weights
