"""Starts a node that is down, as after a reboot, unless a person stopped it."""

import fcntl
import json
import os
import sys
import time

from ..home.paths import Home

_RETRY_SECONDS = 60  # One that cannot start, as when its port is taken, is not tried at every event.


def once_awake(home: Home, seconds: float) -> bool:
    """Whether the node serves. Returns when it does, when it is not going to, or after this long."""
    deadline = time.monotonic() + seconds
    while not (home.api.exists() and home.is_owned()):
        if not is_waking(home) or time.monotonic() >= deadline:
            return False
        time.sleep(0.1)
    return True


def is_waking(home: Home) -> bool:
    """Whether the node is on its way up. It only ever resumes: founding or joining is a person's act."""
    if home.is_owned():
        return True
    # A service's manager starts its node itself, and would fail for ever if ours held the home.
    if not (home.key.exists() and home.store.exists()) or _was_stopped(home) or home.service.exists():
        return False
    try:
        return _start(home)
    except OSError:  # As in a sandbox that may only read the home.
        return False


def _start(home: Home) -> bool:
    with (home.folder / "waking").open("a+") as attempt:
        try:
            fcntl.flock(attempt, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:  # The command below holds it until the node answers or has failed.
            return True
        if attempt.tell() and time.time() - os.fstat(attempt.fileno()).st_mtime < _RETRY_SECONDS:
            return home.is_owned()
        attempt.truncate(0)
        print(time.ctime(), file=attempt, flush=True)
        import subprocess

        python, environment = _launcher(home)
        child = subprocess.Popen(
            [python, "-P", "-m", "fedke.node", "start", "--detach", "--home", str(home.folder)],
            cwd=home.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=attempt,
            start_new_session=True,
        )
        child.returncode = 0  # Nobody waits for it, and Popen is not to warn of that.
    return True


def _launcher(home: Home) -> tuple[str, dict[str, str]]:
    """An agent's environment may hold the client alone. The node then needs the Python that last ran it."""
    from importlib.util import find_spec

    environment = {name: value for name, value in os.environ.items() if name != "FEDKE_BOOTSTRAP"}
    try:
        last = json.loads(home.last_start.read_bytes())
        python, settings = str(last["python"]), dict(last["environment"])
    except (OSError, ValueError, TypeError, KeyError):
        return sys.executable, environment
    environment |= settings  # Or a node that FEDKE_LISTEN kept on loopback would come back as a public one.
    if find_spec("libp2p") or not os.access(python, os.X_OK):
        return sys.executable, environment
    return python, {name: value for name, value in environment.items() if not name.startswith("PYTHON")}


def _was_stopped(home: Home) -> bool:
    """`fedke stop` and Ctrl-C leave a mark. SIGTERM does not, since a shutdown sends that too.

    A node that ends on it removes its address, and so counts as stopped until the next boot.
    """
    if home.stopped.exists():
        return True
    booted = time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
    return not home.api.exists() and (
        not home.last_start.exists() or home.last_start.stat().st_mtime > booted
    )
