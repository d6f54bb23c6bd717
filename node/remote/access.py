"""An access key: all that a client on another machine needs to reach a team's node, in one string."""

import base64
import json
from typing import NamedTuple

from ..errors import FedkeError

_PREFIX = "fedke-access1"


class Access(NamedTuple):
    host: str
    port: int
    certificate: str  # The SHA-256 of the node's own. The client trusts that one, and no authority.
    token: str

    def encode(self) -> str:
        return _PREFIX + base64.urlsafe_b64encode(json.dumps(self).encode()).decode().rstrip("=")


def parse_access(text: str) -> Access:
    text = "".join(text.split())
    try:
        fields = json.loads(base64.urlsafe_b64decode(text.removeprefix(_PREFIX) + "=="))
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case [str(host), int(port), str(certificate), str(token)] if text.startswith(_PREFIX):
            return Access(host, port, certificate, token)
    raise FedkeError("FEDKE_ACCESS is not an access key, or is cut short. Get one with `fedke access NAME`.")
