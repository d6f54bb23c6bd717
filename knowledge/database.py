"""One SQLite file with a single writer and any number of concurrent readers."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

# None of these says that the file's contents are bad. A `sqlite3` shell that someone left open is enough.
_OUT_OF_REACH = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


class Corrupt(sqlite3.DatabaseError):
    """SQLite's own error does not say which database it is about."""

    def __init__(self, path: Path, error: sqlite3.Error) -> None:
        super().__init__(*error.args)
        self.path = path
        self.sqlite_errorcode, self.sqlite_errorname = error.sqlite_errorcode, error.sqlite_errorname


class Database:
    def __init__(self, path: Path, *, durable: bool) -> None:
        """A durable database has each transaction on disk when it ends. A cache may lose its last few."""
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._lock = RLock()
        path.touch(0o600)  # SQLite gives its other files the same mode.
        self._writer = self._connect()
        try:
            self._writer.execute("PRAGMA journal_mode = WAL")
            self._writer.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._writer.execute(f"PRAGMA fullfsync = {durable}")  # On macOS, a plain fsync is not enough.
            self._writer.execute("PRAGMA secure_delete = ON")
            self._writer.execute("PRAGMA cache_size = -4000")
        except sqlite3.Error:
            self._writer.close()
            raise

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, rolled back if the block raises."""
        try:
            with self._lock, self._writer:
                self._writer.execute("BEGIN IMMEDIATE")
                yield self._writer
        except sqlite3.DatabaseError as error:
            self._raise_if_corrupt(error)
            raise

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent snapshot, which waits for no writer."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        connection.execute("BEGIN")
        try:
            yield connection
        except sqlite3.DatabaseError as error:
            self._raise_if_corrupt(error)
            raise
        finally:
            connection.rollback()
            self._idle.append(connection)

    def is_intact(self) -> bool:
        """On a connection of its own, as the others may hold good copies of pages that have gone bad."""
        try:
            with closing(self._connect()) as db:
                return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
        except sqlite3.DatabaseError:
            return False

    def forget_history(self) -> bool:
        """Empties the write-ahead log, which keeps deleted rows. False if a long read is in the way."""
        with self._lock:
            (busy, _, _) = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def release_memory(self) -> None:
        """Empties the page caches, which grow with the file. The system still has the pages."""
        for connection in self._idle.copy():
            with suppress(ValueError):  # A reader has taken it meanwhile.
                self._idle.remove(connection)
                connection.execute("PRAGMA shrink_memory")
                self._idle.append(connection)
        with self._lock:
            self._writer.execute("PRAGMA shrink_memory")

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
            self._writer.close()

    def _raise_if_corrupt(self, error: sqlite3.DatabaseError) -> None:
        """One that has a name came from another database, which was used within this one's transaction."""
        if _code(error) == sqlite3.SQLITE_CORRUPT and not isinstance(error, Corrupt):
            raise Corrupt(self._path, error) from error

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)


def open_or_start_afresh(path: Path, load: Callable[[sqlite3.Connection], T]) -> tuple[Database, T]:
    """For a file that the node can do without. `load` makes its tables, and reads what is kept in memory."""
    try:
        return _open(path, load)
    except (sqlite3.DatabaseError, ValueError) as error:
        if isinstance(error, sqlite3.Error) and (is_disk_trouble(error) or _code(error) in _OUT_OF_REACH):
            raise
        log.warning("Starting %s afresh, as it is damaged: %s", path, error)
    for file in with_journals(path):
        file.unlink(missing_ok=True)
    return _open(path, load)


def _open(path: Path, load: Callable[[sqlite3.Connection], T]) -> tuple[Database, T]:
    database = Database(path, durable=False)
    try:
        with database.write() as db:
            return database, load(db)
    except BaseException:
        database.close()
        raise


def with_journals(database: Path) -> list[Path]:
    """The files that SQLite may keep for a database."""
    return [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]


def marks(count: int) -> str:
    """The placeholders for `IN (...)`."""
    return ",".join("?" * count)


def ids_starting(hex_prefix: str) -> tuple[bytes, bytes]:
    """The bounds for `BETWEEN ? AND ?`."""
    return bytes.fromhex(hex_prefix.ljust(64, "0")), bytes.fromhex(hex_prefix.ljust(64, "f"))


def is_disk_trouble(error: sqlite3.Error) -> bool:
    """Whether the disk failed, as a full one does, rather than the file's contents."""
    return _code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
