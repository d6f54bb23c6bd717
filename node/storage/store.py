"""Records in SQLite. It judges nothing: what is stored need not count."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...crypto.records import (
    FORMAT,
    MAX_INTEGER,
    MEMBERSHIP_KINDS,
    InvalidRecord,
    Kind,
    Record,
    encode_parts,
    from_parts,
)
from ...gossip.replica import Stored
from ...knowledge.database import Database, ids_starting, marks
from ...knowledge.index import batches
from ...knowledge.model.unit import UNIT_KINDS
from ..errors import DamagedStore, FedkeError
from .addresses import Addresses
from .migrations import migrate

_NEXT_REVISION = "(SELECT ifnull(max(revision), 0) + 1 FROM records)"
_PARTS = "header, signature, payload"
_PAGE = 512

# What a damaged store raises. SQLite's message may quote bytes that are not text.
DAMAGE = (sqlite3.DatabaseError, InvalidRecord, UnicodeDecodeError)


class Store:
    def __init__(self, path: Path) -> None:
        try:
            self.database = Database(path, durable=True)
            migrate(self.database)
        except sqlite3.OperationalError as error:
            raise _disk_trouble(path, error) from error
        except DAMAGE as error:
            raise DamagedStore(path, error) from error
        self.addresses = Addresses(self.database)

    def close(self) -> None:
        self.database.close()

    def write(self, db: sqlite3.Connection, records: Iterable[Record]) -> list[Record]:
        """Within a transaction. Returns those that were new, or that brought a missing payload."""
        records = list(records)
        query = "SELECT id, payload IS NOT NULL FROM records WHERE id IN ({})"
        has_payload = dict(batches.for_keys(db, query, [record.id for record in records]))
        (revision,) = db.execute(f"SELECT {_NEXT_REVISION}").fetchone()
        written, rows, payloads = [], [], []
        for r in records:
            if r.id not in has_payload:
                rows.append(
                    (None, revision, r.id, min(r.format, MAX_INTEGER), r.kind, r.critical, r.author,
                     r.sequence, r.previous, r.time, r.header, r.signature, r.payload)
                )  # fmt: skip
            elif r.payload is not None and not has_payload[r.id]:
                payloads.append((r.payload, revision, r.id))
            else:
                continue
            has_payload[r.id] = r.payload is not None
            written.append(r)
            revision += 1
        batches.insert(db, "INSERT INTO records", rows)
        db.executemany("UPDATE records SET payload = ?, revision = ? WHERE id = ?", payloads)
        return written

    def erase(self, db: sqlite3.Connection, ids: Iterable[bytes]) -> list[Record]:
        """Within a transaction. Returns the records that had a payload, as they were."""
        erased = []
        for id_ in ids:
            query = f"SELECT {_PARTS} FROM records WHERE id = ? AND payload IS NOT NULL"
            if row := db.execute(query, (id_,)).fetchone():
                db.execute(
                    f"UPDATE records SET payload = NULL, revision = {_NEXT_REVISION} WHERE id = ?", (id_,)
                )
                erased.append(from_parts(*row))
        return erased

    def network(self) -> Record | None:
        """None in a home that has neither founded nor joined one."""
        return next(self.of_kinds([Kind.NETWORK]), None)

    def get(self, ids: Sequence[bytes]) -> list[Record]:
        return [from_parts(*row) for row in self._parts(ids)]

    def starting_with(self, hex_prefix: str, limit: int) -> list[Record]:
        query = f"SELECT {_PARTS} FROM records WHERE id BETWEEN ? AND ? LIMIT ?"
        return [from_parts(*row) for row in self._rows(query, *ids_starting(hex_prefix), limit)]

    def encoded(self, ids: Sequence[bytes]) -> list[bytes]:
        return [encode_parts(*row) for row in self._parts(ids)]

    def of_kinds(self, kinds: Collection[str]) -> Iterator[Record]:
        with self.database.read() as db:
            query = f"SELECT {_PARTS} FROM records WHERE kind IN ({marks(len(kinds))})"
            yield from (from_parts(*row) for row in db.execute(query, list(kinds)))

    def membership_records(self) -> Iterator[Record]:
        """Those that say who belongs. Retracts travel with them, but there may be very many."""
        return self.of_kinds(MEMBERSHIP_KINDS - {Kind.RETRACT})

    def everything(self) -> Iterator[list[bytes]]:
        """Pages of encoded records, in an order in which a replica keeps each as it comes."""
        position = 0
        while page := self.stored_after(position, _PAGE):
            yield self.encoded([stored.id for stored in page])
            position = page[-1].position

    def stored_after(self, position: int, limit: int) -> list[Stored]:
        query = "SELECT position, time, id, kind FROM records WHERE position > ? ORDER BY position LIMIT ?"
        return [
            Stored(at, time, id_, kind in MEMBERSHIP_KINDS)
            for at, time, id_, kind in self._rows(query, position, limit)
        ]

    def changed_after(self, revision: int, limit: int) -> list[tuple[int, Record]]:
        query = f"SELECT revision, {_PARTS} FROM records WHERE revision > ? ORDER BY revision LIMIT ?"
        return [(at, from_parts(*parts)) for at, *parts in self._rows(query, revision, limit)]

    def at_revisions(self, revisions: Sequence[int]) -> list[Record]:
        """One that was erased since has another revision, and is left out."""
        query = f"SELECT {_PARTS} FROM records WHERE revision IN ({{}})"
        with self.database.read() as db:
            return [from_parts(*row) for row in batches.for_keys(db, query, revisions)]

    def last_revision(self) -> int:
        return int(self._rows("SELECT ifnull(max(revision), 0) FROM records")[0][0])

    def others_changed_after(self, revision: int, kind: str, own: bytes) -> tuple[int, dict[bytes, bool]]:
        """The latest revision; and others' records of a kind since that one, with whether each is erased."""
        # The plus makes SQLite go by revision, where it would read every row of the kind at every call.
        query = f"""SELECT id, payload IS NULL FROM records
                    WHERE {"+" if revision else ""}kind = ? AND revision > ? AND author != ?"""
        with self.database.read() as db:
            (latest,) = db.execute("SELECT max(revision) FROM records").fetchone()
            return latest, dict(db.execute(query, (kind, revision, own)))

    def last_position(self) -> int:
        return int(self._rows("SELECT coalesce(max(position), 0) FROM records")[0][0])

    def stored_between(self, after: int, last: int, author: bytes) -> list[bytes]:
        query = "SELECT id FROM records WHERE position > ? AND position <= ? AND +author = ?"
        return [id_ for (id_,) in self._rows(query, after, last, author)]

    def has_reached(self, revision: int, id_: bytes) -> bool:
        """Whether an index that stopped at this record was built from this store."""
        return bool(self._rows("SELECT 1 FROM records WHERE id = ? AND revision >= ?", id_, revision))

    def latest_by(self, author: bytes) -> Record | None:
        query = f"SELECT {_PARTS} FROM records WHERE author = ? ORDER BY sequence DESC, id LIMIT 1"
        return next((from_parts(*row) for row in self._rows(query, author)), None)

    def ids_by(self, author: bytes, kinds: Collection[str], up_to_revision: int = MAX_INTEGER) -> list[bytes]:
        query = f"""SELECT id FROM records INDEXED BY records_by_author
                    WHERE author = ? AND revision <= ? AND kind IN ({marks(len(kinds))})"""
        return [id_ for (id_,) in self._rows(query, author, up_to_revision, *kinds)]

    def unerased_units_by(self, author: bytes) -> list[bytes]:
        query = """SELECT id FROM records INDEXED BY records_by_author
                   WHERE author = ? AND kind IN (?, ?) AND payload IS NOT NULL"""
        return [id_ for (id_,) in self._rows(query, author, *UNIT_KINDS)]

    def links_by(self, author: bytes) -> dict[bytes, bytes]:
        """Each of the author's records, and the one before it."""
        return dict(self._rows("SELECT id, previous FROM records WHERE author = ?", author))

    def last_revision_of(self, kind: str) -> int:
        return int(self._rows("SELECT ifnull(max(+revision), 0) FROM records WHERE kind = ?", kind)[0][0])

    def authors_of_unknown_critical(self) -> set[bytes]:
        """It looks only between the known kinds, since every scoped unit is critical too."""
        query = "SELECT author FROM records INDEXED BY critical_records WHERE critical AND "
        rows = self._rows(f"{query} format < ?", FORMAT) + self._rows(f"{query} format > ?", FORMAT)
        for low, high in pairwise(["", *sorted(Kind), b""]):  # SQLite sorts a blob after every text.
            rows += self._rows(f"{query} format = ? AND kind > ? AND kind < ?", FORMAT, low, high)
        return {author for (author,) in rows}

    def _parts(self, ids: Sequence[bytes]) -> list[Any]:
        with self.database.read() as db:
            query = f"SELECT {_PARTS} FROM records WHERE id = ?"
            return [row for id_ in ids for row in db.execute(query, (id_,))]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self.database.read() as db:
            return db.execute(query, values).fetchall()


@contextmanager
def opened(path: Path) -> Iterator[Store]:
    """For work on a store without a node. Damage that a read meets is named, as at the start."""
    with closing(Store(path)) as store:
        try:
            yield store
        except sqlite3.OperationalError as error:
            raise _disk_trouble(path, error) from error
        except DAMAGE as error:
            raise DamagedStore(path, error) from error


def _disk_trouble(path: Path, error: Exception) -> FedkeError:
    return FedkeError(f"Cannot use {path}: {error}. Check that its disk has space and can be written to.")
