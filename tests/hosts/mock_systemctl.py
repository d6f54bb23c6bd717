"""Stands in for `systemctl --user`, which a container lacks. It runs the unit's own command and variables."""

import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

verb, name = sys.argv[2], sys.argv[-1]
units = Path.home() / ".config/systemd/user"
pid_file = Path.home() / "unit.pid"


def is_running():
    with suppress(FileNotFoundError):
        return bool(Path("/proc", pid_file.read_text(), "cmdline").read_bytes())
    return False


def values(key):
    lines = (units / name).read_text().replace("%%", "%").splitlines()
    return [word for line in lines if line.startswith(key) for word in shlex.split(line.removeprefix(key))]


if verb == os.environ.get("REFUSE"):
    sys.exit("Failed to connect to bus")
if verb in ("restart", "disable") and is_running():
    os.kill(int(pid_file.read_text()), signal.SIGTERM)
    while is_running():
        time.sleep(0.05)
if verb == "restart":
    env = {"HOME": str(Path.home()), **dict(pair.split("=", 1) for pair in values("Environment="))}
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(values("ExecStart="), env=env, stdin=quiet, stdout=quiet, stderr=quiet)
    pid_file.write_text(str(child.pid))
if verb == "show":
    print("running" if is_running() else "dead")
