"""Carries the client's calls to the node, over connections that it keeps open."""

import http.client
import json
import os
import select
from typing import Any

from .errors import FedkeError, NodeNotRunning, NotAllowed, NotFound
from .home import Home

_ERRORS = {error.status: error for error in (NotAllowed, NotFound)}


class Transport:
    def __init__(self, home: Home, timeout: float | None) -> None:
        self._home, self._timeout = home, timeout
        self._idle: list[tuple[http.client.HTTPConnection, str]] = []  # Each with its token.
        self._process = os.getpid()

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection, _ in idle:
            connection.close()

    def post(self, path: str, body: bytes) -> Any:
        connection, token = self._reuse() or self._connect()
        try:
            connection.request(
                "POST", path, body, {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = json.loads(response.read())
        except TimeoutError as error:
            connection.close()
            raise FedkeError(
                f"The node did not answer within {self._timeout:g} s. It may still finish."
            ) from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            connection.close()
            raise NodeNotRunning(
                "The node stopped before it answered. Start it with `fedke start`, and try again."
            ) from error
        self._idle.append((connection, token))
        if response.status != 200:
            raise _ERRORS.get(response.status, FedkeError)(answer["error"])
        return answer

    def _reuse(self) -> tuple[http.client.HTTPConnection, str] | None:
        if self._process != os.getpid():  # A forked child must not read its parent's answers.
            self._process = os.getpid()
            self.close()
        while True:
            try:
                connection, token = self._idle.pop()
            except IndexError:
                return None
            if connection.sock:
                # An idle connection has something to read only if the node has closed it.
                waiting = select.poll()
                waiting.register(connection.sock, select.POLLIN)
                if not waiting.poll(0):
                    return connection, token
            connection.close()

    def _connect(self) -> tuple[http.client.HTTPConnection, str]:
        # After a crash the address is stale, and some other program may be listening there.
        if not self._home.is_owned():
            raise NodeNotRunning(
                f"No node is running in {self._home.folder}. Start one with `fedke start --detach`."
            )
        try:
            api = json.loads(self._home.api.read_bytes())
            connection = http.client.HTTPConnection(api["url"].removeprefix("http://"), timeout=self._timeout)
            connection.connect()
        except PermissionError as error:
            raise FedkeError(f"Only the user who started the node may read {self._home.api}.") from error
        except OSError as error:
            raise NodeNotRunning("The node is starting or stopping. Try again in a moment.") from error
        return connection, api["token"]
