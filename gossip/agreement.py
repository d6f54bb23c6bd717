"""Whether a peer makes the same pool of the same records. Each side tells the other its rule and digest.

It has a protocol of its own, because peers of rule 1 drop a connection over a sync message that they do not
know. They decline this protocol, and the connection goes on.
"""

from collections.abc import Callable
from typing import NamedTuple

import trio

from .connection import Connection
from .errors import PeerError
from .pacing import Rate

POOL = "/fedke/pool/1"

_MAX_MESSAGE_BYTES = 1024
_MESSAGES_PER_SECOND = 50
_LOOKS_TO_DIFFER = 3  # An index follows its store, and a digest takes an interval to be told.


class Pool(NamedTuple):
    rule: int
    digest: bytes


class Agreement:
    def __init__(
        self, connection: Connection, own: Callable[[], Pool], in_sync: Callable[[], bool], interval: float
    ) -> None:
        """`own` must not block. `in_sync` says whether both hold the same records."""
        self._connection, self._own, self._in_sync, self._interval = connection, own, in_sync, interval
        self._theirs: Pool | None = None
        self._declined = False
        self._looks_apart = 0

    @property
    def rule(self) -> int | None:
        """The peer's: 0 if it will not say, and None until that is known."""
        return self._theirs.rule if self._theirs else 0 if self._declined else None

    @property
    def differs(self) -> bool:
        """Whether both digests have stood still and apart, though the records are the same."""
        return self._looks_apart >= _LOOKS_TO_DIFFER

    async def tell(self) -> None:
        try:
            stream = await self._connection.open(POOL)
        except PeerError:
            self._declined = True
            return
        told, compared = None, None
        while True:
            ours = self._own()
            if ours != told:
                await stream.send(list(told := ours))
            is_apart = self._theirs not in (None, ours) and self._in_sync()
            self._looks_apart = self._looks_apart + 1 if is_apart and compared == (ours, self._theirs) else 0
            compared = ours, self._theirs
            await trio.sleep(self._interval)

    async def listen(self) -> None:
        stream, rate = await self._connection.accept(POOL), Rate(_MESSAGES_PER_SECOND)
        while True:
            await rate.wait()
            match await stream.receive(_MAX_MESSAGE_BYTES):
                case [int(rule), bytes(digest), *_] if rule > 1:
                    self._theirs = Pool(rule, digest)
                case _:
                    raise PeerError("sent a malformed pool")
