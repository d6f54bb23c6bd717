"""This node's copy of the network's records. Every record, a peer's or its own, is stored through here."""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

from ...crypto import records as signed
from ...crypto.identity import Identity
from ...crypto.membership import Membership
from ...crypto.records import CRITICAL_KINDS, ID_BYTES, InvalidRecord, Kind, Record
from ...crypto.retractions import Retraction
from ...crypto.seats import vouch_body
from ...gossip.replica import Ingested, Stored
from ...knowledge.embedding.model import ModelCard, read_card
from ...knowledge.index.catalogue import Catalogue
from ...knowledge.model.unit import unit_in
from ...knowledge.pool.settings import RULE_VERSION, Settings, named_rule, read_settings
from ...knowledge.pool.utility import read_report
from ..errors import FedkeError, NotAllowed
from . import retracts
from .indexer import Indexer
from .markers import Markers
from .store import Store

_WAITING_BYTES = 16 << 20  # Of records that overtook their author's join. Sync brings any beyond this again.
_ADDRESSES_PER_SEAT = 256  # Those of the nodes last seen: more than can be connected at once.

T = TypeVar("T")
Draft = tuple[Kind, Mapping[str, Any]]
Alongside = Callable[[sqlite3.Connection, Sequence[Record]], None]


def now() -> int:
    return time.time_ns() // 1_000_000


class Replica:
    """Safe to call from any thread. Nothing here is quick enough for the trio loop, except `membership`."""

    def __init__(self, store: Store, network: Record, identity: Identity, index: Path) -> None:
        self.store = store
        self.identity = identity
        self.markers = Markers(store)
        self.card: ModelCard = read_card(network)
        self.announce: Callable[[Sequence[bytes]], None] = lambda _: None  # Told of own records, once stored.
        self.is_shut_out: Callable[[], bool] = lambda: False  # A revoked node may have no record of it.
        self._lock = RLock()
        self._waiting: dict[bytes, Record] = {}
        self._unpurged = True
        self.membership = Membership(network, store.membership_records())
        # Joining and restoring write to the store directly, and a grant among those can validate a retract.
        self._store([], self.membership, starting=True)
        self.indexer = Indexer(store, index, self.card.dimensions, lambda: self.membership)

    def close(self) -> None:
        with self._lock:
            self.indexer.close()

    @property
    def catalogue(self) -> Catalogue:
        return self.indexer.catalogue

    @property
    def settings(self) -> Settings:
        return read_settings(self.membership.settings)

    def needs_upgrade(self) -> bool:
        """Whether a later version would compute another pool from these records."""
        membership = self.membership
        authors = self.store.authors_of_unknown_critical()
        authors.update(key for key, rule in self.markers.rules().items() if rule > RULE_VERSION)
        return named_rule(membership.settings) > RULE_VERSION or any(map(membership.is_member, authors))

    def mark_rule(self) -> None:
        """Puts on record, once, that this node computes today's pool rule."""
        if self.markers.rules().get(self.identity.key, 0) < RULE_VERSION and self.may_publish():
            self.publish([(Kind.MARKER, {"rule": RULE_VERSION})])

    def retraction_starting(self, hex_prefix: str) -> Retraction | None:
        with self.store.database.read() as db:
            return retracts.first_of(db, hex_prefix)

    def retracted_among(self, ids: Iterable[bytes]) -> set[bytes]:
        with self.store.database.read() as db:
            return retracts.retracted_among(db, ids)

    def may_publish(self) -> bool:
        return self.membership.is_member(self.identity.key) and not self.is_shut_out()

    def publish(self, drafts: Iterable[Draft], alongside: Alongside | None = None) -> list[Record]:
        """Signs, stores, announces and indexes. `alongside` writes local tables in the same transaction."""
        with self._lock:
            if not self.may_publish():
                raise NotAllowed("This node's seat was revoked, so it cannot publish. Ask for a new ticket.")
            written = self._signed(drafts)
            self._store(written, self.membership.with_records(written), alongside)
        self.announce([record.encode() for record in written])
        self.catch_up()
        return written

    def membership_after(self, drafts: Iterable[Draft]) -> Membership:
        """As it would be if these were published. Nothing is stored or sent."""
        with self._lock:
            return self.membership.with_records(self._signed(drafts))

    def _signed(self, drafts: Iterable[Draft]) -> list[Record]:
        latest, moment, written = self.store.latest_by(self.identity.key), now(), []
        for kind, body in drafts:
            latest = signed.sign(
                self.identity,
                kind,
                body,
                network=self.membership.id,
                after=latest,
                time=moment,
                critical=kind in CRITICAL_KINDS,
            )
            written.append(latest)
        return written

    def ingest(self, encoded: Sequence[bytes]) -> Ingested:
        valid = []
        for data in encoded:
            try:
                record = signed.verify(data)
            except InvalidRecord:
                continue
            if record.network_id == self.membership.id:
                valid.append(record)
        with self._lock:
            kept, membership = self._admit(valid)
            new = self._store(kept, membership) if kept else 0
        self.catch_up()
        return Ingested(new, len(encoded) - len(valid), sum(not membership.keeps(record) for record in valid))

    def catch_up(self) -> None:
        """Indexes what is stored, and clears erased text out of the write-ahead logs."""
        self.healing(self._index_and_purge)

    def _index_and_purge(self) -> None:
        unpurged, self._unpurged = self._unpurged, False
        try:
            self.indexer.catch_up()
            unpurged = unpurged and not (
                self.store.database.forget_history() and self.catalogue.forget_history()
            )
        finally:
            if unpurged:
                self._unpurged = True

    def forget_old_addresses(self) -> None:
        """A fleet leaves an address for every job that ever ran, and the dialler looks at them all."""
        members = self.membership.members
        by_seat = defaultdict(list)
        for key in filter(members.__contains__, self.store.peer_addresses()):
            by_seat[members[key].seat].append(key)
        if old := [key for keys in by_seat.values() for key in keys[:-_ADDRESSES_PER_SEAT]]:
            self.store.forget_addresses(old)

    def rebuild_index(self) -> None:
        self.indexer.discard()
        self.catch_up()

    def healing(self, work: Callable[[], T]) -> T:
        """Runs `work`, and once more on a rebuilt index if it met a damaged one."""
        catalogue = self.catalogue
        try:
            return work()
        except FedkeError:
            raise
        except Exception as error:  # A damaged row can fail in whatever reads it, not only in SQLite.
            if not self.indexer.replaces(catalogue, error):
                raise
        self.indexer.catch_up()
        return work()

    def _admit(self, arrived: list[Record]) -> tuple[list[Record], Membership]:
        """Splits off strangers' records, which wait in memory in case their author's join is on its way."""
        membership = self.membership
        candidates = [*self._waiting.values(), *arrived]
        # A grant admits an admin's invite, and the invite a join, so all are judged together.
        judged = membership.with_records(candidates)
        kept = sorted(filter(judged.keeps, candidates), key=_order_of_need)
        strangers = [record for record in candidates if not judged.keeps(record)]
        self._waiting, room = {}, _WAITING_BYTES
        for record in reversed(strangers):
            room -= 512 + len(record.payload or b"")
            if room > 0:
                self._waiting[record.id + bytes([record.payload is None])] = record
        return kept, membership.with_records(kept)

    def _store(
        self,
        arrived: list[Record],
        membership: Membership,
        alongside: Alongside | None = None,
        starting: bool = False,
    ) -> int:
        with self.store.database.write() as db:
            named = retracts.note(db, arrived, membership)
            if starting:
                named |= retracts.note_stored(db, membership)
            if starting or any(record.kind == Kind.GRANT for record in arrived):
                named |= retracts.judge_again(db, membership)
            doomed = retracts.retracted_among(db, named.union(record.id for record in arrived))
            new = self.store.write(db, (r.without_payload() if r.id in doomed else r for r in arrived))
            erased = self.store.erase(db, doomed & named)
            self._note_erased(db, erased)
            # An admin's retract is void if the founder removed that admin before seeing it.
            retracts.note_missing(db, named.union(record.id for record in new))
            if alongside:
                alongside(db, arrived)
        if erased:
            self._unpurged = True
        self.membership = membership
        return len(new)

    def _note_erased(self, db: sqlite3.Connection, erased: list[Record]) -> None:
        """Drops local copies of the text, and notes what of this node's own has gone."""
        for record in erased:
            if record.author == self.identity.key and (report := read_report(record.body_if(Kind.FEEDBACK))):
                db.execute("INSERT OR IGNORE INTO unreported VALUES (?)", (report.unit,))
            elif unit := unit_in(record, self.card.dimensions):
                text = (unit.lesson.fingerprint,)
                db.execute("DELETE FROM if_successful WHERE fingerprint = ?", text)
                of_its_runs = "run IN (SELECT run FROM origins WHERE unit = ?)"
                db.execute(f"DELETE FROM if_successful WHERE {of_its_runs}", (record.id,))
                if record.author == self.identity.key:
                    replaced = retracts.first_of(db, record.id.hex())
                    db.execute(
                        "REPLACE INTO retracted_texts VALUES (?, ?)",
                        (*text, bool(replaced and replaced.successor)),
                    )

    # What replication needs; see gossip.replica.

    def stored_after(self, position: int, limit: int) -> Sequence[Stored]:
        return self.store.stored_after(position, limit)

    def encoded(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        return self.store.encoded(ids)

    def vouch_for(self, key: bytes) -> None:
        member = self.membership.members[key]
        is_vouched = any(record.kind == Kind.VOUCH for record in self.membership.credentials(key))
        if member.invite and member.join and not is_vouched and self.may_publish():
            self.publish([(Kind.VOUCH, vouch_body(member.join))])

    def missing_payloads(self, limit: int) -> Sequence[bytes]:
        """At random, so that payloads which no peer has cannot hold up the rest."""
        with self.store.database.read() as db:
            return retracts.missing(db, os.urandom(ID_BYTES), limit)

    def peer_addresses(self) -> Mapping[bytes, Sequence[str]]:
        return self.store.peer_addresses()

    def remember_addresses(self, key: bytes, addresses: Sequence[str]) -> None:
        self.store.remember_addresses(key, addresses)


def _order_of_need(record: Record) -> int:
    """Records are stored after those that admit them, so an export can be imported in one pass."""
    return _FIRST.get(record.kind, len(_FIRST))


_FIRST: dict[str, int] = {Kind.NETWORK: 0, Kind.GRANT: 1, Kind.INVITE: 2, Kind.JOIN: 3}
