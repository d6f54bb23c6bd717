"""Anti-entropy with one peer. Each side pulls what it lacks on its own stream, and serves the other's.

A *pass* compares fingerprints of the two sets of keys, narrows any difference by ranges (`reconcile`),
fetches the records that this side lacks (`download`), and tells the peer how far it got. Nothing is pushed:
`pull` only asks the other side to start a pass. So a lost gossip message or a broken pass costs time, and the
next pass needs no memory of it.

A replica only grows, so a count of records names one of its past states. Three counts of our own follow
how far the peer has come:

- `_compared_count`: what we held when our last pass began.
- `_examined_count`: the most that the peer has been through. `settle` waits for this.
- `_confirmed_count`: the most of which the peer stored everything. It may decline a stranger's records.

We are in sync when our last pass left nothing to fetch, and the peer has confirmed what we held then. Most
other fields only save work: they remember what was compared or asked for, until the answer could differ.
"""

import math
import random
from collections.abc import Callable
from typing import Any

import trio

from ..crypto.membership import Membership
from ..crypto.records import ID_BYTES
from . import reconcile
from .address_book import AddressBook
from .connection import Connection, Stream
from .download import PAGE_RECORDS, Downloads, page
from .errors import PeerError
from .inventory import Inventory
from .keyset import split_keys
from .pacing import Alarm, Rate
from .workarounds import MAX_READ_BYTES

SYNC = "/fedke/sync/1"
MAX_REQUEST_BYTES = 32 * 1024
REQUESTS_PER_SECOND = 50  # Faster ones wait. A catch-up at 10,000 records a second makes 25.
SERVING_SHARE = 0.2  # Of our time, for one peer. It takes far longer to store a page than we to read one.
REPLY_SECONDS = 120.0  # A full page at 10 kB/s. Liveness finds a dead peer much sooner.
MIN_GAP_SECONDS = 0.2  # Between passes, however often one is called for.
PAYLOAD_RETRY_SECONDS = 60.0
MAX_PAYLOADS_SOUGHT = 16_384

_ENOUGH_TO_FETCH = 4096
_TOO_MANY_TO_HOLD = 65_536


class Sync:
    def __init__(
        self,
        connection: Connection,
        inventory: Inventory,
        book: AddressBook,
        interval: float,
        gained: Callable[[], None],
    ) -> None:
        self._connection = connection
        self._inventory = inventory
        self._book = book
        self._interval = interval
        self._gained = gained  # Called after a pass that stored something.
        self.downloads = Downloads(inventory, self._ask)
        self.round_trips = 0
        self._stream: Stream
        self._asking = Rate(REQUESTS_PER_SECOND)
        self._pull_now, self._nudge_now = Alarm(), Alarm()
        self._progress = trio.Event()
        self._passes_begun = self._passes_ended = 0
        self._judged_by: Membership | None = None
        self._last_compared: tuple[bytes, bytes] | None = None
        self._book_version: int | None = None
        self._payloads_sought: set[bytes] = set()
        self._seek_payloads_again = self._read_book_again = -math.inf
        self._have_theirs = False
        self._fetching_up_to = 0  # The peer's count of records, while a pass is fetching from it.
        self._compared_count = self._examined_count = self._confirmed_count = -1

    @property
    def in_sync(self) -> bool:
        """Whether each side holds all that the other had when they last compared."""
        return self._have_theirs and self._confirmed_count >= self._compared_count

    @property
    def to_fetch(self) -> int:
        """At least how many records the pass under way has yet to store."""
        return max(self._fetching_up_to - len(self._inventory.keys), 0)

    def pull_soon(self) -> None:
        self._pull_now.ring()

    def nudge(self) -> None:
        """Asks the peer to pull from us now."""
        self._nudge_now.ring()

    async def settle(self, count: int) -> None:
        """Pulls, and waits until the peer has been through our first `count` records."""
        passes = self._passes_begun + 1
        self.pull_soon()
        self.nudge()
        while self._passes_ended < passes or self._examined_count < count:
            await self._progress.wait()

    def has_stored(self, count: int) -> bool:
        return self._confirmed_count >= count

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._serve)
            self._stream = await self._connection.open(SYNC)
            nursery.start_soon(self._send_nudges)
            while True:
                self._passes_begun += 1
                await self._pull()
                self._passes_ended += 1
                self._note_progress()
                gap = min(MIN_GAP_SECONDS, self._interval)
                await trio.sleep(gap)
                await self._pull_now.wait((self._interval - gap) * random.uniform(0.9, 1.0))

    async def _send_nudges(self) -> None:
        while True:
            await self._nudge_now.wait()
            await self._stream.send(["pull"])
            await trio.sleep(MIN_GAP_SECONDS)

    async def _ask(self, request: list[Any]) -> Any:
        await self._asking.wait()
        self.round_trips += 1
        with trio.move_on_after(REPLY_SECONDS):
            await self._stream.send(request)
            return await self._stream.receive(MAX_READ_BYTES)
        raise PeerError("did not reply")

    async def _pull(self) -> None:
        replica, stored_before = self._inventory.replica, self.downloads.stored
        if replica.membership is not self._judged_by:  # What was a stranger's may now be a member's.
            self._judged_by, self._last_compared = replica.membership, None
            self.downloads.declined.clear()
        ours = await self._inventory.refresh()
        match await self._ask(["status", ours.whole]):
            case [bytes(theirs), int(their_count), int(book_version), first_answer]:
                self._compared_count = len(ours)
            case _:
                raise PeerError("sent a malformed status")
        if theirs == ours.whole:
            await self._wait_for_index()
            self._have_theirs = True
            self._note_examined(len(ours), stored=True)
        elif (ours.whole, theirs) != self._last_compared:
            self._fetching_up_to = their_count
            self._have_theirs = await self._catch_up(first_answer)
        self._last_compared = ours.whole, theirs
        await self._seek_payloads()
        if theirs != ours.whole:
            await self._stream.send(["examined", their_count, self._have_theirs])
        if book_version != self._book_version and trio.current_time() >= self._read_book_again:
            self._read_book_again = trio.current_time() + self._interval  # Every join changes every book.
            await self._book.hear(await self._ask(["addresses"]), self._connection)
            self._book_version = book_version
        if self.downloads.stored > stored_before:
            self._gained()
        if self.downloads.declined and replica.membership is not self._judged_by:
            self.pull_soon()

    async def _catch_up(self, reply: Any) -> bool:
        """Returns whether everything that the peer offered is now stored."""
        inventory, search = self._inventory, reconcile.Search()
        lacking: list[bytes] = []
        complete = True
        while True:
            lacking += await inventory.in_thread(search.learn, inventory.keys, reply)
            enough = _ENOUGH_TO_FETCH if search.membership_finished else _TOO_MANY_TO_HOLD
            if lacking and (search.finished or len(lacking) >= enough):
                self._have_theirs = False
                await self.downloads.records(lacking)
                complete &= await inventory.in_thread(all, map(inventory.keys.__contains__, lacking))
                lacking = []
            if search.finished:
                self._fetching_up_to = 0
                await self._wait_for_index()
                return complete
            reply = await self._ask(["ranges", await inventory.in_thread(search.question, inventory.keys)])

    async def _wait_for_index(self) -> None:
        """A caller that has synced expects answers from all that the peer had."""
        while self._inventory.replica.to_index:  # noqa: ASYNC110
            await trio.sleep(0.05)

    async def _seek_payloads(self) -> None:
        if trio.current_time() >= self._seek_payloads_again:
            self._payloads_sought.clear()
            self._seek_payloads_again = trio.current_time() + PAYLOAD_RETRY_SECONDS
        missing = await self._inventory.in_thread(
            self._inventory.replica.missing_payloads, MAX_PAYLOADS_SOUGHT
        )
        unsought = [each for each in missing if each not in self._payloads_sought]
        self._payloads_sought = set(missing)
        await self.downloads.payloads(unsought)

    async def _serve(self) -> None:
        stream = await self._connection.accept(SYNC)
        rate, share = Rate(REQUESTS_PER_SECOND), Rate(SERVING_SHARE)
        while True:
            await rate.wait()
            request = await stream.receive(MAX_REQUEST_BYTES)
            if not self._inventory.replica.membership.is_member(self._connection.key):
                raise PeerError("is no longer a member")
            began = trio.current_time()
            reply = await self._reply_to(request)
            spent = trio.current_time() - began
            if reply is not None:
                await stream.send(reply)
            await share.wait(spent)

    async def _reply_to(self, request: Any) -> list[Any] | None:
        inventory = self._inventory
        match request:
            case ["status", bytes(theirs)]:
                ours = await inventory.refresh()
                if theirs == ours.whole:
                    self._note_examined(len(ours), stored=True)
                    return [ours.whole, len(ours), self._book.version, None]
                first_answer = reconcile.answer(ours, reconcile.opening(theirs))
                return [ours.whole, len(ours), self._book.version, first_answer]
            case ["ranges", question]:
                return await inventory.in_thread(reconcile.answer, inventory.keys, question)
            case ["fetch", bytes(ids)] if len(ids) % ID_BYTES == 0 and len(ids) <= PAGE_RECORDS * ID_BYTES:
                return await inventory.in_thread(page, inventory.replica, split_keys(ids, ID_BYTES))
            case ["addresses"]:
                return await self._book.tell(self._connection)
            case ["examined", int(count), bool(stored)] if count <= len(inventory.keys):
                self._note_examined(count, stored)
            case ["pull"]:
                self.pull_soon()
            case _:
                raise PeerError("sent a malformed request")
        return None

    def _note_examined(self, count: int, stored: bool) -> None:
        self._examined_count = max(self._examined_count, count)
        if stored:
            self._confirmed_count = max(self._confirmed_count, count)
        self._note_progress()

    def _note_progress(self) -> None:
        self._progress.set()
        self._progress = trio.Event()
