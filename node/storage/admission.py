"""Which of the records that peers send may be stored: those that are valid, and by someone who has joined."""

from collections.abc import Iterable

from ...crypto.membership import Membership
from ...crypto.records import InvalidRecord, Kind, Record, verify
from .holding import has_floods
from .store import Store

_WAITING_BYTES = 16 << 20  # Of records that overtook their author's join. Sync brings any beyond this again.
_HEADER_BYTES = 512  # About what a record costs in memory beside its payload.

# Records are stored after those that admit them, so that an export can be imported in one pass.
_FIRST: dict[str, int] = {Kind.NETWORK: 0, Kind.GRANT: 1, Kind.INVITE: 2, Kind.JOIN: 3}


def valid_among(encoded: Iterable[bytes], network: bytes) -> list[Record]:
    valid = []
    for data in encoded:
        try:
            record = verify(data)
        except InvalidRecord:
            continue
        if record.network_id == network:
            valid.append(record)
    return valid


class Admission:
    """Strangers' records wait here in memory, in case their author's join is on its way."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[Record] = []

    def admit(self, arrived: list[Record], membership: Membership) -> list[Record]:
        """Those to store now, of these and of the ones that waited, in the order in which to store them."""
        candidates = self._waiting + arrived
        # A grant admits an admin's invite, and the invite a join, so all are judged together.
        judged = membership.with_records(candidates)
        kept, strangers = list[Record](), list[Record]()
        for record in candidates:
            # A flood's key is not held in memory, but a record of its in the store shows that it joined.
            has_joined = judged.keeps(record) or (has_floods(judged) and self._store.latest_by(record.author))
            (kept if has_joined else strangers).append(record)
        self._hold(strangers)
        return sorted(kept, key=lambda record: _FIRST.get(record.kind, len(_FIRST)))

    def _hold(self, strangers: list[Record]) -> None:
        """The newest that fit. A bare header is held beside its whole record, and never in its place."""
        held, room = {}, _WAITING_BYTES
        for record in reversed(strangers):
            room -= _HEADER_BYTES + len(record.payload or b"")
            if room <= 0:
                break
            held[record.id, record.payload is None] = record
        self._waiting = list(held.values())[::-1]
