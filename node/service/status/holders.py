"""Whether any other member holds what this node wrote."""

from bisect import bisect_left
from collections.abc import Iterator

from ....knowledge.model.unit import UNIT_KINDS
from ...storage.notices import note, noted
from ...storage.replica import Replica
from ..link import Link


class Holders:
    def __init__(self, replica: Replica, link: Link) -> None:
        self._replica, self._store, self._link = replica, replica.store, link
        self._key = replica.identity.key
        saved = noted(self._store, "held")
        # A member has confirmed the records up to this position. An earlier fedke kept no count.
        self._held = self._store.last_position() if saved is None else self._position_in(saved)
        self._is_saved = saved is not None

    def of_first(self, count: int) -> list[bytes]:
        """The connected members that have stored this node's first `count` records.

        A node on the same seat is left out: one revoke removes both, and they would go on syncing unaware.
        """
        membership = self._replica.membership
        own, holders = membership.members.get(self._key), []
        for key in self._link.holders(count):
            other = membership.members.get(key)
            shares_the_seat = own and other and own.seat and own.seat == other.seat
            if key in membership.admins or not shares_the_seat:
                holders.append(key)
        return holders

    def watch(self) -> None:
        later = range(self._held + 1, self._store.last_position() + 1)
        # In a busy network, no peer has ever confirmed the very latest.
        if confirmed := bisect_left(later, True, key=lambda count: not self.of_first(count)):
            self._is_saved = self._is_saved and not self._lessons_after(self._held)
            self._held += confirmed
        if not self._is_saved:
            ids = [stored.id.hex() for stored in self._store.stored_after(self._held - 1, 1)]
            note(self._store, "held", f"{self._held} {''.join(ids)}")
            self._is_saved = True

    def unshared(self) -> int:
        """This node's lessons that no member has confirmed, while none is there to take them."""
        membership = self._replica.membership
        if self.of_first(0) or not any(map(membership.is_member, membership.members.keys() - {self._key})):
            return 0
        return self._lessons_after(self._held)

    def warnings(self) -> Iterator[str]:
        if unshared := self.unshared():
            lessons = "1 lesson" if unshared == 1 else f"{unshared:,} lessons"
            yield (
                f"No other member is known to hold {lessons} of this node's. "
                "They wait here until a node on another seat connects."
            )

    def _lessons_after(self, position: int) -> int:
        own = self._store.stored_between(position, self._store.last_position(), self._key)
        return len(set(own).intersection(self._store.ids_by(self._key, UNIT_KINDS))) if own else 0

    def _position_in(self, saved: str) -> int:
        """0 if another record is there now, as after a salvage."""
        position, _, id_ = saved.partition(" ")
        found = self._store.stored_after(int(position) - 1, 1)
        return int(position) if found and found[0].id.hex() == id_ else 0
