"""The verb that erases text on every peer: retract. It reads the store, so it finds what no longer counts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from ...crypto.authority import Retract
from ...crypto.records import Kind, Record
from ...knowledge.foresight.sharing import read_rule
from ...knowledge.index.tables import Entry
from ...knowledge.lesson import Lesson
from ...knowledge.pool.utility import read_report
from ...knowledge.unit import read_unit
from ..errors import FedkeError, NotAllowed, NotFound
from ..storage.replica import Replica
from .publisher import Publisher
from .views import UnitId, UnitView, find_members, find_unit, node_id, unit_view

_KINDS_WITH_TEXT = (Kind.UNIT, Kind.FEEDBACK, Kind.RULE)


class Remark(TypedDict):
    """Text outside any unit: the reason for a flag, or a foresight rule."""

    id: str
    kind: Literal["reason", "rule"]
    author: str
    text: str


class Retracted(TypedDict):
    units: list[UnitView]
    remarks: list[Remark]
    not_permitted: list[UnitView | Remark]  # Other members', which only they or an admin can retract.


class _Written(NamedTuple):
    record: Record
    text: str
    lesson: Lesson | None = None


class Retracting:
    def __init__(self, replica: Replica, publisher: Publisher) -> None:
        self._replica, self._publisher = replica, publisher

    def retract(
        self,
        ids: list[UnitId] = [],  # noqa: B006
        run: Annotated[str, Field(description="A run id that this node learned.")] = "",
        author: str = "",
        matching: Annotated[str, Field(description="Text that a unit contains, in any case.")] = "",
        dry_run: bool = False,
    ) -> Retracted:
        """Erases units on every peer, with those made from them. A unit must meet every condition given."""
        chosen = self._choose(ids, run, author, matching)
        if ids and not all(self.may_retract(each.record.author) for each in chosen.values()):
            raise NotAllowed(
                "Only a unit's author or an admin can retract it. `fedke flag` reports it instead."
            )
        # A unit that was edited or merged from another may repeat what that said.
        derived = self._replica.store.get(self._replica.catalogue.descendants(chosen))
        chosen |= {each.record.id: each for each in self._read(derived)}
        doomed = [each for each in chosen.values() if self.may_retract(each.record.author)]
        spared = [each for each in chosen.values() if not self.may_retract(each.record.author)]
        result: Retracted = {
            "units": self._units(doomed),
            "remarks": _remarks(doomed),
            "not_permitted": [*self._units(spared), *_remarks(spared)],
        }
        if doomed and not dry_run:
            self.erase([each.record.id for each in doomed])
        return result

    def may_retract(self, author: bytes) -> bool:
        key = self._replica.identity.key
        return key == author or key in self._replica.membership.admins

    def erase(self, ids: Sequence[bytes], successor: bytes | None = None) -> None:
        self._sign(ids, successor)
        if reasons := self._stale_reasons(author=None):
            self._sign(reasons)

    def erase_own_reasons(self) -> None:
        """Whoever retracted the unit may have had no right to erase this node's reason for flagging it."""
        if self._replica.may_publish() and (reasons := self._stale_reasons(self._replica.identity.key)):
            self._sign(reasons)

    def _stale_reasons(self, author: bytes | None) -> list[bytes]:
        """Of flags on retracted units. A reason often quotes the text that had to go."""
        reasons = self._replica.catalogue.reasons_without_unit(author)
        retracted = self._replica.retracted_among(unit for _, _, unit in reasons)
        return [id_ for id_, by, unit in reasons if unit in retracted and self.may_retract(by)]

    def _sign(self, ids: Sequence[bytes], successor: bytes | None = None) -> None:
        targets = self._replica.store.get(ids)
        self._replica.publish([(Kind.RETRACT, Retract(target, successor).body()) for target in targets])

    def _choose(self, ids: list[str], run: str, author: str, matching: str) -> dict[bytes, _Written]:
        if not (ids or run or author or matching.strip()):
            raise FedkeError("Say what to retract: ids, a run, an author or matching text.")
        keys = {member.key for member in find_members(self._replica, author)} if author else None
        named = list(map(self._find, ids)) if ids else None
        if run:
            of_run = self._of_run(run)
            named = of_run if named is None else [id_ for id_ in named if id_ in of_run]
        store, wanted = self._replica.store, matching.casefold()
        records = store.of_kinds(_KINDS_WITH_TEXT) if named is None else store.get(named)
        found = self._read(record for record in records if keys is None or record.author in keys)
        return {each.record.id: each for each in found if wanted in each.text.casefold()}

    def _find(self, typed: str) -> bytes:
        try:
            return find_unit(self._replica, typed).id
        except NotFound:
            match list(self._read(self._replica.store.starting_with(typed.strip(), 2))):
                case [only]:
                    return only.record.id
            raise

    def _of_run(self, run: str) -> list[bytes]:
        """With their later versions, as an edit has retracted the first."""
        if not (units := self._publisher.units_of_run(run)):
            raise NotFound("This node published nothing from that run. `fedke learn` shows a run's id.")
        return [*units, *self._replica.catalogue.descendants(units)]

    def _read(self, records: Iterable[Record]) -> Iterator[_Written]:
        """Those that still hold text."""
        for record in records:
            if unit := read_unit(record.body_if(Kind.UNIT), self._replica.card.dimensions):
                yield _Written(record, "\n".join((unit.lesson.task, *unit.lesson.lines)), unit.lesson)
            elif (report := read_report(record.body_if(Kind.FEEDBACK))) and report.note:
                yield _Written(record, report.note)
            elif shared := read_rule(record.body_if(Kind.RULE)):
                yield _Written(record, f"{shared.environment}: {shared.rule}")

    def _units(self, written: list[_Written]) -> list[UnitView]:
        live = {entry.id: entry for entry in self._replica.catalogue.get(each.record.id for each in written)}
        return [
            unit_view(live.get(r.id) or Entry(r.id, r.author, r.time, 0, False, None, 0, lesson))
            for r, _, lesson in written
            if lesson
        ]


def _remarks(written: list[_Written]) -> list[Remark]:
    return [
        {
            "id": record.id.hex(),
            "kind": "rule" if record.kind == Kind.RULE else "reason",
            "author": node_id(record.author),
            "text": text,
        }
        for record, text, lesson in written
        if not lesson
    ]
