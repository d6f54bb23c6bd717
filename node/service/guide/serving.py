"""Verbs that answer a task: query and guide."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.distil import signature_in
from ....knowledge.embedding.embedder import Embedder
from ....knowledge.guidance.adapting import adapt_with
from ....knowledge.guidance.experience import LocalPreferences
from ....knowledge.guidance.render import Advice, render
from ....knowledge.guidance.tools import STANDARD_TOOLS, translated
from ....knowledge.index.search import Match
from ....knowledge.index.tables import Entry
from ....knowledge.llm.provider import LanguageModel, LanguageModelError
from ....knowledge.llm.replies import UnusableReply
from ....knowledge.model.lesson import MAX_NAME_CHARS
from ....knowledge.model.scope import Place
from ....knowledge.model.vectors import task_signs
from ...errors import FedkeError
from ...storage.replica import Replica, now
from ..feedback.audit import Audit
from ..feedback.feedback import Feedback
from ..feedback.receipts import Receipt, Receipts, new_receipt
from ..views import UnitView, unit_view

log = logging.getLogger(__name__)

Text = Annotated[str, Field(max_length=1_000_000, description="A task, or an error's output.")]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS)]

_SEARCHED_CHARS = 4000  # From each end of a longer text.
_TOPIC_REACH = 4  # Guidance looks this many times further than k for corrections.


class Results(TypedDict):
    receipt: str
    results: list[UnitView]


class Guided(TypedDict):
    receipt: str
    text: str  # Empty when nothing matches.
    units: list[str]
    held_out: bool
    plan: str  # The draft, refined if the node has a language model.


class Serving:
    def __init__(
        self,
        replica: Replica,
        embedder: Embedder,
        receipts: Receipts,
        feedback: Feedback,
        audit: Audit,
        holdout: float,
        model: LanguageModel | None,
    ) -> None:
        self._replica, self._embedder, self._receipts = replica, embedder, receipts
        self._feedback, self._audit, self._holdout, self._model = feedback, audit, holdout, model

    def query(self, text: Text, k: Annotated[int, Field(ge=1, le=100)] = 5, framework: Name = "") -> Results:
        """The units that bear on a task or an error, best first. No match gives no results."""
        task, matches = self._search(text, k)
        results = [unit_view(match.entry) for match in matches]
        for view, match in zip(results, matches, strict=True):
            view["relevance"] = round(match.relevance, 3)
            view["challenger"] = match.entry.parent is not None
        receipt = new_receipt()
        self._keep(receipt, Receipt(task, framework, tuple(match.entry.id for match in matches)))
        return {"receipt": receipt, "results": results}

    def guide(
        self,
        text: Text,
        framework: Name = "",
        tools: Annotated[list[Name] | None, Field(max_length=1000, description="The agent's tools.")] = None,
        k: Annotated[int, Field(ge=1, le=20)] = 3,
        budget: Annotated[int, Field(ge=120, le=100_000, description="In tokens.")] = 1000,
        plan: Annotated[
            str, Field(max_length=20_000, description="A draft for the node's LLM to refine.")
        ] = "",
        wait: Annotated[float, Field(ge=0, le=600, description="Seconds for that LLM; 0 skips it.")] = 20,
    ) -> Guided:
        """Text for an agent's prompt: the best lessons and their topics' corrections, fenced as advice."""
        task, matches = self._search(text, _TOPIC_REACH * k)
        held_out = random.random() < self._holdout
        available = STANDARD_TOOLS.get(framework.lower()) if tools is None else tools
        entries = [] if held_out else _without_superseded([match.entry for match in matches])
        advice = self._with_topics(entries[:k], entries[k:], available)
        refined = ""
        if self._model and advice and wait and (framework or tools or plan):
            try:
                adapted = adapt_with(
                    self._model, text, [a.lesson for a in advice], framework, available, plan, wait
                )
            except (LanguageModelError, UnusableReply) as error:
                log.warning("Guidance goes out unadapted: %s", error)
            else:
                advice = [
                    replace(a, lesson=lesson) for a, lesson in zip(advice, adapted.lessons, strict=True)
                ]
                refined = adapted.plan
        receipt = new_receipt()
        guidance = render(advice, receipt, budget, refined)
        self._keep(receipt, Receipt(task, framework, guidance.shown))
        return {
            "receipt": receipt,
            "text": guidance.text,
            "units": [u.hex() for u in guidance.shown],
            "held_out": held_out,
            "plan": refined or plan,
        }

    def _search(self, text: str, count: int) -> tuple[bytes | None, list[Match]]:
        text = text.strip()
        if not text:
            raise FedkeError("The text is empty. Describe the task, or paste the error.")
        if len(text) > 2 * _SEARCHED_CHARS:
            text = f"{text[:_SEARCHED_CHARS]}\n{text[-_SEARCHED_CHARS:]}"
        # Lessons are keyed by an error's signature, which the rest of a long output would drown.
        signature = signature_in(text)
        wordings = {wording: self._embedder.embed_query(wording) for wording in (text, signature) if wording}
        catalogue = self._replica.catalogue
        local = LocalPreferences(catalogue, self._feedback.experience, self._audit.forgers)
        found = (
            match for pair in wordings.items() for match in catalogue.search(*pair, count, local, Place())
        )
        best: dict[bytes, Match] = {}
        for match in sorted(found, key=lambda match: -match.merit):
            best.setdefault(match.entry.parent or match.entry.id, match)
        return task_signs(wordings[text]), list(best.values())[:count]

    def _with_topics(self, best: list[Entry], rest: list[Entry], tools: Sequence[str] | None) -> list[Advice]:
        """Each of the best, with those of the rest that are in its topic and have corrections to lend."""
        lenders = {
            e.parent or e.id: self._advice(e, tools) for e in rest if e.score >= 0 and e.lesson.corrections
        }
        advice = []
        for entry in best:
            topic = self._replica.catalogue.related(entry.id, _TOPIC_REACH * len(best)) if lenders else ()
            advice.append(self._advice(entry, tools, [lenders[head] for head in lenders if head in topic]))
        return advice

    def _advice(self, entry: Entry, tools: Sequence[str] | None, topic: Sequence[Advice] = ()) -> Advice:
        averages = [voice.report.average for voice in self._replica.catalogue.voices(entry.id)]
        return Advice(
            entry.id,
            entry.lesson if tools is None else translated(entry.lesson, tools),
            age_days=max(now() - entry.time, 0) // 86_400_000,
            helped=sum(average > 0 for average in averages),
            harmed=sum(average < 0 for average in averages),
            topic=tuple(topic),
        )

    def _keep(self, id_: str, receipt: Receipt) -> None:
        self._receipts.keep(id_, receipt)
        self._audit.note_served(receipt.units)


def _without_superseded(entries: list[Entry]) -> list[Entry]:
    """A merged or corrected unit takes the place of any of its parents that does not outscore it."""
    kept: dict[bytes, Entry] = {}
    for entry in entries:
        heir = next((e for e in entries if entry.id in e.lesson.parents and e.score >= entry.score), entry)
        kept.setdefault(heir.id, heir)
    return list(kept.values())
