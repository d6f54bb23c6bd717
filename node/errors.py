"""Errors whose text tells the user what to do. The API sends that text, and the client raises it again."""


class FedkeError(Exception):
    status = 400


class DamagedStore(FedkeError):
    ADVICE = "With the node stopped, `fedke doctor --salvage` keeps all that can still be read."

    def __init__(self, path: object, cause: Exception) -> None:
        super().__init__(f"{path} is damaged: {cause}. {self.ADVICE}")


class NotAllowed(FedkeError):
    status = 403


class NotFound(FedkeError):
    status = 404


class SharedSeat(FedkeError):
    """A revoke that was meant for one node would remove others too."""

    status = 409


class Unavailable(FedkeError):
    """Nothing was wrong with the request, and it may work later."""

    status = 503


class OutdatedNode(Unavailable):
    """The node was started before fedke was upgraded, and cannot do what this client asks."""


class NodeNotRunning(Unavailable):
    """No node answers. Nothing was changed, unless it stopped in the middle of the request."""
