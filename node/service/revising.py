"""Verbs that take lessons back: retract and edit."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ...crypto.authority import Retract
from ...crypto.records import Kind
from ...knowledge.index.tables import Entry
from ..errors import FedkeError, NotAllowed, NotFound
from ..storage.replica import Replica
from .feedback import Feedback
from .learning import LessonJson, amended
from .publisher import Publisher
from .views import UnitId, UnitView, find_member, find_unit, unit_view


class Retracted(TypedDict):
    units: list[UnitView]
    not_permitted: list[UnitView]  # Other members' units, which only they or an admin can retract.


class Edited(TypedDict):
    id: str
    replaces: str
    retracted: bool  # False where the old version is another member's, and so was flagged instead.


class Revising:
    def __init__(self, replica: Replica, publisher: Publisher, feedback: Feedback) -> None:
        self._replica, self._publisher, self._feedback = replica, publisher, feedback

    def retract(
        self,
        ids: list[UnitId] = [],  # noqa: B006
        run: Annotated[str, Field(description="A run id that this node learned.")] = "",
        author: str = "",
        matching: Annotated[str, Field(description="Text that a unit contains, in any case.")] = "",
        dry_run: bool = False,
    ) -> Retracted:
        """Erases units on every peer, with those merged from them. A unit must meet every condition given."""
        chosen = self._choose(ids, run, author, matching)
        if ids and not all(map(self._may_retract, chosen)):
            raise NotAllowed(
                "Only a unit's author or an admin can retract it. `fedke flag` reports it instead."
            )
        chosen += self._descendants(chosen)
        permitted = list(filter(self._may_retract, chosen))
        if not dry_run:
            self._erase([entry.id for entry in permitted])
        return {
            "units": list(map(unit_view, permitted)),
            "not_permitted": [unit_view(entry) for entry in chosen if not self._may_retract(entry)],
        }

    def edit(self, id: UnitId, lesson: LessonJson) -> Edited:
        """Publishes a new version of a unit, with the fields in `lesson` changed, and retracts the old."""
        old = find_unit(self._replica, id)
        changed = replace(amended(old.lesson, lesson), parents=(old.id,))
        [new] = self._publisher.publish([changed], hold=False)
        if new.id is None:
            raise FedkeError("That text was retracted before, so this node will not publish it again.")
        if new.id == old.id:
            raise FedkeError("The new version reads the same as the old, so nothing changed.")
        if retracted := self._may_retract(old):
            self._erase([old.id], successor=new.id)
        else:
            self._feedback.flag(old.id.hex(), f"Corrected in {new.id.hex()}")
        return {"id": new.id.hex(), "replaces": old.id.hex(), "retracted": retracted}

    def _choose(self, ids: list[str], run: str, author: str, matching: str) -> list[Entry]:
        if not (ids or run or author or matching.strip()):
            raise FedkeError("Say what to retract: ids, a run, an author or matching text.")
        key = find_member(self._replica, author).key if author else None
        of_run = self._publisher.units_of_run(run) if run else None
        if of_run == []:
            raise NotFound("This node published nothing from that run. `fedke learn` shows a run's id.")
        catalogue, wanted = self._replica.catalogue, matching.casefold()
        pool = [find_unit(self._replica, id_) for id_ in ids] or (
            catalogue.get(of_run) if of_run else catalogue.scan(key)
        )
        chosen = {
            entry.id: entry
            for entry in pool
            if key in (None, entry.author)
            and (of_run is None or entry.id in of_run)
            and wanted in "\n".join((entry.lesson.task, *entry.lesson.lines)).casefold()
        }
        return list(chosen.values())

    def _descendants(self, chosen: list[Entry]) -> list[Entry]:
        """A merged unit may repeat what its parents said."""
        doomed = {entry.id for entry in chosen}
        found: list[Entry] = []
        parents = list(doomed)
        while children := [e for e in self._replica.catalogue.children(parents) if e.id not in doomed]:
            parents = [entry.id for entry in children]
            doomed.update(parents)
            found += children
        return found

    def _may_retract(self, entry: Entry) -> bool:
        key = self._replica.identity.key
        return key == entry.author or key in self._replica.membership.admins

    def _erase(self, ids: list[bytes], successor: bytes | None = None) -> None:
        targets = self._replica.store.get(ids)
        self._replica.publish([(Kind.RETRACT, Retract(target, successor).body()) for target in targets])
