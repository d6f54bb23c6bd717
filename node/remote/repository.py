"""Tells which repository a folder is in, by every name that a teammate's copy may share. It asks git."""

import os
import re
from functools import lru_cache
from pathlib import Path

from ...knowledge.model.lesson import MAX_CUES
from ...knowledge.model.scope import repository_name

_SECONDS = 10
_SSH_REMOTE = re.compile(r"(?:ssh://)?(?:[^/@]*@)?(\w[\w.-]*)[:/](?!/)")


def root_of(folder: Path) -> Path | None:
    """The top of the work tree that holds the folder."""
    for candidate in (folder, *folder.parents):
        if os.path.lexists(candidate / ".git"):
            return candidate
    return None


def repository_of(folder: Path) -> tuple[str, ...]:
    """A folder that is in no repository, or is gone, goes by its name."""
    if root := root_of(folder):
        return names_of(root)
    return (f"name:{folder.name.lower()}",) if folder.name else ()


def names_of(root: Path) -> tuple[str, ...]:
    """The readable one first: its remotes, its first commits, and its bare name."""
    return _names(root, tuple(map(changed_at, naming_files(root))))


def naming_files(root: Path) -> list[Path]:
    """A new remote changes `config`. A first commit, or deepening a clone, changes the others."""
    git_folder = _git_folder(root)
    return [git_folder / "config", git_folder / "shallow", git_folder / "refs" / "heads"]


@lru_cache(maxsize=256)
def _names(root: Path, _version: tuple[int, ...]) -> tuple[str, ...]:
    remotes = [line.split() for line in _output("git", "-C", str(root), "remote", "-v")]
    remotes.sort(key=lambda words: words[0] != "origin")
    urls = [words[1] for words in remotes if len(words) > 1 and not words[1].startswith(("/", ".", "file:"))]
    named = [repository_name(_without_alias(url)) for url in dict.fromkeys(urls)]
    # The main work tree's name, so that a worktree in a folder of another name agrees.
    git_folder = _git_folder(root)
    bare = [name.rpartition("/")[2] for name in named[:1]]
    bare.append((git_folder.parent if git_folder.name == ".git" else root).name.lower())
    names = [*named[: MAX_CUES // 2], *(f"name:{name}" for name in bare)]
    if not (git_folder / "shallow").exists():  # There, the oldest commit is only the oldest that was fetched.
        # Following first parents leaves out the history of another project that was merged in.
        first = _output("git", "-C", str(root), "rev-list", "--max-parents=0", "--first-parent", "HEAD")
        names += [f"commit:{commit}" for commit in first[:1]]
    return tuple(dict.fromkeys(names))


def _git_folder(root: Path) -> Path:
    """Where the configuration and the history are. A worktree has only a file that points there."""
    pointer = root / ".git"
    try:
        own = root / pointer.read_text().removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return pointer
    return own.parent.parent if own.parent.name == "worktrees" else own


def _without_alias(url: str) -> str:
    """`git@work:acme/web` names a host that only this user's SSH configuration knows."""
    config = Path.home() / ".ssh" / "config"
    if not (remote := _SSH_REMOTE.match(url)) or not config.exists():
        return url
    for line in _output("ssh", "-G", "-F", str(config), remote[1]):
        if line.startswith("hostname "):
            return url[: remote.start(1)] + line.removeprefix("hostname ") + url[remote.end(1) :]
    return url


def changed_at(path: str | Path) -> int:
    try:
        return os.stat(path).st_mtime_ns  # noqa: PTH116
    except OSError:
        return 0


def _output(*command: str) -> list[str]:
    """No lines if the program is missing or fails. The repository then goes by fewer names."""
    import subprocess

    # A node that was started from a git hook would otherwise see that repository everywhere.
    environment = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")
    }
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, env=environment
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return done.stdout.decode(errors="replace").splitlines() if done.returncode == 0 else []
