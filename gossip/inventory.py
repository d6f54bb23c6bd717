"""The replica as every peer's sync sees it: its keys, what is on its way, and fair turns at its threads."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar, TypeVarTuple

import trio

from .keyset import KeySet, sort_key
from .replica import Ingested, Replica

_LOAD_ROWS = 16_384

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


class Inventory:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.keys = KeySet()
        self.claimed: set[bytes] = set()  # Keys being downloaded from some peer.
        self._released = trio.Event()
        self._position = 0
        # Limiters serve in turn and each peer waits in a queue once, so a flood only slows its sender.
        # They also leave trio's shared threads to the local API.
        self._loading = trio.CapacityLimiter(1)
        self._reading = trio.CapacityLimiter(4)
        self._storing = trio.CapacityLimiter(2)

    async def refresh(self) -> KeySet:
        """The keys of everything stored before this call."""
        while await trio.to_thread.run_sync(self._load_more, limiter=self._loading):
            pass
        return self.keys

    def _load_more(self) -> bool:
        rows = self.replica.stored_after(self._position, _LOAD_ROWS)
        if rows:
            self.keys = self.keys.with_keys(sort_key(row.time, row.id, row.is_membership) for row in rows)
            self._position = rows[-1].position
        return len(rows) == _LOAD_ROWS

    async def in_thread(self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        return await trio.to_thread.run_sync(work, *arguments, limiter=self._reading)

    async def store(self, records: Sequence[bytes], in_bulk: bool = False) -> Ingested:
        ingested = await trio.to_thread.run_sync(self.replica.ingest, records, in_bulk, limiter=self._storing)
        await self.refresh()
        return ingested

    def release(self, keys: Collection[bytes]) -> None:
        self.claimed.difference_update(keys)
        self._released.set()
        self._released = trio.Event()

    async def wait_for_release(self, keys: Collection[bytes]) -> None:
        while not self.claimed.isdisjoint(keys):
            await self._released.wait()
