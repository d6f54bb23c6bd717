"""Where members can be dialled. A member's own word replaces what is known; hearsay only adds to it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import trio

from .addresses import MAX_ADDRESSES, distinct, usable
from .connection import Connection
from .dialling import RECENT
from .errors import PeerError
from .replica import Replica

MAX_ENTRIES = 256  # In one message.


class AddressBook:
    """Each member's first address is the last one that worked from here. The last seen member is last."""

    def __init__(
        self, replica: Replica, own_key: bytes, connected: Collection[bytes], changed: Callable[[bytes], None]
    ) -> None:
        self._replica = replica
        self._own_key = own_key
        self._changed = changed
        self._connected = connected  # Without a relay.
        self._peers_of: dict[bytes, set[bytes]] = {}  # Whom each of those says it is so connected to.
        self._editing = trio.Lock()
        self._thread = trio.CapacityLimiter(1)
        self.known: Mapping[bytes, list[str]] = {}
        self.version = 0  # Tells peers when to ask again.

    def absent(self) -> list[bytes]:
        """Members that have an address and no direct connection, the last seen first."""
        is_member = self._replica.membership.is_member
        keys = [key for key, addresses in self.known.items() if addresses and key not in self._connected]
        return list(filter(is_member, reversed(keys)))

    def nearby(self) -> set[bytes]:
        """Members that our peers are connected to."""
        return set[bytes]().union(*self._peers_of.values())

    def relays_to(self, key: bytes) -> list[bytes]:
        return [peer for peer, its_peers in self._peers_of.items() if key in its_peers]

    async def reload(self) -> None:
        """The node writes to the replica too, when it is given a bootstrap address."""
        async with self._editing:
            stored = await trio.to_thread.run_sync(self._replica.peer_addresses, limiter=self._thread)
            self._adopt({key: list(addresses) for key, addresses in stored.items() if key != self._own_key})

    async def met(self, connection: Connection, told: Sequence[str]) -> None:
        key = connection.key
        self.version += 1
        # The address that worked may be a name or a forwarded port, which the peer does not know of.
        worked = [connection.address] if connection.dialled else self.known.get(key, [])[:1]
        await self._edit(lambda: {key: distinct([*worked, *told])})

    def parted(self, key: bytes) -> None:
        self._peers_of.pop(key, None)
        self.version += 1

    async def tell(self, listener: Connection) -> list[Any]:
        """The members seen lately and then the connected ones. The long absent are of no use to others."""
        known, connected, same_machine = self.known, list(self._connected), listener.wire.same_machine
        keys = [key for key in (*reversed(self.absent()[:RECENT]), *connected) if key != listener.key]
        return await trio.to_thread.run_sync(
            lambda: [
                [key, usable(known.get(key, ()), key, same_machine=same_machine), key in connected]
                for key in keys[-MAX_ENTRIES:]
            ],
            limiter=self._thread,
        )

    async def hear(self, entries: Any, teller: Connection) -> None:
        if not isinstance(entries, list) or len(entries) > MAX_ENTRIES:
            raise PeerError("sent a malformed address book")
        await self._edit(lambda: self._news(entries, teller.wire.same_machine))
        if teller.key in self._connected:
            live = {key for key, _, is_live in entries if is_live and self._is_other_member(key)}
            appeared, self._peers_of[teller.key] = live - self.nearby(), live
            for key in appeared:
                self._changed(key)

    def _is_other_member(self, key: bytes) -> bool:
        return key != self._own_key and self._replica.membership.is_member(key)

    def _news(self, entries: list[Any], same_machine: bool) -> dict[bytes, list[str]]:
        news = {}
        for entry in entries:
            match entry:
                case [bytes(key), list(addresses), bool(is_live)] if len(addresses) <= MAX_ADDRESSES:
                    known = self.known.get(key, [])
                case _:
                    raise PeerError("sent a malformed address book")
            if self._is_other_member(key) and key not in self._connected and (is_live or not known):
                heard = usable(addresses, key, same_machine=same_machine)
                new = distinct([*known[: MAX_ADDRESSES // 2], *heard])
                if not set(heard) <= set(known) and new != known:
                    news[key] = new
        return news

    async def _edit(self, edits: Callable[[], dict[bytes, list[str]]]) -> None:
        def write(connected: list[bytes]) -> dict[bytes, list[str]]:
            known = dict(self.known)

            def put_last(key: bytes, addresses: list[str]) -> None:
                self._replica.remember_addresses(key, addresses)
                known.pop(key, None)
                known[key] = addresses

            for key, addresses in edits().items():
                put_last(key, addresses)
            # A steady peer must not come to look long gone because others came and went after it.
            for key in list(known)[: -len(connected) - RECENT // 2]:
                if key in connected:
                    put_last(key, known[key])
            return known

        async with self._editing:
            self._adopt(await trio.to_thread.run_sync(write, list(self._connected), limiter=self._thread))

    def _adopt(self, known: Mapping[bytes, list[str]]) -> None:
        before, self.known = self.known, known
        for key, addresses in known.items():
            if addresses != before.get(key):
                self.version += 1
                self._changed(key)
