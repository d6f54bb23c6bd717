"""The table `peers`: where each member was last reached, in the order in which they were last seen."""

import json
from collections import defaultdict
from collections.abc import Sequence

from ...crypto.membership import Membership
from ...knowledge.database import Database

_PER_SEAT = 256  # Those of the nodes last seen: more than can be connected at once.


class Addresses:
    def __init__(self, database: Database) -> None:
        self._database = database

    def known(self) -> dict[bytes, list[str]]:
        with self._database.read() as db:
            rows = db.execute("SELECT key, addresses FROM peers ORDER BY rowid").fetchall()
        return {key: json.loads(addresses) for key, addresses in rows}

    def remember(self, key: bytes, addresses: Sequence[str]) -> None:
        with self._database.write() as db:
            db.execute("REPLACE INTO peers VALUES (?, ?)", (key, json.dumps(list(addresses))))

    def forget_old(self, membership: Membership) -> None:
        """A fleet leaves an address for every job that ever ran, and the dialler looks at them all."""
        by_seat = defaultdict(list)
        for key in self.known():
            if member := membership.members.get(key):
                by_seat[member.seat].append(key)
        if old := [key for keys in by_seat.values() for key in keys[:-_PER_SEAT]]:
            with self._database.write() as db:
                db.executemany("DELETE FROM peers WHERE key = ?", zip(old))
