"""What can go wrong between peers. Importing this does not load libp2p."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ..crypto.membership import Refusal

_log = logging.getLogger(__package__)


class NetworkError(Exception):
    """The message tells the user what to do."""


class CannotListen(NetworkError):
    pass


class Unreachable(NetworkError):
    pass


_ASK = "Ask for a new one: `fedke invite` on the founder's node."
_ADVICE = {
    Refusal.OTHER_NETWORK: "The node at that address is in another network. Check the ticket or address.",
    Refusal.NO_TICKET: "That network is private. Ask for a ticket (`fedke invite` on the founder's node), "
    "and pass it to --bootstrap.",
    Refusal.BAD_TICKET: f"The network does not accept this ticket. {_ASK}",
    Refusal.USED: f"This ticket has been used already. {_ASK}",
    Refusal.EXPIRED: f"This ticket has expired. {_ASK}",
    Refusal.REVOKED: "This node's seat was revoked. Ask an admin of the network for a new ticket.\n"
    "If it was revoked as compromised, its key cannot return: set FEDKE_HOME to a new folder too.",
}


class Refused(NetworkError):
    def __init__(self, reason: Refusal) -> None:
        super().__init__(_ADVICE.get(reason, f"The network refused this node ({reason}). Ask its founder."))
        self.reason = reason


class PeerError(Exception):
    """The peer went away or broke the protocol. It costs the connection and nothing more."""


@contextmanager
def contained(what: str) -> Iterator[None]:
    """Logs any error instead of raising it, so that nothing a peer does can end the node."""
    try:
        yield
    except* (PeerError, NetworkError) as group:
        _log.debug("%s ended: %r", what, group.exceptions[0])
    except* Exception:
        _log.exception("%s failed", what)
