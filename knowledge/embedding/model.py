"""How a network names its embedding model, and how a node checks that its own copy is that model."""

from dataclasses import dataclass
from typing import Any

from ...crypto.records import Record

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

# The network record holds the founder's vectors of these, so they are part of the record format.
PROBES = (
    "Install the missing package, then run the tests again.",
    "ModuleNotFoundError: No module named 'yaml'",
    "Book the cheapest flight that leaves before noon",
)


class ModelError(Exception):
    """The message says what to do about it."""


@dataclass(frozen=True, slots=True)
class ModelCard:
    name: str
    on_hub: bool  # False for a folder, whose path would mean nothing on another machine.
    probes: bytes  # One int8 vector for each of PROBES.

    @property
    def dimensions(self) -> int:
        return len(self.probes) // len(PROBES)

    def body(self) -> dict[str, Any]:
        return {"name": self.name, "hub": self.on_hub, "probes": self.probes}


def read_card(network: Record) -> ModelCard:
    match network.body():
        case {"model": {"name": str(name), "hub": bool(on_hub), "probes": bytes(probes)}}:
            if probes and len(probes) % len(PROBES) == 0:
                return ModelCard(name, on_hub, probes)
    raise ModelError(
        "The network's record names no embedding model that this version can use. Upgrade fedke."
    )
