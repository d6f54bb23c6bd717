"""The Starlette application: who may call, how much they may send, and how errors come back."""

import json
import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable, Iterable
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

from ..dashboard.routes import dashboard_routes
from ..errors import FedkeError
from ..remote.transport import API_LEVEL, DIRECT_VERBS, LEVEL_HEADER
from ..service.caller import client_name
from ..service.node import Node, Verb
from .direct import Direct
from .metrics import Metrics
from .verbs import Endpoint, openapi

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 << 20
_THREADS_A_LANE = 8
_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff", LEVEL_HEADER: str(API_LEVEL)}

Refusal = Callable[[str, Headers], Response | None]


def local_application(node: Node, token: str) -> Starlette:
    """The token keeps out other users of the machine; the Host and Origin checks keep out web pages."""

    public = [*dashboard_routes(), Route("/health", _json({"ok": True}), methods=["GET"])]
    public_paths = {route.path for route in public}

    def refusal(path: str, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return _error(403, "The API answers only at 127.0.0.1 or localhost.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _error(403, "The API does not answer other sites' pages.")
        if path not in public_paths and not secrets.compare_digest(_token(headers).encode(), token.encode()):
            return _error(401, "Send `Authorization: Bearer TOKEN`, with the token in the home's api.token.")
        return None

    return _application(node, node.lanes, refusal, public, token)


def shared_application(node: Node) -> Starlette:
    def refusal(_: str, headers: Headers) -> Response | None:
        if "origin" in headers or not (holder := node.sharing.holder_of(_token(headers))):
            return _error(
                401, "The node does not accept this access key. Ask for another: `fedke access NAME`."
            )
        client_name.set(holder)  # Each request is a task of its own, whose context its thread inherits.
        return None

    return _application(
        node, [[verb for verb in lane if verb in node.for_agents] for lane in node.lanes], refusal
    )


def _application(
    node: Node, lanes: Iterable[Iterable[Verb]], refusal: Refusal, more: Iterable[Route] = (), token: str = ""
) -> Starlette:
    """The holder of `token` may also call directly."""
    metrics = Metrics(node.status)
    endpoints: dict[Endpoint, trio.CapacityLimiter] = {}
    for lane in lanes:
        endpoints |= dict.fromkeys(map(Endpoint, lane), trio.CapacityLimiter(_THREADS_A_LANE))
    description = cache(lambda: openapi(endpoints, version("fedke")))

    async def describe(_: Request) -> Response:
        return _json(await trio.to_thread.run_sync(description))

    async def measure(_: Request) -> Response:
        return Response(await trio.to_thread.run_sync(metrics.text), media_type="text/plain; version=0.0.4")

    async def no_route(request: Request, error: Exception) -> Response:
        status = getattr(error, "status_code", 404)
        return _error(status, "No such call, or not one for an access key. POST to a path in /openapi.json.")

    routes = [
        Route(f"/v1/{e.name}", _handler(node, e, limiter, metrics), methods=["POST"])
        for e, limiter in endpoints.items()
    ]
    app = Starlette(
        routes=[*routes, Route("/openapi.json", describe), Route("/metrics", measure), *more],
        middleware=[Middleware(_Guard, refusal)],
        exception_handlers={404: no_route, 405: no_route},
    )
    if token:
        direct = {e.name: _direct_handler(node, e, metrics) for e in endpoints if e.name in DIRECT_VERBS}
        app.state.direct = Direct(token, direct)
    return app


class _Guard:
    def __init__(self, app: ASGIApp, refusal: Refusal) -> None:
        self._app, self._refusal = app, refusal

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)


def _token(headers: Headers) -> str:
    return headers.get("authorization", "").removeprefix("Bearer ")


def _handler(
    node: Node, endpoint: Endpoint, limiter: trio.CapacityLimiter, metrics: Metrics
) -> Callable[[Request], Awaitable[Response]]:
    async def handle(request: Request) -> Response:
        try:
            body = await _read(request)
        except ClientDisconnect:
            return _error(400, "The request was cut short.")
        if body is None:
            return _error(413, f"A request may hold {MAX_BODY_BYTES >> 20} MiB. Send it in parts.")
        start = time.perf_counter()
        response = await trio.to_thread.run_sync(_answer, node, endpoint, body, limiter=limiter)
        metrics.requests.labels(endpoint.name, response.status_code).observe(time.perf_counter() - start)
        return response

    return handle


def _direct_handler(node: Node, endpoint: Endpoint, metrics: Metrics) -> Callable[[bytes], Response]:
    lane = threading.Semaphore(_THREADS_A_LANE)

    def handle(body: bytes) -> Response:
        start = time.perf_counter()
        with lane:
            response = _answer(node, endpoint, body)
        metrics.requests.labels(endpoint.name, response.status_code).observe(time.perf_counter() - start)
        return response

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


def _answer(node: Node, endpoint: Endpoint, body: bytes | bytearray) -> Response:
    try:
        arguments = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        return _error(400, f"The request is not JSON, or is nested too deep: {error}")
    try:
        return _json(node.replica.indexer.healing(lambda: endpoint(arguments)))
    except FedkeError as error:
        return _error(error.status, str(error))
    except (sqlite3.OperationalError, OSError) as error:
        log.error("%s failed: %s", endpoint.name, error)
        return _error(507, f"The node could not use its disk: {error}. Free some space and try again.")
    except Exception as error:
        log.exception("%s failed", endpoint.name)
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            return _error(503, "One of the node's databases is damaged. `fedke doctor` says what to do.")
        return _error(500, "The node hit a fault of its own. node.log in its home folder has the details.")


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, _HEADERS, "application/json")


def _error(status: int, message: str) -> Response:
    return _json({"error": message}, status)
