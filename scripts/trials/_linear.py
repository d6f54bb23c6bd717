"""Trains the weights that `knowledge/linear.py` reads."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from fedke.knowledge.linear import BIAS

_MIN_EXAMPLES = 2  # A feature of one example alone is that example's subject.


class Example(NamedTuple):
    features: set[str]
    label: bool
    strength: float = 1


def fit(examples: list[Example], penalty: float, scales: Mapping[str, int], least: int = 1) -> dict[str, int]:
    """A feature with a scale above 1 is penalised less. Weights smaller than `least` are left out."""
    counts = Counter(feature for example in examples for feature in example.features)
    rows = []
    for features, _, strength in examples:
        common = [name for name in features if counts[name] >= _MIN_EXAMPLES]
        rows.append({name: strength * scales.get(name, 1) for name in common})
    columns = DictVectorizer()
    model = LogisticRegression(alpha=penalty, max_iter=1000)
    model.fit(columns.fit_transform(rows), [example.label for example in examples])
    weights = {BIAS: round(100 * model.intercept_[0])}
    for feature, weight in zip(columns.feature_names_, model.coef_[0], strict=True):
        hundredths = round(100 * weight * scales.get(feature, 1))
        if abs(hundredths) >= least:
            weights[feature] = hundredths
    return weights


def write(file: Path, weights: dict[str, int], threshold: int) -> None:
    shifted = weights | {BIAS: weights[BIAS] - threshold}
    file.write_text(json.dumps(shifted, ensure_ascii=False, indent=0) + "\n", "utf-8")
    print(f"Wrote {len(weights)} weights to {file.name}, {file.stat().st_size} bytes.")
