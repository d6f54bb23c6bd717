"""Errors whose text tells the user what to do. The API sends that text, and the client raises it again."""


class FedkeError(Exception):
    status = 400


class NotAllowed(FedkeError):
    status = 403


class NotFound(FedkeError):
    status = 404


class Unavailable(FedkeError):
    """Nothing was wrong with the request, and it may work later."""

    status = 503


class NodeNotRunning(Unavailable):
    """No node answers. Nothing was changed, unless it stopped in the middle of the request."""
