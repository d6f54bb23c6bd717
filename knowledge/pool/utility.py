"""A unit's score, from what other members measured when they used it. Fractions are in millionths."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..model.lesson import MAX_NAME_CHARS
from .settings import Settings

ONE = 1_000_000
TASK_KINDS = 64
MAX_NOTE_CHARS = 500

_VERIFIED_PRIOR = 20_000  # All that an author's own claim is worth, and only until someone else reports.
_HALF_TRANSFER = 6  # q is one half once a unit has helped this many seats, frameworks and kinds of task.
_FADED_ROUNDS = 64  # No fading is computed beyond this, however far apart two claimed rounds are.


@dataclass(frozen=True, slots=True)
class Report:
    """A feedback record's payload: one node's standing opinion of one unit."""

    unit: bytes
    average: int  # The running average of its Δ, from -ONE to ONE.
    round: int  # A logical clock for this unit, by which old voices fade.
    framework: str
    task_kind: int
    note: str = ""  # Why it was flagged.

    def body(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Rating:
    score: int
    utility: int
    transfer: int
    harmful: bool


def read_report(body: Mapping[str, Any] | None) -> Report | None:
    """None for a payload that is void."""
    match body:
        case {
            "unit": bytes(unit),
            "average": int(average),
            "round": int(round_),
            "framework": str(framework),
            "task_kind": int(kind),
            "note": str(note),
        } if (
            len(unit) == 32
            and abs(average) <= ONE
            and 0 <= round_ < 2**62
            and len(framework) <= MAX_NAME_CHARS
            and len(note) <= MAX_NOTE_CHARS
            and 0 <= kind < TASK_KINDS
        ):
            return Report(unit, average, round_, framework, kind, note)
    return None


def rate(voices: Sequence[Report], verified: bool, settings: Settings) -> Rating:
    """`voices` holds the latest report of each invited seat other than the author's, in any order."""
    if not voices:
        utility, transfer = _VERIFIED_PRIOR if verified else 0, 0
    else:
        weighted = list(zip(voices, weights(voices, settings), strict=True))
        utility = sum(voice.average * weight for voice, weight in weighted) // sum(w for _, w in weighted)
        helped = _breadth([(voice, weight) for voice, weight in weighted if voice.average > 0])
        harmed = _breadth([(voice, weight) for voice, weight in weighted if voice.average < 0])
        transfer = (helped - harmed) * ONE // (helped + harmed + _HALF_TRANSFER * ONE)
    score = (settings.utility_weight * utility + settings.transfer_weight * transfer) // 1000
    # Outcomes are noisy, so two complaints do not bar a unit that helps on balance.
    harmful = utility < 0 and sum(voice.average < 0 for voice in voices) >= 2
    return Rating(score, utility, transfer, harmful)


def weights(voices: Sequence[Report], settings: Settings) -> list[int]:
    """A voice keeps its full weight for one round, and then loses the share η with each round it misses."""
    now, keep = current_round(voices), 1000 - settings.rate
    missed = (min(max(now - voice.round - 1, 0), _FADED_ROUNDS) for voice in voices)
    return [ONE * keep**rounds // 1000**rounds for rounds in missed]


def current_round(voices: Sequence[Report]) -> int:
    """The highest round that two seats have reached, so that no one seat can fade the rest."""
    return sorted(voice.round for voice in voices)[-2] if len(voices) > 1 else 0


def next_round(own_last: int | None, voices: Sequence[Report]) -> int:
    """A node joins the current round, or opens the next if it has already reported in this one."""
    now = current_round(voices)
    return now + 1 if own_last is not None and own_last >= now else now


def next_average(average: int | None, delta: int, settings: Settings) -> int:
    """The paper's u ← (1−η)·u + η·r, starting at the first report."""
    return delta if average is None else ((1000 - settings.rate) * average + settings.rate * delta) // 1000


def _breadth(weighted: Sequence[tuple[Report, int]]) -> int:
    """Seats, frameworks and kinds of task, each counted once, at the weight of its freshest voice."""
    freshest: dict[str | int, int] = {}
    for voice, weight in weighted:
        for facet in (voice.framework, voice.task_kind):
            freshest[facet] = max(freshest.get(facet, 0), weight)
    return sum(weight for _, weight in weighted) + sum(freshest.values())
