"""What `fedke setup` would change. Nothing here writes."""

import os
import sys
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from ..assistants import installer
from ..client import Client
from ..errors import FedkeError, OutdatedNode
from ..home.projects import (
    DEFAULT_NETWORK,
    Binding,
    binding_of,
    bindings,
    main_checkout_of,
    networks,
    unused_name,
)
from ..remote.repository import root_of
from .command import Arguments, program, tell
from .hosts import NEEDS_EXTRA

NodeStep = Literal["found", "join", "resume", "upgrade", "running", "remote"]


class Plan(NamedTuple):
    binding: Binding
    before: Binding | None  # The same folder's.
    node: NodeStep
    ticket: str | None
    listen: list[str] | None
    assistants: list[str]  # Those that are connected afterwards.
    files: dict[str, list[Path]]  # For each of them whose settings change, the files.
    problems: list[str]  # Why others cannot be connected.

    def changes(self) -> Iterator[str]:
        binding, home = self.binding, self.binding.home.folder
        listening = (
            f"Peers connect to it at {', '.join(self.listen)}" if self.listen else "It listens for peers"
        )
        steps = {
            "found": f"Found a private network, and run its node in the background in {home}. {listening}.",
            "join": f"Join the ticket's network, and run its node in the background in {home}. {listening}.",
            "resume": f"Start the node in {home}.",
            "upgrade": f"Restart the node in {home}, which runs another version of fedke.",
        }
        if self.node in steps:
            yield steps[self.node]
        if binding != self.before:
            target = "the team's node" if self.node == "remote" else f"the network {binding.network}"
            moved = self.before and self.before.network != binding.network
            instead = f", in place of {self.before.network}" if self.before and moved else ""
            check = f" `{binding.check}` judges each task." if binding.check else ""
            review = "waits for review" if binding.review else "is published without review"
            yield f"Bind {binding.folder} to {target}{instead}. What is learned there {review}.{check}"
        for host, files in self.files.items():
            yield f"Connect {host}, in {' and '.join(map(str, files))}."


def project_folder() -> Path:
    """The repository that we are in. A folder that is bound already counts, if it lies within that."""
    here = Path.cwd().resolve()
    root, user = root_of(here), Path.home().resolve()
    # A home folder may be a repository of dotfiles, but the folders in it are not that project.
    folder = main_checkout_of(root) if root and not user.is_relative_to(root) else here
    bound = binding_of(here)
    if bound and any(bound.folder.is_relative_to(top) for top in (folder, root or folder)):
        return bound.folder
    if user.is_relative_to(folder):
        raise FedkeError(f"{folder} holds all your projects. Run this in one repository.")
    return folder


def make_plan(folder: Path, arguments: Arguments) -> Plan:
    ticket = " ".join(arguments.ticket) or os.environ.get("FEDKE_BOOTSTRAP") or None
    around = binding_of(folder)  # Its own, or that of a folder above it.
    network = _choose_network(folder, around, ticket, arguments.network)
    kept = around or Binding(folder, network)
    given = {name: value for name in ("check", "review") if (value := getattr(arguments, name)) is not None}
    binding = kept._replace(network=network, **given)
    if binding != around and kept.folder != folder:  # The other projects in that folder stay as they are.
        binding = binding._replace(folder=folder, check=arguments.check or "")
    before = around if around and around.folder == binding.folder else None
    step = _node_step(binding, ticket)
    if arguments.listen and step in ("running", "remote"):
        tell("--listen applies only to a node that setup starts, so it is left out.")
    return Plan(binding, before, step, ticket, arguments.listen, *_assistants(arguments.assistant))


def _choose_network(folder: Path, around: Binding | None, ticket: str | None, named: str | None) -> str:
    """One network serves all of a team's repositories, so a new one is made only for a new team."""
    if ticket and os.environ.get("FEDKE_ACCESS"):
        raise FedkeError("A ticket starts a node here, and FEDKE_ACCESS names a team's. Give only one.")
    known = networks()
    if ticket:
        wanted = _network_of(ticket)
        if named and known.get(named, wanted) != wanted:
            raise FedkeError(f"{named} is another network than the ticket's. Give --network a new name.")
        joined = [name for name in known if known[name] == wanted]
        if around and around.network in joined:
            joined = [around.network]
        empty = [name for name in (around and around.network, DEFAULT_NETWORK) if name and name not in known]
        return named or next(iter(joined + empty), None) or unused_name(folder)
    if named:
        return named
    if around:
        return around.network
    if os.environ.get("FEDKE_ACCESS"):
        return DEFAULT_NETWORK
    in_use = sorted({binding.network for binding in bindings()} & known.keys()) or sorted(known)
    if len(in_use) > 1:
        raise FedkeError(
            f"This machine is in several networks: {', '.join(in_use)}. "
            f"Say which is this repository's, with `{program()} setup --network NAME`."
        )
    return in_use[0] if in_use else DEFAULT_NETWORK


def _network_of(ticket: str) -> str:
    from ...crypto.tickets import InvalidTicket, parse_ticket

    try:
        return parse_ticket(ticket.strip().strip("'\"")).network.hex()
    except InvalidTicket as error:
        raise FedkeError(str(error)) from error


def _node_step(binding: Binding, ticket: str | None) -> NodeStep:
    home = binding.home
    if os.environ.get("FEDKE_ACCESS") and (binding.network == DEFAULT_NETWORK or not home.store.exists()):
        with Client(timeout=20, folder="/") as team:  # Not this folder, whose binding is still the old one.
            team.status()
        return "remote"
    if not home.is_owned():
        return "resume" if binding.network in networks() else "join" if ticket else "found"
    try:
        with Client(home.folder, timeout=20) as client:
            return "running" if client.status()["version"] == version("fedke") else "upgrade"
    except OutdatedNode:
        return "upgrade"


def _assistants(chosen: list[str] | None) -> tuple[list[str], dict[str, list[Path]], list[str]]:
    """One whose settings cannot be edited, as when they hold comments, does not hold up the others."""
    connected, problems = [], []
    files: dict[str, list[Path]] = {}
    for host in dict.fromkeys(chosen or installer.installed()):
        if host == "claude-desktop":  # It has no working folder, so only a person can say which it is for.
            tell(f"For Claude Desktop, run `{program()} connect claude-desktop --install --folder .`.")
        if host in ("claude-desktop", "none"):
            continue
        try:
            changed = [path for path, content in installer.plan(host).items() if content is not None]
        except ImportError:
            problems.append(f"{host} is left out: it {NEEDS_EXTRA.format(sys.executable)}")
        except (FedkeError, OSError) as error:
            problems.append(f"{host} is left out. {error}")
        else:
            connected.append(host)
            files |= {host: changed} if changed else {}
    if files and not find_spec("mcp"):
        tell(f"Hooks work as they are, but the assistants' MCP server {NEEDS_EXTRA.format(sys.executable)}")
    return connected, files, problems
