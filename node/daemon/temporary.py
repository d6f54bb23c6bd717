"""Short-lived nodes for the demo and for experiments: each a process, on loopback."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..client import Client
from ..errors import FedkeError

_PATIENCE_SECONDS = 120
_KEPT_SETTINGS = ("FEDKE_CACHE", "FEDKE_MODEL")  # The others, such as a fixed port, are the user's node's.


def start_node(home: Path, bootstrap: str | None, running: ExitStack) -> Client:
    """Founds, joins or resumes. The node ends when `running` closes."""
    command = [sys.executable, "-P", "-m", "fedke.node", "start", "--json", "--home", str(home)]
    command += ["--listen", "/ip4/127.0.0.1/tcp/0"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("FEDKE_") or k in _KEPT_SETTINGS}
    environment["FEDKE_BOOTSTRAP"] = bootstrap or ""
    node = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment))
    running.callback(node.terminate)
    if not (node.stdout and node.stdout.readline()):
        raise FedkeError(f"The node in {home} did not start.")
    return running.enter_context(Client(home))


def converge(nodes: Sequence[Client]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while len({(state["digest"], state["units"]) for state in map(Client.status, nodes)}) > 1:
        if time.monotonic() > deadline:
            raise FedkeError(f"The nodes did not agree within {_PATIENCE_SECONDS} s. Try again.")
        time.sleep(0.1)
