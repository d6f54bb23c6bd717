"""Serves the API with Hypercorn: on loopback, and over TLS where the user shares it."""

import logging
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import hypercorn.config
import hypercorn.trio
import hypercorn.trio.run
import trio
from hypercorn.events import Event
from hypercorn.trio.tcp_server import TCPServer

from ..errors import FedkeError
from .direct import IDLE_SECONDS, Direct


class _Settings(hypercorn.config.Config):
    direct: Direct | None = None
    stopping: trio.Event


class _Connection(TCPServer):
    """Offers itself to `Direct` first, and mends two faults in how Hypercorn ends a connection."""

    config: _Settings
    _hung_up = False

    async def run(self) -> None:
        plain: Any = self.stream  # Hypercorn declares it encrypted, which only the shared port's is.
        if not (self.config.direct and await self.config.direct.serve(plain, self.config.stopping)):
            await super().run()

    async def protocol_send(self, event: Event) -> None:
        # After a malformed request, it closes the stream while the answer may still be going out.
        with suppress(trio.BusyResourceError):
            await super().protocol_send(event)

    async def _read_data(self) -> None:
        """It holds a connection that its client has closed until the keep-alive time is up."""
        await super()._read_data()
        self._hung_up = True
        await self.idle_task.stop()

    async def _idle_timeout(self) -> None:
        if not self._hung_up:  # A request that was still under way starts the wait again.
            await super()._idle_timeout()


hypercorn.trio.run.TCPServer = _Connection  # type: ignore[attr-defined]


def listening_socket(host: str, port: int, flag: str) -> socket.socket:
    """Bound before anything else is done, so that a taken port costs nothing."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise FedkeError(
            f"Cannot serve the API on {host} port {port}: {error.strerror}. Choose another with {flag}."
        ) from error


def loopback_socket(port: int, last_port: int) -> socket.socket:
    """Port 0 means any, so it asks first for the last start's, which bookmarks and open tabs still hold."""
    if last_port and not port:
        with suppress(FedkeError):
            return listening_socket("127.0.0.1", last_port, "--api-port")
    return listening_socket("127.0.0.1", port, "--api-port")


async def serve(
    app: Any,
    listener: socket.socket,
    stopping: trio.Event,
    certificate: Path | None = None,
    *,
    task_status: Any,
) -> None:
    settings = _Settings()
    settings.direct, settings.stopping = getattr(app.state, "direct", None), stopping
    settings.bind = [f"fd://{listener.dup().detach()}"]
    settings.backlog = 1024
    settings.errorlog = logging.getLogger("hypercorn")
    settings.keep_alive_timeout = IDLE_SECONDS
    settings.keep_alive_max_requests = sys.maxsize
    settings.include_server_header = settings.include_date_header = False
    settings.graceful_timeout = 30
    if certificate:
        settings.certfile = settings.keyfile = str(certificate)
        settings.alpn_protocols = ["http/1.1"]
        settings.keep_alive_timeout = 30  # Anyone who can reach the port can hold a connection this long.
    await hypercorn.trio.serve(app, settings, shutdown_trigger=stopping.wait, task_status=task_status)
