"""This node's opinion of each unit: kept here, and signed for its peers, together or not at all."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from threading import Lock

from ....crypto.records import Kind
from ....knowledge.guidance.experience import Experience, LocalPreferences, Use, task_kind
from ....knowledge.index.tables import Entry
from ....knowledge.model.lesson import MAX_NAME_CHARS
from ....knowledge.pool.utility import DOUBT_TO_WITHDRAW, MAX_NOTE_CHARS, Flag, Report, next_round
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage import unreported
from ...storage.experience import Experiences, Graded
from ...storage.replica import Alongside, Replica

_NOTABLE_DOUBT = DOUBT_TO_WITHDRAW // 20  # A smaller change is not worth a record by itself.


class Opinions:
    """Hold `lock` from reading an opinion until the change is made."""

    def __init__(self, home: Home, replica: Replica) -> None:
        self._home, self._replica = home, replica
        self.experiences = Experiences(replica.store.database)
        self.lock = Lock()

    def of(self, entry: Entry) -> Experience:
        return LocalPreferences(self._replica.catalogue, self.experiences.of, set()).experience_of(entry)

    def note_run(
        self,
        uses: Mapping[bytes, Use],
        controls: Mapping[bytes, float],
        receipts: Collection[str],
        outcomes: Sequence[Graded],
        framework: str,
        task: bytes | None,
    ) -> list[bytes]:
        """`controls` are the units that were kept from the run, with its grade. Returns those reported on."""
        framework, kind = Scrubber(self._home)(framework)[:MAX_NAME_CHARS], task_kind(task)
        changed: dict[bytes, Experience] = {}
        reports, used = [], []
        for entry in self._replica.catalogue.get([*uses, *controls]):
            own = self.of(entry)
            if own.bars(entry.lesson):  # A task that was under way must not undo a flag.
                continue
            if entry.id in uses:
                own = own.after(uses[entry.id], self._replica.settings)._replace(
                    round=self._round(entry, own)
                )
                reports.append(own.report(entry.id, framework, kind))
                used.append(entry.id)
            else:
                own = own.after_control(controls[entry.id])
                reports += self._after_control(entry, own)
            changed[entry.id] = own
            # The copies of one advice share one comparison, so that a fresh copy does not start afresh.
            for copy, its_own in self.experiences.of(self._replica.catalogue.kin(entry.id).copies).items():
                changed[copy] = changed.get(copy, its_own)._replace(comparison=own.comparison)

        def remember(db: sqlite3.Connection, _: object) -> None:
            self.experiences.keep(db, changed)
            self.experiences.keep_outcomes(db, outcomes)
            self.experiences.keep_credited(db, ((r, unit) for r in receipts for unit in (*uses, *controls)))

        self._sign(reports, remember)
        return used

    def flag(self, copies: Sequence[Entry], flag: Flag, reason: str) -> None:
        """On each copy, so that it outlives any one of them. An empty `flag` takes it back."""
        reason = Scrubber(self._home)(reason)[:MAX_NOTE_CHARS]
        changed, reports = {}, []
        for entry in copies:
            own = self.of(entry)
            if own.flag == "person" and flag == "model":
                continue
            changed[entry.id] = own = own.flagged(flag, entry.lesson, self._round(entry, own))
            # A reason may quote the text, and is erased with it. The flag before it stays, for any heir.
            reports.append(own.report(entry.id))
            if flag and reason:
                reports.append(replace(reports[-1], note=reason))
        self._sign(reports, lambda db, _: self.experiences.keep(db, changed))

    def report_again(self) -> None:
        """Where this node's latest report was erased, an earlier one would count in its place."""
        database = self._replica.store.database
        with self.lock:
            if (units := unreported.units(database)) and self._replica.may_publish():
                self._sign([own.report(unit) for unit, own in self.experiences.of(units).items()], None)
                unreported.remove(database, units)

    def _after_control(self, entry: Entry, own: Experience) -> list[Report]:
        """Such a run says nothing of the unit's worth, so only the doubt in the last report changes."""
        seat = self._replica.membership.members[self._replica.identity.key].seat
        last = self._replica.catalogue.evidence(entry.id).testimony.reports.get(seat or b"")
        if not (last and own.uses) or abs(last.doubt - own.comparison.doubt) < _NOTABLE_DOUBT:
            return []
        return [own.report(entry.id, last.framework, last.task_kind)]

    def _round(self, entry: Entry, own: Experience) -> int:
        return next_round(own.round, [voice.report for voice in self._replica.catalogue.voices(entry.id)])

    def _sign(self, reports: Sequence[Report], alongside: Alongside | None) -> None:
        member = self._replica.membership.members[self._replica.identity.key]
        counted = reports if member.seat else ()  # Peers would not count a guest's.
        self._replica.publish([(Kind.FEEDBACK, report.body()) for report in counted], alongside)
