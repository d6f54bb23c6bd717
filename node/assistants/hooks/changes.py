"""Whether a task changed anything in its folder. If it did not, a check says nothing about it."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

_GIT_SECONDS = 60
# What merely running the tests writes, where no .gitignore says so.
_CACHES = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules", ".venv"}


def changed_since(folder: Path, began: float) -> bool:
    """By the files' own times, so that a shell command's edit, or a subagent's, counts like any other."""
    listed = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed is None:
        return any(_time_of(file) >= began for file in _walk(folder))
    # A file that `git rm` removed is no longer listed, but it still differs from the commit before the task.
    earlier = (_git(folder, "rev-list", "-1", f"--before={int(began)}", "HEAD") or "").strip()
    if earlier:
        listed += _git(folder, "diff", "-z", "--name-only", "--relative", "--diff-filter=D", earlier) or ""
    names = (name for name in listed.split("\0") if name and _CACHES.isdisjoint(name.split("/")))
    return any(_time_of(folder / name) >= began for name in names)


def _time_of(file: Path) -> float:
    """When it was last written or renamed. A deletion shows in the time of the folder that held it."""
    for path in (file, *file.parents):
        try:
            return path.lstat().st_ctime
        except OSError:
            continue
    return 0


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _CACHES]
        yield from (Path(parent, name) for name in names)


def _git(folder: Path, *words: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *words], cwd=folder, capture_output=True, timeout=_GIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)
