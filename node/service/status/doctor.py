"""The verb that checks a node, and repairs what is only a cache: doctor."""

from collections.abc import Callable, Iterable
from typing import Annotated

from pydantic import Field

from ....knowledge.embedding.embedder import Embedder
from ...home.repair import Check, check, check_store
from ...storage.replica import Replica
from ..link import Link
from .custody import REMINDERS


class Doctor:
    def __init__(
        self, replica: Replica, embedder: Embedder, link: Link, warnings: Callable[[], Iterable[str]]
    ) -> None:
        self._replica, self._embedder, self._link, self._warnings = replica, embedder, link, warnings

    def doctor(
        self, rebuild: Annotated[bool, Field(description="Even if it looks sound.")] = False
    ) -> list[Check]:
        """Checks the store, signatures, index, model and connections. Rebuilds a bad index."""
        return [
            *check_store(self._replica.store),
            self._check_index(rebuild),
            self._check_model(),
            self._check_peers(),
            *(check("warning", text in REMINDERS, text) for text in self._warnings()),
        ]

    def _check_index(self, rebuild: bool) -> Check:
        if rebuild or not self._replica.catalogue.is_intact():
            self._replica.rebuild_index()
            return check("index", True, "Rebuilt from the records.")
        return check("index", True, "It is intact.")

    def _check_model(self) -> Check:
        same = self._embedder.matches(self._replica.card)
        return check(
            "model",
            same,
            f"{self._replica.card.name} gives {'the' if same else 'other than the'} network's vectors.",
        )

    def _check_peers(self) -> Check:
        membership, peers = self._replica.membership, len(self._link.peers())
        others = sum(map(membership.is_member, membership.members.keys() - {self._replica.identity.key}))
        if peers or not others:
            return check("peers", True, f"Connected to {peers} of {others} other members.")
        return check(
            "peers",
            False,
            f"None of {others} other members is connected. Check that one is running, and that a firewall "
            "lets it reach this node or this node reach it; `start --bootstrap` gives a new address.",
        )
