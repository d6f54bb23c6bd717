"""Remembers across restarts who told this node that its seat was revoked. It gets no record of that."""

from ...gossip.network import Network
from ..storage.notices import note, noted
from ..storage.replica import Replica


class Refusals:
    def __init__(self, replica: Replica, network: Network) -> None:
        self._store, self._network = replica.store, network
        member = replica.membership.members.get(replica.identity.key)
        self._join = member.join.id.hex() if member and member.join else "founder"
        join, *keys = (noted(self._store, "refused") or self._join).split()
        # With a new ticket comes a new join, of which the old refusals say nothing.
        self._saved = frozenset(map(bytes.fromhex, keys if join == self._join else ()))
        network.recall_revoked_by(self._saved)

    def save(self) -> None:
        if (keys := self._network.statistics().revoked_by) != self._saved:
            note(self._store, "refused", " ".join([self._join, *(key.hex() for key in keys)]))
            self._saved = keys
