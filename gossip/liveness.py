"""Finds connections that died in silence, which TCP alone takes many minutes to do."""

import os

import trio

from .connection import Connection
from .errors import PeerError
from .pacing import Rate

PING = "/ipfs/ping/1.0.0"
PING_AFTER_SECONDS = 6.0  # Just over the default sync interval, so an idle node needs no pings.
DEAD_AFTER_SECONDS = 12.0
PINGS_PER_SECOND = 10

_PING_BYTES = 32


async def watch(connection: Connection) -> None:
    """Raises PeerError after a long silence. Any bytes count, since a pong can queue behind a page."""
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_answer_pings, connection)
        nursery.start_soon(_send_pings, connection)
        await _silence(connection, DEAD_AFTER_SECONDS)
        raise PeerError("fell silent")


async def _silence(connection: Connection, seconds: float) -> None:
    while (left := connection.wire.heard_at + seconds - trio.current_time()) > 0:  # noqa: ASYNC110
        await trio.sleep(left)


async def _send_pings(connection: Connection) -> None:
    await _silence(connection, PING_AFTER_SECONDS)
    stream = await connection.open(PING)
    while True:
        await stream.write(os.urandom(_PING_BYTES))
        await stream.read(_PING_BYTES)
        await _silence(connection, PING_AFTER_SECONDS)


async def _answer_pings(connection: Connection) -> None:
    stream = await connection.accept(PING)
    rate = Rate(PINGS_PER_SECOND)
    while True:
        await rate.wait()
        await stream.write(await stream.read(_PING_BYTES))
