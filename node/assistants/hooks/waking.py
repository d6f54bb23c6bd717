"""Starts a node that is down, as after a reboot, unless a person stopped it."""

import fcntl
import os
import sys
import time

from ...home.paths import Home

_RETRY_SECONDS = 60  # One that cannot start, as when its port is taken, is not tried at every event.


def once_awake(home: Home, seconds: float) -> None:
    """Returns when the node serves, when it is not going to, or after this long."""
    deadline = time.monotonic() + seconds
    while not (home.api.exists() and home.is_owned()) and is_waking(home) and time.monotonic() < deadline:
        time.sleep(0.1)


def is_waking(home: Home) -> bool:
    """Whether the node is on its way up. It only ever resumes: founding or joining is a person's act."""
    if home.is_owned():
        return True
    if not (home.key.exists() and home.store.exists()) or _was_stopped(home):
        return False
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

        subprocess.Popen(
            [sys.executable, "-P", "-m", "fedke.node", "start", "--detach", "--home", str(home.folder)],
            cwd=home.folder,
            env={name: value for name, value in os.environ.items() if name != "FEDKE_BOOTSTRAP"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=attempt,
            start_new_session=True,
        )
    return True


def _was_stopped(home: Home) -> bool:
    """A node that stops in order removes its address. So does one that the system ends on shutting down."""
    if (home.folder / "stopped").exists():
        return True
    booted = time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
    return not home.api.exists() and (
        not home.last_start.exists() or home.last_start.stat().st_mtime > booted
    )
