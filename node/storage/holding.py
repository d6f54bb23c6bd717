"""Which of the stored membership records are held in memory: all that can change who counts.

In an honest network that is all of them. But cutting off a flood's keys need not end it, since another key
may relay their records. Those must still be stored, or peers would never agree on what they hold. So once a
seat is overfull or a key has flooded, what it adds stays on disk, and is read again if it may count after
all. Peers can then differ in which void keys they list, and in nothing else.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ...crypto.membership import Membership
from ...crypto.records import Kind, Record
from ...crypto.seats import invite_named_by, is_plain_vouch
from .store import Store

_PAGE = 2048
_KINDS = (Kind.SETTINGS, Kind.GRANT, Kind.INVITE, Kind.JOIN, Kind.REVOKE, Kind.VOUCH)


def read_membership(store: Store, network: Record) -> Membership:
    return _with_stored(store, Membership(network), ())


def membership_with(store: Store, before: Membership, arrived: Sequence[Record]) -> Membership:
    """`arrived` need not be stored yet."""
    after = _with_needed(before, arrived)
    if after is before or not has_floods(after):
        return after
    for record in arrived:
        # An admin may have confirmed a key that was left on disk, or invited it again.
        if record.kind in _KINDS and after.was_ever_admin(record.author) and not is_plain_vouch(record):
            return _with_stored(store, before, arrived)
    return _with_newcomers(store, before, after, arrived)


def has_floods(membership: Membership) -> bool:
    """If so, a key may have joined and not be among its `members`."""
    return bool(membership.overfull or membership.flooders)


def _with_stored(store: Store, before: Membership, arrived: Sequence[Record]) -> Membership:
    """Each step's records decide which of the next step's are needed."""
    after = _with_needed(before, chain(_stored_by(store, [before.founder]), arrived))
    after = _with_needed(after, _stored_by(store, after.grants))
    after = _with_needed(after, store.of_kinds([Kind.JOIN]))
    after = _with_needed(after, store.of_kinds([Kind.INVITE, Kind.REVOKE, Kind.VOUCH]))
    return _with_newcomers(store, before, after, arrived) if has_floods(after) else after


def _with_newcomers(
    store: Store, before: Membership, after: Membership, arrived: Sequence[Record]
) -> Membership:
    """What a key wrote before it was held counts towards its limit, as it does on a peer that held it."""
    newcomers = after.members.keys() - before.members.keys()
    return _with_needed(after, chain(arrived, _stored_by(store, newcomers)))


def _stored_by(store: Store, authors: Iterable[bytes]) -> Iterator[Record]:
    for author in authors:
        ids = store.ids_by(author, _KINDS)
        for start in range(0, len(ids), _PAGE):
            yield from store.get(ids[start : start + _PAGE])


def _with_needed(membership: Membership, records: Iterable[Record]) -> Membership:
    remaining = iter(records)
    while page := list(islice(remaining, _PAGE)):
        judged = membership.with_records(page)
        if has_floods(membership) and judged is not membership:
            judged = membership.with_records(each for each in page if _is_needed(each, membership, judged))
        membership = judged
    return membership


def _is_needed(record: Record, before: Membership, judged: Membership) -> bool:
    key = record.author
    if judged.was_ever_admin(key) or record.id in judged.confirmed:
        return True
    if record.kind == Kind.JOIN:
        seat = invite_named_by(record) or key
        if seat in judged.seats_of(key) - before.seats_of(key) and seat not in before.overfull:
            return True
    return key in before.members and key not in before.flooders
