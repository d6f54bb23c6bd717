"""Verdicts on runs: stated in the log, or written beside it by a benchmark's harness."""

from ..trajectory import Outcome
from .record import Record

_VERDICT_FIELDS = ("resolved", "is_correct", "success", "reward")


def judged(passed: bool) -> Outcome:
    return "success" if passed else "failure"


def stated_verdict(record: Record) -> Outcome:
    """A grader's flag or reward in the record. Anything short of the full reward of 1 is a failure."""
    if record.get("outcome") in ("success", "failure"):
        return judged(record.get("outcome") == "success")
    for value in map(record.get, _VERDICT_FIELDS):
        if isinstance(value, int | float):
            return judged(value >= 1 - 1e-6)  # tau-bench's own tolerance.
    return "unknown"
