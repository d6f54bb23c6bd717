"""The verb that speaks to an agent: guide.

There are four moments: a conversation starts, a request comes, an action is about to run, and one has run.
`choosing` finds what each calls for, `describing` and `render` put it into words, and this keeps the
conversation's account: each lesson once, a budget of tokens, and a few stops.
"""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.guidance.adapting import adapt_with
from ....knowledge.guidance.render import Advice, Guidance, render, tokens_in
from ....knowledge.guidance.rules import bare_words, is_within
from ....knowledge.guidance.tools import STANDARD_TOOLS
from ....knowledge.index.cued import OF_REPOSITORY
from ....knowledge.index.tables import Entry
from ....knowledge.llm.provider import LanguageModel, LanguageModelError
from ....knowledge.llm.replies import UnusableReply
from ....knowledge.matching.actions import Intent, intent_of
from ....knowledge.matching.errors import SeenError, read_error
from ....knowledge.model.scope import Place, fit
from ....knowledge.model.trajectory import Step
from ....knowledge.model.vectors import task_signs
from ....knowledge.reading.actions import actions_of, without_guidance
from ...home.settings import Config
from ...storage.clock import now
from ...storage.conversations import Conversation
from ...storage.ledger import Offer
from ...storage.receipts import Receipt, Receipts, new_receipt
from ...storage.replica import Replica
from ..caller import Folder, GivenPlace, callers_key, client_name, locate
from ..effect.recording import Recording
from ..feedback.audit import Audit
from .choosing import Choosing
from .describing import Describing
from .foresight import CommandForesight
from .library import Library
from .querying import Name, Text, searchable
from .waiting import shown_id

log = logging.getLogger(__name__)

Moment = Literal["start", "request", "action", "error"]
Path = Annotated[str, Field(max_length=4096)]

LESSONS = 3
BUDGET, _BRIEF_BUDGET = 1000, 1500  # Tokens.
_KEPT_FOR_ERRORS = 0.2  # Of a conversation's budget, so that a long one still gets its fixes.
_LESSONS_A_MOMENT = {"start": 100, "error": 2}
_MOST_STOPS = 3
_GUESSES_A_REQUEST = 2  # Rules that only resemble what is being written.


class Guided(TypedDict):
    receipt: str
    text: str  # Empty when nothing matches.
    units: list[str]
    held_out: bool
    compared: bool  # A doubtful lesson was left out, so the receipt counts even with no text.
    plan: str  # The draft, refined if the node has a language model.
    stop: bool  # Refuse the call, and give the agent `text` as the reason.
    foresight: str  # The part of `text` that expects the command to fail.
    notice: str  # For the person, and not the model.


@dataclass(slots=True)
class _Choice:
    entries: list[Entry] = field(default_factory=list)
    stops: bool = False
    foresight: str = ""
    signature: str = ""  # Of the error that they answer.


class Serving:
    def __init__(
        self,
        replica: Replica,
        library: Library,
        receipts: Receipts,
        audit: Audit,
        foresight: CommandForesight,
        config: Config,
        model: LanguageModel | None,
        notice: Callable[[Conversation], str],
        recording: Recording,
    ) -> None:
        self._recording = recording
        self._replica, self._library, self._receipts, self._audit = replica, library, receipts, audit
        self._foresight, self._config, self._model, self._notice = foresight, config, model, notice

    def guide(
        self,
        text: Text = "",
        framework: Name = "",
        tools: Annotated[list[Name] | None, Field(max_length=1000, description="The agent's tools.")] = None,
        k: Annotated[int | None, Field(ge=1, le=20, description="At most this many lessons; 3.")] = None,
        budget: Annotated[int | None, Field(ge=120, le=100_000, description="In tokens; 1,000.")] = None,
        plan: Annotated[
            str, Field(max_length=20_000, description="A draft for the node's LLM to refine.")
        ] = "",
        wait: Annotated[float, Field(ge=0, le=600, description="Seconds for that LLM; 0 skips it.")] = 20,
        moment: Annotated[Moment | None, Field(description="By default, `text` tells which.")] = None,
        conversation: Annotated[str, Field(max_length=500, description="Says each lesson once in it.")] = "",
        folder: Folder = "",
        place: GivenPlace = None,
        command: Annotated[str, Field(max_length=1_000_000, description="About to run, or just run.")] = "",
        paths: Annotated[list[Path], Field(max_length=1000, description="About to be written.")] = [],  # noqa: B006
        failed: Annotated[bool | None, Field(description="What the exit code said.")] = None,
        can_stop: Annotated[bool, Field(description="The caller can refuse the action.")] = False,
        compacted: Annotated[bool, Field(description="The agent has forgotten what it was told.")] = False,
        loaded: Annotated[list[Text], Field(max_length=200, description="Rules files' texts.")] = [],  # noqa: B006
    ) -> Guided:
        """Text for an agent's prompt at one of four moments, fenced as advice. Most of the time, none."""
        around = locate(folder, place)
        here = around.place.hashed(self._replica.membership.id)
        repository = callers_key(around.place.repository)
        name = conversation and f"{client_name.get()} {conversation}"
        is_task = moment in (None, "request")
        text = searchable(text) if is_task else text
        k = k or _LESSONS_A_MOMENT.get(moment or "", LESSONS)
        available = STANDARD_TOOLS.get(framework.lower()) if tools is None else tools
        describing = Describing(self._replica, self._library, here, available)
        fresh = Conversation(held_out=random.random() < self._config.holdout)
        with self._receipts.conversations.opened(name, fresh, now()) as state:
            if moment == "start":
                self._start(state, here, compacted, loaded)
            choosing = Choosing(self._library, here, state.said | state.loaded)
            if moment == "start":
                choice = _Choice(choosing.brief(budget or _BRIEF_BUDGET))
            elif moment == "action":
                intent = intent_of(command, list(map(around.from_root, paths)), around.from_root())
                choice = self._before(intent, text or command, here, choosing, describing, state, can_stop)
                if command and not (choice.stops or state.held_out):
                    choice.foresight = self._foresight.warning(repository, name, command)
            elif moment == "error":
                seen = _error_in(text, command, failed)
                choice = _Choice(choosing.for_error(seen), signature=seen.signature) if seen else _Choice()
                if command and name:
                    self._foresight.note(repository, name, command, seen.signature if seen else None)
            else:
                state.guesses = 0
                seen = None if moment else read_error(without_guidance(text), failed=None)
                if seen and seen.signature:
                    choice = _Choice(choosing.for_error(seen), signature=seen.signature)
                else:
                    choice = _Choice(choosing.for_request(text, k))

            advice, refined = describing.advice(choice.entries, k, borrows=is_task), ""
            if is_task and wait and not state.held_out and (framework or tools or plan):
                advice, refined = self._adapted(advice, text, framework, available, plan, wait)
            remarks = [refined and f"Your plan, refined with these lessons:\n{refined}", choice.foresight]
            room = budget or (_BRIEF_BUDGET if moment == "start" else BUDGET)
            if name:
                share = 1 if moment == "error" else 1 - _KEPT_FOR_ERRORS
                room = min(room, int(share * self._config.conversation_tokens) - state.tokens)
            receipt = new_receipt()
            guidance = render(advice, receipt, room, remarks, choice.stops, state.was_briefed)
            state.was_briefed |= moment == "start" and bool(guidance.text)
            withheld = () if state.held_out else tuple(describing.withheld)
            state.said.update(guidance.shown, describing.withheld)  # The lot is drawn once a conversation.
            state.tokens += tokens_in(guidance.text)
            notice = self._notice(state) if name and moment in ("start", "request") else ""
        # A held-out conversation is matched like any other, so that `effect` compares like with like.
        matched = guidance.shown
        guidance = Guidance("", ()) if state.held_out else guidance
        offer = Offer(
            receipt, now(), b"", moment or "", matched, state.held_out, tokens_in(guidance.text),
            choice.signature, stopped=choice.stops, foresaw=bool(choice.foresight and guidance.text),
            framework=framework, repository=repository,
        )  # fmt: skip
        self._recording.offer(offer, name)
        if is_task or guidance.text or withheld:
            task = task_signs(self._library.embed(text)) if is_task else None
            self._receipts.keep(receipt, Receipt(task, framework, guidance.shown, withheld))
            self._audit.note_served(guidance.shown)
        return {
            "receipt": receipt,
            "text": guidance.text,
            "units": list(map(shown_id, guidance.shown)),
            "held_out": state.held_out,
            "compared": bool(withheld),
            "plan": refined or plan,
            "stop": choice.stops,
            "foresight": choice.foresight if guidance.text else "",
            "notice": notice,
        }

    def _start(self, state: Conversation, place: Place, compacted: bool, loaded: Sequence[str]) -> None:
        if compacted:
            state.said, state.tokens, state.was_briefed = set(), 0, False
        if loaded:
            words = bare_words("\n".join(loaded))
            rules = self._library.rules(place).entries
            candidates = [*rules, *self._library.cued([OF_REPOSITORY], place)]
            state.loaded = {entry.id for entry in candidates if is_within(entry.lesson, words)}

    def _before(
        self,
        intent: Intent,
        content: str,
        place: Place,
        choosing: Choosing,
        describing: Describing,
        state: Conversation,
        can_stop: bool,
    ) -> _Choice:
        """Context that a hook adds reaches the model only after the call, which is too late for a ban."""
        cued = choosing.cued_by(intent)
        if can_stop and self._config.stops and not state.held_out and len(state.stopped) < _MOST_STOPS:
            broken = [
                e
                for e in cued
                if e.id not in state.stopped and _may_stop(e, place) and intent.breaks(e.lesson)
            ]
            if stopping := list(islice(describing.servable(broken), 1)):
                state.stopped.add(stopping[0].id)
                return _Choice(stopping, stops=True)
        chosen = choosing.for_action(intent, cued, content, _GUESSES_A_REQUEST - state.guesses)
        state.guesses += sum(entry not in cued for entry in chosen)
        return _Choice(chosen)

    def _adapted(
        self,
        advice: list[Advice],
        text: str,
        framework: str,
        tools: Sequence[str] | None,
        plan: str,
        wait: float,
    ) -> tuple[list[Advice], str]:
        """A convention stays in the words that a person approved."""
        lessons = [item for item in advice if not item.is_convention]
        if not (self._model and lessons):
            return advice, ""
        try:
            adapted = adapt_with(self._model, text, [a.lesson for a in lessons], framework, tools, plan, wait)
        except (LanguageModelError, UnusableReply) as error:
            log.warning("Guidance goes out unadapted: %s", error)
            return advice, ""
        reworded = {item.id: lesson for item, lesson in zip(lessons, adapted.lessons, strict=True)}
        return [replace(item, lesson=reworded.get(item.id, item.lesson)) for item in advice], adapted.plan


def _may_stop(entry: Entry, place: Place) -> bool:
    lesson = entry.lesson
    is_a_persons = lesson.approved or lesson.origin == "person"
    is_certain = bool(lesson.scope.repo_ids) and not fit(lesson.scope, place).conditions
    return lesson.kind == "rule" and is_a_persons and is_certain


def _error_in(output: str, command: str, failed: bool | None) -> SeenError | None:
    """`cat build.log` shows an error, and has none."""
    output = without_guidance(output)
    seen = read_error(output, failed)
    if seen and command and not failed:
        actions = actions_of((Step("bash", {}, command, output, failed),), finished=True)
        return seen if any(action.failure for action in actions) else None
    return seen
