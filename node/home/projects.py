"""Binds folders to named networks, so that one machine can serve two clients without mixing their lessons.

The bindings are kept with the user's homes, not in the folders, so a cloned repository cannot bind itself.
A git worktree belongs to its repository's binding, wherever it lies.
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
_WORKTREES_KEPT = 2_000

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


def networks() -> dict[str, str]:
    """The id of each network that this machine is in, by its name here."""
    named = {folder.name: Home(folder) for folder in sorted(Home().folder.glob(f"{_NETWORKS}/*/"))}
    homes = named | {DEFAULT_NETWORK: Home()}
    return {name: home.network.read_text().strip() for name, home in homes.items() if home.network.exists()}


def unused_name(folder: Path) -> str:
    """Two clients' folders may both be called `app`. They share a network only if the user names it."""
    stem = re.sub(r"[^a-z0-9]", "-", folder.name.lower()).strip("-")[:50] or "project"
    taken = {DEFAULT_NETWORK, *(binding.network for binding in bindings())}
    names = (f"{stem}-{number}" if number > 1 else stem for number in range(1, 10_000))
    return next(name for name in names if name not in taken and not named_home(name).folder.exists())


def bindings() -> list[Binding]:
    file = _file()
    try:
        stored = json.loads(file.read_bytes()) if file.exists() else {}
        return [Binding(Path(folder), **fields) for folder, fields in stored.items()]
    except (ValueError, TypeError, AttributeError) as error:
        raise FedkeError(f"{file} is damaged. Fix it, or delete it and run `fedke init` again.") from error


def binding_of(folder: StrPath | None = None) -> Binding | None:
    """The nearest bound folder at or above this one, which by default is the working folder.

    In a worktree, a binding of the worktree itself comes first, then its repository's, then one around it.
    """
    if not (known := bindings()) or "\0" in os.fspath(folder or ""):
        return None
    path = Path(os.path.realpath(folder or "."))
    around = _nearest(known, path)
    if not (worktree := _worktree_of(path)):
        return around
    root, main = worktree
    if around and around.folder.is_relative_to(root):
        return around
    return _nearest(known, main / path.relative_to(root)) or around


def main_checkout_of(folder: StrPath) -> Path:
    """For a folder in a worktree, the same place in the repository's main checkout. Else the folder."""
    path = Path(os.path.realpath(folder))
    worktree = _worktree_of(path)
    return worktree[1] / path.relative_to(worktree[0]) if worktree else path


def check_folder(binding: Binding, folder: StrPath) -> Path | None:
    """Where the binding's check sees the work that was done in `folder`: in a worktree, its own copy."""
    worktree = _worktree_of(Path(os.path.realpath(folder)))
    if not worktree or binding.folder.is_relative_to(worktree[0]):
        return binding.folder
    root, main = worktree
    if not binding.folder.is_relative_to(main):  # A check above the repository would test the main checkout.
        return None
    copy = root / binding.folder.relative_to(main)
    return copy if copy.is_dir() else None


def remember_worktree(folder: StrPath) -> None:
    """Git forgets a worktree that is removed, but the logs of the work in it stay, and can be learned."""
    if not (worktree := _worktree_of(Path(os.path.realpath(folder)))):
        return
    root, main = map(str, worktree)
    if (known := _remembered_worktrees()).get(root) != main:
        write_json(_worktrees_file(), dict([*known.items(), (root, main)][-_WORKTREES_KEPT:]))


def _nearest(known: list[Binding], path: Path) -> Binding | None:
    around = [binding for binding in known if path.is_relative_to(binding.folder)]
    return max(around, key=lambda binding: len(binding.folder.parts), default=None)


def _worktree_of(path: Path) -> tuple[Path, Path] | None:
    """The root of the linked worktree that holds this path, and its repository's main checkout."""
    removed = {} if os.path.exists(path) else _remembered_worktrees()  # noqa: PTH110
    for root in (path, *path.parents):
        if main := _main_checkout(root) or removed.get(str(root)):
            return root, Path(main)
    return None


def _main_checkout(root: Path) -> Path | None:
    """A worktree's `.git` is a file that says `gitdir: MAIN/.git/worktrees/NAME`."""
    link = root / ".git"
    try:
        if not link.is_file():
            return None
        entry = (root / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()).resolve()
        registered = (entry / os.fsdecode((entry / "gitdir").read_bytes()).strip()).resolve()
        # The repository must name this folder too, or an unpacked archive could claim to be its worktree.
        # After a plain `mv`, it names one that is gone.
        if entry.parent.name != "worktrees" or (registered != link and registered.exists()):
            return None
    except (OSError, ValueError, RuntimeError):
        return None
    repository = entry.parent.parent
    return repository.parent if repository.name == ".git" else repository  # A bare one has no checkout.


def _remembered_worktrees() -> dict[str, str]:
    try:
        return dict(json.loads(_worktrees_file().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def home_of(home: StrPath | None = None, folder: StrPath | None = None) -> Home:
    """The home that was asked for; else the one that the folder is bound to; else the default."""
    binding = None if home else binding_of(folder)
    return binding.home if binding else Home(home)


def bound_elsewhere(folder: StrPath, home: Home | None) -> Binding | None:
    """The folder's binding, if it is to another network than this home's.

    No home stands for the team's node that FEDKE_ACCESS names, which takes the default network's place.
    """
    binding = binding_of(folder) if os.path.isabs(folder) else None  # noqa: PTH117
    is_ours = binding and binding.home.folder.resolve() == (home or Home()).folder.resolve()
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


def _worktrees_file() -> Path:
    return Home().folder / "worktrees.json"
