"""Markers: each node signs one when it first computes a pool rule.

A marker is critical, so a peer that knows no markers asks for an upgrade. Any other reads its `rule`.
"""

from collections.abc import Mapping

from ...crypto.membership import Membership
from ...crypto.records import Kind
from ...knowledge.pool.settings import RULE_VERSION, named_rule
from .store import Store


class Markers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: tuple[int, dict[bytes, int]] = (0, {})

    def rules(self) -> Mapping[bytes, int]:
        """The highest rule that each key has marked."""
        revision = self._store.last_revision_of(Kind.MARKER)
        if revision != self._read[0]:  # A fleet leaves a marker for every job, and `status` asks often.
            rules: dict[bytes, int] = {}
            for record in self._store.of_kinds([Kind.MARKER]):
                rules[record.author] = max(named_rule(record.body()), rules.get(record.author, 0))
            self._read = (revision, rules)
        return self._read[1]

    def call_for_upgrade(self, membership: Membership) -> bool:
        """Whether a later version would compute another pool from these records."""
        authors = self._store.authors_of_unknown_critical()
        authors.update(key for key, rule in self.rules().items() if rule > RULE_VERSION)
        return named_rule(membership.settings) > RULE_VERSION or any(map(membership.is_member, authors))
