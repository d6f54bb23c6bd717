"""Verbs that change a published lesson: edit, and pin."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.guidance.typos import differs_only_by_typos
from ....knowledge.index.tables import Entry
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import MAX_PARENTS
from ....knowledge.pool.judgements import Judgement
from ...errors import FedkeError, NotAllowed
from ...storage.replica import Replica
from ..caller import Folder, locate
from ..feedback.feedback import Feedback
from ..learn.adding import LessonJson, amended
from ..publish.judging import Judging
from ..publish.publisher import Publisher
from ..views import UnitId, find_unit
from .retracting import Retracting


class Edited(TypedDict):
    id: str | None  # None in a dry run.
    replaces: str
    retracted: bool  # Otherwise it is another member's, and the new version is signed as refining it.
    also_retracted: list[str]  # Its copies, and the shorter versions from its run.
    remaining: list[str]  # Other live units that may still hold the old text.
    keeps_record: bool  # The new version has the old one's score and confirmations.
    flags: int  # Members whose flags follow it.
    effect: str  # All of that, in words.


class Revising:
    def __init__(
        self,
        replica: Replica,
        publisher: Publisher,
        judging: Judging,
        feedback: Feedback,
        retracting: Retracting,
    ) -> None:
        self._replica, self._publisher, self._judging = replica, publisher, judging
        self._feedback, self._retracting = feedback, retracting

    def edit(
        self,
        id: UnitId,
        lesson: LessonJson,
        folder: Folder = "",
        dry_run: Annotated[bool, Field(description="Only say what would become of the old version.")] = False,
        same_advice: Annotated[
            bool | None, Field(description="It only rewords, and keeps its score. By default, for typos.")
        ] = None,
    ) -> Edited:
        """Publishes a new version of a unit, with the fields in `lesson` changed, and retracts the old."""
        old, catalogue = find_unit(self._replica, id), self._replica.catalogue
        # Once the old version is erased, only the new can say what it came from.
        parents = (old.id, *old.lesson.parents)
        if len(parents) > MAX_PARENTS:  # The latest carry its record, and a retract may name the first.
            parents = parents[: MAX_PARENTS // 2] + parents[-MAX_PARENTS // 2 :]
        changed = replace(amended(old.lesson, lesson, locate(folder, None).place), parents=parents)
        [as_signed] = self._publisher.as_signed([changed])
        if as_signed.fingerprint == old.lesson.fingerprint and not dry_run:
            raise FedkeError("The new version reads the same as the old, so nothing changed.")
        may_retract = self._retracting.may_retract(old.author)
        if same_advice and not may_retract:
            raise NotAllowed("Only a unit's author or an admin can sign that an edit gives the same advice.")
        if same_advice is None:
            same_advice = may_retract and differs_only_by_typos(old.lesson, as_signed)

        alike = catalogue.same_advice(old.id) + catalogue.get(self._retracting.shorter_versions(old.id))
        alike = [e for e in alike if e.id == old.id or e.lesson.fingerprint != as_signed.fingerprint]
        doomed = [entry.id for entry in alike if self._retracting.may_retract(entry.author)]
        spared = [entry.id for entry in alike if entry.id not in doomed]
        plan = self._plan(old, doomed, spared, same_advice)
        if dry_run:
            return plan

        [new] = self._publisher.publish([Draft(changed)], hold=False, again=True)
        if new.id is None:
            raise FedkeError("That text was retracted before, so this node will not publish it again.")
        if same_advice:
            self._judging.reword(old.id, new.id)
        else:
            self._answer_own_flag(new.id)
        if old.pinned:
            self._judging.sign([Judgement("pins", new.id)])
        for unit in spared:
            self._judging.replace(unit, new.id, "refines")
        if doomed:
            self._retracting.erase(doomed, successor=new.id)
        plan["id"] = new.id.hex()
        return plan

    def _plan(self, old: Entry, doomed: list[bytes], spared: list[bytes], same_advice: bool) -> Edited:
        catalogue, retracted = self._replica.catalogue, old.id in doomed
        own_seat = self._replica.membership.members[self._replica.identity.key].seat
        reports = catalogue.evidence(old.id).testimony.reports
        flags = sum(bool(each.flag) for seat, each in reports.items() if same_advice or seat != own_seat)
        also = [unit.hex() for unit in doomed if unit != old.id]
        heirs = [entry.id for entry in catalogue.children([old.id])]
        remaining = [unit.hex() for unit in dict.fromkeys(spared + heirs) if unit != old.id]
        said = [
            "The old version is erased on every peer."
            if retracted
            else "The old version is another member's, and stays until they, an admin or one more agree.",
            "The new one keeps its score." if same_advice else "The new one starts with no score.",
        ]
        if flags:
            said.append(f"Flags follow it: {flags}.")
        for label, units in (
            ("Also erased, as they say the same", also),
            ("These may still say it", remaining),
        ):
            if units:
                said.append(f"{label}: {', '.join(unit[:12] for unit in units[:10])}.")
        return {
            "id": None,
            "replaces": old.id.hex(),
            "retracted": retracted,
            "also_retracted": also,
            "remaining": remaining,
            "keeps_record": same_advice,
            "flags": flags,
            "effect": " ".join(said),
        }

    def _answer_own_flag(self, unit: bytes) -> None:
        """Whoever flags a lesson and then corrects it does not object to the correction."""
        opinions = self._feedback.opinions
        with opinions.lock:
            for entry in self._replica.catalogue.get([unit]):
                if opinions.of(entry).flag:
                    opinions.flag([entry], "", "")

    def pin(self, id: UnitId, remove: bool = False) -> dict[str, str]:
        """Puts a rule first in its repository's brief, for the whole team."""
        entry = find_unit(self._replica, id)
        pins = [
            each for each in self._replica.catalogue.judgements(entry.id) if each.judgement.claim == "pins"
        ]
        if not remove:
            if entry.lesson.kind != "rule":
                raise FedkeError("Only a rule can be pinned. `fedke edit ID --kind rule` makes it one.")
            self._judging.sign([Judgement("pins", entry.id)])
        elif not pins:
            raise FedkeError("That unit is not pinned, so nothing changed.")
        elif not all(self._retracting.may_retract(pin.author) for pin in pins):
            raise NotAllowed("Another member pinned it, and only they or an admin can unpin it.")
        else:
            self._retracting.erase([pin.id for pin in pins])
        return {"id": entry.id.hex()}
