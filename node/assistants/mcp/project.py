"""Chooses the node that an assistant's tool call may reach."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...client import Client
from ...errors import FedkeError
from ...home.projects import binding_of, bindings
from ...remote.waking import once_awake
from ..hosts import NAMES, host_named
from ..hosts.table import Host
from ..installer import has_hooks

_TIMEOUT_SECONDS = 30  # Hosts give up on a tool after about a minute, and say less about why.
_WAKING_SECONDS = 10


class Project(NamedTuple):
    """The binding is read at each call, so `fedke init` needs no restart of the assistant."""

    folder: Path
    home: str | None = None

    @property
    def review(self) -> bool:
        binding = binding_of(self.folder)
        return bool(binding and binding.review)

    def hooked_host(self, name: str) -> Host | None:
        """The host, if our hooks guide its model here."""
        with suppress(FedkeError):
            if name in NAMES and binding_of(self.folder) and has_hooks(name):
                return host_named(name)
        return None

    def client(self, timeout: float = _TIMEOUT_SECONDS) -> Client:
        # Someone who keeps projects apart may have forgotten to bind this one.
        if not self.home and bindings() and not binding_of(self.folder):
            raise FedkeError(
                f"fedke is off in {self.folder}, which is bound to no network while other folders are. "
                "The user can run `fedke setup` there, or start this server with --folder. "
                "Go on without fedke."
            )
        client = Client(self.home, timeout, self.folder)
        if client.local_home:
            once_awake(client.local_home, min(timeout, _WAKING_SECONDS))
        return client
