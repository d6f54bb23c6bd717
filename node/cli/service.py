"""Commands that keep a node running: as a service of the system, and across an upgrade."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..client import Client
from ..errors import FedkeError, NodeNotRunning
from ..home.paths import Home
from ..home.projects import home_of
from ..remote.inbox import Inbox
from .command import Arguments, Result, command, option, program, tell
from .service_managers import Manager, manager_for

_START_SECONDS = 120  # It may have to rebuild its index, or to compile the model.


@command(
    option(
        "action",
        choices=["install", "uninstall", "show"],
        metavar="ACTION",
        help="install; uninstall, which stops the node; or show, which only prints the file",
    )
)
def service(arguments: Arguments) -> Result:
    """Have systemd or launchd run the node. It then starts at login, and again after a crash."""
    home, fedke = home_of(arguments.home), program(arguments.home)
    manager = manager_for(home)
    answer = {"file": str(manager.file), "installed": arguments.action == "install"}
    if arguments.action == "show":
        text = manager.definition().decode()
        return Result(answer | {"installed": manager.file.exists(), "text": text}, text.splitlines())
    if arguments.action == "uninstall":
        if not (manager.file.exists() or home.service.exists()):
            return Result(answer, [f"No service is installed for {home.folder}."])
        _uninstall(home, manager)
        return Result(answer, [f"Removed {manager.file}. `{fedke} start --detach` starts the node by hand."])
    # Otherwise the service would found a network, and print its ticket into the system's log.
    if not home.network.exists():
        raise FedkeError(f"{home.folder} is in no network yet. Run `{fedke} setup` or `{fedke} start` first.")
    _install(home, manager)
    return Result(answer, [f"Installed {manager.file}, and the node answers.", *manager.notes()])


def _install(home: Home, manager: Manager) -> None:
    manager.check()  # Before a working node is stopped.
    definition = manager.definition()
    manager.file.parent.mkdir(parents=True, exist_ok=True)
    if manager.file.exists() and not home.service.exists() and manager.file.read_bytes() != definition:
        tell(f"The file that was there is kept as {manager.file.rename(f'{manager.file}.before')}.")
    manager.file.write_bytes(definition)
    home.service.touch()
    was_running = _stop(home)
    try:
        manager.enable()
        bring_up(home)
    except FedkeError:
        with suppress(FedkeError):
            _uninstall(home, manager)
        if was_running:
            bring_up(home)
        raise


def _uninstall(home: Home, manager: Manager) -> None:
    try:
        if manager.file.exists():
            manager.disable()
    finally:
        manager.file.unlink(missing_ok=True)
        home.service.unlink(missing_ok=True)


@command()
def restart(arguments: Arguments) -> Result:
    """Stop the node if it runs, and start it with this fedke, as after an upgrade."""
    home = home_of(arguments.home)
    if not home.network.exists():
        raise FedkeError(f"{home.folder} is in no network yet. Run `{program(arguments.home)} setup` first.")
    start_afresh(home)
    with Client(home.folder) as client:
        state = client.status()
    return Result(state, [f"Node {state['id']} runs fedke {state['version']}.", *state["warnings"]])


def start_afresh(home: Home, flags: Mapping[str, Any] | None = None) -> None:
    _stop(home)
    Home().standby.unlink(missing_ok=True)
    Inbox(home.inbox).retry()  # An older node sets aside the runs that a newer client hands over.
    bring_up(home, flags=flags)


def bring_up(home: Home, ticket: str | None = None, flags: Mapping[str, Any] | None = None) -> None:
    """Starts a node that is down, through its service if it has one. Returns once it answers."""
    if ticket or flags or not home.service.exists():
        from ..daemon.detach import start_detached

        start_detached(home, {"bootstrap": ticket, "open": False, "flags": flags or {}}, tell)
        return
    manager = manager_for(home)
    manager.start()
    deadline = time.monotonic() + _START_SECONDS
    while not (home.api.exists() and home.is_owned()):
        if time.monotonic() > deadline or not manager.is_running():
            raise FedkeError(f"The service's node did not come up. {manager.log_advice()}")
        time.sleep(0.25)


def _stop(home: Home) -> bool:
    """Whether it was running."""
    try:
        Client(home.folder).stop()
    except NodeNotRunning:
        if home.is_owned():  # It is starting or stopping.
            raise
        return False
    return True
