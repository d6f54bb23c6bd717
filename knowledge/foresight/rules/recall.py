"""Ways to answer from what was seen before. Rules learn which of them to trust, and when."""

import re
from collections.abc import Sequence
from statistics import linear_regression

from ..history import Situation, Turn

# Names are part of shared rules, so they cannot change.
FROM_EPISODE = {
    "again": "what it gave last time in this episode",
    "last effect": "what it gave when it last worked in this episode",
    "scene": "the latest observation that starts as the episode's first did",
    "last seen": "the latest observation about its object",
    "last seen, rest": "the latest observation about its object, after the first sentence",
    "same step": "what it gave last time, with each number changed as much again",
    "trend": "what it gave last time, with each number continuing its trend",
}
FROM_MEMORY = {
    "same start": "what it gave in an episode with the same task and start",
    "same scene": "what it gave in an episode with the same start",
    "same observation": "what it gave after the same observation",
    "same previous action": "what it gave after the same action",
    "same action": "what it gave most recently",
}

_NUMBER = re.compile(r"((?:(?<!\w)-)?(?<![0-9])[0-9]{1,12}(?![0-9]))")
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]\s*")
_TREND_LENGTH = 24


def from_episode(situation: Situation, subject: str) -> dict[str, str]:
    """`subject` is the phrase for the action's first object, or empty."""
    found = {}
    if repeats := situation.repeats:
        found["again"] = repeats[-1].observation
        found |= continuations(repeats)
        if worked := next((turn for turn in reversed(repeats) if turn.echoed), None):
            found["last effect"] = worked.observation
    if situation.opening.answer:
        found["scene"] = situation.scene.observation
    about = (turn for turn in reversed(situation.turns) if subject in turn.did and subject in turn.saw)
    if subject and (latest := next(about, None)):
        found["last seen"] = latest.observation
        _, *rest = _SENTENCE_END.split(latest.observation, maxsplit=1)
        if any(rest):
            found["last seen, rest"] = rest[0]
    return found


def continuations(repeats: Sequence[Turn]) -> dict[str, str]:
    """The next in a series of observations that differ only in their numbers."""
    if len(repeats) < 2 or repeats[-1].answer == repeats[-2].answer:
        return {}
    latest = _NUMBER.split(repeats[-1].observation)
    series = []
    for turn in reversed(repeats[-_TREND_LENGTH:]):
        parts = _NUMBER.split(turn.observation)
        if parts[::2] != latest[::2]:
            break
        series.append([int(number) for number in parts[1::2]])
    if len(series) < 2:
        return {}
    stepped, fitted = list(latest), list(latest)
    for column, values in enumerate(zip(*reversed(series), strict=True)):
        if len(set(values)) > 1:
            stepped[2 * column + 1] = str(2 * values[-1] - values[-2])
            fitted[2 * column + 1] = str(_next_on_line(values))
    return {"same step": "".join(stepped), "trend": "".join(fitted)}


def _next_on_line(values: Sequence[int]) -> int:
    """Fits the latest values whose steps agree to within rounding."""
    start = len(values) - 2
    steps = {values[-1] - values[-2]}
    while start > 0:
        steps.add(values[start] - values[start - 1])
        if max(steps) - min(steps) > 1:
            break
        start -= 1
    run = values[start:]
    slope, intercept = linear_regression(range(len(run)), run)
    return round(intercept + slope * len(run))
