"""Serves the dashboard's files. They hold no data, so they need no token."""

from pathlib import Path

from starlette.responses import Response
from starlette.routing import Route

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Even if a peer's text reached the page as markup, it could run nothing and load nothing.
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


def dashboard_routes() -> list[Route]:
    return [
        Route(
            "/" if file.name == "index.html" else f"/static/{file.name}",
            Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix]),
            methods=["GET"],
        )
        for file in (Path(__file__).parent / "static").iterdir()
        if file.suffix in _TYPES
    ]
