"""What a node has noticed about itself, and must still know after a restart."""

from typing import Literal

from .clock import now
from .store import Store

# home: which file held its key at the last start. twin: another node signed with that key.
# refused: its join, and the members that told it that its seat was revoked.
# held: the position and id of the last record that another member has confirmed.
Name = Literal["backup", "home", "twin", "refused", "held"]


def note(store: Store, name: Name, detail: str = "") -> None:
    with store.database.write() as db:
        db.execute("REPLACE INTO notices VALUES (?, ?, ?)", (name, now(), detail))


def noted(store: Store, name: Name, since: int = 0) -> str | None:
    with store.database.read() as db:
        row = db.execute("SELECT detail FROM notices WHERE name = ? AND time >= ?", (name, since)).fetchone()
    return str(row[0]) if row else None
