"""This node's copy of the network's records. Every record, a peer's or its own, is stored through here.

A record of its own is signed (`signing`), and a peer's is verified and admitted (`admission`). Either is then
stored, with any erasure that it causes, in one transaction (`erasing`), and at last indexed (`indexer`).
One lock covers the steps up to the transaction, so that `membership` always matches the store.
The pages of a bulk download are indexed by a thread of their own, while the next are stored.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from threading import RLock, Thread

from ...crypto.identity import Identity
from ...crypto.membership import Membership
from ...crypto.records import ID_BYTES, Kind, Record
from ...crypto.retractions import Retraction
from ...crypto.seats import vouch_body
from ...gossip.replica import Ingested, Stored
from ...knowledge.embedding.model import ModelCard, read_card
from ...knowledge.index.catalogue import Catalogue
from ...knowledge.model.lesson import Lesson
from ...knowledge.pool.settings import RULE_VERSION, Settings, read_settings
from ..errors import NotAllowed
from . import erasing, retracts
from .admission import Admission, valid_among
from .clock import now
from .holding import membership_with, read_membership
from .indexer import Indexer
from .markers import Markers
from .signing import Unsigned, sign_next
from .store import Store

log = logging.getLogger(__name__)

Alongside = Callable[[sqlite3.Connection, Sequence[Record]], None]


class Replica:
    """Safe to call from any thread. Only `membership` and `to_index` are quick enough for the trio loop."""

    def __init__(self, store: Store, network: Record, identity: Identity, index: Path) -> None:
        self.store = store
        self.identity = identity
        self.markers = Markers(store)
        self.card: ModelCard = read_card(network)
        self.announce: Callable[[Sequence[bytes]], None] = lambda _: None  # Told of own records, once stored.
        self.on_erased: Callable[[Sequence[Lesson]], None] | None = None  # Erases what other files repeat.
        self._erased: list[Lesson] = []  # Those that it has yet to be told of.
        self.is_shut_out: Callable[[], bool] = lambda: False  # A revoked node may have no record of it.
        self._lock = RLock()
        self._admission = Admission(store)
        self._backlog_worker: Thread | None = None
        self._closing = False
        self._unpurged = True  # Erased text may be in a write-ahead log.
        self.membership = read_membership(store, network)
        # Joining and restoring write to the store directly, and a grant among those can validate a retract.
        self._store([], self.membership, starting=True)
        self.indexer = Indexer(store, index, self.card.dimensions, lambda: self.membership, identity.key)

    def close(self) -> None:
        with self._lock:
            self._closing, worker = True, self._backlog_worker
        if worker:
            worker.join()
        with self._lock:
            self.indexer.close()

    @property
    def catalogue(self) -> Catalogue:
        return self.indexer.catalogue

    @property
    def settings(self) -> Settings:
        return read_settings(self.membership.settings)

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

    def publish(self, drafts: Iterable[Unsigned], alongside: Alongside | None = None) -> list[Record]:
        """Signs, stores, announces and indexes. `alongside` writes local tables in the same transaction."""
        with self._lock:
            if not self.may_publish():
                raise NotAllowed("This node's seat was revoked, so it cannot publish. Ask for a new ticket.")
            written = self._signed(drafts)
            self._store(written, membership_with(self.store, self.membership, written), alongside)
        self.announce([record.encode() for record in written])
        self.catch_up()
        return written

    def membership_after(self, drafts: Iterable[Unsigned]) -> Membership:
        """As it would be if these were published. Nothing is stored or sent."""
        with self._lock:
            return self.membership.with_records(self._signed(drafts))

    def _signed(self, drafts: Iterable[Unsigned]) -> list[Record]:
        return sign_next(self.store, self.identity, self.membership.id, drafts, now())

    def ingest(self, encoded: Sequence[bytes], in_bulk: bool = False) -> Ingested:
        valid = valid_among(encoded, self.membership.id)
        with self._lock:
            kept = self._admission.admit(valid, self.membership)
            membership = membership_with(self.store, self.membership, kept)
            new = self._store(kept, membership) if kept else 0
            if in_bulk:
                self.indexer.allow_backlog()
        if in_bulk:
            self._start_on_backlog()
        else:
            self.catch_up()
        admitted = {record.id for record in kept}
        return Ingested(new, len(encoded) - len(valid), sum(record.id not in admitted for record in valid))

    @property
    def to_index(self) -> int:
        return self.indexer.to_index

    def catch_up(self) -> None:
        """Indexes what is stored, and clears erased text out of the write-ahead logs and the other files."""
        self.indexer.healing(self._index_and_purge)
        if self._erased and self.on_erased:
            with self._lock:
                self.on_erased(self._erased)
                self._erased = []
        self._start_on_backlog()  # After a restart, or a full disk.

    def _start_on_backlog(self) -> None:
        if self.to_index:
            with self._lock:
                if not (self._backlog_worker or self._closing):
                    self._backlog_worker = Thread(target=self._work_off_backlog, name="backlog", daemon=True)
                    self._backlog_worker.start()

    def _work_off_backlog(self) -> None:
        try:
            while self.to_index and not self._closing:
                self.catch_up()
                self.indexer.healing(self.indexer.index_backlog)
                time.sleep(0.001)  # Or else this thread takes the index's lock back before one that waits.
        except Exception:  # It may pass, as a full disk does.
            log.exception("Indexing a download failed")
            return
        finally:
            self._backlog_worker = None
        self._start_on_backlog()  # A page may have come since the loop last looked.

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
        self.store.addresses.forget_old(self.membership)

    def rebuild_index(self) -> None:
        self.indexer.discard()
        self.catch_up()

    def _store(
        self,
        arrived: list[Record],
        membership: Membership,
        alongside: Alongside | None = None,
        starting: bool = False,
    ) -> int:
        with self.store.database.write() as db:
            new, erased = erasing.write(self.store, db, arrived, membership, starting)
            lessons = erasing.tell_local_tables(db, erased, self.identity.key, self.card.dimensions)
            if alongside:
                alongside(db, arrived)
        self._erased += lessons
        if erased:
            self._unpurged = True
        self.membership = membership
        return len(new)

    # What replication needs; see gossip.replica.

    def stored_after(self, position: int, limit: int) -> Sequence[Stored]:
        return self.store.stored_after(position, limit)

    def encoded(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        return self.store.encoded(ids)

    def vouch_for(self, key: bytes) -> None:
        member = self.membership.members[key]
        is_vouched = any(record.kind == Kind.VOUCH for record in self.membership.credentials(key))
        if member.invite and member.join and not is_vouched and self.may_publish():
            confirms = self.identity.key in self.membership.admins and self.membership.needs_confirming(key)
            self.publish([(Kind.VOUCH, vouch_body(member.join, confirms))])

    def missing_payloads(self, limit: int) -> Sequence[bytes]:
        """At random, so that payloads which no peer has cannot hold up the rest."""
        with self.store.database.read() as db:
            return retracts.missing(db, os.urandom(ID_BYTES), limit)

    def peer_addresses(self) -> Mapping[bytes, Sequence[str]]:
        return self.store.addresses.known()

    def remember_addresses(self, key: bytes, addresses: Sequence[str]) -> None:
        self.store.addresses.remember(key, addresses)
