"""The world model of one environment: it asks the predictors, picks one, and learns from what happened."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock

from ..llm.provider import LanguageModel, LanguageModelError
from . import episodic
from .history import Situation, Turn, read_turn
from .memory import Memory
from .predictors import language_model, written_rules
from .predictors.model_free import FAMILIAR, Forecast
from .predictors.track_record import Source
from .rules.peers import PeerRules
from .rules.rulebook import WorldRule
from .text import normal

_log = logging.getLogger(__name__)
_EXAMPLES = 5
_REST_SECONDS = 60  # After the language model fails, so that every step does not wait for its time-out.
_MAX_AWAITING = 64  # The language model's predictions whose outcome has not been observed.


@dataclass(frozen=True, slots=True)
class Prediction:
    """The best guess. Give it to the agent only when `shown`."""

    observation: str = ""
    confidence: float = 0
    shown: bool = False
    source: Source = "none"
    rules: tuple[str, ...] = ()  # Those behind it, in words.


@dataclass(frozen=True, slots=True)
class Method:
    """What takes part. Only ablations change the last three."""

    llm: LanguageModel | None = None
    batch: int = 1  # Mismatches from which the language model writes rules at a time.
    episodes: bool = True
    rules: bool = True
    llm_only: bool = False


@dataclass(frozen=True, slots=True)
class _Entry:
    """One predictor's answer."""

    prediction: Prediction = field(default_factory=Prediction)
    gate: str = ""
    rules: tuple[WorldRule, ...] = ()


class Forgotten(Exception):
    """The environment was forgotten or closed while a call was under way."""


class WorldModel:
    def __init__(self, memory: Memory, peers: PeerRules, method: Method, lock: RLock) -> None:
        """`lock` guards `memory` and `peers`. It is never held while the language model works."""
        self.memory, self._peers, self._method, self._lock = memory, peers, method, lock
        self.closed = False
        self._resting_until = 0.0
        self._awaiting: dict[int, _Entry] = {}
        self._mismatches: list[language_model.Mismatch] = []

    def predict(self, situation: Situation, precision: float) -> Prediction:
        method = self._method
        with self._open():
            record = self.memory.record.of_kind(situation.next.kind)
            quick = self._best(situation, self._entries(self._forecast(situation), precision))
            ask = record.llm_is_worth_asking and time.monotonic() >= self._resting_until
            if not (method.llm and (method.llm_only or ask)):
                return quick.prediction
            examples = self._similar(situation, _EXAMPLES)
            rules = (
                written_rules.to_show(self.memory.rulebook, self._peers, situation.next)
                if method.rules
                else []
            )
        try:
            reply = language_model.predict(method.llm, situation, examples, [rule.text for rule in rules])
        except LanguageModelError as error:
            self._do_without_llm(error)
            return quick.prediction
        with self._open():
            confidence, gate = reply.confidence, "llm"
            if confidence is None:
                agrees = not method.llm_only and normal(reply.text) == normal(quick.prediction.observation)
                doubt = (1 - record.llm_accuracy) * (1 - agrees * quick.prediction.confidence)
                confidence, gate = 1 - doubt, "llm, estimated"
            confidence = 0 if reply.cut_short else confidence
            shown = self.memory.record.gate(gate).passes(confidence, precision)
            slow = _Entry(Prediction(reply.text, confidence, shown, "llm", _named(rules)), gate, tuple(rules))
            self._awaiting[_identity(situation)] = slow
            if len(self._awaiting) > _MAX_AWAITING:
                del self._awaiting[next(iter(self._awaiting))]
            return self._choose(situation, quick, slow)

    def observe(self, situation: Situation, observation: str, precision: float) -> bool:
        """Learns from a step, and says whether the prediction for it was right."""
        actual = read_turn(situation.next.action, observation)
        with self._open():
            record, forecast = self.memory.record, self._forecast(situation)
            entries = self._entries(forecast, precision)
            quick, slow = self._best(situation, entries), self._awaiting.pop(_identity(situation), None)
            chosen = self._choose(situation, quick, slow)
            right = _is_right(chosen, actual)
            kind = record.note(actual.kind, right=right, shown=chosen.shown)
            for entry in [*entries, slow] if slow else entries:
                record.gate(entry.gate).note(entry.prediction.confidence, _is_right(entry.prediction, actual))
            if slow:
                kind.note_contest(_is_right(slow.prediction, actual), _is_right(quick.prediction, actual))
            forecast.learn(actual, record.steps)
            self.memory.store(situation, actual)
        if slow and self._method.llm and self._method.rules:
            try:
                self._reflect(self._method.llm, slow, actual, forecast.named())
            except LanguageModelError as error:
                self._do_without_llm(error)
        return right

    def _reflect(self, llm: LanguageModel, entry: _Entry, actual: Turn, named: list[str]) -> None:
        mismatch = language_model.compare(
            llm, actual.action, entry.prediction.observation, actual.observation
        )
        with self._open():
            rulebook, now = self.memory.rulebook, self.memory.record.steps
            # One that was dropped meanwhile would come back without its note of the words that it quotes.
            shown = [rule for rule in entry.rules if rulebook.get(rule) or self._peers.support(rule) > 0]
            if mismatch is None:
                written_rules.credit(rulebook, shown, actual, named, now)
                return
            written_rules.blame(rulebook, shown)
            self._mismatches.append(mismatch)
            if len(self._mismatches) < self._method.batch:
                return
            batch, self._mismatches = self._mismatches, []
        texts = language_model.extract(llm, batch)
        with self._open():
            written_rules.adopt(rulebook, texts, batch, now)

    def _do_without_llm(self, error: LanguageModelError) -> None:
        if self._method.llm_only:
            raise error
        _log.warning("Foresight goes on without the language model for now: %s", error)
        self._resting_until = time.monotonic() + _REST_SECONDS

    @contextmanager
    def _open(self) -> Iterator[None]:
        with self._lock:
            if self.closed:
                raise Forgotten
            yield

    def _forecast(self, situation: Situation) -> Forecast:
        with self.memory.database.read() as connection:
            remembered = episodic.remember(connection, situation) if self._method.episodes else {}
        familiar = self.memory.record.of_kind(situation.next.kind).steps >= FAMILIAR
        return Forecast(
            self.memory.rulebook,
            self._peers,
            situation,
            remembered,
            familiar=familiar,
            templates=self._method.rules,
        )

    def _entries(self, forecast: Forecast, precision: float) -> list[_Entry]:
        entries = []
        sources: tuple[Source, ...] = ("rules", "peers")
        for source, guess in zip(sources, (forecast.own, forecast.peers), strict=True):
            if guess:
                shown = guess.supported and self.memory.record.gate(source).passes(
                    guess.confidence, precision
                )
                prediction = Prediction(
                    guess.observation, guess.confidence, shown, source, _named(guess.rules)
                )
                entries.append(_Entry(prediction, source))
        return entries

    def _best(self, situation: Situation, entries: list[_Entry]) -> _Entry:
        """Of this node's rules and its peers'. With no rule, it copies, and never shows the copy."""
        if entries:
            steps = self.memory.record.of_kind(situation.next.kind).steps
            trust = {"rules": steps / (steps + FAMILIAR), "peers": self.memory.record.gate("peers").accuracy}
            return max(
                entries, key=lambda it: (it.prediction.shown, it.prediction.confidence * trust[it.gate])
            )
        for earlier in situation.repeats[-1:] or self._similar(situation, 1):
            return _Entry(Prediction(earlier.observation, source="copy"))
        return _Entry()

    def _choose(self, situation: Situation, quick: _Entry, slow: _Entry | None) -> Prediction:
        leads = self._method.llm_only or self.memory.record.of_kind(situation.next.kind).llm_leads
        return slow.prediction if slow and (leads or not quick.gate) else quick.prediction

    def _similar(self, situation: Situation, count: int) -> list[episodic.Transition]:
        with self.memory.database.read() as connection:
            return episodic.similar(connection, situation.next, count) if self._method.episodes else []


def _is_right(prediction: Prediction, actual: Turn) -> bool:
    return (
        prediction.source != "none" and not actual.clipped and normal(prediction.observation) == actual.answer
    )


def _identity(situation: Situation) -> int:
    return hash((situation.task, situation.opening, *situation.turns, situation.next))


def _named(rules: Iterable[WorldRule]) -> tuple[str, ...]:
    return tuple(map(str, rules))
