"""A hook's process. It passes its event to the `standby` if there is one, and else does the `answering`.

The agent waits for it around every tool call, so this file imports only what is built into Python:
`json`, `socket` and `pathlib` together take longer to load than Python takes to start.
"""

import _socket
import marshal
import os
import sys

ANSWERED = b"\0"  # Ends the standby's answer, so that one which is cut short is not printed.

_GREETING_SECONDS = 1.5  # With the 8 s that the node may take, this is within the 10 s that hosts allow.
_ANSWER_SECONDS = 30


def run(host_name: str = "claude-code") -> None:
    """Answers the event on standard input. Whatever goes wrong, the agent's call goes on."""
    try:
        event = sys.stdin.buffer.read()
        if (output := _from_standby(host_name, event)) is None:
            from .answering import answer

            output = answer(host_name, event).encode()
        sys.stdout.buffer.write(output)
        sys.stdout.flush()
    except Exception as error:  # Any status but 0 would put an error in front of the user, or refuse a call.
        line = f"fedke ignored this event. {type(error).__name__}: {error}"
        print(line if line.isprintable() else ascii(line), file=sys.stderr, flush=True)
    os._exit(0)  # Taking the interpreter down in order would add a tenth to the agent's wait.


def standby_address() -> str:
    """Empty if there is to be none. The settings that we install always name the home."""
    home = os.environ.get("FEDKE_HOME", "")
    return f"{home}/hooks.sock" if home.startswith("/") and os.environ.get("FEDKE_STANDBY") != "0" else ""


def installation() -> bytes:
    """A standby will not do if it predates an upgrade, or is in another container that shares the home."""
    code, root = os.stat(__file__), os.stat("/")  # noqa: PTH116
    return ascii((sys.executable, __file__, code.st_mtime_ns, root.st_dev, root.st_ino)).encode()


def _from_standby(host_name: str, event: bytes) -> bytes | None:
    try:
        # Our variables may hold keys, so they go to no other user's process.
        if os.stat(address := standby_address()).st_uid != os.geteuid():  # noqa: PTH116
            return None
        standby = _socket.socket(_socket.AF_UNIX)
        standby.settimeout(_GREETING_SECONDS)
        standby.connect(address)
        if standby.recv(65_536) != installation():
            return None
        standby.settimeout(_ANSWER_SECONDS)
        standby.sendall(marshal.dumps((host_name, dict(os.environb), event)))
        standby.shutdown(_socket.SHUT_WR)
        output = b"".join(iter(lambda: standby.recv(65_536), b""))
    except OSError:
        return None
    return output.removesuffix(ANSWERED) if output.endswith(ANSWERED) else None
