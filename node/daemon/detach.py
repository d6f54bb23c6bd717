"""Runs a node in the background. The parent relays its progress until it answers or has failed."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..errors import FedkeError
from ..home.paths import Home


def start_detached(home: Home, launch: Mapping[str, Any], say: Callable[[str], None]) -> str:
    """`launch` holds the fields of `daemon.Launch`. Returns how the node began."""
    home.folder.mkdir(0o700, parents=True, exist_ok=True)
    # Only a crash outside Python's logging writes here, as in a native library.
    with home.crash_log.open("a") as crashes:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(home.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=crashes,
            text=True,
            start_new_session=True,
        )
    assert child.stdin and child.stdout
    try:
        with child.stdin:
            json.dump(launch, child.stdin)  # Not in its arguments, where any user could read the ticket.
        with child.stdout:
            for line in child.stdout:
                match json.loads(line):
                    case {"say": message}:
                        say(message)
                    case {"ready": how}:
                        child.returncode = 0  # It lives on, and Popen is not to warn of that.
                        return str(how)
                    case {"error": message}:
                        child.wait()
                        raise FedkeError(message)
                    case {"missing": module}:
                        child.wait()
                        raise ModuleNotFoundError(f"No module named {module!r}", name=module)
    except KeyboardInterrupt:
        os.killpg(child.pid, signal.SIGTERM)  # With the model's compiler, if that is running.
        raise
    raise FedkeError(
        f"The node ended as it started (status {child.wait()}). {home.crash_log} has the details."
    )


def _child(home: Home) -> int:
    # Libraries print too, so events get a descriptor of their own.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(**event: str) -> None:
        with suppress(BrokenPipeError):
            print(json.dumps(event), file=events, flush=True)

    try:
        from .process import Launch, run

        run(
            home,
            Launch(**json.load(sys.stdin)),
            lambda message: send(say=message),
            lambda how: send(ready=how),
        )
    except FedkeError as error:
        send(error=str(error))
        return 1
    except ModuleNotFoundError as error:
        send(missing=str(error.name))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_child(Home(sys.argv[1])))
