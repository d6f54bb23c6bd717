"""The verb that lets clients on other machines use this node: access."""

import secrets
from hashlib import sha256
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from ...errors import FedkeError, NotFound
from ...remote.access import Access
from ...storage.access_keys import AccessKeys
from ..link import Link


class Accesses(TypedDict):
    names: list[str]
    key: NotRequired[str]


class Sharing:
    def __init__(self, keys: AccessKeys, link: Link) -> None:
        self._keys, self._link = keys, link
        self._holders = keys.holders()

    def holder_of(self, token: str) -> str | None:
        return self._holders.get(_digest(token))

    def access(
        self,
        name: Annotated[
            str, Field(max_length=100, description="Who holds the key. Without it, list them.")
        ] = "",
        host: Annotated[
            str, Field(max_length=253, description="Where the holder reaches this machine.")
        ] = "",
        remove: bool = False,
    ) -> Accesses:
        """Issues a key for a client on another machine, in place of any under that name; or withdraws it."""
        if not name:
            return {"names": sorted(self._holders.values())}
        shared, token = self._link.shared_api(), secrets.token_urlsafe(32)
        if shared is None and not remove:
            raise FedkeError("This node does not share its API. Start it with --share-api 0.0.0.0:7340.")
        if not remove:
            self._keys.put(name, _digest(token))
        elif not self._keys.remove(name):
            raise NotFound("No key has that name. `fedke access` lists them.")
        self._holders = self._keys.holders()
        answer: Accesses = {"names": sorted(self._holders.values())}
        if shared and not remove:
            answer["key"] = Access(host or shared.host, shared.port, shared.certificate, token).encode()
        return answer


def _digest(token: str) -> bytes:
    return sha256(token.encode()).digest()
