"""Verbs that say how a unit did: feedback, flag and outcomes."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.guidance.experience import Use, similar_runs
from ....knowledge.index.tables import Entry
from ....knowledge.pool.utility import MAX_NOTE_CHARS, ONE
from ...errors import FedkeError
from ...home.paths import Home
from ...storage.clock import now
from ...storage.experience import Graded
from ...storage.receipts import Receipt, Receipts
from ...storage.replica import Replica
from ..views import UnitId, find_unit
from .opinions import Opinions

Share = Annotated[float, Field(ge=0, le=1)]
_MOST_COPIES = 16  # Flagged one by one. The rest are covered for as long as one of those lives.


class Reported(TypedDict):
    units: list[str]
    delta: float | None
    baseline: float | None
    guided: bool  # The receipt held units, though none may be left to report on.
    repeated: bool  # The receipt had been reported on, so nothing changed.


class Flagged(TypedDict):
    id: str
    copies: list[str]  # The other units with the same advice, which it covers too.
    served: bool  # By this node, still.
    withdrawn: bool  # By every node.


class Day(TypedDict):
    day: str
    guided: bool
    runs: int
    mean: float


class Feedback:
    def __init__(self, home: Home, replica: Replica, receipts: Receipts) -> None:
        self._replica, self._receipts = replica, receipts
        self.opinions = Opinions(home, replica)
        self._experiences = self.opinions.experiences
        self.experience = self._experiences.of
        self.report_again = self.opinions.report_again

    def feedback(
        self,
        receipt: str,
        outcome: Literal["success", "failure", "unknown"] | Share,
        baseline: Annotated[Share | None, Field(description="The outcome expected without guidance.")] = None,
        units: Annotated[list[UnitId] | None, Field(description="If only some were used.")] = None,
    ) -> Reported:
        """Reports how a task went, for the units behind a receipt. An unknown outcome sends nothing."""
        receipt = receipt.strip()
        served = self._receipts.find(receipt)
        used, guided = self._used(served, units), bool(served.units)
        with self.opinions.lock:
            repeated = self._experiences.has_outcome(receipt)
            if repeated or outcome == "unknown":
                return {"units": [], "delta": None, "baseline": None, "guided": guided, "repeated": repeated}
            use = Use(grade_of(outcome), baseline, similar_runs(served.task, self._experiences.unguided()))
            reported = self.opinions.note_run(
                {entry.id: use for entry in used},
                dict.fromkeys(served.withheld, use.grade),
                [receipt],
                [Graded(receipt, now(), served.task, guided, use.grade, use.baseline)],
                served.framework,
                served.task,
            )
        return {
            "units": [unit.hex() for unit in reported],
            "delta": use.delta / ONE,
            "baseline": use.baseline,
            "guided": guided,
            "repeated": False,
        }

    def flag(
        self,
        id: UnitId,
        reason: Annotated[str, Field(max_length=MAX_NOTE_CHARS)] = "",
        remove: bool = False,
        origin: Annotated[Literal["person", "model"], Field(description="Whose verdict it is.")] = "person",
    ) -> Flagged:
        """Marks advice as wrong. This node stops serving it; all do on its author's or two seats' word."""
        entry, catalogue = find_unit(self._replica, id), self._replica.catalogue
        copies = [copy for copy in catalogue.same_advice(entry.id) if copy.id != entry.id]
        with self.opinions.lock:
            own = self.opinions.of(entry)
            if remove and not (own.flag or own.finds_harm(team_does=False)):
                raise FedkeError("This node has not flagged that unit, so nothing changed.")
            if remove and own.flag == "person" and origin == "model":
                raise FedkeError("A person flagged that unit, and only a person can take the flag back.")
            flagged_before = self.experience([copy.id for copy in copies])
            covered = [c for n, c in enumerate(copies) if n < _MOST_COPIES or c.id in flagged_before]
            self.opinions.flag([*covered, entry], "" if remove else origin, reason)
        is_withdrawn = any(each.withdrawal for each in catalogue.get([entry.id]))
        return {
            "id": entry.id.hex(),
            "copies": [copy.id.hex() for copy in copies],
            "served": not (is_withdrawn or self.opinions.of(entry).bars(entry.lesson)),
            "withdrawn": is_withdrawn,
        }

    def outcomes(self, days: Annotated[int, Field(ge=1, le=3650)] = 90) -> list[Day]:
        """This node's mean outcome on each day, with guidance and without."""
        return [
            {"day": day, "guided": bool(guided), "runs": runs, "mean": mean}
            for day, guided, runs, mean in self._experiences.days_since(now() - days * 86_400_000)
        ]

    def _used(self, served: Receipt, typed: list[str] | None) -> list[Entry]:
        """A person's rule is reported on only if it is named."""
        if typed is None:
            return [e for e in self._replica.catalogue.get(served.units) if not e.lesson.is_a_persons_rule]
        chosen = {entry.id: entry for entry in (find_unit(self._replica, id_) for id_ in typed)}
        if chosen.keys() - set(served.units):
            raise FedkeError("Feedback can only name units that came with its receipt. Nothing was reported.")
        return list(chosen.values())


def grade_of(outcome: str | float) -> float:
    return float(outcome == "success") if isinstance(outcome, str) else outcome
