"""A unit's score, and whether it is withdrawn, from what members reported. Fractions are in millionths."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from ..model.lesson import MAX_NAME_CHARS
from .settings import Settings

ONE = 1_000_000
TASK_KINDS = 64
MAX_NOTE_CHARS = 500
# In thousandths of a natural logarithm: harm must explain the runs 40 times better than luck does.
DOUBT_TO_WITHDRAW = 3700

Flag = Literal["", "person", "model"]  # Who flagged it, if anyone did.
Withdrawal = Literal["", "author", "flags", "harm"]

_VERIFIED_PRIOR = 20_000  # All that an author's own claim is worth, and only until someone else reports.
_HALF_TRANSFER = 6  # q is one half once a unit has helped this many seats, frameworks and kinds of task.
_ROUNDS_OF_DOUBT = 10  # A seat that has missed more no longer speaks for or against harm.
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
    uses: int = 0  # The runs behind the average. 0 where a released peer did not say.
    doubt: int = 0  # How strongly its runs with and without the unit speak for harm: see `guidance.harm`.
    flag: Flag = ""

    def body(self) -> dict[str, Any]:
        return asdict(self)

    def as_a_bare_flag(self) -> "Report":
        return replace(self, uses=0, doubt=0)


class Confirmation(NamedTuple):
    """A seat's word that one of its runs taught the same."""

    seat: bytes
    repository: str
    framework: str


class Testimony(NamedTuple):
    author_seat: bytes | None
    reports: Mapping[bytes, Report]  # Each seat's latest on this advice, the author's too.


@dataclass(frozen=True, slots=True)
class Rating:
    score: int
    utility: int
    transfer: int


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
            return _with_extras(Report(unit, average, round_, framework, kind, note), body or {})
    return None


def _with_extras(report: Report, body: Mapping[str, Any]) -> Report:
    match body:
        case {"uses": int(uses), "doubt": int(doubt), "flag": flag} if (
            0 <= uses < 2**31 and abs(doubt) <= DOUBT_TO_WITHDRAW and flag in get_args(Flag)
        ):
            return replace(report, uses=uses, doubt=doubt, flag=flag)
    # The first release signed a flag as the lowest average, and nothing else.
    return replace(report, flag="person") if report.average == -ONE else report


def withdrawal(testimony: Testimony, is_a_persons_rule: bool = False) -> Withdrawal:
    """Why no node serves the unit, if so. No one seat but its author's can bring that about."""
    counted = ("person",) if is_a_persons_rule else ("person", "model")
    flaggers = [seat for seat, report in testimony.reports.items() if report.flag in counted]
    if testimony.author_seat in flaggers:
        return "author"
    if len(flaggers) >= 2:
        return "flags"
    reports = list(testimony.reports.values())
    oldest = current_round(reports) - _ROUNDS_OF_DOUBT
    doubts = [report.doubt for report in reports if report.round >= oldest]
    is_shown = sum(doubts) >= DOUBT_TO_WITHDRAW and sum(doubt > 0 for doubt in doubts) >= 2
    return "harm" if is_shown and not is_a_persons_rule else ""


def rate(
    voices: Sequence[Report], verified: bool, settings: Settings, confirmed: Collection[Confirmation] = ()
) -> Rating:
    """`voices` holds each invited seat's latest report, in any order. Neither list has the author's seat."""
    weighted = list(zip(voices, weights(voices, settings), strict=True))
    if voices:
        utility = sum(voice.average * weight for voice, weight in weighted) // sum(w for _, w in weighted)
    else:
        utility = _VERIFIED_PRIOR if verified else 0
    helped = _breadth([(voice, weight) for voice, weight in weighted if voice.average > 0], confirmed)
    harmed = _breadth([(voice, weight) for voice, weight in weighted if voice.average < 0], ())
    transfer = (helped - harmed) * ONE // (helped + harmed + _HALF_TRANSFER * ONE)
    score = (settings.utility_weight * utility + settings.transfer_weight * transfer) // 1000
    return Rating(score, utility, transfer)


def from_others(confirmations: Iterable[Confirmation], author_seat: bytes | None) -> list[Confirmation]:
    """One for each other seat: its least, so that no seat adds breadth by naming many repositories."""
    least = {each.seat: each for each in sorted(confirmations, reverse=True)}
    return [each for seat, each in least.items() if seat != author_seat]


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


def _breadth(weighted: Sequence[tuple[Report, int]], confirmed: Collection[Confirmation]) -> int:
    """Seats, frameworks, kinds of task and repositories, each once, at the weight of its freshest voice."""
    freshest: dict[tuple[str, str | int | bytes], int] = {}
    for voice, weight in weighted:
        for facet in (("framework", voice.framework), ("kind", voice.task_kind)):
            freshest[facet] = max(freshest.get(facet, 0), weight)
    for each in confirmed:
        freshest["seat", each.seat] = freshest["framework", each.framework] = ONE
        freshest["repository", each.repository] = ONE
    return sum(weight for _, weight in weighted) + sum(freshest.values())
