"""Verbs of the world model: predict, observe, environments, rules, configure and forget."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from ...crypto.authority import Retract
from ...crypto.records import Kind
from ...knowledge.foresight import DEFAULT_PRECISION, Foresight, ForesightError, History, is_name
from ...knowledge.llm.provider import LanguageModel
from ..errors import FedkeError
from ..home.paths import Home
from ..home.scrubbing import Scrubber
from ..storage.clock import now
from ..storage.environments import Switches, save_switches, saved_switches
from ..storage.indexer import Standing
from ..storage.replica import Replica

log = logging.getLogger(__name__)

Environment = Annotated[str, Field(description="A name that every member uses for the same environment.")]


class StepJson(TypedDict):
    action: str
    observation: str


Steps = list[StepJson | tuple[str, str]]


class HistoryJson(TypedDict):
    task: NotRequired[str]
    initial_observation: NotRequired[str]
    steps: NotRequired[Steps]


class Predicted(TypedDict):
    observation: str  # Empty unless it is shown.
    shown: bool
    confidence: float
    guess: str  # The best guess, even where it is too doubtful to give to an agent.
    source: str
    rules: list[str]


_DEFAULTS: Switches = {"remember": True, "share": False, "precision": DEFAULT_PRECISION}
_PAGE = 512  # Records read at a time.


class Foreseeing:
    def __init__(
        self,
        home: Home,
        replica: Replica,
        model: LanguageModel | None,
        megabytes: int,
        reviewing: bool,
    ) -> None:
        """Nobody approves rules, so a node that is `reviewing` shares none."""
        self._home, self._replica, self._database = home, replica, replica.store.database
        self._foresight = Foresight(home.foresight, llm=model, max_bytes=megabytes << 20)
        self._listener = _RuleListener(replica, self._foresight)
        self._reviewing, self._sharing = reviewing, threading.Lock()
        self._switches = saved_switches(self._database)
        if reviewing:
            for switches in self._switches.values():
                switches["share"] = False

    def close(self) -> None:
        self._foresight.close()

    def predict(self, environment: Environment, history: HistoryJson | Steps, action: str) -> Predicted:
        """What an action will return, if the node is confident. `history` is the episode so far."""
        with self._current():
            precision = self._of(environment)["precision"]
            found = self._foresight.predict(environment, _history(history), action, precision=precision)
        return {
            "observation": found.observation if found.shown else "",
            "shown": found.shown,
            "confidence": found.confidence,
            "guess": found.observation,
            "source": found.source,
            "rules": list(found.rules),
        }

    def observe(
        self, environment: Environment, history: HistoryJson | Steps, action: str, observation: str
    ) -> dict[str, bool]:
        """Learns what an action did return. `history` ends before that action. The step stays here."""
        switches = self._of(environment)
        if not switches["remember"]:
            return {"remembered": False, "foreseen": False}
        with self._current():
            foreseen = self._foresight.observe(
                environment, _history(history), action, observation, precision=switches["precision"]
            )
        return {"remembered": True, "foreseen": foreseen}

    def environments(self) -> list[dict[str, Any]]:
        """Each environment's switches, size and record. Shares are in percent."""
        with self._current():
            names = sorted({*self._foresight.environments(), *self._switches})
            return [
                {"name": name, **self._of(name), **asdict(self._foresight.statistics(name))} for name in names
            ]

    def rules(
        self, environment: Environment, limit: Annotated[int, Field(ge=1)] = 50
    ) -> list[dict[str, Any]]:
        """This node's rules and its peers', the best supported first."""
        with self._current():
            return [asdict(rule) for rule in self._foresight.rules(environment)[:limit]]

    def configure(
        self,
        environment: Environment,
        remember: Annotated[bool | None, Field(description="Whether `observe` stores anything.")] = None,
        share: Annotated[bool | None, Field(description="Whether its rules are published.")] = None,
        precision: Annotated[float | None, Field(ge=0.5, lt=1, description="Of shown predictions.")] = None,
    ) -> Switches:
        """Changes an environment's switches. Nothing is shared until `share` is set."""
        if not is_name(environment):
            raise FedkeError("An environment's name must be printable text of 1 to 100 bytes.")
        if share and self._reviewing:
            raise FedkeError(
                "This node is in review mode, and rules cannot be reviewed, so it shares none. "
                "To share them, start it with --no-review."
            )
        if share and Scrubber(self._home)(environment) != environment:
            raise FedkeError("That name holds a secret or a private term, and every rule would carry it.")
        before = self._of(environment)
        after: Switches = {
            "remember": before["remember"] if remember is None else remember,
            "share": before["share"] if share is None else share,
            "precision": precision or before["precision"],
        }
        save_switches(self._database, environment, after)
        self._switches[environment] = after
        if after["share"]:
            self._share(environment)
        return after

    def forget(
        self,
        environment: Environment,
        retract: Annotated[bool, Field(description="Its published rules too.")] = False,
    ) -> dict[str, int]:
        """Erases all that this node has learned about an environment."""
        with self._current(), self._sharing:
            forgotten = self._foresight.forget(environment)
            store, drafts = self._replica.store, []
            for record in store.get(store.ids_by(self._replica.identity.key, [Kind.RULE]) if retract else []):
                if (record.body() or {}).get("environment") == environment:
                    drafts.append((Kind.RETRACT, Retract(record).body()))
            if drafts:
                self._replica.publish(drafts)
        return {"forgotten": forgotten, "retracted": len(drafts)}

    def share_rules(self) -> None:
        for environment in [name for name, switches in self._switches.copy().items() if switches["share"]]:
            try:
                self._share(environment)
            except FedkeError as error:  # One damaged memory must not hold up the others.
                log.warning("Could not share the rules of %s: %s", environment, error)

    def _share(self, environment: str) -> None:
        with self._current(), self._sharing:
            self._foresight.publish_rules(
                environment,
                lambda payload: self._replica.publish([(Kind.RULE, payload)]),
                now() // 1000,
                Scrubber(self._home),
            )

    def _of(self, environment: str) -> Switches:
        return self._switches.get(environment, _DEFAULTS)

    @contextmanager
    def _current(self) -> Iterator[None]:
        """Brings the peers' rules up to date, and puts the library's errors in the node's terms."""
        self._listener.catch_up()
        try:
            yield
        except ForesightError as error:
            raise FedkeError(str(error)) from error


class _RuleListener:
    """Feeds the world model those of the peers' rule records that count."""

    def __init__(self, replica: Replica, foresight: Foresight) -> None:
        self._replica, self._foresight = replica, foresight
        self._revision = 0  # Of the store, when it was last read.
        self._standings: dict[bytes, Standing] = {}  # Of each author, when it was heard.
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        """Reads only what is new, unless a record that was heard may have stopped counting."""
        standing = self._replica.indexer.standing
        with self._lock:
            revision, changed, erased = self._changes()
            if erased or any(standing(author) != was for author, was in self._standings.items()):
                self._revision, self._standings = 0, {}
                self._foresight.drop_peer_rules()
                revision, changed, _ = self._changes()
            for start in range(0, len(changed), _PAGE):
                for record in self._replica.store.get(changed[start : start + _PAGE]):
                    author = self._standings.setdefault(record.author, standing(record.author))
                    if author.seat and author.counts(record.id):
                        self._foresight.add_rule(author.seat, (record.sequence, record.id), record.body())
            self._revision = revision

    def _changes(self) -> tuple[int, list[bytes], bool]:
        """The store's revision, the peers' rule records written since ours, and whether any is erased."""
        own = self._replica.identity.key
        revision, changed = self._replica.store.others_changed_after(self._revision, Kind.RULE, own)
        return revision, list(changed), any(changed.values())


def _history(given: HistoryJson | Steps) -> History:
    whole: HistoryJson = {"steps": given} if isinstance(given, list) else given
    steps = [(s["action"], s["observation"]) if isinstance(s, dict) else s for s in whole.get("steps", ())]
    return History(whole.get("task", ""), whole.get("initial_observation", ""), steps)
