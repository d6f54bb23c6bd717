"""Every environment's world model, kept in one folder. All methods block, and any thread may call them."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, RLock
from typing import Any

from ..llm import LanguageModel
from . import episodic, sharing
from .history import History, Situation, drop_cached_turns
from .memory import Memory
from .predictors.gate import DEFAULT_PRECISION
from .rules.peers import PeerRules, Recency
from .world_model import Forgotten, Method, Prediction, WorldModel

DEFAULT_MAX_BYTES = 512 * 2**20
MIN_BYTES = 2**20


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
    world: WorldModel | None = None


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
        if not 1 <= batch <= 32:
            raise ForesightError(f"A batch must hold 1 to 32 mismatches, not {batch}.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self._folder, self._max_bytes, self._method = folder, max_bytes, Method(llm, batch)
        self._environments: dict[str, _Environment] = {}
        self._lock = Lock()

    def predict(
        self, environment: str, history: History, action: str, *, precision: float = DEFAULT_PRECISION
    ) -> Prediction:
        """`precision` is the share of shown predictions that should be right."""
        check_precision(precision)
        entry = self._entry(environment)
        with entry.lock:  # Asking about an environment that nobody knows starts no memory of it.
            if not (entry.world or self._method.llm or any(entry.peers) or self._path(environment).exists()):
                return Prediction()
        with suppress(Forgotten), self._world(environment) as world:
            return world.predict(Situation.of(history, action), precision)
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
        with suppress(Forgotten), self._world(environment) as world:
            return world.observe(Situation.of(history, action), observation, precision)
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
        entry, path = self._entry(environment), self._path(environment)
        with entry.lock:
            self._close(entry)
            existed = path.exists()
            for suffix in ("-wal", "-shm", ""):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
        drop_cached_turns()
        return existed

    def publish_rules(self, environment: str, publish: Callable[[dict[str, Any]], object], now: int) -> int:
        """Calls `publish` with each payload that is due, and counts them. `now` is in seconds.

        If it raises, that rule and the rest stay due. It runs with no lock held.
        """
        with self._locked(environment) as (memory, peers):
            due = list(sharing.due(environment, memory.rulebook, peers, now)) if memory else []
        for rule, payload in due:
            publish(payload)
            with self._locked(environment) as (memory, _):
                if memory:
                    sharing.mark_published(memory.rulebook, rule, now)
                    memory.save()
        return len(due)

    def add_rule(self, seat: bytes, recency: Recency, payload: Mapping[str, Any] | None) -> bool:
        """Hears another seat's record, unless it is void. Of one seat's for a rule, the latest counts.

        These are not saved: the records are the truth, so add them again after a restart.
        """
        if shared := sharing.read_rule(payload):
            entry = self._entry(shared.environment)
            with entry.lock:
                entry.peers.add(seat, recency, shared.rule, shared.voice)
        return shared is not None

    def withdraw_rule(self, seat: bytes, recency: Recency) -> None:
        """Undoes `add_rule`. It needs no payload, because a retracted record has none."""
        with self._lock:
            entries = list(self._environments.values())
        for entry in entries:
            with entry.lock:
                entry.peers.withdraw(seat, recency)

    def close(self) -> None:
        """Saves every environment and closes its file."""
        with self._lock:
            entries = list(self._environments.values())
        for entry in entries:
            with entry.lock:
                if entry.world:
                    entry.world.memory.save()
                self._close(entry)

    def _entry(self, environment: str) -> _Environment:
        if not sharing.is_name(environment):
            limit = sharing.MAX_NAME_BYTES
            raise ForesightError(f"An environment's name must be printable text of 1 to {limit} bytes.")
        with self._lock:
            return self._environments.get(environment) or self._environments.setdefault(
                environment, _Environment()
            )

    def _path(self, environment: str) -> Path:
        return self._folder / f"{environment.encode().hex()}.sqlite"

    @contextmanager
    def _world(self, environment: str) -> Iterator[WorldModel]:
        entry = self._entry(environment)
        try:
            with entry.lock:
                if not entry.world:
                    memory = Memory(self._path(environment), self._max_bytes)
                    entry.world = WorldModel(memory, entry.peers, self._method, entry.lock)
                world = entry.world
            yield world
        except sqlite3.DatabaseError as error:
            raise ForesightError(
                f"The memory of {environment} cannot be used ({error}). If it is damaged, forget it."
            ) from error

    @contextmanager
    def _locked(self, environment: str) -> Iterator[tuple[Memory | None, PeerRules]]:
        """Makes no memory where there is none."""
        entry = self._entry(environment)
        with entry.lock:
            if self._path(environment).exists():
                with self._world(environment) as world:
                    yield world.memory, entry.peers
            else:
                yield None, entry.peers

    @staticmethod
    def _close(entry: _Environment) -> None:
        if entry.world:
            entry.world.closed = True
            entry.world.memory.database.close()
            entry.world = None


def check_precision(precision: float) -> None:
    if not 0.5 <= precision < 1:
        raise ForesightError(f"Precision must be at least 0.5 and below 1, not {precision}.")


def percent(part: float, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None
