"""Records by id, in pages that the reader asks for. The next page travels while the last is stored."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import trio

from .errors import PeerError
from .inventory import Inventory
from .keyset import MEMBERSHIP_END, id_of
from .replica import Replica

PAGE_RECORDS = 512
PAGE_BYTES = 1024 * 1024  # The record that crosses this is the page's last.
MAX_DECLINED = 65_536
# With another peer's download, before asking this peer for the same records. That link may have stalled.
PATIENCE_SECONDS = 1.0
PATIENCE_SECONDS_PER_RECORD = 0.02

_BULK_RECORDS = 2048  # A download of this many does not wait for each page to be indexed.
_STORE_RECORDS = 128  # At a time, since local writes wait while they are indexed.
_READ_RECORDS = 32  # At a time, in case they are all large.


def page(replica: Replica, ids: Sequence[bytes]) -> list[Any]:
    """Answers a fetch: how many of the ids it covers, and those of their records that are stored."""
    records: list[bytes] = []
    covered = size = 0
    step = _READ_RECORDS
    while covered < len(ids) and size < PAGE_BYTES:
        found = replica.encoded(ids[covered : covered + step])
        found_size = sum(map(len, found))
        if step > 1 and size + found_size > PAGE_BYTES:
            step = 1  # The replica skips what it lacks, so only single reads tell where a page ends.
            continue
        records += found
        size += found_size
        covered = min(covered + step, len(ids))
    return [covered, records]


class Downloads:
    """From one peer."""

    def __init__(self, inventory: Inventory, ask: Callable[[list[Any]], Awaitable[Any]]) -> None:
        self._inventory = inventory
        self._ask = ask
        self.declined: set[bytes] = set()  # Offered, asked for, and not stored. They are not asked for again.
        self.received = 0
        self.stored = 0

    async def records(self, keys: Iterable[bytes]) -> None:
        wanted = sorted(set(keys) - self.declined)
        # Membership decides whether the rest is kept, so it is never left to another peer's download.
        await self._transfer(self._claim([key for key in wanted if key < MEMBERSHIP_END], None))
        elsewhere: list[bytes] = []
        in_bulk = len(wanted) >= _BULK_RECORDS
        await self._transfer(
            self._claim([key for key in wanted if key >= MEMBERSHIP_END], elsewhere), in_bulk
        )
        with trio.move_on_after(min(PATIENCE_SECONDS + PATIENCE_SECONDS_PER_RECORD * len(elsewhere), 20.0)):
            await self._inventory.wait_for_release(elsewhere)
        await self._transfer(self._claim(elsewhere, None), in_bulk)

    async def payloads(self, ids: Sequence[bytes]) -> None:
        for start in range(0, len(ids), PAGE_RECORDS):
            rest = ids[start : start + PAGE_RECORDS]
            while rest:
                covered, records = await self._fetch(rest)
                await self._store(records)
                rest = rest[covered:]

    def _claim(self, keys: Sequence[bytes], elsewhere: list[bytes] | None) -> Iterator[bytes]:
        """Yields keys still lacking when their turn comes. Those on their way go to `elsewhere`, if any."""
        for key in keys:
            if elsewhere is not None and key in self._inventory.claimed:
                elsewhere.append(key)
            elif key not in self._inventory.keys and len(self.declined) < MAX_DECLINED:
                self._inventory.claimed.add(key)
                yield key

    async def _transfer(self, keys: Iterator[bytes], in_bulk: bool = False) -> None:
        held: set[bytes] = set()
        arrived, to_store = trio.open_memory_channel[tuple[list[bytes], list[bytes]]](0)

        async def store_pages() -> None:
            async for asked, records in to_store:
                await self._store(records, in_bulk)
                self.declined.update(key for key in asked if key not in self._inventory.keys)
                held.difference_update(asked)
                self._inventory.release(asked)

        try:
            async with trio.open_nursery() as nursery, arrived:
                nursery.start_soon(store_pages)
                asking: list[bytes] = []
                while asking := [*asking, *islice(keys, PAGE_RECORDS - len(asking))]:
                    held.update(asking)
                    covered, records = await self._fetch([id_of(key) for key in asking])
                    await arrived.send((asking[:covered], records))
                    asking = asking[covered:]
        finally:
            self._inventory.release(held)

    async def _fetch(self, ids: Sequence[bytes]) -> tuple[int, list[bytes]]:
        match await self._ask(["fetch", b"".join(ids)]):
            case [int(covered), list(records)] if 0 < covered <= len(ids) and len(records) <= covered:
                if all(type(record) is bytes for record in records):
                    self.received += len(records)
                    return covered, records
        raise PeerError("sent a malformed page")

    async def _store(self, records: Sequence[bytes], in_bulk: bool = False) -> None:
        step = PAGE_RECORDS if in_bulk else _STORE_RECORDS
        for start in range(0, len(records), step):
            self.stored += (await self._inventory.store(records[start : start + step], in_bulk)).new
