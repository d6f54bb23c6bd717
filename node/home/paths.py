"""Where a node keeps its state, and which process owns it. The client imports this: standard library only."""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import FedkeError


class Home:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        chosen = folder or os.environ.get("FEDKE_HOME") or default_home()
        self.folder = Path(chosen).expanduser().absolute()
        self.key = self.folder / "identity.key"
        self.store = self.folder / "records.sqlite"
        self.network = self.folder / "network-id"  # Outlives the store, so that its loss is noticed.
        self.receipts = self.folder / "receipts.sqlite"
        self.ledger = self.folder / "ledger.sqlite"
        self.index = self.folder / "index"
        self.waiting_index = self.folder / "waiting-index"
        self.inbox = self.folder / "inbox"
        self.certificate = self.folder / "api.pem"
        self.foresight = self.folder / "foresight"
        self.hook_notes = self.folder / "claude-code"
        self.standby = self.folder / "hooks.sock"  # Deleting it ends the hooks' standby.
        self.former = self.folder / "former"
        self.config = self.folder / "config.toml"
        self.private_terms = self.folder / "private-terms.txt"
        self.last_start = self.folder / "last-start.json"
        self.stopped = self.folder / "stopped"  # A person stopped the node, so no hook may start it.
        self.service = self.folder / "service"  # systemd or launchd runs the node.
        self.api = self.folder / "api.json"
        self.token = self.folder / "api.token"
        self.dashboard = self.folder / "dashboard.html"
        self.log = self.folder / "node.log"
        self.crash_log = self.folder / "crash.log"
        self.lock = self.folder / "lock"

    @contextmanager
    def owned(self) -> Iterator[None]:
        """The system releases the lock when the process ends, however it ends."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with self.lock.open("a") as lock:
            # `is_owned` holds the lock for an instant, so one refusal proves nothing.
            if not any(_try_lock(lock.fileno(), fcntl.LOCK_EX, pause=0.02) for _ in range(10)):
                raise FedkeError(
                    f"A node is already running in {self.folder}. "
                    "Stop it with `fedke stop`, or set FEDKE_HOME to another folder."
                )
            yield

    def is_owned(self) -> bool:
        try:
            with self.lock.open() as lock:
                return not _try_lock(lock.fileno(), fcntl.LOCK_SH)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def mark_stopped(self) -> None:
        with suppress(OSError):  # A node on a full disk must still stop.
            self.stopped.touch()

    def wait_until_free(self) -> None:
        while self.is_owned():
            time.sleep(0.02)


def _try_lock(descriptor: int, mode: int, pause: float = 0) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        time.sleep(pause)
        return False
    return True


def default_home() -> Path:
    return _user_folder("XDG_DATA_HOME", ".local/share", "Library/Application Support")


def model_cache() -> Path:
    chosen = os.environ.get("FEDKE_CACHE") or _user_folder("XDG_CACHE_HOME", ".cache", "Library/Caches")
    return Path(chosen).expanduser().absolute() / "models"


def _user_folder(variable: str, on_linux: str, on_macos: str) -> Path:
    base = os.environ.get(variable) or Path.home() / (on_macos if sys.platform == "darwin" else on_linux)
    return Path(base, "fedke")


@contextmanager
def replacing(path: Path) -> Iterator[Any]:
    """A binary file, readable by its owner only, that replaces `path` whole or not at all."""
    fresh = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:  # noqa: PTH123
            yield file
            file.flush()
            os.fsync(file.fileno())
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value).encode())
