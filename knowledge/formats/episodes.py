"""Episodes in a text environment, such as ALFWorld or ScienceWorld."""

from collections.abc import Iterator
from dataclasses import replace

from ..model.trajectory import Trajectory
from . import own
from .json_object import JsonObject
from .verdicts import judged, stated_verdict

_FULL_SCORE = 100  # ScienceWorld's.


def recognises(record: JsonObject) -> bool:
    ours = record.has("format") or record.has("outcome")
    return own.recognises(record) and not ours and any(map(record.has, ("initial_observation", "success")))


def read(record: JsonObject) -> Iterator[Trajectory]:
    outcome, score = stated_verdict(record), record.number("score")
    if outcome == "unknown" and score is not None:
        outcome = judged(score >= _FULL_SCORE)
    for run in own.read(record):
        yield replace(run, format="episodes", outcome=outcome)
