"""What `fedke setup` has changed on this machine, and `--undo`, which takes back that and no more."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..assistants import installer
from ..client import Client
from ..errors import FedkeError, NodeNotRunning
from ..home.paths import Home, write_json
from ..home.projects import Binding, bindings, named_home, save_binding
from .command import Arguments, Result, confirm, program, tell

Step = tuple[str, Callable[[], None]]


class Journal:
    """Only the first change of each thing is noted, so that an undo goes back to before any setup."""

    def __init__(self) -> None:
        self._file = Home().folder / "setup.json"
        try:
            stored = json.loads(self._file.read_bytes()) if self._file.exists() else {}
            # For each folder, the network, check and review that it had; or None, if it was not bound.
            self.folders: dict[str, tuple[str, str, bool] | None] = dict(stored.get("folders", {}))
            self.assistants: dict[str, list[str]] = dict(stored.get("assistants", {}))  # With new files.
            self.nodes: list[str] = list(stored.get("nodes", []))  # The networks whose nodes it started.
        except (ValueError, TypeError, AttributeError) as error:
            raise FedkeError(f"{self._file} is damaged. Delete it: only --undo needs it.") from error

    def note_binding(self, folder: Path, before: Binding | None) -> None:
        self.folders.setdefault(str(folder), before[1:] if before else None)
        self.save()

    def note_assistant(self, host: str, created: list[Path]) -> None:
        self.assistants.setdefault(host, list(map(str, created)))
        self.save()

    def note_node(self, network: str) -> None:
        self.nodes = sorted({*self.nodes, network})
        self.save()

    def save(self) -> None:
        self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_json(self._file, {"folders": self.folders, "assistants": self.assistants, "nodes": self.nodes})


def undo(folder: Path, arguments: Arguments) -> Result:
    journal = Journal()
    steps = list(_steps(folder, journal))
    changes = [description for description, _ in steps]
    if arguments.dry_run or not steps:
        return Result({"changes": changes}, changes or [f"Setup has changed nothing for {folder}."])
    for line in ("Undoing will:", *(f"  - {change}" for change in changes)):
        tell(line)
    if not arguments.yes:
        confirm("Go ahead?")
    for _, act in steps:
        act()
        journal.save()
    fedke = program(arguments.home)
    kept = "The lessons and this machine's membership are kept, so setting up again needs no ticket."
    return Result({"changes": changes}, [f"Undone. {kept} See `{fedke} retract` and `{fedke} leave`."])


def _steps(folder: Path, journal: Journal) -> Iterator[Step]:
    """Assistants and nodes are shared, so each goes only with the last folder that uses it."""
    remaining = bindings()
    if str(folder) in journal.folders:
        fields = journal.folders[str(folder)]
        before = Binding(folder, *fields) if fields else None
        remaining = [each for each in remaining if each.folder != folder] + ([before] if before else [])
        said = f"Bind {folder} to {before.network} as it was before." if before else f"Unbind {folder}."
        yield said, partial(_restore, journal, folder, before)
    if not any(str(each.folder) in journal.folders and each.folder != folder for each in remaining):
        for host in journal.assistants:
            installer.plan(host, remove=True)  # A file that cannot be edited is found before any change.
            yield f"Disconnect {host}.", partial(_disconnect, journal, host)
    for network in journal.nodes:
        home = named_home(network)
        is_wanted = home.service.exists() or any(each.network == network for each in remaining)
        if home.is_owned() and not is_wanted:
            yield f"Stop the node in {home.folder}.", partial(_stop, journal, network)


def _restore(journal: Journal, folder: Path, before: Binding | None) -> None:
    save_binding(folder, before)
    del journal.folders[str(folder)]


def _disconnect(journal: Journal, host: str) -> None:
    installer.apply(installer.plan(host, remove=True))
    Home().standby.unlink(missing_ok=True)
    for file in map(Path, journal.assistants.pop(host)):
        if file.is_file() and b"".join(file.read_bytes().split()) == b"{}":
            file.unlink()


def _stop(journal: Journal, network: str) -> None:
    with suppress(NodeNotRunning):
        Client(named_home(network).folder).stop()
    journal.nodes.remove(network)
