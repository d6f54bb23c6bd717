"""The whole node in one place: a lesson's life from top to bottom, and the verbs that lead into it.

1. Learn. `Learning` takes a run to a model (`AgentsModel`, `NodesModel`) or to the keyless writer. `Teaching`
   vets each draft, and decides whether it is new, confirms a known lesson, or waits for `Reviewing`.
2. Sign. `Publisher` scrubs, embeds and signs a lesson. `Judging` signs what this node says of another.
3. Store and gossip. `Replica` puts each record on disk, then announces it. A peer's records come in the same
   way, and its indexer feeds those that count to the catalogue, where every peer arrives at the same pool.
4. Guide. `Serving` asks `Library` what applies in the caller's scope at this moment, and leaves a receipt.
5. Feed back. When the guided run is learned, `Verdicts` finds which lessons it followed, and `Feedback` signs
   reports on them, which travel as in step 3 and move their scores.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...knowledge.embedding.embedder import Embedder
from ...knowledge.llm.provider import LiteLLM
from ..home.paths import Home
from ..home.scrubbing import Scrubber
from ..home.settings import Config
from ..remote.inbox import Inbox
from ..storage.access_keys import AccessKeys
from ..storage.ledger import Ledger
from ..storage.receipts import Receipts
from ..storage.replica import Replica
from ..storage.run_queue import RunQueue
from .curate.browsing import Browsing
from .curate.facets import Facets
from .curate.forgetting import Forgetting
from .curate.merging import Merging
from .curate.retracting import Retracting
from .curate.reviewing import Reviewing
from .curate.revising import Revising
from .effect.recording import Recording
from .effect.reporting import Effect
from .feedback.audit import Audit
from .feedback.feedback import Feedback
from .feedback.verdicts import Verdicts
from .foreseeing import Foreseeing
from .guide.foresight import CommandForesight
from .guide.library import Library
from .guide.querying import Querying
from .guide.serving import Serving
from .guide.waiting import Waiting
from .learn.adding import Adding
from .learn.agents_model import AgentsModel
from .learn.asking import Asking
from .learn.learning import Learning
from .learn.nodes_model import NodesModel
from .learn.teaching import Teaching
from .link import Link
from .members.governing import Governing
from .members.revoking import Revoking
from .members.sharing import Sharing
from .publish.judging import Judging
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
        queue = RunQueue(replica.store.database)
        model = None
        if config.llm:
            model = LiteLLM(
                config.llm,
                config.llm_api_base,
                scrub=lambda text: Scrubber(home)(text),
                max_tokens=config.llm_max_tokens,
                count_tokens=queue.count_tokens,
            )
        audit = Audit(replica, embedder)
        publisher = Publisher(home, replica, embedder, config.review)
        judging = Judging(replica, publisher)
        feedback = Feedback(home, replica, receipts)
        verdicts = Verdicts(replica, embedder, feedback, receipts)
        self._waiting = Waiting(home.waiting_index, publisher.drafts, embedder, replica.card.dimensions)
        library = Library(replica, embedder, self._waiting, feedback, audit)
        self._command_foresight = foresight = CommandForesight(home)
        self._ledger = Ledger(home.ledger)
        recording = Recording(home, replica, library, self._ledger)
        recording.holdout(config.holdout)
        effect = Effect(home, replica, library, self._ledger, queue)

        browsing = Browsing(replica, library)
        forgetting = Forgetting(foresight, self._ledger)
        replica.on_erased = forgetting.forget
        reviewing = Reviewing(replica, publisher, judging, library, forgetting)
        retracting = Retracting(home, replica, publisher, forgetting)
        revising = Revising(replica, publisher, judging, feedback, retracting)
        merging = Merging(replica, publisher, model)

        teaching = Teaching(replica, publisher, judging, library, config.review, recording)
        asking = Asking(home, replica, library, teaching)
        nodes_model = NodesModel(queue, asking, model, config.llm)
        agents_model = AgentsModel(home, config, queue, asking)
        adding = Adding(replica, publisher, feedback, retracting)
        learning = Learning(
            home,
            replica,
            library,
            teaching,
            adding,
            verdicts,
            nodes_model,
            agents_model,
            foresight,
            recording,
        )

        querying = Querying(replica, library, receipts, audit)
        serving = Serving(
            replica, library, receipts, audit, foresight, config, model, reviewing.notice, recording
        )

        governing = Governing(home, replica, link)
        revoking = Revoking(replica, link)
        operating = Operating(replica, publisher, audit, link, nodes_model, agents_model, Inbox(home.inbox))
        doctor = Doctor(replica, embedder, link, operating.warnings)
        self._foreseeing = foreseeing = Foreseeing(
            home, replica, model, config.foresight_megabytes, publisher.reviewing
        )
        self.status = operating.status
        self.sharing = sharing = Sharing(AccessKeys(replica.store.database), link)

        # Each lane has threads of its own, so that a bulk write or a slow model never holds up a query.
        self.lanes: tuple[tuple[Verb, ...], ...] = (
            (querying.query, browsing.show, operating.status, operating.ui, operating.stop),
            (serving.guide,),
            (foreseeing.predict, foreseeing.observe, foreseeing.environments, foreseeing.rules,
             foreseeing.configure, foreseeing.forget),
            (browsing.list, browsing.history, browsing.topics, browsing.junk, reviewing.pending,
             reviewing.risky, feedback.outcomes, effect.effect, effect.told, governing.members,
             governing.tickets, operating.records, Facets(replica).facets),
            (feedback.feedback, feedback.flag, governing.invite, governing.admin, revoking.revoke,
             governing.settings, governing.farewell, retracting.retract, sharing.access),
            (adding.add, learning.learn, learning.report, learning.retry, reviewing.approve,
             reviewing.reject, revising.edit, revising.pin,
             operating.ingest, adding.rules_file),
            (learning.next_prompt, agents_model.take_reply),
            (merging.merge, operating.sync, doctor.doctor),
        )  # fmt: skip
        # What an agent needs, and so all that the holder of an access key may call.
        self.for_agents: tuple[Verb, ...] = (
            querying.query, serving.guide, feedback.feedback, feedback.flag, adding.add, learning.learn,
            learning.report, browsing.list, browsing.show, browsing.topics, operating.status, operating.sync,
            foreseeing.predict, foreseeing.observe, adding.rules_file, learning.next_prompt,
            agents_model.take_reply,
        )  # fmt: skip
        self.chores = (
            Chore(learning.empty_inbox, 0.5),
            *([Chore(nodes_model.work, 0.5, may_abandon=True)] if model else []),
            Chore(agents_model.give_up_waiting, 30),
            Chore(self._waiting.follow, 2),
            Chore(audit.step, 2),
            Chore(operating.holders.watch, 0.5),
            Chore(governing.confirm_seats, 2),
            Chore(replica.catch_up, 5),  # Finishes what a full disk or a long read held up.
            Chore(feedback.report_again, 2),
            Chore(retracting.finish_retracts, 5),
            Chore(foreseeing.share_rules, 10),
            Chore(self._release_memory, 30),
            Chore(replica.forget_old_addresses, 60),
            Chore(receipts.expire, 3600),
            Chore(verdicts.expire, 3600),
            Chore(recording.expire, 3600),
        )

    def _release_memory(self) -> None:
        for holder in (
            self.replica.store.database,
            self.replica.catalogue,
            self._receipts,
            self._ledger.database,
        ):
            holder.release_memory()
        release_free_memory()

    def close(self) -> None:
        self._foreseeing.close()
        self._command_foresight.close()
        self._waiting.close()
        self._receipts.close()
        self._ledger.database.close()
