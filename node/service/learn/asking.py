"""Puts a queued run to a language model, whichever that is: the prompt, and what comes of the reply."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from ....knowledge.distil import drafts_of
from ....knowledge.distil.moments import Moment, moments_from_json, moments_to_json
from ....knowledge.distil.writer import DEFAULT_BUDGET, Prompt, Remedies, drafts_in, prompt_for
from ....knowledge.formats import to_json
from ....knowledge.formats.reader import read_values
from ....knowledge.index.tables import Entry
from ....knowledge.language import FUNCTION_WORDS
from ....knowledge.llm.provider import Reply
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.scope import Place, fit
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.reading.words import words_in
from ....knowledge.safety.values import redacted_run
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.drafts import Drafts
from ...storage.replica import Replica
from ...storage.run_queue import Queued
from ..caller import client_name
from ..guide.choosing import Choosing
from ..guide.library import Library
from ..guide.waiting import waiting_id
from .teaching import Consent, Teaching

_NEAREST, _NEAREST_A_MOMENT = 6, 3
_DOUBTED = 2
_WITH_A_NAME = 40  # Of the newest lessons that name a program.
_QUERY_CHARS = 2000


class Question(NamedTuple):
    item: Queued
    run: Trajectory
    moments: list[Moment]
    nearest: dict[bytes, Lesson]

    def prompt(self, budget: int = DEFAULT_BUDGET) -> Prompt:
        return prompt_for(self.run, self.moments, self.nearest, budget=budget)


class Asking:
    def __init__(self, home: Home, replica: Replica, library: Library, teaching: Teaching) -> None:
        self._home, self._replica, self._library, self._teaching = home, replica, library, teaching
        self._drafts = Drafts(replica.store.database)

    def queued(self, run: Trajectory, moments: Sequence[Moment], writer: str, consent: Consent) -> Queued:
        """The run as it may wait on disk, and be shown to a model."""
        scrub = Scrubber(self._home)
        moments = [replace(m, query=scrub(m.query), errors=tuple(map(scrub, m.errors))) for m in moments]
        text = json.dumps(to_json(redacted_run(run, scrub)), sort_keys=True)
        return Queued(
            run.run_id, *consent, client_name.get(), writer, text, json.dumps(moments_to_json(moments))
        )

    def question(self, item: Queued) -> Question:
        """The nearest lessons are found only now, so that they include what the runs before it taught."""
        run, moments = _run_in(item), moments_from_json(json.loads(item.moments))
        with _as_client(item):
            return Question(item, run, moments, self._nearest(run, moments))

    def take_reply(self, question: Question, reply: Reply) -> int:
        """Returns how many lessons it held. Raises UnusableReply."""
        item, run, moments, nearest = question
        drafts = drafts_in(reply, run, moments, nearest)
        with _as_client(item):
            return len(self._teaching.take(drafts, run, Consent(item.review, item.trusted)))

    def go_without(self, item: Queued) -> None:
        run = _run_in(item)
        with _as_client(item):
            self._teaching.take(drafts_of(run), run, Consent(item.review, item.trusted))

    def _nearest(self, run: Trajectory, moments: Sequence[Moment]) -> dict[bytes, Lesson]:
        """This repository's lessons, and any other's fixes, which this run may confirm."""
        here = Place(run.repository).hashed(self._replica.membership.id)
        by_query = [self._near(moment.query, here) for moment in moments] or [self._near(run.task, here)]
        by_query.append(self._with_same_remedy(Remedies(run, moments), here))
        for moment in moments:
            if moment.kind == "correction":
                by_query.append(self._rules_near(f"{moment.query[:_QUERY_CHARS]}\n{_subject_of(run)}", here))
        by_query = [[entry for entry in found if not self._library.is_held(entry)] for found in by_query]
        # Each moment's best first, so that one moment cannot take all the room.
        ranked = sorted(((rank, e) for found in by_query for rank, e in enumerate(found)), key=lambda p: p[0])
        nearest = {entry.id: entry.lesson for _, entry in ranked}
        return dict(list(nearest.items())[:_NEAREST]) | self._doubted(run, moments, here)

    def _doubted(self, run: Trajectory, moments: Sequence[Moment], here: Place) -> dict[bytes, Lesson]:
        """Nothing serves these, but a writer that did not see them would fill the queue with rewordings."""
        said = words_in(" ".join((_subject_of(run), *(moment.query for moment in moments)))) - FUNCTION_WORDS
        own = [
            item
            for item in self._drafts.pending()
            if item.draft.doubt and item.client == client_name.get() and fit(item.lesson.scope, here).admitted
        ]
        own.sort(key=lambda item: -len(said & words_in(item.lesson.text)))
        return {waiting_id(item.id): item.lesson for item in own[:_DOUBTED]}

    def _near(self, query: str, here: Place) -> list[Entry]:
        if not (query := query[:_QUERY_CHARS].strip()):
            return []
        found = Choosing(self._library, here).for_text(query, _NEAREST_A_MOMENT)[:_NEAREST_A_MOMENT]
        found += [match.entry for match in self._library.search(query, _NEAREST_A_MOMENT, here)]
        elsewhere = self._library.search(query, _NEAREST_A_MOMENT, Place(everywhere=True))
        return found + [match.entry for match in elsewhere if match.entry.lesson.kind == "fix"]

    def _with_same_remedy(self, remedies: Remedies, here: Place) -> list[Entry]:
        named = {e.id: e for name in remedies.names for e in self._library.holding(name, _WITH_A_NAME, here)}
        closeness = {
            e.id: remedies.closeness(e.lesson) for e in named.values() if not (e.successor or e.parent)
        }
        used = [entry for entry in named.values() if closeness.get(entry.id)]
        used.sort(key=lambda entry: (closeness[entry.id], entry.confirmations), reverse=True)
        return [entry for entry in used if self._library.stand_in(entry)][:_NEAREST_A_MOMENT]

    def _rules_near(self, text: str, here: Place) -> list[Entry]:
        """However distant: "we moved to bun" shares no word with the rule on pnpm that it overturns."""
        rules = self._library.rules(here)
        relevance = rules.relevance(text, self._library.embed(text))
        return sorted(rules.entries, key=lambda rule: -relevance[rule.id])[:_NEAREST_A_MOMENT]


def _subject_of(run: Trajectory) -> str:
    """What a correction is about: the task, and what the agent last did."""
    about = run.prelude or run
    typed = [step.action or str(step.arguments.get("file_path", "")) for step in about.steps[-3:]]
    return "\n".join(text[:200] for text in (about.task, *typed))


def _run_in(item: Queued) -> Trajectory:
    [run] = read_values(iter([("the queue", json.loads(item.run))]), "The queue")
    return run


@contextmanager
def _as_client(item: Queued) -> Iterator[None]:
    """What waits for review belongs to the client that sent the run, whoever finishes it."""
    token = client_name.set(item.client)
    try:
        yield
    finally:
        client_name.reset(token)
