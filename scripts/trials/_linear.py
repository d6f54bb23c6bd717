"""Trains the weights that `knowledge/linear.py` reads."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from math import log
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from fedke.knowledge.linear import BIAS

_MIN_EXAMPLES = 2  # A feature of one example alone is that example's subject.
_USUAL_RARITY = 6  # The logarithm of how many examples there are for each that has a middling word.


class Example(NamedTuple):
    features: set[str]
    label: bool
    strength: float = 1


def fit(examples: list[Example], penalty: float, scales: Mapping[str, int], least: int = 1) -> dict[str, int]:
    """A feature with a scale above 1 is penalised less. Weights smaller than `least` are left out."""
    counts = Counter(feature for example in examples for feature in example.features)
    common = {name: scales.get(name, 1) for name, count in counts.items() if count >= _MIN_EXAMPLES}
    return _fitted(LogisticRegression(alpha=penalty, max_iter=1000), examples, common, least)


def fit_by_rarity(
    examples: list[Example], penalty: float, scale_of: Callable[[str], float], least: int
) -> dict[str, int]:
    """For text in which one rare word can decide, so the rarer a feature is, the less it is penalised."""
    counts = Counter(feature for example in examples for feature in example.features)
    scales = {name: scale_of(name) * log(len(examples) / counts[name]) / _USUAL_RARITY for name in counts}
    return _fitted(LinearSVC(C=1 / penalty, random_state=0), examples, scales, least)


def _fitted(model: Any, examples: list[Example], scales: Mapping[str, float], least: int) -> dict[str, int]:
    rows = []
    for features, _, strength in examples:
        rows.append({name: strength * scales[name] for name in features if name in scales})
    columns = DictVectorizer()
    matrix = columns.fit_transform(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    model.fit(matrix, [example.label for example in examples])
    weights = {BIAS: round(100 * model.intercept_[0])}
    for feature, weight in zip(columns.feature_names_, model.coef_[0], strict=True):
        hundredths = round(100 * weight * scales[feature])
        if abs(hundredths) >= least:
            weights[feature] = hundredths
    return weights


def write(file: Path, weights: dict[str, int], threshold: int) -> None:
    shifted = weights | {BIAS: weights[BIAS] - threshold}
    file.write_text(json.dumps(shifted, ensure_ascii=False, indent=0) + "\n", "utf-8")
    print(f"Wrote {len(weights)} weights to {file.name}, {file.stat().st_size} bytes.")
