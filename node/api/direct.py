"""Gives a thread of its own to each connection on which our client asks for guidance.

Through Hypercorn, the loop and a worker thread, a call takes about a millisecond more, which is longer than
most guidance takes. The client marks a connection that carries only these verbs. It is plain HTTP still, so
one that is not taken here, as on an older node or a crowded one, is served as any other is.
"""

import os
import re
import secrets
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress

import trio
from starlette.responses import Response

from ..remote.transport import DIRECT_BYTES, DIRECT_HEADER

IDLE_SECONDS = 300
_MOST_CONNECTIONS = 64
_HEAD_BYTES = 1024
_HEAD = re.compile(
    rb"POST /v1/(?P<verb>\w+) HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer (?P<token>[\w-]+)\r\n"
    rb"Content-Type: application/json\r\nContent-Length: (?P<length>\d{1,9})\r\n%b\r\n"
    % DIRECT_HEADER.encode()
)


class Direct:
    def __init__(self, token: str, verbs: Mapping[str, Callable[[bytes], Response]]) -> None:
        self._token, self._verbs = token.encode(), verbs
        self._places = trio.CapacityLimiter(_MOST_CONNECTIONS)
        self._threads = trio.CapacityLimiter(_MOST_CONNECTIONS)  # Or they would use up those of the chores.

    async def serve(self, stream: trio.SocketStream, stopping: trio.Event) -> bool:
        """False if the connection is not for us. Then nothing has been read from it."""
        head = b""
        with trio.move_on_after(1), suppress(OSError):
            head = await stream.socket.recv(_HEAD_BYTES, socket.MSG_PEEK)
        if not (self._request(head) and self._places.available_tokens):
            return False
        self._places.acquire_nowait()
        try:
            await self._in_a_thread(stream, stopping)
        finally:
            self._places.release()
        return True

    async def _in_a_thread(self, stream: trio.SocketStream, stopping: trio.Event) -> None:
        async with stream, trio.open_nursery() as nursery:
            with suppress(OSError), socket.socket(fileno=os.dup(stream.socket.fileno())) as connection:
                connection.settimeout(IDLE_SECONDS)
                nursery.start_soon(_hang_up, connection, stopping)
                await trio.to_thread.run_sync(self._answer_all, connection, limiter=self._threads)
            nursery.cancel_scope.cancel()

    def _request(self, head: bytes) -> re.Match[bytes] | None:
        request = _HEAD.match(head)
        if not (request and secrets.compare_digest(request["token"], self._token)):
            return None
        is_direct = request["verb"].decode() in self._verbs and int(request["length"]) <= DIRECT_BYTES
        return request if is_direct else None

    def _answer_all(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as reader:
            while request := self._request(_read_head(reader.readline)):
                body = reader.read(length := int(request["length"]))
                if len(body) < length:
                    return
                response = self._verbs[request["verb"].decode()](body)
                headers = b"".join(b"%b: %b\r\n" % header for header in response.raw_headers)
                connection.sendall(
                    b"HTTP/1.1 %d \r\n%b\r\n" % (response.status_code, headers) + response.body
                )


def _read_head(readline: Callable[[int], bytes]) -> bytes:
    head = b""
    while not head.endswith(b"\r\n\r\n") and (line := readline(_HEAD_BYTES - len(head))):
        head += line
    return head


async def _hang_up(connection: socket.socket, stopping: trio.Event) -> None:
    """Wakes the thread, which cannot be cancelled. An answer that is under way gets its time to go out."""
    try:
        await stopping.wait()
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RD)
        await trio.sleep_forever()
    finally:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
