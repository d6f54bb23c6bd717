"""Verbs that take runs: learn, report and retry.

A run has one writer. That is the node's model, if it was started with one. Otherwise it is the agent's own
model, if the caller offers it and the run has a moment worth asking about. Failing both, the keyless one.
"""

import sqlite3
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import Annotated, Any, Literal

from pydantic import Field, validate_call
from typing_extensions import TypedDict

from ....knowledge.distil import distil, drafts_of
from ....knowledge.formats import UnreadableRun
from ....knowledge.formats.documents import cleaned
from ....knowledge.formats.reader import read_values
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.scope import Place
from ....knowledge.model.trajectory import Trajectory
from ....knowledge.plain import plain
from ....knowledge.pool.utility import ONE
from ....knowledge.safety.values import Vetting
from ...errors import FedkeError, Unavailable
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...remote.inbox import Inbox
from ...storage.replica import Replica
from ..caller import callers_key
from ..effect.recording import Recording
from ..feedback.feedback import Share
from ..feedback.verdicts import Verdict, Verdicts, outcome_of
from ..guide.foresight import CommandForesight
from ..guide.library import Library
from ..publish.publisher import Published
from ..views import node_id
from .adding import Added, Adding, added
from .agents_model import AgentsModel, Asked, Writer
from .history import RunHistory
from .nodes_model import NodesModel
from .reports import LessonView, Previewing, RunView, lesson_view, run_view
from .teaching import Consent, Teaching

_Outcome = Verdict | Literal["unknown"]


class Learned(TypedDict):
    trajectories: list[RunView]
    unknown_receipts: list[str]  # Another node's, or too old. They get no feedback.


class Learning:
    def __init__(
        self,
        home: Home,
        replica: Replica,
        library: Library,
        teaching: Teaching,
        adding: Adding,
        verdicts: Verdicts,
        nodes_model: NodesModel,
        agents_model: AgentsModel,
        foresight: CommandForesight,
        recording: Recording,
    ) -> None:
        self._recording = recording
        self._home, self._replica, self._library, self._teaching = home, replica, library, teaching
        self._adding, self._verdicts, self._foresight = adding, verdicts, foresight
        self._nodes_model, self._agents_model = nodes_model, agents_model
        self._inbox, self._delivering = Inbox(home.inbox), RLock()

    def learn(
        self,
        runs: Annotated[list[Any], Field(description="JSON values in any format that fedke reads.")],
        outcome: _Outcome | None = None,
        receipts: Annotated[list[str], Field(description="Of the guidance that the runs used.")] = [],  # noqa: B006
        baseline: Share | None = None,
        dry_run: bool = False,
        review: bool = False,
        writer: Writer = "",
        asked: Annotated[
            bool, Field(description="A person chose that writer, whatever the setting.")
        ] = False,
        trusted: Annotated[bool, Field(description="The person's own words need no review.")] = False,
    ) -> Learned:
        """Distils runs into lessons and publishes those. A run with an outcome reports on its receipts."""
        placed = ((f"run {n}", cleaned(value)) for n, value in enumerate(runs, 1))
        try:
            read = list(read_values(placed, "The request"))
        except UnreadableRun as error:
            raise FedkeError(str(error)) from error
        scrub, consent, views = Scrubber(self._home), Consent(review, trusted), []
        writer = writer if asked or self._agents_model.enabled else ""
        judged = [_judged(run, outcome) for run in read]
        if dry_run:
            view_of = partial(self._costed, scrub=scrub) if writer else Previewing(scrub)
            views = [view_of(run) for run, _ in judged]
            return {"trajectories": views, "unknown_receipts": self._verdicts.unknown_among(receipts)}
        with ThreadPoolExecutor(1) as beside:  # The embedder frees the interpreter, so it gets another core.
            tasks = beside.map(partial(self._verdicts.task_of, receipts=receipts), read)
            for run, verdict in judged:
                self._recording.task(run, receipts, verdict, scrub)
                views.append(self._write(run, writer, consent, scrub))
                self._foresight.learn(callers_key(run.repository), run, scrub)
                if verdict != "unknown":
                    self._verdicts.take(run, next(tasks), receipts, verdict, baseline)
                    continue
                # Where one lesson of a run was taken back, its workflow would only say it again.
                unwanted = any(unit["state"] == "withheld" for unit in views[-1]["units"])
                earned = [] if unwanted else _earned_by_success(run, scrub)
                self._verdicts.expect(run, next(tasks), earned, receipts, review)
        return {"trajectories": views, "unknown_receipts": self._verdicts.unknown_among(receipts)}

    def report(self, run_id: str, outcome: Verdict, baseline: Share | None = None) -> Added:
        """Gives the verdict on a run that was learned without one: its receipts, and its workflow."""
        self.empty_inbox()  # The run itself may still be waiting there.
        return self._report(run_id, outcome, baseline)

    def retry(self) -> dict[str, int]:
        """Tries again the runs that the language model failed on, and those handed over and refused."""
        return {"runs": self._nodes_model.retry() + self._inbox.retry()}

    def next_prompt(
        self,
        writer: Writer,
        past_budget: Annotated[bool, Field(description="A person has seen the cost, and agreed.")] = False,
    ) -> Asked:
        """The next question for the model that `learn` was given as `writer`."""
        self.empty_inbox()
        return self._agents_model.next_prompt(writer, past_budget)

    def empty_inbox(self) -> None:
        with self._delivering:
            # Only this machine writes to the inbox, whoever's call has it emptied.
            Context().run(self._inbox.deliver, self._take)

    def _write(self, run: Trajectory, writer: str, consent: Consent, scrub: Scrubber) -> RunView:
        history = self._history(run)
        moments = history.moments() if writer or self._nodes_model.name else []
        history.note()
        if moments and writer and not self._nodes_model.name:
            return run_view(run, [], scrub, queued=self._agents_model.put(run, moments, writer, consent))
        if self._nodes_model.name:
            return run_view(run, [], scrub, queued=self._nodes_model.put(run, moments, consent))
        drafts = drafts_of(run)
        results = self._teaching.take(drafts, run, consent)
        return run_view(run, list(map(self._view, results)), scrub, unconfirmed=len(drafts) - len(results))

    def _costed(self, run: Trajectory, scrub: Scrubber) -> RunView:
        moments = self._history(run).moments()
        view = run_view(run, [], scrub, queued=bool(moments))
        view["tokens"] = self._agents_model.cost(run, moments) if moments else 0
        return view

    def _history(self, run: Trajectory) -> RunHistory:
        place = Place(run.repository).hashed(self._replica.membership.id)
        return RunHistory(run, place, self._library, self._teaching.sightings)

    def _take(self, verb: str, arguments: Mapping[str, Any]) -> None:
        verbs: dict[str, Callable[..., Any]] = {"report": self._report, "add": self._adding.add}
        take: Callable[..., Any] = validate_call(verbs.get(verb, self.learn))
        try:
            self._replica.indexer.healing(lambda: take(**arguments))
        except sqlite3.OperationalError as error:
            raise Unavailable(f"The node could not use its disk: {error}") from error

    def _report(self, run_id: str, outcome: Verdict, baseline: Share | None) -> Added:
        lessons, review = self._verdicts.arrive(run_id, outcome, baseline)
        self._recording.verdict(run_id, outcome)
        return added([self._teaching.take_vetted(Draft(each), run_id, Consent(review)) for each in lessons])

    def _view(self, result: Published) -> LessonView:
        live = self._replica.catalogue.get([result.id]) if result.id else []
        if not live:
            return lesson_view(result.lesson, result.fate, result.id.hex() if result.id else None)
        return lesson_view(
            result.lesson, result.fate, live[0].id.hex(), node_id(live[0].author), live[0].score / ONE
        )


def _judged(run: Trajectory, outcome: _Outcome | None) -> tuple[Trajectory, _Outcome]:
    """The caller's verdict comes before the log's."""
    verdict = run.outcome if outcome is None or outcome == "unknown" else outcome
    judged = verdict if verdict == "unknown" else outcome_of(verdict)
    return replace(run, run_id=plain(run.run_id), outcome=judged), verdict


def _earned_by_success(run: Trajectory, scrub: Scrubber) -> list[Lesson]:
    # What a teammate said gives only rules, which are slow to find and need no verdict.
    succeeded = replace(run, outcome="success", teammate=False)
    earned = [lesson for lesson in distil(succeeded) if lesson.kind == "workflow"]
    vetting = Vetting(run)
    vetted = [vetting.vetted(Draft(lesson)) for lesson in earned]
    return [draft.lesson.map_text(scrub) for draft in vetted if not draft.doubt]
