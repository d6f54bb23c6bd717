"""Teammate A's node and teammate B's, with their default settings, and the hooks on B's laptop."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_FEDKE = [sys.executable, "-m", "fedke.node"]


def fedke(home: Path, *words: str, folder: Path | None = None, stdin: str = "") -> str:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("FEDKE_", "CLAUDE"))
    }
    environment["FEDKE_HOME"] = str(home)
    done = subprocess.run(
        [*_FEDKE, *words],
        cwd=folder,
        env=environment,
        input=stdin,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return done.stdout


def start(trial: Path) -> None:
    listen = ("start", "--detach", "--json", "--listen", "127.0.0.1:0")
    fedke(trial / "a", *listen)
    ticket = json.loads(fedke(trial / "a", "invite", "--json"))["ticket"]
    fedke(trial / "b", *listen, "--bootstrap", ticket)
    for teammate, work in (("a", "earlier"), ("b", "fedke")):
        (trial / "work" / work).mkdir(parents=True, exist_ok=True)
        fedke(trial / teammate, "init", "default", folder=trial / "work" / work)


def stop(trial: Path) -> None:
    for teammate in "ab":
        fedke(trial / teammate, "stop")


def fire(trial: Path, folder: Path, event: str, **fields: Any) -> dict[str, Any]:
    """Runs the hook as Claude Code does, and returns its `hookSpecificOutput`."""
    session = f"{folder.parent.name}-{folder.stat().st_ino}"
    sent = {
        "hook_event_name": event,
        "session_id": session,
        "cwd": str(folder),
        "transcript_path": "",
        **fields,
    }
    printed = fedke(trial / "b", "hook", folder=folder, stdin=json.dumps(sent))
    return dict(json.loads(printed or "{}").get("hookSpecificOutput", {}))
