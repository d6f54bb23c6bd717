"""What the verbs need from the running process. Each method may be called from a worker thread."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Peer(Protocol):
    @property
    def key(self) -> bytes: ...
    @property
    def in_sync(self) -> bool: ...
    @property
    def rule(self) -> int | None: ...
    @property
    def differs(self) -> bool: ...
    @property
    def to_fetch(self) -> int: ...
    @property
    def records_pulled(self) -> int: ...


class SharedApi(NamedTuple):
    host: str
    port: int
    certificate: str


class Link(Protocol):
    def addresses(self) -> Sequence[str]: ...

    def peers(self) -> Sequence[Peer]: ...

    def sync(self, seconds: float) -> int:
        """Reconciles now, and counts the peers that store all that this node has within this time."""

    def holders(self, count: int) -> Sequence[bytes]:
        """The keys of the connected peers that have stored this node's first `count` records."""

    def shared_api(self) -> SharedApi | None: ...

    def dashboard(self) -> str: ...

    def stop(self) -> None: ...
