"""Keeps the catalogue in step with the store: decides which records count, and feeds it those.

It follows the store's changes in order. The units of a bulk download only go on the catalogue's backlog, from
which those of the repositories that this node's agents ask about are indexed first.
"""

import logging
import sqlite3
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Set
from pathlib import Path
from threading import RLock
from typing import NamedTuple, TypeVar

from ...crypto.membership import Member, Membership, State
from ...crypto.packing import pack
from ...crypto.records import Kind, Record
from ...knowledge.index.catalogue import Catalogue
from ...knowledge.index.tables import Signed
from ...knowledge.index.update import Updater
from ...knowledge.model.unit import UNIT_KINDS, unit_in
from ...knowledge.pool.judgements import read_judgement
from ...knowledge.pool.settings import read_settings
from ...knowledge.pool.utility import read_report
from ..errors import FedkeError
from .store import Store

log = logging.getLogger(__name__)

_PAGE = 1024
_POOL_KINDS = (*UNIT_KINDS, Kind.FEEDBACK, Kind.JUDGEMENT)

T = TypeVar("T")


class Standing(NamedTuple):
    seat: bytes | None
    only: frozenset[bytes] | None  # The records that count; None for all of them.

    def counts(self, record: bytes) -> bool:
        return self.only is None or record in self.only


_NO_STANDING = Standing(None, frozenset())


class Indexer:
    def __init__(
        self,
        store: Store,
        folder: Path,
        dimensions: int,
        membership: Callable[[], Membership],
        own_key: bytes,
    ) -> None:
        self._store, self._folder, self._dimensions, self._membership = store, folder, dimensions, membership
        self._own_key = own_key
        self._lock = RLock()
        self._open()
        notes = self.catalogue.notes()
        if self._seen and not store.has_reached(self._seen, notes["record"]):
            log.warning("Rebuilding the index: it was made from another copy of the records")
            self.discard()

    def _open(self) -> None:
        self.catalogue = Catalogue(self._folder, self._dimensions)
        # Each change up to this one is indexed, or in the backlog.
        self._seen: int = self.catalogue.notes().get("revision", 0)
        self._backlog_size = self.catalogue.backlog_size()
        self._bulk_up_to = 0  # The store's revision after the last page of a bulk download.
        self._judged: Membership | None = None
        self._standings: dict[bytes, Standing] = {}
        self._files: dict[Path, int | None] | None = {
            path: _inode(path) for path in self._folder.glob("*.sqlite*")
        }

    def discard(self) -> None:
        """The next `catch_up` derives everything again."""
        with self._lock:
            self._files = None  # Until it is open again, which a full disk may put off.
            self._folder.mkdir(exist_ok=True)
            self.catalogue.discard()
            self._open()

    def healing(self, work: Callable[[], T]) -> T:
        """Runs `work`, and once more on a rebuilt index if it met a damaged one."""
        catalogue = self.catalogue
        try:
            return work()
        except FedkeError:
            raise
        except Exception as error:  # A damaged row can fail in whatever reads it, not only in SQLite.
            if not self._replaces(catalogue, error):
                raise
        self.catch_up()
        return work()

    def _replaces(self, catalogue: Catalogue, error: Exception) -> bool:
        """Discards a catalogue that met this error because it is damaged. Returns whether it is gone."""
        with self._lock:
            if catalogue is self.catalogue and not (self._is_in_place() and self._is_sound(error)):
                log.warning("Rebuilding the index: %s", error)
                self.discard()
            return catalogue is not self.catalogue

    def _is_sound(self, error: Exception) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Without the extended part.
        if self.catalogue.is_named_by(error):  # SQLite's check misses damage in a connection's cached pages.
            return False
        # It reads the whole file, and a full disk would call for it at every write.
        return code == sqlite3.SQLITE_FULL or self.catalogue.is_intact()

    def _is_in_place(self) -> bool:
        """SQLite goes on writing to a file that was deleted, where new readers cannot follow it."""
        return self._files is not None and all(_inode(path) == was for path, was in self._files.items())

    def close(self) -> None:
        """What cannot be saved is derived again at the next start."""
        with self._lock:
            try:
                self.catalogue.close()
            except (sqlite3.Error, OSError) as error:
                log.warning("Could not save the index: %s", error)

    def standing(self, author: bytes) -> Standing:
        return self._standings.get(author, _NO_STANDING)

    @property
    def revision(self) -> int:
        """How many of the store's changes the catalogue shows."""
        return self._seen - self._backlog_size

    @property
    def to_index(self) -> int:
        """How many records of bulk downloads the catalogue does not show yet."""
        return max(self._bulk_up_to - self._seen, 0) + self._backlog_size

    def allow_backlog(self) -> None:
        """Lets others' units that are stored by now wait for `index_backlog`. It does not block."""
        self._bulk_up_to = self._store.last_revision()

    def catch_up(self) -> None:
        """When it returns, the catalogue shows all that was stored before the call, but for the backlog."""
        with self._lock:
            if not self._is_in_place():
                log.warning("Rebuilding the index: its files are gone")
                self.discard()
            last = self._store.last_revision()
            while self._seen < last or self._membership() is not self._judged:
                self._follow(self._store.changed_after(self._seen, _PAGE), self._membership())

    def index_backlog(self) -> None:
        """One page of it, so that a local write waits for no more."""
        with self._lock:
            self.catch_up()
            # In a large catalogue, a page rewrites much of the keyword table, however few units it has.
            size = min(max(self.catalogue.summary().units // 32, _PAGE), 4 * _PAGE)
            if not (self._judged and (revisions := self.catalogue.most_wanted(size))):
                self._backlog_size = 0  # It overcounts if saving a graph failed after a page went in.
                return
            more_follow = self.to_index > len(revisions)
            with self.catalogue.update(read_settings(self._judged.settings), {}, more_follow) as update:
                update.take_up(revisions)
                self._replace(update, self._store.at_revisions(revisions), self._standings)
            self._backlog_size -= len(revisions)

    def _follow(self, page: list[tuple[int, Record]], membership: Membership) -> None:
        changed = self._judge(membership, {record.author for _, record in page})
        now, later = [], {}
        for revision, record in page:
            if self._may_wait(revision, record):
                later[revision] = self._repository_of(record)
            elif record.kind in _POOL_KINDS:
                now.append(record)
        progress = {"revision": page[-1][0], "record": page[-1][1].id} if page else {}
        with self.catalogue.update(read_settings(membership.settings), progress, bool(later)) as update:
            update.note_admins(membership.admins)
            for author, standing in changed.items():
                self._recount(update, author, standing)
            self._replace(update, now, ChainMap(changed, self._standings))
            update.put_off(later)
        self._standings |= changed
        self._judged = membership
        self._backlog_size += len(later)
        self._seen = page[-1][0] if page else self._seen

    def _may_wait(self, revision: int, record: Record) -> bool:
        """An erasure never waits, nor does a flag or a judgement: each may stop a unit being served."""
        is_others_unit = record.kind in UNIT_KINDS and record.author != self._own_key
        return revision <= self._bulk_up_to and is_others_unit and record.payload is not None

    def _repository_of(self, record: Record) -> tuple[str, ...]:
        unit = unit_in(record, self._dimensions) if record.kind == Kind.SCOPED_UNIT else None
        return unit.lesson.scope.repo_ids if unit else ()

    def _replace(self, update: Updater, records: list[Record], standings: Mapping[bytes, Standing]) -> None:
        update.remove([record.id for record in records])
        for record in records:
            self._add(update, [record], standings.get(record.author, _NO_STANDING))

    def _judge(self, membership: Membership, writers: set[bytes]) -> dict[bytes, Standing]:
        """The standings that changed. A late record may fill a gap below the heads of a member who left."""
        members, before = membership.members, self._judged.members if self._judged else {}
        keys = {key for key in writers if key in members}
        if members is not before:
            keys.update(key for key, member in members.items() if member is not before.get(key))
        judged = ((key, self._standing_of(members[key])) for key in keys)
        return {key: standing for key, standing in judged if standing != self._standings.get(key)}

    def _standing_of(self, member: Member) -> Standing:
        if member.state is State.LEFT:
            return Standing(member.seat, _ancestry(member.heads, self._store.links_by(member.key)))
        return Standing(member.seat, None if member.state is State.ACTIVE else frozenset())

    def _recount(self, update: Updater, author: bytes, standing: Standing) -> None:
        only = None if standing.only is None else sorted(standing.only)
        if not update.note_standing(author, pack([standing.seat, only])):
            return
        held = update.held_by(author)
        wanted = set(filter(standing.counts, self._store.ids_by(author, _POOL_KINDS, self._seen)))
        right = {id_ for id_, seat in held.items() if id_ in wanted and seat == standing.seat}
        update.remove(held.keys() - right)
        missing = sorted(wanted - right)
        for start in range(0, len(missing), _PAGE):
            self._add(update, self._store.get(missing[start : start + _PAGE]), standing)

    def _add(self, update: Updater, records: Iterable[Record], standing: Standing) -> None:
        for record in records:
            if not standing.counts(record.id):
                continue
            signed = Signed(record.id, record.author, standing.seat, record.sequence, record.time)
            if unit := unit_in(record, self._dimensions):
                update.add_unit(signed, unit)
            elif record.kind == Kind.FEEDBACK and (report := read_report(record.body())):
                update.add_report(signed, report)
            elif judgement := read_judgement(record.body_if(Kind.JUDGEMENT)):
                update.add_judgement(signed, judgement)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def _ancestry(heads: Set[bytes], links: dict[bytes, bytes]) -> frozenset[bytes]:
    reached = set()
    for record in filter(heads.__contains__, links):  # A fleet's seat has a head for each of its keys.
        while record in links and record not in reached:
            reached.add(record)
            record = links[record]
    return frozenset(reached)
