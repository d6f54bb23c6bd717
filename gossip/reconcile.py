"""Range-based set reconciliation: finds the keys that another set has and ours lacks.

The asker sends fingerprints of ranges. Where one differs, the answerer lists its keys or splits the range,
and the asker splits it again. Messages are plain lists and bytes. There is no I/O and no clock here.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from .errors import PeerError
from .keyset import END, FINGERPRINT_BYTES, KEY_BYTES, MEMBERSHIP_END, NOTHING, KeySet, split_keys

# Three round trips find scattered differences among up to 24 * 12**4, or half a million, keys.
BRANCHES = 12
SMALL = 24
MAX_RANGES_ASKED = 256
MAX_KEYS_IN_BULK = 8192  # In one answer, for ranges where the asker has nothing.
MAX_OPEN_RANGES = 65_536  # An honest answerer leaves at most 3,072 for each level of splitting.


class Range(NamedTuple):
    lower: bytes
    upper: bytes  # Excluded.
    fingerprint: bytes


def opening(fingerprint: bytes) -> list[Any]:
    """The first question, about the whole set."""
    return _encode([Range(b"", END, fingerprint)])


def answer(keys: KeySet, question: Any) -> list[Any]:
    """Keeps no state, so `keys` may grow between questions. Raises PeerError for a malformed one."""
    ranges: list[Range] = []
    listed: list[bytes] = []
    room = MAX_KEYS_IN_BULK
    for lower, upper, theirs in _decode(question, MAX_RANGES_ASKED):
        start, stop = keys.rank(lower), keys.rank(upper)
        if keys.fingerprints([start, stop]) == [theirs]:
            continue
        if stop - start <= SMALL:
            listed.append(keys.packed(start, stop))
        elif theirs == NOTHING:
            cut = min(stop, start + room)
            room -= cut - start
            listed.append(keys.packed(start, cut))
            if cut < stop:
                ranges += _split(keys, _bound_at(keys, cut) if cut > start else lower, upper, 1)
        else:
            ranges += _split(keys, lower, upper, BRANCHES)
    return [_encode(ranges), b"".join(listed)]


class Search:
    """The asker's side, from the answer to `opening` until `finished`. Its `keys` may grow meanwhile."""

    def __init__(self) -> None:
        self._open: list[Range] = []  # Where the sets differ, with the answerer's fingerprint. Lowest last.

    @property
    def finished(self) -> bool:
        return not self._open

    @property
    def membership_finished(self) -> bool:
        return self.finished or self._open[-1].lower >= MEMBERSHIP_END

    def learn(self, keys: KeySet, reply: Any) -> list[bytes]:
        """Returns the keys in an answer that `keys` lacks. Raises PeerError for a malformed one."""
        match reply:
            case [ranges, bytes(listed)] if len(listed) % KEY_BYTES == 0:
                for each in _decode(ranges, MAX_RANGES_ASKED * BRANCHES):
                    if keys.fingerprints([keys.rank(each.lower), keys.rank(each.upper)]) != [
                        each.fingerprint
                    ]:
                        self._open.append(each)
                if len(self._open) > MAX_OPEN_RANGES:
                    raise PeerError("splits ranges without end")
                self._open.sort(reverse=True)
                return [key for key in split_keys(listed) if key not in keys]
        raise PeerError("sent a malformed answer")

    def question(self, keys: KeySet) -> list[Any]:
        """Asks about the lowest open ranges, so membership is settled first."""
        ranges: list[Range] = []
        while self._open and len(ranges) + BRANCHES <= MAX_RANGES_ASKED:
            lower, upper, _ = self._open.pop()
            ranges += _split(
                keys, lower, upper, BRANCHES if keys.rank(upper) - keys.rank(lower) > SMALL else 1
            )
        return _encode(ranges)


def _split(keys: KeySet, lower: bytes, upper: bytes, parts: int) -> list[Range]:
    """By count, not by time, so that no choice of times can make the search deep."""
    start, stop = keys.rank(lower), keys.rank(upper)
    ranks = [start + (stop - start) * part // parts for part in range(parts + 1)]
    bounds = [lower, *(_bound_at(keys, rank) for rank in ranks[1:-1]), upper]
    return [Range(*ends, mark) for ends, mark in zip(pairwise(bounds), keys.fingerprints(ranks), strict=True)]


def _bound_at(keys: KeySet, rank: int) -> bytes:
    """The shortest prefix of the key at `rank` that is above the key before it."""
    before, key = split_keys(keys.packed(rank - 1, rank + 1))
    return next(key[:length] for length in range(1, KEY_BYTES + 1) if key[:length] > before)


def _encode(ranges: Sequence[Range]) -> list[Any]:
    """A range that starts where the one before it ended leaves its lower bound out."""
    ends = [b"", *(each.upper for each in ranges)]
    return [
        [None if lower == ends[index] else lower, upper, fingerprint]
        for index, (lower, upper, fingerprint) in enumerate(ranges)
    ]


def _decode(encoded: Any, limit: int) -> list[Range]:
    if not isinstance(encoded, list) or len(encoded) > limit:
        raise PeerError("sent too many ranges, or no list of them")
    ranges: list[Range] = []
    for each in encoded:
        match each:
            case [bytes() | None as lower, bytes(upper), bytes(fingerprint)]:
                if lower is None:
                    lower = ranges[-1].upper if ranges else b""
                if (
                    lower < upper
                    and max(len(lower), len(upper)) <= len(END)
                    and len(fingerprint) == FINGERPRINT_BYTES
                ):
                    ranges.append(Range(lower, upper, fingerprint))
                    continue
        raise PeerError("sent a malformed range")
    return ranges
