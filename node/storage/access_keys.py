"""Who may use this node from another machine. It keeps each key's digest, and not the key."""

from ...knowledge.database import Database


class AccessKeys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def holders(self) -> dict[bytes, str]:
        with self._database.read() as db:
            return dict(db.execute("SELECT digest, name FROM access"))

    def put(self, name: str, digest: bytes) -> None:
        with self._database.write() as db:
            db.execute("REPLACE INTO access VALUES (?, ?)", (name, digest))

    def remove(self, name: str) -> bool:
        """Returns whether there was such a key."""
        with self._database.write() as db:
            return bool(db.execute("DELETE FROM access WHERE name = ?", (name,)).rowcount)
