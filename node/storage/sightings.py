"""Which of this node's runs met each error, and found each candidate fix. It keeps hashes, and no text."""

from collections.abc import Iterable
from hashlib import sha256

from ...knowledge.database import Database

_ENOUGH = 100


class Sightings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, keys: Iterable[str], run: str, repository: str = "") -> None:
        if rows := [(_hashed(key), run, repository) for key in keys]:
            with self._database.write() as db:
                db.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?)", rows)

    def others(self, key: str, run: str) -> list[str]:
        """For each other run that showed it, that run's repository."""
        query = "SELECT repository FROM sightings WHERE key = ? AND run != ? LIMIT ?"
        with self._database.read() as db:
            return [repository for (repository,) in db.execute(query, (_hashed(key), run, _ENOUGH))]

    def first_text(self, key: str) -> bytes | None:
        """The fingerprint of the first lesson that was written for this key."""
        with self._database.read() as db:
            row = db.execute("SELECT fingerprint FROM agreed WHERE key = ?", (_hashed(key),)).fetchone()
        return row[0] if row else None

    def agreed_text(self, key: str, fingerprint: bytes) -> bytes:
        """As `first_text`, which becomes the one given if there is none."""
        with self._database.write() as db:
            db.execute("INSERT OR IGNORE INTO agreed VALUES (?, ?)", (_hashed(key), fingerprint))
        return self.first_text(key) or fingerprint


def _hashed(key: str) -> bytes:
    return sha256(key.encode(errors="replace")).digest()[:16]
