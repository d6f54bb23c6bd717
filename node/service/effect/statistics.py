"""Estimates with their 95% intervals."""

from collections.abc import Iterable, Sequence
from math import hypot, sqrt
from statistics import fmean, variance

from typing_extensions import TypedDict

_Z = 1.96
# Student's t for 1 to 10 degrees of freedom. Past those, 1.96 + 2.7 / df is within 0.02 of it.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


class Estimate(TypedDict):
    value: float
    low: float
    high: float


def share(values: Sequence[float]) -> Estimate:
    """Wilson's interval, for values from 0 to 1. It is a little wide for grades between them."""
    count, mean = len(values), fmean(values)
    pull = _Z * _Z / count
    centre = (mean + pull / 2) / (1 + pull)
    reach = _Z * sqrt(mean * (1 - mean) / count + pull / (4 * count)) / (1 + pull)
    return {"value": mean, "low": max(centre - reach, 0), "high": min(centre + reach, 1)}


def difference_of_shares(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Newcombe's interval, for the first less the second."""
    one, other = share(first), share(second)
    value = one["value"] - other["value"]
    return {
        "value": value,
        "low": value - hypot(one["value"] - one["low"], other["high"] - other["value"]),
        "high": value + hypot(one["high"] - one["value"], other["value"] - other["low"]),
    }


def weighted_means(samples: Iterable[tuple[float, Sequence[float]]]) -> Estimate:
    """Welch's interval, for the sum of each sample's mean times its weight. Each needs two values."""
    value = spread = per_degree = 0.0
    for weight, sample in samples:
        value += weight * fmean(sample)
        part = weight * weight * variance(sample) / len(sample)
        spread += part
        per_degree += part * part / (len(sample) - 1)
    reach = _t(spread * spread / per_degree) * sqrt(spread) if spread else 0.0
    return {"value": value, "low": value - reach, "high": value + reach}


def difference_of_means(first: Sequence[float], second: Sequence[float]) -> Estimate:
    return weighted_means([(1, first), (-1, second)])


def is_clear(estimate: Estimate) -> bool:
    """Whether the interval leaves out zero."""
    return estimate["low"] > 0 or estimate["high"] < 0


def _t(degrees: float) -> float:
    whole = max(int(degrees + 1e-9), 1)
    return _T[whole - 1] if whole <= len(_T) else _Z + 2.7 / whole
