"""Keeps the catalogue in step with the store: decides which records count, and feeds it those."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from ...crypto.membership import Membership, State
from ...crypto.packing import pack
from ...crypto.records import Kind, Record
from ...knowledge.index.catalogue import Catalogue
from ...knowledge.index.tables import Signed
from ...knowledge.index.update import Updater
from ...knowledge.pool.settings import read_settings
from ...knowledge.pool.utility import read_report
from ...knowledge.unit import read_unit
from .store import Store

log = logging.getLogger(__name__)

_PAGE = 1024
_POOL_KINDS = (Kind.UNIT, Kind.FEEDBACK)


class Standing(NamedTuple):
    seat: bytes | None
    only: frozenset[bytes] | None  # The records that count; None for all of them.

    def counts(self, record: bytes) -> bool:
        return self.only is None or record in self.only


_NO_STANDING = Standing(None, frozenset())


class Indexer:
    def __init__(
        self, store: Store, folder: Path, dimensions: int, membership: Callable[[], Membership]
    ) -> None:
        self._store, self._folder, self._dimensions, self._membership = store, folder, dimensions, membership
        self._lock = RLock()
        self._open()
        notes = self.catalogue.notes()
        if self.revision and not store.has_reached(self.revision, notes["record"]):
            log.warning("Rebuilding the index: it was made from another copy of the records")
            self.discard()

    def _open(self) -> None:
        self.catalogue = Catalogue(self._folder, self._dimensions)
        self.revision: int = self.catalogue.notes().get("revision", 0)
        self._judged: Membership | None = None
        self._standings: dict[bytes, Standing] = {}

    def discard(self) -> None:
        """The next `catch_up` derives everything again."""
        with self._lock:
            self.catalogue.discard()
            self._open()

    def close(self) -> None:
        with self._lock:
            self.catalogue.close()

    def standing(self, author: bytes) -> Standing:
        return self._standings.get(author, _NO_STANDING)

    def catch_up(self) -> None:
        """When it returns, the catalogue shows everything that was stored before the call."""
        with self._lock:
            while True:
                page = self._store.changed_after(self.revision, _PAGE)
                membership = self._membership()
                if not page and membership is self._judged:
                    return
                self._apply(page, membership)

    def _apply(self, page: list[tuple[int, Record]], membership: Membership) -> None:
        records = [record for _, record in page]
        standings = self._judge(membership, {record.author for record in records})
        progress = {"revision": page[-1][0], "record": records[-1].id} if page else {}
        with self.catalogue.update(read_settings(membership.settings), progress) as update:
            if standings != self._standings:
                self._recount(update, standings)
            for record in records:
                if record.kind in _POOL_KINDS:
                    update.remove(record.id)
                    self._add(update, [record], standings.get(record.author, _NO_STANDING))
        self._standings, self._judged = standings, membership
        self.revision = page[-1][0] if page else self.revision

    def _judge(self, membership: Membership, writers: set[bytes]) -> dict[bytes, Standing]:
        """A member who left counts up to its heads, and a late record may fill a gap below them."""
        changed = membership is not self._judged
        standings = dict(self._standings)
        for key in membership.members if changed else writers & membership.members.keys():
            member = membership.members[key]
            if member.state is State.LEFT:
                standings[key] = Standing(member.seat, _ancestry(member.heads, self._store.links_by(key)))
            else:
                standings[key] = Standing(member.seat, None if member.state is State.ACTIVE else frozenset())
        return standings

    def _recount(self, update: Updater, standings: dict[bytes, Standing]) -> None:
        for author, standing in standings.items():
            only = None if standing.only is None else sorted(standing.only)
            if not update.note_standing(author, pack([standing.seat, only])):
                continue
            held = update.held_by(author)
            wanted = set(filter(standing.counts, self._store.ids_by(author, _POOL_KINDS, self.revision)))
            right = {id_ for id_, seat in held.items() if id_ in wanted and seat == standing.seat}
            for id_ in held.keys() - right:
                update.remove(id_)
            missing = sorted(wanted - right)
            for start in range(0, len(missing), _PAGE):
                self._add(update, self._store.get(missing[start : start + _PAGE]), standing)

    def _add(self, update: Updater, records: Iterable[Record], standing: Standing) -> None:
        for record in records:
            if not standing.counts(record.id):
                continue
            signed = Signed(record.id, record.author, standing.seat, record.sequence, record.time)
            if record.kind == Kind.UNIT and (unit := read_unit(record.body(), self._dimensions)):
                update.add_unit(signed, unit)
            elif record.kind == Kind.FEEDBACK and (report := read_report(record.body())):
                update.add_report(signed, report)


def _ancestry(heads: Iterable[bytes], links: dict[bytes, bytes]) -> frozenset[bytes]:
    reached = set()
    for record in heads:
        while record in links and record not in reached:
            reached.add(record)
            record = links[record]
    return frozenset(reached)
