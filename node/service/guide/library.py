"""All that this node may serve: the pool, and the caller's own lessons that wait for review."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from ....knowledge.embedding.embedder import Embedder
from ....knowledge.guidance.experience import LocalPreferences
from ....knowledge.guidance.rules import RuleSet
from ....knowledge.index.catalogue import Catalogue
from ....knowledge.index.cued import RULE
from ....knowledge.index.search import Match
from ....knowledge.index.tables import Entry
from ....knowledge.model.scope import Place
from ....knowledge.model.vectors import Floats
from ....knowledge.safety.risks import risks_in
from ...storage.clearances import Clearances
from ...storage.replica import Replica
from ..caller import client_name
from ..feedback.audit import Audit
from ..feedback.feedback import Feedback
from .waiting import Waiting, is_from, is_waiting

_KEPT_RULE_SETS = 32


class Library:
    """Every place given here is hashed."""

    def __init__(
        self, replica: Replica, embedder: Embedder, waiting: Waiting, feedback: Feedback, audit: Audit
    ) -> None:
        self._replica, self._waiting, self._feedback, self._audit = replica, waiting, feedback, audit
        self.clearances = Clearances(replica.store.database)
        self.embed = lru_cache(maxsize=8)(embedder.embed_query)
        self._rule_sets: dict[tuple[object, ...], RuleSet] = {}

    def search(
        self, text: str, count: int, place: Place, by_meaning: bool = True, refused: list[Entry] | None = None
    ) -> list[Match]:
        """By keyword and meaning, best first. Those that match and are flagged are added to `refused`."""
        vector: Floats | None = self.embed(text) if by_meaning else None
        matches = []
        for catalogue in self._catalogues():
            local = self._preferences(catalogue)
            matches += catalogue.search(text, vector, count, local, place)
            if refused is not None:
                refused += local.refused
        matches.sort(key=lambda match: -match.merit)
        return [match for match in matches if self._is_callers(match.entry)][:count]

    def holding(self, text: str, count: int, place: Place) -> list[Entry]:
        """With all of its keywords. They are not all fit to serve."""
        return [entry for catalogue in self._catalogues() for entry in catalogue.holding(text, count, place)]

    def cued(self, handles: Collection[str], place: Place) -> list[Entry]:
        """Perhaps barred ones too: ask `stand_in` of those that match."""
        found = [entry for catalogue in self._catalogues() for entry in catalogue.cued(handles, place)]
        return list(filter(self._is_callers, found))

    def rules(self, place: Place) -> RuleSet:
        catalogues = self._catalogues()
        packages = tuple(place.packages.items())
        key = (self._replica.indexer.revision, self._waiting.version, client_name.get(), place.repository,
               place.os, packages)  # fmt: skip
        if (kept := self._rule_sets.get(key)) is None:
            groups = [list(filter(self._is_callers, each.cued([RULE], place))) for each in catalogues]
            vectors = [
                each.vectors([e.id for e in group]) for each, group in zip(catalogues, groups, strict=True)
            ]
            tasks, blends = (np.concatenate(part) for part in zip(*vectors, strict=True))
            kept = RuleSet([entry for group in groups for entry in group], tasks, blends)
            if len(self._rule_sets) >= _KEPT_RULE_SETS:
                self._rule_sets = {}
            self._rule_sets[key] = kept
        return kept

    def stand_in(self, entry: Entry) -> Entry | None:
        """The unit itself, unless it is flagged."""
        return entry if is_waiting(entry.id) else self._preferences(self._replica.catalogue).serve_for(entry)

    def preferences(self) -> LocalPreferences:
        return self._preferences(self._replica.catalogue)

    def cluster_keys(self, units: Sequence[bytes]) -> dict[bytes, bytes]:
        return self._replica.catalogue.cluster_keys(units)

    def may_reach_agents(self, entry: Entry) -> bool:
        """Advice that looks risky waits for the person here, or for an admin. This notes it for review."""
        if not self.is_held(entry):
            return True
        if not is_waiting(entry.id) and self.clearances.state_of(entry.id) is None:
            self.clearances.set([entry.id], "held")
        return False

    def is_held(self, entry: Entry) -> bool:
        """Reading a lesson for risk is slow, so it is left out where a person has vouched for it."""
        state = self.clearances.state_of(entry.id)
        is_own_persons = entry.author == self._replica.identity.key and entry.lesson.approved
        is_vouched_for = state == "cleared" or (state != "refused" and (entry.cleared or is_own_persons))
        return not is_vouched_for and bool(risks_in(entry.lesson))

    def _catalogues(self) -> list[Catalogue]:
        self._waiting.follow()
        return [self._replica.catalogue, *filter(None, [self._waiting.catalogue])]

    def _preferences(self, catalogue: Catalogue) -> LocalPreferences:
        return LocalPreferences(catalogue, self._feedback.experience, self._audit.forgers)

    def _is_callers(self, entry: Entry) -> bool:
        return not is_waiting(entry.id) or is_from(entry, client_name.get())
