"""The verb that checks a node, and repairs what is only a cache: doctor."""

from collections.abc import Callable, Iterable
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ...crypto.records import InvalidRecord, verify
from ...knowledge.embedding.embedder import Embedder
from ..storage.replica import Replica
from .link import Link


class Check(TypedDict):
    name: str
    ok: bool
    detail: str


class Doctor:
    def __init__(
        self, replica: Replica, embedder: Embedder, link: Link, warnings: Callable[[], Iterable[str]]
    ) -> None:
        self._replica, self._embedder, self._link, self._warnings = replica, embedder, link, warnings

    def doctor(
        self, rebuild: Annotated[bool, Field(description="Even if it looks sound.")] = False
    ) -> list[Check]:
        """Checks the store, signatures, index, model and connections. Rebuilds a bad index."""
        checks = [
            self._check_store(),
            self._check_signatures(),
            self._check_index(rebuild),
            self._check_model(),
        ]
        return [*checks, self._check_peers(), *(_check("warning", False, text) for text in self._warnings())]

    def _check_store(self) -> Check:
        if self._replica.store.database.is_intact():
            return _check("store", True, "SQLite finds it intact.")
        return _check(
            "store", False, "It is damaged. Stop, move records.sqlite aside, and start with --bootstrap."
        )

    def _check_signatures(self) -> Check:
        count = bad = 0
        for page in self._replica.store.everything():
            for data in page:
                count += 1
                try:
                    verify(data)
                except InvalidRecord:
                    bad += 1
        if bad:
            advice = "Stop, move records.sqlite aside, and start with --bootstrap."
            return _check("signatures", False, f"{bad:,} of {count:,} records do not verify. {advice}")
        return _check("signatures", True, f"All {count:,} records verify.")

    def _check_index(self, rebuild: bool) -> Check:
        if rebuild or not self._replica.catalogue.is_intact():
            self._replica.rebuild_index()
            return _check("index", True, "Rebuilt from the records.")
        return _check("index", True, "It is intact.")

    def _check_model(self) -> Check:
        same = self._embedder.matches(self._replica.card)
        return _check(
            "model",
            same,
            f"{self._replica.card.name} gives {'the' if same else 'other than the'} network's vectors.",
        )

    def _check_peers(self) -> Check:
        membership, peers = self._replica.membership, len(self._link.peers())
        others = sum(map(membership.is_member, membership.members.keys() - {self._replica.identity.key}))
        if peers or not others:
            return _check("peers", True, f"Connected to {peers} of {others} other members.")
        return _check(
            "peers",
            False,
            f"None of {others} other members is connected. Check that one is running, and that a firewall "
            "lets it reach this node or this node reach it; `start --bootstrap` gives a new address.",
        )


def _check(name: str, ok: bool, detail: str) -> Check:
    return {"name": name, "ok": ok, "detail": detail}
