"""Verbs that change a published lesson: edit, and pin."""

from dataclasses import replace

from typing_extensions import TypedDict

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
    id: str
    replaces: str
    retracted: bool  # False where the old version is another member's, and so was flagged instead.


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

    def edit(self, id: UnitId, lesson: LessonJson, folder: Folder = "") -> Edited:
        """Publishes a new version of a unit, with the fields in `lesson` changed, and retracts the old."""
        old = find_unit(self._replica, id)
        # Once the old version is erased, only the new can say what it came from.
        parents = (old.id, *old.lesson.parents[1 - MAX_PARENTS :])
        changed = replace(amended(old.lesson, lesson, locate(folder, None).place), parents=parents)
        [as_signed] = self._publisher.as_signed([changed])
        if as_signed.fingerprint == old.lesson.fingerprint:
            raise FedkeError("The new version reads the same as the old, so nothing changed.")
        [new] = self._publisher.publish([Draft(changed)], hold=False, again=True)
        if new.id is None:
            raise FedkeError("That text was retracted before, so this node will not publish it again.")
        if old.pinned:
            self._judging.sign([Judgement("pins", new.id)])
        if retracted := self._retracting.may_retract(old.author):
            self._retracting.erase([old.id], successor=new.id)
        else:
            self._feedback.flag(old.id.hex(), f"Corrected in {new.id.hex()}")
        return {"id": new.id.hex(), "replaces": old.id.hex(), "retracted": retracted}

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
