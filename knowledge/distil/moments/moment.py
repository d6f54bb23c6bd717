"""A moment, and what the node must remember for one to be found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

MomentKind = Literal["correction", "recovery", "recurring", "failure", "first_success"]


class History(Protocol):
    def runs_that_met(self, signature: str) -> int:
        """How many earlier runs had this among their `errors_met`."""

    def has_fix(self, signature: str) -> bool: ...

    def has_workflow(self, task: str) -> bool: ...


@dataclass(frozen=True, slots=True)
class Moment:
    kind: MomentKind
    query: str  # The text by which to find the nearest lessons.
    steps: tuple[int, ...] = ()  # Positions in the run's `attempts`.
    message: int | None = None  # For a correction: 0 is the run's `task`, and 1 the first of its `turns`.
    errors: tuple[str, ...] = ()  # The signatures that it is about.


def moments_to_json(moments: Iterable[Moment]) -> list[dict[str, Any]]:
    return [
        {
            "kind": moment.kind,
            "query": moment.query,
            "steps": list(moment.steps),
            "message": moment.message,
            "errors": list(moment.errors),
        }
        for moment in moments
    ]


def moments_from_json(value: Any) -> list[Moment]:
    """Raises ValueError for anything that `moments_to_json` did not write."""
    moments = []
    try:
        for item in value:
            if item["kind"] not in get_args(MomentKind):
                raise ValueError(f"{item['kind']!r} is no kind of moment")
            steps, errors = tuple(item["steps"]), tuple(item["errors"])
            moments.append(Moment(item["kind"], item["query"], steps, item["message"], errors))
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a list of moments: {error!r}") from None
    return moments
