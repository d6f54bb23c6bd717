"""Chooses the node that an assistant's tool call may reach."""

from pathlib import Path
from typing import NamedTuple

from ...client import Client
from ...errors import FedkeError
from ...home.projects import DEFAULT_NETWORK, binding_of, bindings

_TIMEOUT_SECONDS = 30  # Hosts give up on a tool after about a minute, and say less about why.


class Project(NamedTuple):
    """The binding is read at each call, so `fedke init` needs no restart of the assistant."""

    folder: Path
    home: str | None = None

    @property
    def review(self) -> bool:
        binding = binding_of(self.folder)
        return bool(binding and binding.review)

    def client(self) -> Client:
        # Someone who keeps projects apart may have forgotten to bind this one.
        if not self.home and bindings() and not binding_of(self.folder):
            raise FedkeError(
                f"fedke is off in {self.folder}, which is bound to no network while other folders are. "
                f"The user can run `fedke init` there, or `fedke init {DEFAULT_NETWORK}` for their main "
                "network, or start this server with --folder. Go on without fedke."
            )
        return Client(self.home, _TIMEOUT_SECONDS, self.folder)
