"""Verbs that say how a unit did: feedback, flag and outcomes."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from threading import Lock
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ....crypto.records import Kind
from ....knowledge.database import marks
from ....knowledge.guidance.experience import NO_EXPERIENCE, Experience, task_kind
from ....knowledge.guidance.experience import baseline as baseline_of
from ....knowledge.index.tables import Entry
from ....knowledge.model.lesson import MAX_NAME_CHARS
from ....knowledge.pool.utility import MAX_NOTE_CHARS, ONE, Report, next_round
from ...errors import FedkeError
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.replica import Replica, now
from ..views import UnitId, find_unit
from .receipts import Receipt, Receipts

Share = Annotated[float, Field(ge=0, le=1)]
_RECENT_UNGUIDED = 2000
_UNSERVED = Receipt(None, "", ())


class Reported(TypedDict):
    units: list[str]
    delta: float | None
    baseline: float | None
    guided: bool  # The receipt held units, though none may be left to report on.
    repeated: bool  # The receipt had been reported on, so nothing changed.


class Day(TypedDict):
    day: str
    guided: bool
    runs: int
    mean: float


class Feedback:
    def __init__(self, home: Home, replica: Replica, receipts: Receipts) -> None:
        self._home, self._replica, self._receipts = home, replica, receipts
        self._database = replica.store.database
        self._lock = Lock()

    def experience(self, units: Collection[bytes]) -> dict[bytes, Experience]:
        with self._database.read() as db:
            rows = db.execute(f"SELECT * FROM experience WHERE unit IN ({marks(len(units))})", list(units))
            return dict.fromkeys(units, NO_EXPERIENCE) | {unit: Experience(*rest) for unit, *rest in rows}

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
        used = self._used(served, units)
        with self._lock:
            with self._database.read() as db:
                repeated = bool(db.execute("SELECT 1 FROM outcomes WHERE id = ?", (receipt,)).fetchone())
            if repeated or outcome == "unknown":
                return {
                    "units": [],
                    "delta": None,
                    "baseline": None,
                    "guided": bool(served.units),
                    "repeated": repeated,
                }
            # A flag is a person's verdict, and a task that was under way must not undo it.
            own = self.experience([entry.id for entry in used])
            used = [entry for entry in used if not own[entry.id].is_flagged]
            grade = _grade(outcome)
            expected = self._baseline(served.task) if baseline is None else baseline
            delta, settings = round((grade - expected) * ONE), self._replica.settings
            row = (receipt, now(), served.task, bool(served.units), grade, expected)
            self._report(
                used, served, lambda own, round_: own.after(delta, round_, settings), outcome_row=row
            )
        return {
            "units": [entry.id.hex() for entry in used],
            "delta": delta / ONE,
            "baseline": expected,
            "guided": bool(served.units),
            "repeated": False,
        }

    def flag(
        self, id: UnitId, reason: Annotated[str, Field(max_length=MAX_NOTE_CHARS)] = "", remove: bool = False
    ) -> dict[str, str]:
        """Marks a unit as wrong or stale. This node stops serving it, and all do once two seats agree."""
        entry = find_unit(self._replica, id)
        change = Experience.unflagged if remove else Experience.flagged
        with self._lock:
            if remove and not self.experience([entry.id])[entry.id].bars_it:
                raise FedkeError("This node has not flagged that unit, so nothing changed.")
            self._report([entry], _UNSERVED, change, note=reason)
        return {"id": entry.id.hex()}

    def report_again(self) -> None:
        """Erasing the reason for a flag erases the flag, and an earlier report would count in its place."""
        with self._lock:
            with self._database.read() as db:
                units = [unit for (unit,) in db.execute("SELECT unit FROM unreported")]
            if units and self._replica.may_publish():
                live = self._replica.catalogue.get(units)
                self._report(
                    live, _UNSERVED, lambda own, round_: own._replace(average=own.average or 0, round=round_)
                )
                with self._database.write() as db:
                    db.executemany("DELETE FROM unreported WHERE unit = ?", zip(units))

    def outcomes(self, days: Annotated[int, Field(ge=1, le=3650)] = 90) -> list[Day]:
        """This node's mean outcome on each day, with guidance and without."""
        query = """SELECT date(time / 1000, 'unixepoch'), guided, count(*), avg(outcome) FROM outcomes
                   WHERE guided IN (0, 1) AND time > ? GROUP BY 1, 2"""
        with self._database.read() as db:
            rows = db.execute(query, (now() - days * 86_400_000,)).fetchall()
        return [
            {"day": day, "guided": bool(guided), "runs": runs, "mean": mean}
            for day, guided, runs, mean in rows
        ]

    def note_unguided(
        self, run_id: str, task: bytes | None, outcome: Literal["success", "failure"] | float
    ) -> None:
        """A run that used no guidance, for baselines. Learning it again adds nothing, but may correct it."""
        row = (f"run {run_id}", now(), task, _grade(outcome))
        with self._database.write() as db:
            db.execute(
                """INSERT INTO outcomes VALUES (?, ?, ?, 0, ?, NULL)
                   ON CONFLICT DO UPDATE SET outcome = excluded.outcome WHERE outcome != excluded.outcome""",
                row,
            )

    def _used(self, served: Receipt, typed: list[str] | None) -> list[Entry]:
        if typed is None:
            return self._replica.catalogue.get(served.units)
        chosen = {entry.id: entry for entry in (find_unit(self._replica, id_) for id_ in typed)}
        if chosen.keys() - set(served.units):
            raise FedkeError("Feedback can only name units that came with its receipt. Nothing was reported.")
        return list(chosen.values())

    def _baseline(self, task: bytes | None) -> float:
        with self._database.read() as db:
            query = "SELECT task, outcome FROM outcomes WHERE guided = 0 ORDER BY time DESC LIMIT ?"
            return baseline_of(task, db.execute(query, (_RECENT_UNGUIDED,)))

    def _report(
        self,
        entries: Sequence[Entry],
        served: Receipt,
        change: Callable[[Experience, int], Experience],
        note: str = "",
        outcome_row: tuple[object, ...] | None = None,
    ) -> None:
        """The signed reports and this node's own record of them are stored together, or not at all."""
        replica, scrub = self._replica, Scrubber(self._home)
        members = replica.membership.members
        seat = members[replica.identity.key].seat
        framework, note = scrub(served.framework)[:MAX_NAME_CHARS], scrub(note)[:MAX_NOTE_CHARS]
        changed, reports = self.experience([entry.id for entry in entries]), []
        for entry in entries:
            own = changed[entry.id]
            round_ = next_round(own.round, [voice.report for voice in replica.catalogue.voices(entry.id)])
            changed[entry.id] = own = change(own, round_)
            # Peers would not count a guest's report, or one on its own seat's unit.
            if seat not in (None, members[entry.author].seat):
                reports.append(
                    Report(entry.id, own.average or 0, round_, framework, task_kind(served.task), note)
                )

        def remember(db: sqlite3.Connection, _: object) -> None:
            db.executemany(
                "REPLACE INTO experience VALUES (?, ?, ?, ?, ?)", ((u, *own) for u, own in changed.items())
            )
            if outcome_row:
                db.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?)", outcome_row)

        replica.publish([(Kind.FEEDBACK, report.body()) for report in reports], remember)


def _grade(outcome: str | float) -> float:
    return float(outcome == "success") if isinstance(outcome, str) else outcome
