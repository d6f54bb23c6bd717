"""Works out the figures of `effect` from the ledger's rows. It does no I/O and reads no clock."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from statistics import fmean
from typing import Literal, get_args

from typing_extensions import TypedDict

from ...storage.ledger import ErrorCost, Group, Offer, Task
from .recording import group_of
from .statistics import Estimate, difference_of_means, difference_of_shares, share, weighted_means

LEAST_TASKS = 10  # On each side of a comparison.
LEAST_ERRORS = 3  # Tasks that met an error with a lesson, and as many without.

Measure = Literal["success", "repeated_errors", "repeated_corrections", "steps", "tokens"]
SHARES: tuple[Measure, ...] = ("success", "repeated_errors", "repeated_corrections")


class GroupFigures(TypedDict):
    tasks: int
    judged: int  # Those with an outcome.
    success: Estimate | None


class Comparison(TypedDict):
    measure: Measure
    guided: float | None
    held_out: float | None
    tasks: tuple[int, int]  # Guided and held out, for which the measure is known.
    difference: Estimate | None  # None if they are too few to tell.


class Span(TypedDict):
    first_day: str
    last_day: str
    tasks: int  # Whose steps are known, without imported logs.
    repeated_errors: int  # Tasks that met an error which an earlier task had met.
    steps_lost: int  # To those errors.
    corrections: int  # Tasks in which a person stated a rule.
    repeated_corrections: int  # Those in which a lesson had said it already.


class Saving(TypedDict):
    signature: str
    lesson: str  # The unit that was given most often for it.
    tasks: tuple[int, int]  # With a lesson, and without.
    mean_steps: tuple[float, float | None]
    steps: Estimate | None  # None if they are too few to tell.
    tokens: Estimate | None


class Costly(TypedDict):
    signature: str
    repository: str
    tasks: int
    steps: int
    tokens: int


class Figures:
    """For the `tasks` of one period. `errors` reach further back, oldest first."""

    def __init__(
        self, tasks: Sequence[Task], errors: Sequence[ErrorCost], corrections: Mapping[str, Sequence[bytes]]
    ) -> None:
        self._tasks = {task.run: task for task in tasks}
        self._corrections = corrections
        self._by_signature: defaultdict[str, list[ErrorCost]] = defaultdict(list)
        self._lost: Counter[str] = Counter()  # Each run's steps on errors that an earlier run had met.
        for error in errors:
            if self._by_signature[error.signature]:
                self._lost[error.run] += error.steps
            self._by_signature[error.signature].append(error)

    def groups(self) -> dict[Group, GroupFigures]:
        figures: dict[Group, GroupFigures] = {}
        for group in get_args(Group):
            outcomes = self._values("success", group, self._tasks.values())
            figures[group] = {
                "tasks": sum(task.group == group for task in self._tasks.values()),
                "judged": len(outcomes),
                "success": share(outcomes) if outcomes else None,
            }
        return figures

    def comparisons(self, tasks: Sequence[Task]) -> list[Comparison]:
        found: list[Comparison] = []
        for measure in get_args(Measure):
            guided, held_out = (
                self._values(measure, "guided", tasks),
                self._values(measure, "held_out", tasks),
            )
            subtract = difference_of_shares if measure in SHARES else difference_of_means
            is_enough = min(len(guided), len(held_out)) >= LEAST_TASKS
            found.append(
                {
                    "measure": measure,
                    "guided": fmean(guided) if guided else None,
                    "held_out": fmean(held_out) if held_out else None,
                    "tasks": (len(guided), len(held_out)),
                    "difference": subtract(guided, held_out) if is_enough else None,
                }
            )
        return found

    def spans(self, first: date, last: date, length: int, zone: tzinfo | None) -> list[Span]:
        """Counted back from the last day, and starting with the first that has a task.

        An imported log is left out, as the ledger knows only when it was imported.
        """
        by_age: defaultdict[int, list[str]] = defaultdict(list)
        for task in self._tasks.values():
            if task.group != "imported" and task.steps is not None:
                day = datetime.fromtimestamp(task.time / 1000, zone).date()
                by_age[max((last - day).days, 0) // length].append(task.run)
        spans: list[Span] = []
        for age in range(max(by_age, default=-1), -1, -1):
            runs, end = by_age[age], last - timedelta(days=age * length)
            spans.append(
                {
                    "first_day": max(end - timedelta(days=length - 1), first).isoformat(),
                    "last_day": end.isoformat(),
                    "tasks": len(runs),
                    "repeated_errors": sum(run in self._lost for run in runs),
                    "steps_lost": sum(self._lost[run] for run in runs),
                    "corrections": sum(run in self._corrections for run in runs),
                    "repeated_corrections": sum(any(self._corrections.get(run, ())) for run in runs),
                }
            )
        return spans

    def repeated_rules(self) -> Counter[bytes]:
        live = [task.run for task in self._tasks.values() if task.group != "imported"]
        return Counter(rule for run in live for rule in self._corrections.get(run, ()) if rule)

    def savings(self) -> list[Saving]:
        """For each error that got a lesson in the period, the largest saving first."""
        found: list[Saving] = []
        for signature, helped, alone in self._helped_errors():
            lessons = Counter(error.lesson.hex() for error in helped if error.lesson)
            found.append(
                {
                    "signature": signature,
                    "lesson": lessons.most_common(1)[0][0],
                    "tasks": (len(helped), len(alone)),
                    "mean_steps": (_mean_steps(helped), _mean_steps(alone) if alone else None),
                    "steps": _saved([(helped, alone)], "steps"),
                    "tokens": _saved([(helped, alone)], "tokens"),
                }
            )
        return sorted(
            found, key=lambda s: (not s["steps"], -(s["steps"]["value"] if s["steps"] else s["tasks"][0]))
        )

    def saved(self, cost: Literal["steps", "tokens"]) -> Estimate | None:
        """Over all errors, so that a lesson which cost steps is set against those that saved some."""
        return _saved([(helped, alone) for _, helped, alone in self._helped_errors()], cost)

    def costly(self) -> list[tuple[Costly, tuple[str, ...]]]:
        """Errors that two or more tasks met in one repository, costliest first, each with that place."""
        found: list[tuple[Costly, tuple[str, ...]]] = []
        for signature, errors in self._by_signature.items():
            by_repository = defaultdict(list)
            for error in errors:
                if task := self._tasks.get(error.run):
                    by_repository[task.repository].append(error)
            for repository, met in by_repository.items():
                if len(met) > 1:
                    costly: Costly = {
                        "signature": signature,
                        "repository": repository,
                        "tasks": len(met),
                        "steps": sum(error.steps for error in met),
                        "tokens": sum(error.tokens for error in met),
                    }
                    found.append((costly, self._tasks[met[-1].run].place))
        return sorted(found, key=lambda pair: (-pair[0]["steps"], pair[0]["signature"]))

    def _helped_errors(self) -> Iterable[tuple[str, list[ErrorCost], list[ErrorCost]]]:
        for signature, errors in self._by_signature.items():
            if helped := [error for error in errors if error.lesson and error.run in self._tasks]:
                yield signature, helped, [error for error in errors if not error.lesson]

    def _values(self, measure: Measure, group: Group, among: Iterable[Task]) -> list[float]:
        tasks = [task for task in among if task.group == group]
        if measure == "success":
            return [task.outcome for task in tasks if task.outcome is not None]
        tasks = [task for task in tasks if task.steps is not None]
        if measure == "repeated_errors":
            return [task.run in self._lost for task in tasks]
        if measure == "repeated_corrections":
            return [any(self._corrections.get(task.run, ())) for task in tasks]
        return [getattr(task, measure) for task in tasks]


def split_by_chance(tasks: Sequence[Task], holdouts: Sequence[tuple[int, float]]) -> list[Task]:
    """A task guided in March, before `--holdout` was set, is no fair match for one held out in June."""
    chosen = []
    for task in tasks:
        share = next((share for since, share in reversed(holdouts) if since <= task.time), 0)
        if 0 < share < 1 and task.group in ("guided", "held_out"):
            chosen.append(task)
    return chosen


def with_feedback(
    tasks: Sequence[Task], offers: Iterable[Offer], outcomes: Mapping[str, float]
) -> list[Task]:
    """Adds what `feedback` said of receipts. However many a turn has, it is one task.

    An error's receipt from no conversation cannot be placed in any task, and is none by itself.
    """
    turns = defaultdict(list)
    for offer in offers:
        turns[offer.turn].append(offer)
    by_run = {task.run: task for task in tasks}
    for turn, own in turns.items():
        grades = [outcomes[offer.receipt] for offer in own if offer.receipt in outcomes]
        if not grades:
            continue
        if run := own[0].run:
            if run in by_run and by_run[run].outcome is None:
                by_run[run] = by_run[run]._replace(outcome=grades[-1])
        elif own[0].conversation or own[0].moment == "request":
            by_run[turn] = Task(turn, own[0].time, group_of(own), grades[-1], None, None)
    return list(by_run.values())


def _saved(errors: list[tuple[list[ErrorCost], list[ErrorCost]]], cost: str) -> Estimate | None:
    """Each task that got a lesson saved what the error costs without one, on average, less its own cost."""
    samples: list[tuple[float, Sequence[float]]] = []
    for helped, alone in errors:
        if min(len(helped), len(alone)) >= LEAST_ERRORS:
            samples.append((len(helped), [getattr(error, cost) for error in alone]))
            samples.append((-len(helped), [getattr(error, cost) for error in helped]))
    return weighted_means(samples) if samples else None


def _mean_steps(errors: list[ErrorCost]) -> float:
    return fmean(error.steps for error in errors)
