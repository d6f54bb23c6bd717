"""Finds the units that may be worth retiring. Ages are by this node's clock, so a person decides."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Literal

from ....knowledge.distil.junk import why_junk
from ....knowledge.guidance.explaining import why_withdrawn, with_reasons
from ....knowledge.index.doubtful import Known
from ....knowledge.index.tables import Entry
from ....knowledge.matching.errors import error_cues
from ....knowledge.model.lesson import Lesson
from ....knowledge.pool.judgements import REPLACING
from ....knowledge.reading.words import shorten
from ...storage.clock import now
from ...storage.drafts import Drafts
from ...storage.replica import Replica

Fault = Literal["junk", "stale", "unused", "conflicts", "flagged"]
_DAY = 86_400_000


class Candidates:
    """For one call. The index names the suspects, and only those that are asked for are read."""

    def __init__(self, replica: Replica, days: int) -> None:
        self._replica, self._catalogue, self._days, self._now = replica, replica.catalogue, days, now()
        self._read_groups: dict[bytes, list[Entry]] = {}  # By their first unit, and newest first.

    def of_kinds(self, kinds: Collection[Fault]) -> Iterator[tuple[Entry, Fault, str]]:
        tests: dict[Fault, Callable[[Entry], str | None]] = {
            "flagged": self._flagged,
            "junk": self._junk,
            "stale": self._stale,
            "unused": self._unused,
            "conflicts": self._in_conflict,
        }
        known = Known(
            self._now - self._days * _DAY,
            self._from_runs if "junk" in kinds else (),
            self._groups if "conflicts" in kinds else (),
        )
        for unit in self._catalogue.suspects(kinds, known):
            for entry in self._catalogue.get([unit]):
                for kind, test in tests.items():
                    if kind in kinds and (reason := test(entry)):
                        yield entry, kind, reason
                        break

    @cached_property
    def _from_runs(self) -> set[bytes]:
        return Drafts(self._replica.store.database).units_from_runs()

    def _flagged(self, entry: Entry) -> str | None:
        """By too few to withdraw it, so a second person's look settles it."""
        evidence = self._catalogue.evidence(entry.id)
        if entry.withdrawal or not any(voice.report.flag for voice in evidence.witnesses):
            return None
        return f"{with_reasons('It was flagged', evidence)}, and other members' agents still get it."

    def _junk(self, entry: Entry) -> str | None:
        """What the first release's distiller wrote, and today's would not."""
        has_helped = entry.confirmations or any(
            v.report.average > 0 for v in self._catalogue.voices(entry.id)
        )
        return None if has_helped else why_junk(entry.lesson, entry.id in self._from_runs)

    def _stale(self, entry: Entry) -> str | None:
        if entry.withdrawal:
            return f"It is withdrawn: {why_withdrawn(entry, self._catalogue.evidence(entry.id))}."
        if entry.successor:
            return f"{entry.successor.hex()[:12]} replaces it."
        last = self._last_use(entry) if _leaves_evidence(entry) else None
        if last and (age := (self._now - last) // _DAY) >= self._days:
            return f"It was last followed or confirmed {age} days ago."
        return None

    def _unused(self, entry: Entry) -> str | None:
        age = (self._now - entry.time) // _DAY
        if age >= self._days and _leaves_evidence(entry) and not self._last_use(entry):
            return f"Nobody has followed or confirmed it in its {age} days."
        return None

    def _last_use(self, entry: Entry) -> int | None:
        """Of its advice, whichever copy or version was served."""
        versions, copies, _ = self._catalogue.kin(entry.id)
        times = [v.time for v in self._catalogue.evidence(entry.id).witnesses if not v.report.flag]
        for unit in {*versions, *copies, entry.parent or entry.id}:
            times += [j.time for j in self._catalogue.judgements(unit) if j.judgement.claim == "confirms"]
        return max(times, default=None)

    def _in_conflict(self, entry: Entry) -> str | None:
        if entry.successor:
            return None
        for each in self._catalogue.judgements(entry.id):
            said = each.judgement
            if said.claim in REPLACING and said.unit == entry.id and self._catalogue.get([said.by]):
                return (
                    f"A member signed that {said.by.hex()[:12]} {said.claim} it, and nobody has agreed yet."
                )
        newest = self._newest_rival(entry)
        if newest and not entry.pinned and newest.score >= entry.score:
            advice = shorten(" ".join(newest.lesson.lines[0].split()), 200)
            return f"{newest.id.hex()[:12]} is newer, and gives other advice: {advice}"
        return None

    @cached_property
    def _groups(self) -> dict[bytes, list[bytes]]:
        return {unit: group for group in self._catalogue.sharing_a_task() for unit in group}

    def _newest_rival(self, entry: Entry) -> Entry | None:
        head = entry.parent or entry.id
        if not (group := self._groups.get(head)):
            return None
        if group[0] not in self._read_groups:
            self._read_groups[group[0]] = sorted(self._catalogue.get(group), key=lambda each: -each.time)
        for other in takewhile(lambda each: each.id != head, self._read_groups[group[0]]):
            if not (other.withdrawal or entry.withdrawal) and _compete(entry.lesson, other.lesson):
                return other
        return None


def _compete(one: Lesson, other: Lesson) -> bool:
    """Only for the very same task. Lessons that merely share a cluster seldom contradict each other."""
    if len({" ".join(each.task.casefold().split()).rstrip(".!?") for each in (one, other)}) > 1:
        return False
    # One error has many causes: "No module named pytest" is mended one way in Django, and another elsewhere.
    if any(each.kind == "fix" or (not each.kind and error_cues(each)) for each in (one, other)):
        return False
    if one.when and other.when and set(one.when.texts).isdisjoint(other.when.texts):
        return False
    # Lines under one heading of a rules file share a task, and hold together.
    return not (one.source and other.source)


def _leaves_evidence(entry: Entry) -> bool:
    """A rule or a bare warning is obeyed without a trace, so silence says nothing of it."""
    lesson = entry.lesson
    return bool(lesson.workflow) and not (lesson.is_a_persons_rule or entry.pinned)
