"""Verbs that look after the node itself: status, sync, export, import and stop."""

import base64
import time
from collections.abc import Iterator
from importlib.metadata import version
from typing import Annotated

from pydantic import Base64Bytes, Field
from typing_extensions import TypedDict

from ....gossip.network import SYNC_NOW_SECONDS
from ....knowledge.pool.settings import RULE_VERSION
from ...errors import FedkeError, NotAllowed
from ...remote.inbox import Inbox
from ...storage.replica import Replica
from ..feedback.audit import Audit
from ..learn.agents_model import AgentsModel, WriterStatus
from ..learn.nodes_model import NodesModel, QueueStatus
from ..link import Link
from ..members.agreeing import agrees, disagreements
from ..publish.publisher import Publisher
from ..views import node_id
from .custody import REMINDERS, custody_warnings
from .holders import Holders

_VERSION = version("fedke")
_REFUSAL_SECONDS = 2  # A node that was just dropped dials again, and is told why, within this time.


class Status(TypedDict):
    id: str
    addresses: list[str]
    peers: int
    units: int
    pool: int
    digest: str
    rule: int
    network: str
    open: bool
    founder: bool
    members: int
    peers_in_sync: int
    to_fetch: int  # At least this many records are still to come. Meanwhile it answers from those it has.
    to_index: int  # These have come, and wait their turn. Those of the caller's repository go first.
    unshared: int  # This node's lessons that no other member holds, while none is connected.
    model: str
    review: bool
    pending: int
    llm: QueueStatus
    writer: WriterStatus
    version: str
    warnings: list[str]
    reminders: list[str]  # Those of the warnings that mean nothing is broken yet.


class Page(TypedDict):
    records: list[str]  # Base64.
    next: int


class Imported(TypedDict):
    new: int
    invalid: int
    strangers: int


class Operating:
    def __init__(
        self,
        replica: Replica,
        publisher: Publisher,
        audit: Audit,
        link: Link,
        queue: NodesModel,
        writer: AgentsModel,
        inbox: Inbox,
    ) -> None:
        self._replica, self._publisher, self._writer = replica, publisher, writer
        self._audit, self._link, self._queue, self._inbox = audit, link, queue, inbox
        self.holders = Holders(replica, link)

    def status(self) -> Status:
        """`units` counts live units, and `pool` the visible ones. Equal digests mean equal pools."""
        replica, peers = self._replica, self._link.peers()
        membership, summary = replica.membership, replica.catalogue.summary()
        warnings = list(self.warnings())
        return {
            "id": node_id(replica.identity.key),
            "addresses": list(self._link.addresses()),
            "peers": len(peers),
            "units": summary.units,
            "pool": summary.pool,
            "digest": summary.digest.hex(),
            "rule": RULE_VERSION,
            "network": membership.id.hex(),
            "open": membership.is_open,
            "founder": membership.founder == replica.identity.key,
            "members": sum(map(membership.is_member, membership.members)),
            "peers_in_sync": sum(map(agrees, peers)),
            "to_fetch": max((peer.to_fetch for peer in peers), default=0),
            "to_index": replica.to_index,
            "unshared": self.holders.unshared(),
            "model": replica.card.name,
            "review": self._publisher.reviewing,
            "pending": self._publisher.drafts.count_pending(),
            "llm": self._queue.status(),
            "writer": self._writer.status(),
            "version": _VERSION,
            "warnings": warnings,
            "reminders": [text for text in warnings if text in REMINDERS],
        }

    def sync(
        self, wait: Annotated[float | None, Field(ge=0, le=86_400, description="In seconds.")] = None
    ) -> dict[str, int]:
        """Reconciles with the connected peers. With `wait`, it fails unless another seat has our records."""
        deadline, count = time.monotonic() + (wait or 0), self._replica.store.last_position()
        while True:
            self._link.sync(SYNC_NOW_SECONDS)
            holders = self.holders.of_first(count)
            if holders and wait is not None and self._replica.membership.admins.isdisjoint(holders):
                time.sleep(_REFUSAL_SECONDS)  # They may have been revoked together with this node.
                holders = self.holders.of_first(count)
            if holders or wait is None:
                return {"stored_by": len(holders)}
            if not self._replica.may_publish():
                raise NotAllowed("This node's seat was revoked, so no peer takes its records.")
            if time.monotonic() >= deadline:
                raise FedkeError(
                    f"No peer confirmed this node's records within {wait:g} s. They are safe here, and go "
                    "out when a node on another seat connects; `fedke doctor` checks the connections."
                )
            time.sleep(0.1)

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

    def ui(self) -> dict[str, str]:
        """The dashboard's address. It holds the token."""
        return {"url": self._link.dashboard()}

    def stop(self) -> dict[str, bool]:
        """Stops the node once the requests under way are answered."""
        self._link.stop()
        return {"stopping": True}

    def warnings(self) -> Iterator[str]:
        replica = self._replica
        if replica.markers.call_for_upgrade(replica.membership):
            yield "This network uses features of a later fedke. Upgrade, or this node's pool may differ."
        yield from disagreements(self._link.peers())
        if not replica.may_publish():
            yield "This node's seat was revoked. To return, start with a new ticket."
        else:
            yield from self.holders.warnings()
        queue = self._queue.status()
        if stuck := queue["failed"] + (0 if queue["model"] else queue["queued"]):
            yield f"Runs that the language model has not distilled: {stuck:,}. See `fedke retry`."
        if refused := self._inbox.refused():
            yield f"Runs handed over and refused: {len(refused):,}. The reasons are in {refused[0].parent}."
        for author in sorted(self._audit.forgers):
            yield f"Not serving the units of {node_id(author)}: their vectors do not match their text."
        yield from custody_warnings(replica)
