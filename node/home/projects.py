"""Binds folders to named networks, so that one machine can serve two clients without mixing their lessons.

The bindings are kept with the user's homes, not in the folders, so a cloned repository cannot bind itself.
"""

import json
import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import FedkeError
from .paths import Home, write_json

DEFAULT_NETWORK = "default"  # The home folder itself.
_NETWORKS = "networks"
_CHECK_SECONDS = 600

StrPath = str | os.PathLike[str]


class Binding(NamedTuple):
    folder: Path
    network: str
    check: str = ""  # A shell command whose exit status says whether a task in this folder succeeded.
    review: bool = True  # Whether what an assistant's hooks and tools learn here waits for approval.

    @property
    def home(self) -> Home:
        return named_home(self.network)


def named_home(network: str) -> Home:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,63}", network):
        raise FedkeError(
            "A network's name is up to 64 lower-case letters, digits, dots, dashes and underscores."
        )
    return Home() if network == DEFAULT_NETWORK else Home(Home().folder / _NETWORKS / network)


def network_name(home: Home) -> str | None:
    return home.folder.name if home.folder.parent.name == _NETWORKS else None


def bindings() -> list[Binding]:
    file = _file()
    try:
        stored = json.loads(file.read_bytes()) if file.exists() else {}
        return [Binding(Path(folder), **fields) for folder, fields in stored.items()]
    except (ValueError, TypeError, AttributeError) as error:
        raise FedkeError(f"{file} is damaged. Fix it, or delete it and run `fedke init` again.") from error


def binding_of(folder: StrPath | None = None) -> Binding | None:
    """The nearest bound folder at or above this one, which by default is the working folder."""
    if not (known := bindings()) or "\0" in os.fspath(folder or ""):
        return None
    path = Path(os.path.realpath(folder or "."))
    around = [binding for binding in known if path.is_relative_to(binding.folder)]
    return max(around, key=lambda binding: len(binding.folder.parts), default=None)


def home_of(home: StrPath | None = None, folder: StrPath | None = None) -> Home:
    """The home that was asked for; else the one that the folder is bound to; else the default."""
    binding = None if home else binding_of(folder)
    return binding.home if binding else Home(home)


def bound_elsewhere(folder: StrPath, home: Home | None) -> Binding | None:
    """The folder's binding, if it is to another network than this home's."""
    binding = binding_of(folder) if os.path.isabs(folder) else None  # noqa: PTH117
    is_ours = binding and home and binding.home.folder.resolve() == home.folder.resolve()
    return None if is_ours else binding


def save_binding(folder: Path, binding: Binding | None) -> None:
    kept = [other for other in bindings() if other.folder != folder] + ([binding] if binding else [])
    _file().parent.mkdir(0o700, parents=True, exist_ok=True)
    write_json(
        _file(), {str(b.folder): {"network": b.network, "check": b.check, "review": b.review} for b in kept}
    )


def run_check(command: str, folder: StrPath) -> Literal["success", "failure", "unknown"]:
    """The user's own command, never one from a log. If it cannot run or does not end, nothing is known."""
    import signal
    import subprocess

    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, shell=True, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0
    ) as check:
        try:
            status = check.wait(_CHECK_SECONDS)
        except subprocess.TimeoutExpired:
            return "unknown"
        finally:
            if check.returncode is None:
                os.killpg(check.pid, signal.SIGKILL)
    return "success" if status == 0 else "unknown" if status in (126, 127) or status < 0 else "failure"


def _file() -> Path:
    return Home().folder / "projects.json"
