"""The user's own systemd or launchd, as far as `fedke service` needs them."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ..errors import FedkeError
from ..home.paths import Home, default_home

# A service gets none of the shell's environment. Keys and tickets are not copied into its file.
_CARRIED = re.compile(r"FEDKE_(?!ACCESS$|BOOTSTRAP$|COMMAND$)\w+|PATH|HF_HOME|XDG_(?:CACHE|DATA)_HOME")


class Manager(Protocol):
    file: Path

    def definition(self) -> bytes: ...
    def check(self) -> None: ...
    def enable(self) -> None: ...
    def disable(self) -> None: ...
    def start(self) -> None: ...
    def is_running(self) -> bool: ...
    def log_advice(self) -> str: ...
    def notes(self) -> Iterator[str]: ...


def manager_for(home: Home) -> Manager:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


class Systemd:
    def __init__(self, home: Home) -> None:
        self._home, self._unit = home, f"{_name(home)}.service"
        settings = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        self.file = Path(settings, "systemd/user", self._unit)

    def definition(self) -> bytes:
        program, *words = _command(self._home)
        # `$` names a variable in an argument, but not in the program's own path.
        command = [program, *(word.replace("$", "$$") for word in words)]
        lines = [
            "# Written by `fedke service install`, which replaces it. Use `systemctl --user edit`.",
            *("[Unit]", "Description=fedke node", "", "[Service]"),
            f"ExecStart={' '.join(map(_quoted, command))}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in _environment().items()),
            *("Restart=on-failure", "RestartSec=5", "", "[Install]", "WantedBy=default.target", ""),
        ]
        return os.fsencode("\n".join(lines))

    def check(self) -> None:
        try:
            _run("systemctl", "--user", "daemon-reload")
        except FedkeError as error:
            advice = "Without systemd, have your own supervisor run `fedke start`."
            raise FedkeError(f"{error} Nothing was changed. {advice}") from error

    def enable(self) -> None:
        _run("systemctl", "--user", "enable", self._unit)  # It reads the file anew, too.

    def disable(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self._unit)

    def start(self) -> None:
        _run("systemctl", "--user", "restart", self._unit)

    def is_running(self) -> bool:
        return _run("systemctl", "--user", "show", "--property=SubState", "--value", self._unit) == "running"

    def log_advice(self) -> str:
        return f"`journalctl --user -u {self._unit}` says why."

    def notes(self) -> Iterator[str]:
        yield "On a server, `loginctl enable-linger` keeps it running while you are logged out."


class Launchd:
    def __init__(self, home: Home) -> None:
        self._home, self._domain = home, f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{_name(home)}"
        self.file = Path.home() / "Library/LaunchAgents" / f"{_name(home)}.plist"

    def definition(self) -> bytes:
        import plistlib

        return plistlib.dumps(
            {
                "Label": _name(self._home),
                "ProgramArguments": _command(self._home),
                "EnvironmentVariables": _environment(),
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},  # So that `fedke stop` stops it.
                "StandardErrorPath": str(self._home.crash_log),
            }
        )

    def check(self) -> None:
        _run("launchctl", "print", self._domain)

    def enable(self) -> None:
        self.disable()  # An earlier definition stays loaded otherwise.
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def disable(self) -> None:
        with suppress(FedkeError):  # It was not loaded.
            _run("launchctl", "bootout", self._target)

    def start(self) -> None:
        _run("launchctl", "kickstart", self._target)

    def is_running(self) -> bool:
        return "pid = " in _run("launchctl", "print", self._target)

    def log_advice(self) -> str:
        return f"{self._home.crash_log} says why."

    def notes(self) -> Iterator[str]:
        yield "It runs while you are logged in."


def _name(home: Home) -> str:
    """Each home has a service of its own, and two homes' folders may have one name."""
    if home.folder == default_home():
        return "fedke"
    readable = re.sub(r"[^a-z0-9]+", "-", home.folder.name.lower()).strip("-")[:40]
    return f"fedke-{readable}-{zlib.crc32(os.fsencode(home.folder)):08x}"


def _command(home: Home) -> list[str]:
    return [sys.executable, "-P", "-m", "fedke.node", "start", "--home", str(home.folder)]


def _environment() -> dict[str, str]:
    carried = {name: value for name, value in sorted(os.environ.items()) if _CARRIED.fullmatch(name)}
    return carried | {"FEDKE_HOME": str(Home().folder)}


def _quoted(word: str) -> str:
    """By systemd.syntax(7). `%` would begin a specifier."""
    escaped = re.sub(r"[\x00-\x1f\\\"]", lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _run(*command: str) -> str:
    import subprocess

    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FedkeError(f"Cannot run {command[0]}: {error}.") from error
    if done.returncode:
        raise FedkeError(f"`{' '.join(command)}` failed: {done.stderr.strip().rstrip('.')}.")
    return done.stdout.strip()
