"""A thin table for each assistant that has hooks. All that they share is in `hooks`."""

from importlib import import_module

from ...errors import FedkeError
from .table import Host

NAMES = ("claude-code", "codex", "gemini-cli", "opencode", "copilot-cli")


def host_named(name: str) -> Host:
    if name not in NAMES:
        raise FedkeError(f"fedke has no hooks or writer for {name!r}. Choose one of {', '.join(NAMES)}.")
    host: Host = import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host
