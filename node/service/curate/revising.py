"""The verb that replaces a lesson with a new version: edit."""

from dataclasses import replace

from typing_extensions import TypedDict

from ....knowledge.model.lesson import MAX_PARENTS
from ...errors import FedkeError
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.replica import Replica
from ..feedback.feedback import Feedback
from ..learn.learning import LessonJson, amended
from ..publish.publisher import Publisher
from ..views import UnitId, find_unit
from .retracting import Retracting


class Edited(TypedDict):
    id: str
    replaces: str
    retracted: bool  # False where the old version is another member's, and so was flagged instead.


class Revising:
    def __init__(
        self, home: Home, replica: Replica, publisher: Publisher, feedback: Feedback, retracting: Retracting
    ) -> None:
        self._home, self._replica, self._publisher = home, replica, publisher
        self._feedback, self._retracting = feedback, retracting

    def edit(self, id: UnitId, lesson: LessonJson) -> Edited:
        """Publishes a new version of a unit, with the fields in `lesson` changed, and retracts the old."""
        old = find_unit(self._replica, id)
        # Once the old version is erased, only the new can say what it came from.
        parents = (old.id, *old.lesson.parents[1 - MAX_PARENTS :])
        changed = replace(amended(old.lesson, lesson), parents=parents)
        if changed.map_text(Scrubber(self._home)).fingerprint == old.lesson.fingerprint:
            raise FedkeError("The new version reads the same as the old, so nothing changed.")
        [new] = self._publisher.publish([changed], hold=False, again=True)
        if new.id is None:
            raise FedkeError("That text was retracted before, so this node will not publish it again.")
        if retracted := self._retracting.may_retract(old.author):
            self._retracting.erase([old.id], successor=new.id)
        else:
            self._feedback.flag(old.id.hex(), f"Corrected in {new.id.hex()}")
        return {"id": new.id.hex(), "replaces": old.id.hex(), "retracted": retracted}
