"""Which pool rule each member computes, and whether a connected one has this node's pool."""

from collections.abc import Iterator, Sequence

from ....knowledge.pool.settings import FIRST_RULE, RULE_VERSION
from ..link import Peer
from ..views import node_id

_NAMED = 3


def rule_of(peer: Peer | None, marked: int) -> int:
    """What it says now counts before its marker, since it may have gone back to an earlier fedke."""
    if peer is None or peer.rule is None:
        return marked
    return peer.rule or FIRST_RULE


def agrees(peer: Peer) -> bool:
    return peer.in_sync and peer.rule == RULE_VERSION and not peer.differs


def differs(peer: Peer) -> bool:
    return peer.differs or peer.rule not in (None, RULE_VERSION)


def disagreements(peers: Sequence[Peer]) -> Iterator[str]:
    """Only of connected peers: a laptop that was thrown away never upgrades."""
    if behind := [peer for peer in peers if peer.rule is not None and peer.rule < RULE_VERSION]:
        yield f"Peers that compute an earlier pool rule, and must upgrade fedke: {_named(behind)}."
    if apart := [peer for peer in peers if peer.differs and peer.rule == RULE_VERSION]:
        yield (
            f"Peers that hold the same records but have another pool: {_named(apart)}. "
            "Deleting the `index` folder in a node's home has it compute its pool again."
        )


def _named(peers: Sequence[Peer]) -> str:
    names = ", ".join(sorted(node_id(peer.key) for peer in peers)[:_NAMED])
    return names + (f" and {len(peers) - _NAMED} more (see `fedke members`)" if len(peers) > _NAMED else "")
