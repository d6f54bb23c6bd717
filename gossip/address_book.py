"""Where members can be dialled. A member's own word replaces what is known; hearsay only adds to it."""

import random
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

import trio

from .addresses import MAX_ADDRESSES, distinct, usable
from .connection import Connection
from .errors import PeerError
from .replica import Replica

MAX_ENTRIES = 256  # In one message.


class AddressBook:
    """Each member's first address is the last one that worked from here."""

    def __init__(
        self, replica: Replica, own_key: bytes, connected: Container[bytes], changed: Callable[[bytes], None]
    ) -> None:
        self._replica = replica
        self._own_key = own_key
        self._connected = connected
        self._changed = changed
        self._editing = trio.Lock()
        self._thread = trio.CapacityLimiter(1)
        self.known: Mapping[bytes, list[str]] = {}
        self.version = 0  # Tells peers when to ask again.

    async def reload(self) -> None:
        """The node writes to the replica too, when it is given a bootstrap address."""
        async with self._editing:
            stored = await trio.to_thread.run_sync(self._replica.peer_addresses, limiter=self._thread)
            self._adopt({key: list(addresses) for key, addresses in stored.items() if key != self._own_key})

    async def met(self, connection: Connection, told: Sequence[str]) -> None:
        # The address that worked may be a name or a forwarded port, which the peer does not know of.
        worked = [connection.address] if connection.dialled else self.known.get(connection.key, [])[:1]
        await self._edit(lambda: {connection.key: distinct([*worked, *told])})

    async def tell(self, listener: Connection) -> list[Any]:
        """Connected members first, then a sample of the rest."""
        known, same_machine = self.known, listener.wire.same_machine
        keys = [key for key in known if key != listener.key and self._replica.membership.is_member(key)]
        random.shuffle(keys)
        keys.sort(key=lambda key: key not in self._connected)
        return await trio.to_thread.run_sync(
            lambda: [
                [key, usable(known[key], key, same_machine=same_machine), key in self._connected]
                for key in keys[:MAX_ENTRIES]
            ],
            limiter=self._thread,
        )

    async def hear(self, entries: Any, teller: Connection) -> None:
        if not isinstance(entries, list) or len(entries) > MAX_ENTRIES:
            raise PeerError("sent a malformed address book")
        await self._edit(lambda: self._news(entries, teller.wire.same_machine))

    def _news(self, entries: list[Any], same_machine: bool) -> dict[bytes, list[str]]:
        news = {}
        for entry in entries:
            match entry:
                case [bytes(key), list(addresses), bool(is_live)] if len(addresses) <= MAX_ADDRESSES:
                    known = self.known.get(key, [])
                case _:
                    raise PeerError("sent a malformed address book")
            is_other = key != self._own_key and self._replica.membership.is_member(key)
            if is_other and key not in self._connected and (is_live or not known):
                heard = usable(addresses, key, same_machine=same_machine)
                if not set(heard) <= set(known):
                    news[key] = distinct([*known[: MAX_ADDRESSES // 2], *heard])
        return news

    async def _edit(self, edits: Callable[[], dict[bytes, list[str]]]) -> None:
        def write() -> dict[bytes, list[str]]:
            changes = {key: new for key, new in edits().items() if new != self.known.get(key, [])}
            for key, addresses in changes.items():
                self._replica.remember_addresses(key, addresses)
            return changes

        async with self._editing:
            self._adopt({**self.known, **await trio.to_thread.run_sync(write, limiter=self._thread)})

    def _adopt(self, known: Mapping[bytes, list[str]]) -> None:
        before, self.known = self.known, known
        for key, addresses in known.items():
            if addresses != before.get(key):
                self.version += 1
                self._changed(key)
