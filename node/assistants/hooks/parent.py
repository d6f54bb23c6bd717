"""Finds the program of the very assistant that ran this hook."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from ..hosts.table import Program

_SHELLS = ("sh", "dash", "bash", "zsh", "fish", "ash", "ksh", "busybox")
_INTERPRETERS = ("node", "nodejs", "bun")


class _Process(NamedTuple):
    parent: int
    executable: Path
    words: list[str]


def program_that_ran_us(name: str) -> Program | None:
    """None if our parent is some other program.

    Only the shell that the host put between us is passed over. Neither the PATH nor a further ancestor will
    do: a test that Claude Code runs would find that Claude Code, and spend its user's tokens.
    """
    try:
        process = _process(os.getppid())
        if process.executable.name in _SHELLS:
            process = _process(process.parent)
        command, names = [process.executable], [process.executable.name, Path(process.words[0]).name]
        if process.executable.name in _INTERPRETERS:
            script = Path(next(word for word in process.words[1:] if not word.startswith("-")))
            command, names = [process.executable, script], [script.name, script.parent.name]
    except (OSError, ValueError, IndexError, StopIteration):
        return None
    # Claude Code's own installer names each executable by its version: claude/versions/2.1.359.
    if process.executable.parent.name == "versions":
        names.append(process.executable.parent.parent.name)
    is_host = any(found.partition(".")[0] in (name, f"{name}-code") for found in names)
    if not (is_host and all(path.is_absolute() and path.is_file() for path in command)):
        return None
    return Program(list(map(str, command)), process.words[1:])


def _process(pid: int) -> _Process:
    if sys.platform == "darwin":
        import ctypes
        import subprocess

        listed = subprocess.run(["/bin/ps", "-o", "ppid=,args=", "-p", str(pid)], capture_output=True)
        parent, *words = os.fsdecode(listed.stdout).split()
        path = ctypes.create_string_buffer(4096)
        ctypes.CDLL(None).proc_pidpath(pid, path, len(path))
        return _Process(int(parent), Path(os.fsdecode(path.value)), words)
    folder = Path("/proc", str(pid))
    parent = (folder / "stat").read_text(errors="replace").rpartition(")")[2].split()[1]
    words = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")
    return _Process(int(parent), (folder / "exe").readlink(), words)
