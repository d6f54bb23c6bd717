"""The Starlette application: who may call, how much they may send, and how errors come back."""

import json
import logging
import secrets
import sqlite3
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import trio
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import FedkeError
from ..service.node import Node
from .verbs import Endpoint, openapi

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 << 20
_READERS, _WRITERS = 8, 8
_SAFE_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


def application(node: Node, token: str) -> Starlette:
    endpoints = {
        Endpoint(verb): limiter
        for verbs, limiter in (
            (node.reading, trio.CapacityLimiter(_READERS)),
            (node.writing, trio.CapacityLimiter(_WRITERS)),
        )
        for verb in verbs
    }
    description = cache(lambda: openapi(endpoints, version("fedke")))

    async def describe(_: Request) -> Response:
        return _json(await trio.to_thread.run_sync(description))

    async def no_route(request: Request, error: Exception) -> Response:
        return _error(getattr(error, "status_code", 404), "No such call. POST to a path in /openapi.json.")

    return Starlette(
        routes=[
            *(
                Route(f"/v1/{e.name}", _handler(node, e, limiter), methods=["POST"])
                for e, limiter in endpoints.items()
            ),
            Route("/openapi.json", describe),
        ],
        middleware=[Middleware(Guard, token)],
        exception_handlers={404: no_route, 405: no_route},
    )


class Guard:
    """The token keeps out other users of the machine; the Host and Origin checks keep out web pages."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._expected = app, f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return _error(403, "The API answers only at 127.0.0.1 or localhost.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _error(403, "The API does not answer other sites' pages.")
        if not secrets.compare_digest(headers.get("authorization", "").encode(), self._expected):
            return _error(
                401, "Send `Authorization: Bearer TOKEN`, with the token in the home folder's api.json."
            )
        return None


def _handler(
    node: Node, endpoint: Endpoint, limiter: trio.CapacityLimiter
) -> Callable[[Request], Awaitable[Response]]:
    async def handle(request: Request) -> Response:
        try:
            body = await _read(request)
        except ClientDisconnect:
            return _error(400, "The request was cut short.")
        if body is None:
            return _error(413, f"A request may hold {MAX_BODY_BYTES >> 20} MiB. Send it in parts.")
        return await trio.to_thread.run_sync(_answer, node, endpoint, body, limiter=limiter)

    return handle


async def _read(request: Request) -> bytearray | None:
    """None as soon as the body proves too large."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return body


def _answer(node: Node, endpoint: Endpoint, body: bytearray) -> Response:
    try:
        arguments = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        return _error(400, f"The request is not JSON, or is nested too deep: {error}")
    try:
        return _json(node.replica.healing(lambda: endpoint(arguments)))
    except FedkeError as error:
        return _error(error.status, str(error))
    except (sqlite3.OperationalError, OSError) as error:
        log.error("%s failed: %s", endpoint.name, error)
        return _error(507, f"The node could not use its disk: {error}. Free some space and try again.")
    except Exception:
        log.exception("%s failed", endpoint.name)
        return _error(500, "The node hit a fault of its own. node.log in its home folder has the details.")


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, _SAFE_HEADERS, "application/json")


def _error(status: int, message: str) -> Response:
    return _json({"error": message}, status)
