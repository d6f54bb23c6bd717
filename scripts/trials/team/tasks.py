"""The repositories and their tasks, which a model wrote without having seen fedke.

Each file in tasks/ has a `remote`, its `files`, perhaps further standing `rules`, and tasks. A task has
teammate B's `request` and a hidden `check`. Where a lesson applies, it also has that `lesson` in a sentence,
and the `earlier` conversation in which teammate A's agent was corrected or met the trap.
"""

import os
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SECONDS = 60


@dataclass(frozen=True)
class Repository:
    remote: str
    files: dict[str, str]
    rules: list[str]

    def check_out(self, folder: Path) -> Path:
        for path, text in self.files.items():
            write(folder / path, text)
        author = "-c user.name=Dev -c user.email=dev@example.org"
        commit = f"git add -A && git {author} commit -qm 'Start {self.remote}'"
        run(f"git init -q --template= && git remote add origin https://{self.remote} && {commit}", folder)
        return folder


@dataclass(frozen=True)
class Task:
    repository: Repository
    id: str
    area: str
    request: str
    check: str
    lesson: str
    earlier: list[dict[str, str]]


def tasks_in(folder: Path) -> dict[str, Task]:
    tasks = {}
    for file in sorted(folder.glob("*.toml")):
        given: dict[str, Any] = tomllib.loads(file.read_text("utf-8"))
        repository = Repository(given["remote"], given["files"], given.get("rules", []))
        for task in given["task"]:
            fields = (task[name] for name in ("id", "area", "request", "check"))
            tasks[task["id"]] = Task(repository, *fields, task.get("lesson", ""), task.get("earlier", []))
    return tasks


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    if text.startswith("#!"):
        file.chmod(0o755)


def run(command: str | list[str], folder: Path) -> tuple[int, str]:
    """With an environment of its own, so that nothing an agent runs finds a key or a node."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    try:
        done = subprocess.run(
            ["bash", "-c", command] if isinstance(command, str) else command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return 124, "Timed out."
    return done.returncode, done.stdout.decode(errors="replace")
