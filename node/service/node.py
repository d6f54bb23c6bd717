"""Assembles the verbs around one replica."""

from collections.abc import Callable
from typing import Any

from ...knowledge.embedding.embedder import Embedder
from ..config import Config
from ..home import Home
from ..storage.replica import Replica
from .audit import Audit
from .browsing import Browsing
from .feedback import Feedback
from .governing import Governing
from .learning import Learning
from .link import Link
from .operating import Operating
from .publisher import Publisher
from .receipts import Receipts
from .revising import Revising
from .serving import Serving

Verb = Callable[..., Any]


class Node:
    def __init__(self, home: Home, config: Config, replica: Replica, embedder: Embedder, link: Link) -> None:
        self.replica = replica
        self._receipts = receipts = Receipts(home.receipts)
        audit = Audit(replica, embedder)
        publisher = Publisher(home, replica, embedder, config.review)
        feedback = Feedback(home, replica, embedder, receipts)
        self.serving = serving = Serving(replica, embedder, receipts, feedback, audit, config.holdout)
        self.browsing = browsing = Browsing(replica, feedback, audit)
        self.learning = learning = Learning(home, replica, publisher, feedback)
        self.revising = revising = Revising(replica, publisher, feedback)
        self.governing = governing = Governing(home, replica, link)
        self.operating = operating = Operating(replica, embedder, publisher, audit, link)
        self.feedback, self.audit = feedback, audit

        # Reading and writing verbs get separate threads, so that a bulk write never holds up a query.
        self.reading: tuple[Verb, ...] = (
            serving.query, serving.guide, browsing.list, browsing.show, browsing.topics, learning.pending,
            governing.members, operating.status, operating.records, operating.stop,
        )  # fmt: skip
        self.writing: tuple[Verb, ...] = (
            learning.add, learning.learn, learning.approve, learning.reject, feedback.feedback, feedback.flag,
            revising.edit, revising.retract, governing.invite, governing.admin, governing.revoke,
            governing.settings, operating.sync, operating.ingest, operating.doctor,
        )  # fmt: skip
        # Background work, with the seconds between runs.
        self.chores: tuple[tuple[Callable[[], None], float], ...] = (
            (audit.step, 2),
            (replica.catch_up, 5),  # Finishes what a full disk or a long read held up.
            (receipts.expire, 3600),
        )

    def close(self) -> None:
        self._receipts.close()
