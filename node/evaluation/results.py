"""Turns the trials' scores into means with intervals, as JSON and as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from statistics import fmean, stdev
from typing import Any

from scipy import stats  # type: ignore[import-untyped]

from .plan import Plan, Trial
from .protocol import Round

Json = dict[str, Any]
Condition = tuple[Trial, Sequence[Sequence[Round]]]  # The rounds of each seed.


def summarise(plan: Plan, conditions: Sequence[Condition]) -> Json:
    """`arms` holds the final mean scores. Differences are paired by seed, as a seed fixes the tasks."""
    rows = [_row(*condition) for condition in conditions]
    arms = {row["arm"]: row for row in rows[: len(plan.arms)]}
    spoilt = {row["arm"]: row for row in rows if row["harmful"] and not row["constants"]}
    pairs = {f"full - {arm}": (arms.get("full"), arms.get(arm)) for arm in arms if arm != "full"}
    pairs["full - plain, with harmful units"] = spoilt.get("full"), spoilt.get("plain")
    pairs["full with harmful units - full"] = spoilt.get("full"), arms.get("full")
    return {
        "arms": {arm: row["by_round"][-1]["mean"] for arm, row in arms.items()},
        "plan": asdict(plan),
        "conditions": rows,
        "differences": {name: _difference(a, b) for name, (a, b) in pairs.items() if a and b},
    }


def estimate(by_seed: Sequence[float | None]) -> Json:
    """The mean, and half the width of its 95% interval by Student's t."""
    values = [value for value in by_seed if value is not None]
    size, half = len(values), None
    if size > 1:
        half = round(float(stats.t.ppf(0.975, size - 1)) * stdev(values) / size**0.5, 2)
    return {"mean": round(fmean(values), 2) if values else None, "interval": half, "seeds": list(by_seed)}


def label(row: Json) -> str:
    words = [row["arm"], f"{row['clients']} client{'s' * (row['clients'] > 1)}"]
    words += [f"{row['harmful']:.0%} harmful"] if row["harmful"] else []
    return ", ".join([*words, *(f"{name} {value:g}" for name, value in row["constants"].items())])


def table(summary: Json) -> Iterator[str]:
    rounds = range(summary["plan"]["base"]["rounds"] + 1)
    rows = [["Score after round", *map(str, rounds), "Units"]]
    rows += [[label(c), *map(_shown, c["by_round"]), f"{c['units']:.0f}"] for c in summary["conditions"]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        yield f"| {' | '.join(map(str.ljust, row, widths))} |"
    yield ""
    yield from (f"{name}: {_shown(value)}" for name, value in summary["differences"].items())


def _row(trial: Trial, seeds: Sequence[Sequence[Round]]) -> Json:
    return {
        **{name: getattr(trial, name) for name in ("arm", "clients", "harmful", "constants")},
        "units": fmean(rounds[-1].units for rounds in seeds),
        "by_round": [estimate([_mean(each) for each in same]) for same in zip(*seeds, strict=True)],
    }


def _mean(round_: Round) -> float | None:
    scores = [answer.score for answer in round_.answers if answer.score is not None]
    return round(fmean(scores), 2) if scores else None


def _difference(first: Json, second: Json) -> Json:
    pairs = zip(first["by_round"][-1]["seeds"], second["by_round"][-1]["seeds"], strict=True)
    return estimate([None if a is None or b is None else round(a - b, 2) for a, b in pairs])


def _shown(value: Json) -> str:
    if value["mean"] is None:
        return "not graded"
    return f"{value['mean']:.1f}" + ("" if value["interval"] is None else f" ± {value['interval']:.1f}")
