"""Carries the client's calls to the node, over connections that it keeps open."""

import json
import os
import select
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import FedkeError, NodeNotRunning, NotAllowed, NotFound, OutdatedNode, SharedSeat, Unavailable
from ..home.paths import Home

if TYPE_CHECKING:
    from .access import Access

# Raised whenever the client comes to need a verb, argument or field that the last release's node lacks.
API_LEVEL = 2
LEVEL_HEADER = "fedke-api-level"
# An agent waits for these verbs, so they have connections of their own, which the node serves more directly.
DIRECT_VERBS, DIRECT_BYTES, DIRECT_HEADER = ("guide", "query"), 1 << 20, "Fedke-Direct: 1\r\n"

_ERRORS = {
    401: Unavailable,
    403: NotAllowed,
    404: NotFound,
    409: SharedSeat,
    503: Unavailable,
    507: Unavailable,
}


class Connection(NamedTuple):
    socket: socket.socket
    token: str
    level: int | None = None  # A local node's. A team's node tells its own only as it answers.


class Transport:
    def __init__(self, connect: Callable[[float | None], Connection], timeout: float | None) -> None:
        self._connect, self._timeout = connect, timeout
        self._idle: dict[bool, list[Connection]] = {False: [], True: []}  # By whether they are direct.
        self._process = os.getpid()

    def close(self) -> None:
        idle, self._idle = self._idle, {False: [], True: []}
        for connection in idle[False] + idle[True]:
            connection.socket.close()

    __del__ = close

    def post(self, path: str, body: bytes) -> Any:
        is_direct = path.removeprefix("/v1/") in DIRECT_VERBS and len(body) <= DIRECT_BYTES
        connection = self._reuse(is_direct) or self._connect(self._timeout)
        if connection.level is not None and connection.level < API_LEVEL and path != "/v1/stop":
            connection.socket.close()
            raise OutdatedNode("The node was started before fedke was upgraded. Run `fedke restart`.")
        try:
            status, level, answer = _exchange(connection, path, body, is_direct)
        except BaseException as error:
            connection.socket.close()
            if isinstance(error, TimeoutError):
                raise Unavailable(
                    f"The node did not answer within {self._timeout:g} s. It may still finish."
                ) from error
            if isinstance(error, OSError | ValueError | LookupError):
                raise NodeNotRunning(
                    "The node stopped before it answered. Start it with `fedke start`."
                ) from error
            raise
        # What an older node did do is done. But its refusal would mislead, and its status lacks fields.
        if connection.level is None and level < API_LEVEL and (status in (400, 404) or path == "/v1/status"):
            connection.socket.close()
            raise OutdatedNode("The team's node runs an older fedke. Its owner must upgrade and restart it.")
        if status == 200:
            self._idle[is_direct].append(connection)
            return answer
        connection.socket.close()
        raise _ERRORS.get(status, FedkeError)(answer["error"])

    def _reuse(self, is_direct: bool) -> Connection | None:
        if self._process != os.getpid():  # A forked child must not read its parent's answers.
            self._process = os.getpid()
            self.close()
        while True:
            try:
                connection = self._idle[is_direct].pop()
            except IndexError:
                return None
            # An idle connection has something to read only if the node has closed it.
            waiting = select.poll()
            waiting.register(connection.socket, select.POLLIN)
            if not waiting.poll(0):
                return connection
            connection.socket.close()


def _exchange(connection: Connection, path: str, body: bytes, is_direct: bool) -> tuple[int, int, Any]:
    """The node always sends a length. http.client would take longer to import than the rest of a command."""
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {connection.token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n{DIRECT_HEADER * is_direct}\r\n"
    )
    connection.socket.sendall(head.encode() + body)
    with connection.socket.makefile("rb") as response:
        status = int(response.readline().split()[1])
        headers = dict(line.lower().split(b":", 1) for line in iter(response.readline, b"\r\n"))
        level = int(headers.get(LEVEL_HEADER.encode(), 1))
        return status, level, json.loads(response.read(int(headers[b"content-length"])))


def connect_local(home: Home, timeout: float | None) -> Connection:
    # After a crash the address is stale, and some other program may be listening there.
    if not home.is_owned():
        raise NodeNotRunning(f"No node is running in {home.folder}. Start one with `fedke start --detach`.")
    try:
        api = json.loads(home.api.read_bytes())
        port = int(api["url"].rpartition(":")[2])
        return Connection(_dial("127.0.0.1", port, timeout), api["token"], api.get("level", 1))
    except PermissionError as error:
        raise FedkeError(f"Only the user who started the node may read {home.api}.") from error
    except OSError as error:
        raise NodeNotRunning("The node is starting or stopping. Try again in a moment.") from error


def connect_remote(access: "Access", timeout: float | None) -> Connection:
    import hashlib
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # It is pinned below, before we send.
    try:
        secured = context.wrap_socket(_dial(access.host, access.port, min(timeout or 10, 10)))
    except (OSError, UnicodeError) as error:
        raise NodeNotRunning(
            f"Cannot reach the team's node at {access.host} port {access.port}: {error}. Check that it runs."
        ) from error
    if hashlib.sha256(secured.getpeercert(binary_form=True) or b"").hexdigest() != access.certificate:
        secured.close()
        raise Unavailable(f"{access.host} is not the node that issued this access key, so nothing was sent.")
    secured.settimeout(timeout)
    return Connection(secured, access.token)


def _dial(host: str, port: int, timeout: float | None) -> socket.socket:
    # As bytes, an address needs no IDNA codec, which is slow to import.
    connected = socket.create_connection((host.encode() if host.isascii() else host, port), timeout)  # type: ignore[arg-type]
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return connected
