"""The verb that erases text on every peer: retract. It reads the store, so it finds what no longer counts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from ....crypto.authority import Retract, read_retract
from ....crypto.records import Kind, Record
from ....knowledge.foresight.sharing import read_rule
from ....knowledge.index.tables import Entry
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.unit import UNIT_KINDS, unit_in
from ....knowledge.pool.judgements import read_judgement
from ....knowledge.pool.utility import read_report
from ...errors import FedkeError, NotAllowed, NotFound
from ...home.paths import Home
from ...home.scrubbing import matcher
from ...storage import retracts
from ...storage.replica import Replica
from ..publish.publisher import Publisher
from ..views import UnitId, UnitView, find_members, find_unit, node_id, unit_view
from .forgetting import Forgetting

_KINDS_WITH_TEXT = (*UNIT_KINDS, Kind.FEEDBACK, Kind.RULE)
_REMARKS: dict[str, Literal["rule", "judgement"]] = {Kind.RULE: "rule", Kind.JUDGEMENT: "judgement"}
_MOST_SPARED = 256  # In one record.
_DRAFT_ID_CHARS = range(6, 33)  # As typed. A record's whole id is longer.


class Remark(TypedDict):
    """Text outside any unit: the reason for a flag, a foresight rule, a judgement or an unsigned lesson."""

    id: str
    kind: Literal["reason", "rule", "draft", "judgement"]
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
    def __init__(self, home: Home, replica: Replica, publisher: Publisher, forgetting: Forgetting) -> None:
        self._home, self._replica, self._publisher, self._forgetting = home, replica, publisher, forgetting
        self._swept = -1  # The index's revision, when retracts were last finished.

    def retract(
        self,
        ids: list[UnitId] = [],  # noqa: B006
        run: Annotated[str, Field(description="A run id that this node learned.")] = "",
        author: str = "",
        matching: Annotated[str, Field(description="Text that a unit contains, in any case.")] = "",
        dry_run: bool = False,
        alone: Annotated[bool, Field(description="Spare their copies, and what was made from them.")] = False,
        copies: Annotated[bool, Field(description="Also the other units with the same advice.")] = True,
    ) -> Retracted:
        """Erases units everywhere, with their copies and heirs. A unit must meet every condition given."""
        if not (ids or run or author or matching.strip()):
            raise FedkeError("Say what to retract: ids, a run, an author or matching text.")
        keys = {member.key for member in find_members(self._replica, author)} if author else None
        matches = matcher(self._home, matching)
        is_own = keys is None or self._replica.identity.key in keys
        drafts = [draft for draft in self._drafts(ids, run) if is_own and matches(draft["text"])]
        drafted = {draft["id"][:length] for draft in drafts for length in _DRAFT_ID_CHARS}
        named = [self._find(id_) for id_ in ids if id_ not in drafted] if ids else None
        if run:
            of_run = self._of_run(run, must_exist=not drafts)
            named = of_run if named is None else [id_ for id_ in named if id_ in of_run]
        chosen = self._choose(named, keys, matches)
        if ids and not all(self.may_retract(each.record.author) for each in chosen.values()):
            raise NotAllowed(
                "Only a unit's author or an admin can retract it. `fedke flag` reports it instead."
            )
        if copies and not (alone or author):  # An author's faults are no reason to erase anybody else's copy.
            chosen |= {each.record.id: each for each in self._copies(chosen)}
        chosen |= {each.record.id: each for unit in chosen.values() for each in self._shorter_versions(unit)}
        # A unit that was edited or merged from another may repeat what that said.
        derived = self._replica.store.get(self._replica.catalogue.descendants(() if alone else chosen))
        chosen |= {each.record.id: each for each in self._read(derived)}
        doomed = [each for each in chosen.values() if self.may_retract(each.record.author)]
        spared = [each for each in chosen.values() if not self.may_retract(each.record.author)]
        result: Retracted = {
            "units": self._units(doomed),
            "remarks": _remarks(doomed) + drafts,
            "not_permitted": [*self._units(spared), *_remarks(spared)],
        }
        texts = [bytes.fromhex(draft["id"]) for draft in drafts]
        unsigned = [each.lesson for each in self._publisher.drafts.unsigned() if each.id in texts]
        if drafts and not dry_run:
            self._publisher.drafts.dismiss(texts)
        if doomed and not dry_run:
            spares = None if alone else [each.record.id for each in spared]
            self.erase([each.record.id for each in doomed], spares=spares)
        if not dry_run and (unsigned or matching):  # The replica tells of the lessons that it erases.
            self._forgetting.forget(unsigned, matches if matching else None)
        return result

    def may_retract(self, author: bytes) -> bool:
        key = self._replica.identity.key
        return key == author or key in self._replica.membership.admins

    def shorter_versions(self, unit: bytes) -> list[bytes]:
        written = self._read(self._replica.store.get([unit]))
        return [shorter.record.id for each in written for shorter in self._shorter_versions(each)]

    def erase(
        self, ids: Sequence[bytes], successor: bytes | None = None, spares: Sequence[bytes] | None = None
    ) -> None:
        self._sign(ids, successor, spares)
        if reasons := self._stale_reasons(author=None):
            self._sign(reasons)

    def finish_retracts(self) -> None:
        """Erases what a retract's signer did not know of, or had no right to erase."""
        revision = self._replica.indexer.revision
        if revision == self._swept or not self._replica.may_publish():
            return
        if crossed := self._crossed_edits():
            self.erase(crossed, spares=())
        if reasons := self._stale_reasons(self._replica.identity.key):
            self._sign(reasons)
        self._swept = revision

    def _crossed_edits(self) -> list[bytes]:
        """Made before their author heard that the parent was retracted. Either of the two may erase one."""
        replica, key, crossed = self._replica, self._replica.identity.key, set()
        for parent, child in replica.catalogue.orphans():
            ids = retracts.without_successor(replica.store.database, parent)
            for record in replica.store.get(ids) if ids else ():
                retract = read_retract(record)
                if not retract or retract.spares is None:
                    continue
                for entry in replica.catalogue.get([child]):
                    was_known = not {entry.id, *entry.lesson.parents}.isdisjoint(retract.spares)
                    if (
                        not was_known
                        and key in (entry.author, record.author)
                        and self.may_retract(entry.author)
                    ):
                        crossed.add(child)
        return sorted(crossed)

    def _stale_reasons(self, author: bytes | None) -> list[bytes]:
        """Of flags on retracted units. A reason often quotes the text that had to go."""
        catalogue = self._replica.catalogue
        reasons = catalogue.reasons_without_unit(author)
        retracted = self._replica.retracted_among(unit for _, _, unit in reasons)
        for unit in list(retracted):
            if any(unit in catalogue.kin(heir.id).versions for heir in catalogue.children([unit])):
                retracted.remove(unit)  # It lives on in other words.
        return [id_ for id_, by, unit in reasons if unit in retracted and self.may_retract(by)]

    def _sign(
        self, ids: Sequence[bytes], successor: bytes | None = None, spares: Sequence[bytes] | None = None
    ) -> None:
        drafts, known = [], set(spares or ())
        for target in self._replica.store.get(ids):
            heirs = sorted(
                known.intersection(self._replica.catalogue.descendants([target.id]) if known else ())
            )
            follows = spares is not None and target.kind in UNIT_KINDS and len(heirs) <= _MOST_SPARED
            drafts.append(
                (Kind.RETRACT, Retract(target, successor, tuple(heirs) if follows else None).body())
            )
        self._replica.publish(drafts)

    def _copies(self, units: Iterable[bytes]) -> Iterator[_Written]:
        found: set[bytes] = set()
        for unit in units:
            if unit not in found:
                found.update(copy.id for copy in self._replica.catalogue.same_advice(unit))
        return self._read(self._replica.store.get(sorted(found)))

    def _drafts(self, ids: list[str], run: str) -> list[Remark]:
        prefixes = tuple(id_ for id_ in ids if len(id_) in _DRAFT_ID_CHARS)
        if ids and not prefixes:
            return []
        author = node_id(self._replica.identity.key)
        return [
            {"id": draft.id.hex(), "kind": "draft", "author": author, "text": draft.lesson.text}
            for draft in self._publisher.drafts.unsigned()
            if draft.id.hex().startswith(prefixes or "") and run in ("", draft.run)
        ]

    def _choose(
        self, named: list[bytes] | None, keys: set[bytes] | None, matches: Callable[[str], bool]
    ) -> dict[bytes, _Written]:
        store = self._replica.store
        records = store.of_kinds(_KINDS_WITH_TEXT) if named is None else store.get(named)
        found = self._read(record for record in records if keys is None or record.author in keys)
        return {each.record.id: each for each in found if matches(each.text)}

    def _shorter_versions(self, unit: _Written) -> Iterator[_Written]:
        """Of a workflow that grew as its run went on, or a fix that gained errors. They would replace it."""
        if unit.lesson and unit.lesson.parents:
            for parent in self._read(self._replica.store.get(unit.lesson.parents)):
                is_same_authors = parent.record.author == unit.record.author
                if is_same_authors and parent.lesson and unit.lesson.continues(parent.lesson):
                    yield parent

    def _find(self, typed: str) -> bytes:
        try:
            return find_unit(self._replica, typed).id
        except NotFound:
            match list(self._read(self._replica.store.starting_with(typed.strip(), 2))):
                case [only]:
                    return only.record.id
            raise

    def _of_run(self, run: str, must_exist: bool) -> list[bytes]:
        """With their later versions, as an edit has retracted the first."""
        if not (units := self._publisher.drafts.units_of_run(run)) and must_exist:
            raise NotFound("This node published nothing from that run. `fedke learn` shows a run's id.")
        return [*units, *self._replica.catalogue.descendants(units)]

    def _read(self, records: Iterable[Record]) -> Iterator[_Written]:
        """Those that still hold text."""
        for record in records:
            if unit := unit_in(record, self._replica.card.dimensions):
                yield _Written(record, unit.lesson.text, unit.lesson)
            elif (report := read_report(record.body_if(Kind.FEEDBACK))) and report.note:
                yield _Written(record, report.note)
            elif shared := read_rule(record.body_if(Kind.RULE)):
                yield _Written(record, f"{shared.environment}: {shared.rule}")
            elif judged := read_judgement(record.body_if(Kind.JUDGEMENT)):
                yield _Written(
                    record, f"{judged.by.hex()[:12]} {judged.claim} {judged.unit.hex()[:12]}".strip()
                )

    def _units(self, written: list[_Written]) -> list[UnitView]:
        live = {entry.id: entry for entry in self._replica.catalogue.get(each.record.id for each in written)}
        return [
            unit_view(live.get(r.id) or Entry(r.id, r.author, r.time, 0, "", None, 0, lesson))
            for r, _, lesson in written
            if lesson
        ]


def _remarks(written: list[_Written]) -> list[Remark]:
    return [
        {
            "id": record.id.hex(),
            "kind": _REMARKS.get(record.kind, "reason"),
            "author": node_id(record.author),
            "text": text,
        }
        for record, text, lesson in written
        if not lesson
    ]
