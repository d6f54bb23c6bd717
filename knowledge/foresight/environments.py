"""Every environment's world model, kept in one folder. All methods block, and any thread may call them."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, RLock
from typing import Any

from ..database import with_journals
from ..llm.provider import LanguageModel
from ..privacy.redaction import redact
from . import episodic, sharing
from .history import History, Situation, drop_cached_turns
from .memory import Memory
from .predictors.gate import DEFAULT_PRECISION
from .rules.peers import PeerRules, Recency
from .world_model import Forgotten, Method, Prediction, WorldModel

DEFAULT_MAX_BYTES = 512 * 2**20
MIN_BYTES = 2**20
MAX_OPEN = 16  # Environments that stay open between calls. Each holds its rules in RAM, and several files.

_log = logging.getLogger(__name__)


class ForesightError(ValueError):
    """The message names the cause, and is fit to show."""


@dataclass(frozen=True, slots=True)
class Statistics:
    """Shares are in percent of every step observed, and None while there is nothing to divide by."""

    transitions: int
    bytes: int
    observed: int
    accuracy: float | None
    coverage: float | None
    gated_accuracy: float | None
    rules: int  # This node's, with evidence above 0.
    peer_rules: int


@dataclass(frozen=True, slots=True)
class RuleReport:
    text: str  # May come from a peer or an environment: show it as text.
    evidence: float | None  # This node's.
    hits: int
    seats: int  # Those for it, less those against.
    published: bool


@dataclass(slots=True)
class _Environment:
    lock: RLock = field(default_factory=RLock)
    peers: PeerRules = field(default_factory=PeerRules)
    model: WorldModel | None = None
    users: int = 0  # Calls under way. Only they take `lock`.


class Foresight:
    def __init__(
        self,
        folder: Path,
        *,
        llm: LanguageModel | None = None,
        max_bytes: int = DEFAULT_MAX_BYTES,
        batch: int = 1,
    ) -> None:
        """`max_bytes` limits each environment. The model writes rules from `batch` mismatches at a time."""
        if max_bytes < MIN_BYTES:
            raise ForesightError(f"The size limit must be at least {MIN_BYTES} bytes, not {max_bytes}.")
        check_batch(batch)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self._folder, self._max_bytes, self._method = folder, max_bytes, Method(llm, batch)
        self._environments: dict[str, _Environment] = {}
        self._idle: dict[str, _Environment] = {}  # Open and not in use, the last used last.
        self._lock = Lock()  # Guards those two, and the counts of users.

    def predict(
        self, environment: str, history: History, action: str, *, precision: float = DEFAULT_PRECISION
    ) -> Prediction:
        """`precision` is the share of shown predictions that should be right."""
        check_precision(precision)
        with suppress(Forgotten), self._using(environment) as entry:
            # Asking about an environment that nobody knows starts no memory of it.
            if entry.model or entry.peers or self._method.llm or self._path(environment).exists():
                return self._model(environment, entry).predict(Situation.of(history, action), precision)
        return Prediction()

    def observe(
        self,
        environment: str,
        history: History,
        action: str,
        observation: str,
        *,
        precision: float = DEFAULT_PRECISION,
    ) -> bool:
        """Learns from a step, predicted or not; True if it was foreseen. `history` ends before it."""
        check_precision(precision)
        with suppress(Forgotten), self._using(environment) as entry:
            return self._model(environment, entry).observe(
                Situation.of(history, action), observation, precision
            )
        return False

    def environments(self) -> list[str]:
        """Those that have a memory here."""
        names = []
        for path in self._folder.glob("*.sqlite"):
            with suppress(ValueError):
                names.append(bytes.fromhex(path.stem).decode())
        return sorted(names)

    def statistics(self, environment: str) -> Statistics:
        with self._locked(environment) as (memory, peers):
            if not memory:
                return Statistics(0, 0, 0, None, None, None, 0, len(list(peers)))
            with memory.database.read() as connection:
                transitions = episodic.count(connection)
            record = memory.record
            return Statistics(
                transitions,
                memory.size(),
                record.steps,
                percent(record.right, record.steps),
                percent(record.shown, record.steps),
                percent(record.shown_right, record.shown),
                sum(voice.evidence > 0 for _, voice in memory.rulebook),
                len(list(peers)),
            )

    def rules(self, environment: str) -> list[RuleReport]:
        """This node's and its peers', the best supported first."""
        with self._locked(environment) as (memory, peers):
            reports = {rule: RuleReport(str(rule), None, 0, peers.support(rule), False) for rule in peers}
            for rule, voice in memory.rulebook if memory else ():
                evidence, published = round(voice.evidence, 2), bool(voice.published)
                reports[rule] = RuleReport(str(rule), evidence, voice.hits, peers.support(rule), published)
        return sorted(reports.values(), key=lambda it: (it.evidence == 0, -it.hits, -it.seats, it.text))

    def forget(self, environment: str) -> bool:
        """Deletes all that this node learned there, and says whether it had any. Published rules remain."""
        with self._using(environment) as entry, entry.lock:
            _close(entry)
            path = self._path(environment)
            existed = path.exists()
            for file in reversed(with_journals(path)):
                file.unlink(missing_ok=True)
        drop_cached_turns()
        return existed

    def publish_rules(
        self,
        environment: str,
        publish: Callable[[dict[str, Any]], object],
        now: int,
        scrub: Callable[[str], str] = redact,
    ) -> None:
        """Calls `publish` with each payload that is due and that `scrub` leaves alone. `now` is in seconds.

        If it raises, that rule and the rest stay due. It runs with no lock held.
        """
        with self._locked(environment) as (memory, peers):
            due = list(sharing.due(environment, memory.rulebook, peers, now, scrub)) if memory else []
        for rule, payload in due:
            publish(payload)
            with self._locked(environment) as (memory, _):
                if memory:
                    sharing.mark_published(memory.rulebook, rule, now)
                    memory.save()

    def add_rule(self, seat: bytes, recency: Recency, payload: Mapping[str, Any] | None) -> bool:
        """Hears another seat's record, unless it is void. Of one seat's for a rule, the latest counts.

        These are not saved: the records are the truth, so add them again after a restart.
        """
        if shared := sharing.read_rule(payload):
            with self._using(shared.environment) as entry, entry.lock:
                entry.peers.add(seat, recency, shared.rule, shared.voice)
        return shared is not None

    def drop_peer_rules(self) -> None:
        """Undoes every `add_rule`. Superseded records are not kept, so one cannot be taken back alone."""
        for environment in self._environments.copy():
            with self._using(environment) as entry, entry.lock:
                entry.peers.clear()

    def close(self) -> None:
        """Saves every environment and closes its file."""
        for environment in self._environments.copy():
            with self._using(environment) as entry, entry.lock:
                _save_and_close(environment, entry)

    def _path(self, environment: str) -> Path:
        return self._folder / f"{environment.encode().hex()}.sqlite"

    @contextmanager
    def _using(self, environment: str) -> Iterator[_Environment]:
        if not sharing.is_name(environment):
            limit = sharing.MAX_NAME_BYTES
            raise ForesightError(f"An environment's name must be printable text of 1 to {limit} bytes.")
        with self._lock:
            entry = self._environments.setdefault(environment, _Environment())
            entry.users += 1
            self._idle.pop(environment, None)
        try:
            yield entry
        except sqlite3.DatabaseError as error:
            raise ForesightError(
                f"The memory of {environment} cannot be used ({error}). If it is damaged, forget it."
            ) from error
        finally:
            with self._lock:
                entry.users -= 1
                if not entry.users:
                    self._put_away(environment)

    def _put_away(self, environment: str) -> None:
        """Callers may name any number of environments, so an unused one must come to cost nothing."""
        entry = self._environments[environment]
        if entry.model:
            self._idle[environment] = entry
        elif not entry.peers:
            del self._environments[environment]
        if len(self._idle) > MAX_OPEN:
            oldest = next(iter(self._idle))
            _save_and_close(oldest, self._idle.pop(oldest))
            self._put_away(oldest)

    def _model(self, environment: str, entry: _Environment) -> WorldModel:
        with entry.lock:
            if not entry.model:
                memory = Memory(self._path(environment), self._max_bytes)
                entry.model = WorldModel(memory, entry.peers, self._method, entry.lock)
            return entry.model

    @contextmanager
    def _locked(self, environment: str) -> Iterator[tuple[Memory | None, PeerRules]]:
        """Makes no memory where there is none."""
        with self._using(environment) as entry, entry.lock:
            exists = self._path(environment).exists()
            yield self._model(environment, entry).memory if exists else None, entry.peers


def _save_and_close(environment: str, entry: _Environment) -> None:
    try:
        if entry.model:
            entry.model.memory.save()
    except sqlite3.DatabaseError as error:  # The caller is about other business.
        _log.warning("Foresight could not save the latest rules of %s: %s", environment, error)
    _close(entry)


def _close(entry: _Environment) -> None:
    if entry.model:
        entry.model.closed = True
        entry.model.memory.database.close()
        entry.model = None


def check_batch(batch: int) -> None:
    if not 1 <= batch <= 32:
        raise ForesightError(f"A batch must hold 1 to 32 mismatches, not {batch}.")


def check_precision(precision: float) -> None:
    if not 0.5 <= precision < 1:
        raise ForesightError(f"Precision must be at least 0.5 and below 1, not {precision}.")


def percent(part: float, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None
