"""Verbs that look after the node itself: status, sync, export, import, doctor and stop."""

import base64
import time
from collections.abc import Iterator
from importlib.metadata import version
from typing import Annotated

from pydantic import Base64Bytes, Field
from typing_extensions import TypedDict

from ...crypto.records import InvalidRecord, verify
from ...knowledge.embedding.embedder import Embedder
from ..errors import FedkeError
from ..inbox import Inbox
from ..storage.replica import Replica
from .audit import Audit
from .distilling import DistillingQueue, QueueStatus
from .link import Link
from .publisher import Publisher
from .views import node_id

_VERSION = version("fedke")


class Status(TypedDict):
    id: str
    addresses: list[str]
    peers: int
    units: int
    pool: int
    digest: str
    network: str
    open: bool
    founder: bool
    members: int
    peers_in_sync: int
    model: str
    review: bool
    pending: int
    llm: QueueStatus
    version: str
    warnings: list[str]


class Page(TypedDict):
    records: list[str]  # Base64.
    next: int


class Imported(TypedDict):
    new: int
    invalid: int
    strangers: int


class Check(TypedDict):
    name: str
    ok: bool
    detail: str


class Operating:
    def __init__(
        self,
        replica: Replica,
        embedder: Embedder,
        publisher: Publisher,
        audit: Audit,
        link: Link,
        queue: DistillingQueue,
        inbox: Inbox,
    ) -> None:
        self._replica, self._embedder, self._publisher = replica, embedder, publisher
        self._audit, self._link, self._queue, self._inbox = audit, link, queue, inbox

    def status(self) -> Status:
        """`units` counts live units, and `pool` representatives. Equal digests mean equal pools."""
        replica, peers = self._replica, self._link.peers()
        membership, summary = replica.membership, replica.catalogue.summary()
        return {
            "id": node_id(replica.identity.key),
            "addresses": list(self._link.addresses()),
            "peers": len(peers),
            "units": summary.units,
            "pool": summary.pool,
            "digest": summary.digest.hex(),
            "network": membership.id.hex(),
            "open": membership.is_open,
            "founder": membership.founder == replica.identity.key,
            "members": sum(map(membership.is_member, membership.members)),
            "peers_in_sync": sum(peer.in_sync for peer in peers),
            "model": replica.card.name,
            "review": self._publisher.reviewing,
            "pending": self._publisher.count_pending(),
            "llm": self._queue.status(),
            "version": _VERSION,
            "warnings": list(self._warnings()),
        }

    def sync(
        self, wait: Annotated[float, Field(ge=0, le=86_400, description="In seconds.")] = 0
    ) -> dict[str, int]:
        """Reconciles with the connected peers. With `wait`, it fails unless one has stored our records."""
        deadline = time.monotonic() + wait
        while not (stored_by := self._link.sync()) and time.monotonic() < deadline:
            time.sleep(0.1)
        if wait and not stored_by:
            raise FedkeError(
                f"No peer confirmed this node's records within {wait:g} s. They are safe here, and go out "
                "when a peer connects; `fedke doctor` checks the connections."
            )
        return {"stored_by": stored_by}

    def records(self, after: Annotated[int, Field(ge=0, lt=2**63)] = 0) -> Page:
        """A page of signed records, for export. Pass `next` as `after` until a page is empty."""
        page = self._replica.stored_after(after, 256)
        encoded = self._replica.encoded([stored.id for stored in page])
        return {
            "records": [base64.b64encode(r).decode() for r in encoded],
            "next": page[-1].position if page else after,
        }

    def ingest(self, records: list[Base64Bytes]) -> Imported:
        """Stores signed records from an export, checked as a peer's would be."""
        result = self._replica.ingest(records)
        return {"new": result.new, "invalid": result.invalid, "strangers": result.strangers}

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

    def ui(self) -> dict[str, str]:
        """The dashboard's address. It holds the token."""
        return {"url": self._link.dashboard()}

    def stop(self) -> dict[str, bool]:
        """Stops the node once the requests under way are answered."""
        self._link.stop()
        return {"stopping": True}

    def _warnings(self) -> Iterator[str]:
        replica = self._replica
        if replica.needs_upgrade():
            yield "This network uses features of a later fedke. Upgrade, or this node's pool may differ."
        if self._link.is_shut_out() or not replica.membership.is_member(replica.identity.key):
            yield "This node's seat was revoked. To return, start with a new ticket."
        queue = self._queue.status()
        if stuck := queue["failed"] + (0 if queue["model"] else queue["queued"]):
            yield f"Runs that the language model has not distilled: {stuck:,}. See `fedke retry`."
        if refused := self._inbox.refused():
            yield f"Runs handed over and refused: {len(refused):,}. The reasons are in {refused[0].parent}."
        for author in sorted(self._audit.forgers):
            yield f"Not serving the units of {node_id(author)}: their vectors do not match their text."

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
