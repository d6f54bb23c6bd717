"""Checks in the background that peers' vectors are those of their text, and notes who forges them."""

import logging
from collections import deque
from collections.abc import Iterable

from ....knowledge.embedding.embedder import Embedder
from ....knowledge.model.unit import Vectors, unit_in
from ....knowledge.model.vectors import cosine_at_least, differing_bits
from ...storage.experience import forgers, note_forger
from ...storage.replica import Replica
from ..views import node_id

log = logging.getLogger(__name__)

# Honest vectors from another processor or batch agree to 0.98, and their signs to about 7%.
_LEAST_COSINE, _MOST_DIFFERING_BITS = 900, 0.2
_SAMPLE_SHARE = 0.01  # Of each author's new units, and at least one.
_CHECKS_AT_ONCE, _REMEMBERED = 32, 16_384


class Audit:
    """Local only: it decides what this node serves, and never touches the pool."""

    def __init__(self, replica: Replica, embedder: Embedder) -> None:
        self._replica, self._embedder = replica, embedder
        self._served: deque[bytes] = deque(maxlen=1024)
        self._sampled: deque[bytes] = deque(maxlen=4096)
        self._checked: set[bytes] = set()
        self._counts: dict[bytes, int] = {}
        self._revision = -1
        self.forgers = forgers(replica.store.database)

    def note_served(self, units: Iterable[bytes]) -> None:
        self._served.extend(unit for unit in units if unit not in self._checked)

    def step(self) -> None:
        """A bounded amount of work: what was served first, then the sample."""
        self._sample_new_units()
        if len(self._checked) > _REMEMBERED:
            self._checked.clear()
        due: set[bytes] = set()
        for queue in (self._served, self._sampled):
            while queue and len(due) < _CHECKS_AT_ONCE:
                due.add(queue.pop())
        due -= self._checked
        self._checked |= due
        for record in self._replica.store.get(sorted(due)):
            if record.author == self._replica.identity.key or record.author in self.forgers:
                continue
            unit = unit_in(record, self._replica.card.dimensions)
            if unit and not _agree(unit.vectors, self._embedder.embed_lessons([unit.lesson])[0]):
                log.warning(
                    "No longer serving %s: unit %s has forged vectors",
                    node_id(record.author),
                    record.id.hex(),
                )
                self.forgers.add(record.author)
                note_forger(self._replica.store.database, record.author, record.id)

    def _sample_new_units(self) -> None:
        if self._revision == self._replica.indexer.revision:
            return
        self._revision, catalogue = self._replica.indexer.revision, self._replica.catalogue
        counts = catalogue.units_by_author()
        for author, count in counts.items():
            new = count - self._counts.get(author, 0)
            if new > 0 and author != self._replica.identity.key:
                self._sampled += catalogue.sample(
                    author, new, min(1 + int(new * _SAMPLE_SHARE), _CHECKS_AT_ONCE)
                )
        self._counts = counts


def _agree(claimed: Vectors, computed: Vectors) -> bool:
    return (
        cosine_at_least(claimed.task, computed.task, _LEAST_COSINE)
        and cosine_at_least(claimed.lesson, computed.lesson, _LEAST_COSINE)
        and all(
            differing_bits(a, b) <= _MOST_DIFFERING_BITS * 8 * len(a)
            for a, b in zip(claimed.lines, computed.lines, strict=True)
        )
    )
