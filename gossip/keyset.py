"""A sorted, immutable set of record keys that can fingerprint any range without scanning it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import accumulate

from ..crypto.records import ID_BYTES

KEY_BYTES = 8 + ID_BYTES
FINGERPRINT_BYTES = 16
MEMBERSHIP_END = b"\x80"  # The keys of membership records sort below this, and all others above.
END = b"\xff" * (KEY_BYTES + 1)  # Above every key.

_MAX_BLOCK = 256  # Keys. A fingerprint reads part of two blocks; a change copies one entry per block.


def sort_key(time: int, record_id: bytes, is_membership: bool) -> bytes:
    """Time keeps recent records together. It is under 2**63, which leaves the top bit for the class."""
    return (time if is_membership else time | 1 << 63).to_bytes(8) + record_id


def id_of(key: bytes) -> bytes:
    return key[-ID_BYTES:]


def split_keys(packed: bytes, width: int = KEY_BYTES) -> list[bytes]:
    return [packed[start : start + width] for start in range(0, len(packed), width)]


def _sum(packed: bytes) -> int:
    return sum(map(int.from_bytes, split_keys(packed)))


class KeySet:
    """Keys lie packed in blocks, about 41 bytes each, beside running counts and sums. Ranks count from 0."""

    def __init__(self, blocks: Sequence[bytes] = (b"",), sums: Sequence[int] = (0,)) -> None:
        self._blocks = blocks
        self._sums = sums
        self._firsts = [b"", *(block[:KEY_BYTES] for block in blocks[1:])]
        self._ranks = [size // KEY_BYTES for size in accumulate(map(len, blocks), initial=0)]
        self._sums_before = list(accumulate(sums, initial=0))
        self.whole = _fingerprint(self._sums_before[-1], len(self))

    def __len__(self) -> int:
        return self._ranks[-1]

    def __contains__(self, key: bytes) -> bool:
        block, offset = self._find(key)
        return len(key) == KEY_BYTES and self._blocks[block].startswith(key, offset)

    def with_keys(self, keys: Iterable[bytes]) -> "KeySet":
        """Shares every block that gains nothing."""
        gains: dict[int, set[bytes]] = {}
        for key in keys:
            gains.setdefault(bisect_right(self._firsts, key) - 1, set()).add(key)
        blocks, sums = list(self._blocks), list(self._sums)
        for index in sorted(gains, reverse=True):
            held = split_keys(blocks[index])
            new = gains[index].difference(held)
            packed = b"".join(sorted([*held, *new]))
            if len(packed) <= _MAX_BLOCK * KEY_BYTES:
                blocks[index] = packed
                sums[index] += sum(map(int.from_bytes, new))
            else:
                parts = split_keys(packed, _MAX_BLOCK // 2 * KEY_BYTES)
                blocks[index : index + 1] = parts
                sums[index : index + 1] = map(_sum, parts)
        return KeySet(blocks, sums) if gains else self

    def rank(self, bound: bytes) -> int:
        """How many keys are below `bound`."""
        block, offset = self._find(bound)
        return self._ranks[block] + offset // KEY_BYTES

    def packed(self, start: int, stop: int) -> bytes:
        """The keys of these ranks, end to end."""
        (first, offset), (last, _) = self._locate(start), self._locate(stop)
        return b"".join(self._blocks[first : last + 1])[offset : offset + (stop - start) * KEY_BYTES]

    def fingerprints(self, ranks: Sequence[int]) -> list[bytes]:
        """Of the keys between each rank and the next."""
        sums = [
            self._sums_before[block] + _sum(self._blocks[block][:offset])
            for block, offset in map(self._locate, ranks)
        ]
        return [_fingerprint(sums[i + 1] - sums[i], ranks[i + 1] - ranks[i]) for i in range(len(ranks) - 1)]

    def _find(self, bound: bytes) -> tuple[int, int]:
        index = bisect_right(self._firsts, bound) - 1
        block = self._blocks[index]
        below = bisect_left(range(0, len(block), KEY_BYTES), bound, key=lambda at: block[at : at + KEY_BYTES])
        return index, below * KEY_BYTES

    def _locate(self, rank: int) -> tuple[int, int]:
        index = min(bisect_right(self._ranks, rank), len(self._blocks)) - 1
        return index, (rank - self._ranks[index]) * KEY_BYTES


def _fingerprint(total: int, count: int) -> bytes:
    return sha256((total % 2 ** (8 * KEY_BYTES)).to_bytes(KEY_BYTES) + count.to_bytes(8)).digest()[
        :FINGERPRINT_BYTES
    ]


NOTHING = KeySet().whole
