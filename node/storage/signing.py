"""Turns what this node has to say into records at the end of its chain. It stores nothing."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...crypto.identity import Identity
from ...crypto.records import CRITICAL_KINDS, Kind, Record, sign
from .store import Store

Unsigned = tuple[Kind, Mapping[str, Any]]


def sign_next(
    store: Store, identity: Identity, network: bytes, unsigned: Iterable[Unsigned], time: int
) -> list[Record]:
    """The caller stores these before it signs more, or the chain forks."""
    latest, records = store.latest_by(identity.key), []
    for kind, body in unsigned:
        critical = kind in CRITICAL_KINDS
        latest = sign(identity, kind, body, network=network, after=latest, time=time, critical=critical)
        records.append(latest)
    return records
