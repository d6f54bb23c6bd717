"""Leaves out the turns that a person took back, in a log that is only ever appended to.

A rewind is written after the turns that it undoes, so the latest turns are held back until none can come.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .json_object import Fault, JsonObject

# How far back a rewind reaches. The limits keep memory flat, however long the conversation.
HELD_TURNS = 20
_HELD_RECORDS = 20_000


class Logged(NamedTuple):
    record: JsonObject
    opens_turn: bool = False
    takes_back: int = 0  # How many of the turns before it the person undid.


def surviving(entries: Iterable[Logged]) -> Iterator[JsonObject]:
    held: deque[Logged] = deque()
    turns = 0
    try:
        for entry in entries:
            wanted = max(turns - entry.takes_back, 0)
            while turns > wanted:
                turns -= held.pop().opens_turn
            held.append(entry)
            turns += entry.opens_turn
            while turns > HELD_TURNS or len(held) > _HELD_RECORDS:
                turns -= held[0].opens_turn
                yield held.popleft().record
    except Fault:
        yield from (entry.record for entry in held)  # The tasks before a fault are still good.
        raise
    yield from (entry.record for entry in held)
