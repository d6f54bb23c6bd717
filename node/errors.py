"""Errors whose text tells the user what to do. The API sends that text, and the client raises it again."""


class FedkeError(Exception):
    status = 400


class NotAllowed(FedkeError):
    status = 403


class NotFound(FedkeError):
    status = 404


class NodeNotRunning(FedkeError):
    """No node answers. Nothing was changed, unless it stopped in the middle of the request."""
