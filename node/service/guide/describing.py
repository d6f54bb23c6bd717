"""Turns chosen units into advice: where each came from, how it has fared, and what speaks against it."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ....knowledge.guidance.explaining import reasons_given
from ....knowledge.guidance.render import Advice
from ....knowledge.guidance.tools import translated
from ....knowledge.index.tables import Entry
from ....knowledge.model.scope import Place, fit
from ....knowledge.pool.judgements import REPLACING, Claim
from ....knowledge.reading.words import shorten
from ....knowledge.safety.risks import risks_in
from ...storage.clock import now
from ...storage.replica import Replica
from ..views import seat_name
from .library import Library
from .waiting import is_waiting

_TOPIC_REACH = 4  # Guidance looks this many times further than its lessons for corrections.
_MOST_REASONS = 2
_NAME_CHARS = 40


class Describing:
    """For one call."""

    def __init__(self, replica: Replica, library: Library, place: Place, tools: Sequence[str] | None) -> None:
        self._replica, self._library, self._place, self._tools = replica, library, place, tools
        self._disputes: dict[bytes, dict[bytes, Claim]] = {}
        self._local = library.preferences()
        self.withheld: list[bytes] = []  # Left out by lot, so that runs without them can be compared.

    def servable(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Without what is withdrawn or held as risky, and with the same advice only once."""
        return self._sifted(_without_superseded(list(entries)), set())

    def advice(self, entries: Iterable[Entry], count: int, borrows: bool) -> list[Advice]:
        """The first that are servable. Each `borrows` corrections from the next few that are in its topic."""
        waiting, given = iter(_without_superseded(list(entries))), set[tuple[str, ...]]()
        best = self._newer_first(list(islice(self._sifted(waiting, given), count)))
        rest = list(filter(_may_lend, islice(waiting, count * (_TOPIC_REACH - 1)))) if borrows else []
        reach = _TOPIC_REACH * len(best)
        topics = [self._replica.catalogue.related(entry.id, reach) if rest else [] for entry in best]
        # Sifting is slow, so it is only for those that would be quoted.
        wanted = [other for other in rest if any(other.id in topic for topic in topics)]
        lenders = map(self._described, filter(_may_lend, self._sifted(wanted, given)))
        # A borrowed note has no room for its lesson's conditions.
        lent = [each for each in lenders if not (each.conditions or each.cautions)]
        return [
            replace(self._described(entry), topic=tuple(each for each in lent if each.id in topic))
            for entry, topic in zip(best, topics, strict=True)
        ]

    def _sifted(self, entries: Iterable[Entry], given: set[tuple[str, ...]]) -> Iterator[Entry]:
        for entry in entries:
            served = entry if is_waiting(entry.id) else self._local.serve_for(entry)
            if served and served.lesson.lines not in given and self._library.may_reach_agents(served):
                given.add(served.lesson.lines)
                if random.random() < self._local.chance_of_giving(served):
                    yield served
                else:
                    self.withheld.append(served.id)

    def _newer_first(self, entries: Sequence[Entry]) -> list[Entry]:
        by_id = {entry.id: entry for entry in entries}
        ordered: dict[bytes, Entry] = {}
        for entry in entries:
            for unit in (*self._disputing(entry), entry.id):
                if unit in by_id:
                    ordered.setdefault(unit, by_id[unit])
        return list(ordered.values())

    def _disputing(self, entry: Entry) -> dict[bytes, Claim]:
        """Visible units that too few have signed as its replacement for it to be hidden."""
        if entry.id not in self._disputes:
            self._disputes[entry.id] = self._newer_than(entry)
        return self._disputes[entry.id]

    def _newer_than(self, entry: Entry) -> dict[bytes, Claim]:
        catalogue = self._replica.catalogue
        signed = (each.judgement for each in catalogue.judgements(entry.id))
        claims = {each.by: each.claim for each in signed if each.claim in REPLACING and each.unit == entry.id}
        return {
            other.successor or other.id: claims[other.id]
            for other in (catalogue.get(sorted(claims)) if claims else ())
            if fit(other.lesson.scope, self._place).admitted
        }

    def _described(self, entry: Entry) -> Advice:
        evidence = self._replica.catalogue.evidence(entry.id)
        reports = [voice.report for voice in evidence.voices if not voice.report.flag]
        reasons = reasons_given(evidence)
        # A reason is a peer's text too, and must not carry what a lesson could not.
        reasons = [
            note for note in reasons if not risks_in(replace(entry.lesson, workflow=(note,), corrections=()))
        ]
        cautions = [f"A member flagged it: {note}" for note in reasons[:_MOST_REASONS]]
        if not cautions and any(report.flag for report in evidence.testimony.reports.values()):
            cautions.append("A member flagged it")
        if self._local.finds_harm(entry):
            cautions.append("On trial: runs that followed it have gone worse than others")
        for unit, claim in islice(self._disputing(entry).items(), 1):
            cautions.append(
                f"A newer lesson {'adds to it' if claim == 'refines' else 'disagrees'}: {unit.hex()[:8]}"
            )
        member = self._replica.membership.members.get(entry.author)
        return Advice(
            entry.id,
            entry.lesson if self._tools is None else translated(entry.lesson, self._tools),
            age_days=max(now() - entry.time, 0) // 86_400_000,
            helped=sum(report.average > 0 for report in reports),
            harmed=sum(report.average < 0 for report in reports),
            author="" if is_waiting(entry.id) or not member else shorten(seat_name(member), _NAME_CHARS),
            confirmations=entry.confirmations,
            conditions=fit(entry.lesson.scope, self._place).conditions,
            cautions=tuple(cautions),
        )


def _may_lend(entry: Entry) -> bool:
    return entry.score >= 0 and bool(entry.lesson.corrections) and entry.lesson.kind != "rule"


def _without_superseded(entries: list[Entry]) -> list[Entry]:
    """A merged or corrected unit takes the place of any of its parents that does not outscore it."""
    heirs = {parent: entry for entry in reversed(entries) for parent in entry.lesson.parents}
    kept: dict[bytes, Entry] = {}
    for entry in entries:
        heir = heirs.get(entry.id, entry)
        chosen = heir if heir.score >= entry.score else entry
        kept.setdefault(chosen.id, chosen)
    return list(kept.values())
