"""Assembles the verbs around one replica."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...knowledge.embedding.embedder import Embedder
from ...knowledge.llm.provider import LiteLLM
from ..home.paths import Home
from ..home.scrubbing import Scrubber
from ..home.settings import Config
from ..remote.inbox import Inbox
from ..storage.replica import Replica
from .curate.browsing import Browsing
from .curate.merging import Merging
from .curate.retracting import Retracting
from .curate.reviewing import Reviewing
from .curate.revising import Revising
from .feedback.audit import Audit
from .feedback.feedback import Feedback
from .feedback.receipts import Receipts
from .feedback.verdicts import Verdicts
from .foreseeing import Foreseeing
from .guide.serving import Serving
from .learn.distilling import DistillingQueue
from .learn.learning import Learning
from .link import Link
from .members.governing import Governing
from .members.revoking import Revoking
from .members.sharing import Sharing
from .publish.publisher import Publisher
from .status.allocator import release_free_memory
from .status.doctor import Doctor
from .status.operating import Operating

Verb = Callable[..., Any]


class Chore(NamedTuple):
    work: Callable[[], None]
    seconds: float  # Between runs.
    may_abandon: bool = False  # It waits on something slow, and loses nothing if the node stops meanwhile.


class Node:
    def __init__(self, home: Home, config: Config, replica: Replica, embedder: Embedder, link: Link) -> None:
        self.replica = replica
        self._receipts = receipts = Receipts(home.receipts)
        model = None
        if config.llm:
            model = LiteLLM(
                config.llm,
                config.llm_api_base,
                scrub=lambda text: Scrubber(home)(text),
                count_tokens=lambda prompt, reply: queue.count_tokens(prompt, reply),
            )
        audit = Audit(replica, embedder)
        publisher = Publisher(home, replica, embedder, config.review)
        feedback = Feedback(home, replica, receipts)
        verdicts = Verdicts(replica, embedder, feedback, receipts)
        queue: DistillingQueue = DistillingQueue(replica, publisher, model, config.llm)
        serving = Serving(replica, embedder, receipts, feedback, audit, config.holdout, model)
        browsing = Browsing(replica, feedback, audit)
        learning = Learning(home, replica, publisher, verdicts, queue)
        reviewing = Reviewing(publisher)
        retracting = Retracting(home, replica, publisher)
        revising = Revising(home, replica, publisher, feedback, retracting)
        merging = Merging(replica, publisher, model)
        governing = Governing(home, replica, link)
        revoking = Revoking(replica, link)
        operating = Operating(replica, publisher, audit, link, queue, Inbox(home.inbox))
        doctor = Doctor(replica, embedder, link, operating.warnings)
        self._foreseeing = foreseeing = Foreseeing(
            home, replica, model, config.foresight_megabytes, publisher.reviewing
        )
        self.status = operating.status
        self.sharing = sharing = Sharing(replica.store.database, link)

        # Each lane has threads of its own, so that a bulk write or a slow model never holds up a query.
        self.lanes: tuple[tuple[Verb, ...], ...] = (
            (serving.query, browsing.show, operating.status, operating.ui, operating.stop),
            (serving.guide,),
            (foreseeing.predict, foreseeing.observe, foreseeing.environments, foreseeing.rules,
             foreseeing.configure, foreseeing.forget),
            (browsing.list, browsing.history, browsing.topics, reviewing.pending, feedback.outcomes,
             governing.members, operating.records),
            (feedback.feedback, feedback.flag, governing.invite, governing.admin, revoking.revoke,
             governing.settings, retracting.retract, sharing.access),
            (learning.add, learning.learn, learning.report, learning.retry, reviewing.approve,
             reviewing.reject, revising.edit, operating.ingest),
            (merging.merge, operating.sync, doctor.doctor),
        )  # fmt: skip
        # What an agent needs, and so all that the holder of an access key may call.
        self.for_agents: tuple[Verb, ...] = (
            serving.query, serving.guide, feedback.feedback, feedback.flag, learning.add, learning.learn,
            learning.report, browsing.list, browsing.show, browsing.topics, operating.status, operating.sync,
            foreseeing.predict, foreseeing.observe,
        )  # fmt: skip
        self.chores = (
            Chore(learning.empty_inbox, 0.5),
            *([Chore(queue.work, 0.5, may_abandon=True)] if model else []),
            Chore(audit.step, 2),
            Chore(replica.catch_up, 5),  # Finishes what a full disk or a long read held up.
            Chore(feedback.report_again, 2),
            Chore(retracting.erase_own_reasons, 5),
            Chore(foreseeing.share_rules, 10),
            Chore(self._release_memory, 30),
            Chore(replica.forget_old_addresses, 60),
            Chore(receipts.expire, 3600),
            Chore(verdicts.expire, 3600),
        )

    def _release_memory(self) -> None:
        for holder in (self.replica.store.database, self.replica.catalogue, self._receipts):
            holder.release_memory()
        release_free_memory()

    def close(self) -> None:
        self._foreseeing.close()
        self._receipts.close()
