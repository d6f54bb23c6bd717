"""A process that has done a hook's imports, and answers each event in a fork of itself.

Those imports are most of a hook's time, and are paid before and after every tool call. The fork takes the
hook's own variables and runs the same `answer`, so the standby holds no state, and losing it loses nothing.
A hook starts it when tool calls begin. It ends once they pause, or its socket is deleted or replaced.
"""

import marshal
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ..hosts import NAMES, host_named
from . import ANSWERED, installation, standby_address
from .answering import answer

_IDLE_SECONDS = 120
_LIFE_SECONDS = 900  # So that code which was changed in place, as by `git pull`, comes into use.
_KEPT = ("PYTHON", "LANG", "LC_", "LD_")  # What Python needs to start. Each event brings the rest.
_PRELOADED = (".guiding", "...remote.waking", "...remote.access", "...remote.surroundings", "ssl", "hashlib")


def start() -> None:
    """Does nothing where there can be no socket, as when its path would be too long."""
    if not (address := standby_address()):
        return
    fresh = Path(f"{address}.{os.getpid()}")
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(fresh))
        try:
            fresh.chmod(0o600)
            listener.listen(128)
            fresh.replace(address)
        finally:
            fresh.unlink(missing_ok=True)
        import subprocess

        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, address, str(Path(address).stat().st_ino)],
            cwd="/",
            env={name: value for name, value in os.environ.items() if name.startswith(_KEPT)},
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        child.returncode = 0  # Nobody waits for it, and Popen is not to warn of that.


def _serve(listener: socket.socket, address: Path, inode: int) -> None:
    greeting = installation()
    for name in NAMES:
        host_named(name)
    for name in _PRELOADED:
        import_module(name, __package__)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system reaps the forks.
    listener.settimeout(1)
    began = used = time.monotonic()
    while time.monotonic() < min(used + _IDLE_SECONDS, began + _LIFE_SECONDS):
        if not (address.exists() and address.stat().st_ino == inode):
            return
        with suppress(TimeoutError), listener.accept()[0] as hook:
            used = time.monotonic()
            if not os.fork():
                try:
                    listener.close()
                    _answer(hook, greeting)
                finally:  # After any fault, the hook answers by itself, and so can say what the fault is.
                    os._exit(0)


def _answer(hook: socket.socket, greeting: bytes) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Or no command that we run would have an exit status.
    hook.settimeout(10)
    hook.sendall(greeting)
    with hook.makefile("rb") as stream:
        host_name, variables, event = marshal.loads(stream.read())
    os.environb.clear()
    os.environb.update(variables)
    hook.sendall(answer(host_name, event, has_own_process=False).encode() + ANSWERED)
    hook.shutdown(socket.SHUT_WR)  # The hook need not wait for this process to be taken down.


if __name__ == "__main__":
    _serve(socket.socket(fileno=0), Path(sys.argv[1]), int(sys.argv[2]))
