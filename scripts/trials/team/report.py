"""The trial's table."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from scipy.stats import binomtest

from .attempt import ARMS


def lines(results: list[dict[str, Any]]) -> Iterator[str]:
    for has_lesson in (True, False):
        yield f"\nTasks {'with a' if has_lesson else 'with no'} lesson"
        yield "| Arm | Passed | 95% interval | Steps | Tokens | Of them the brief | Other memory | Most |"
        yield "|---|---|---|---|---|---|---|---|"
        rates = {}
        for arm in ARMS:
            if not (own := [r for r in results if r["arm"] == arm and r["has_lesson"] == has_lesson]):
                continue
            passed = sum(result["passed"] for result in own)
            rates[arm] = passed / len(own)
            low, high = binomtest(passed, len(own)).proportion_ci(method="wilson")
            steps, *tokens = (
                fmean(r[name] for r in own) for name in ("steps", "tokens", "brief_tokens", "memory_tokens")
            )
            cells = [arm, f"{passed} of {len(own)}", f"{low:.0%} to {high:.0%}", f"{steps:.1f}"]
            cells += [f"{count:,.0f}" for count in (*tokens, max(r["memory_tokens"] for r in own))]
            yield f"| {' | '.join(cells)} |"
        if has_lesson and rates.keys() == set(ARMS) and (gap := rates["handed"] - rates["none"]) > 0:
            closed = [f"{arm} closes {(rates[arm] - rates['none']) / gap:.0%}" for arm in ("fedke", "store")]
            yield f"The gap is {100 * gap:.0f} points: {', '.join(closed)}."
    for arm in ARMS:
        if failed := [r["task"] for r in results if r["arm"] == arm and not r["passed"]]:
            yield f"Failed with {arm}: {', '.join(failed)}"
