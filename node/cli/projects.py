"""Commands that connect projects and other machines' clients to a node."""

import argparse
from pathlib import Path

from ..client import Client
from ..errors import FedkeError
from ..home.projects import DEFAULT_NETWORK, Binding, bindings, named_home, save_binding, unused_name
from .command import Arguments, Result, command, option, program, switch
from .printing import table


@command(
    option(
        "network",
        nargs="?",
        metavar="NAME",
        help=f"the network (default: the folder's name; `{DEFAULT_NETWORK}` is your main one)",
    ),
    option("--check", metavar="COMMAND", help="a command whose success here means that a task succeeded"),
    option(
        "--review",
        action=argparse.BooleanOptionalAction,
        help="hold what assistants learn here (default: on)",
    ),
    switch("--remove", "unbind this folder"),
    switch("--list", "list every bound folder"),
)
def init(arguments: Arguments) -> Result:
    """Bind this folder to a named network, so that its lessons never mix with another project's."""
    folder, known = Path.cwd().resolve(), bindings()
    before = next((binding for binding in known if binding.folder == folder), None)
    if arguments.list:
        views = [_view(binding) for binding in known]
        return Result(
            views,
            table((view["network"], view["folder"]) for view in views) if views else ["No folder is bound."],
        )
    if arguments.remove:
        if before is None:
            raise FedkeError(f"{folder} is not bound. `{program()} init --list` shows the folders that are.")
        save_binding(folder, None)
        return Result(_view(before), [f"{folder} is no longer bound to {before.network}."])
    name = arguments.network or (before.network if before else unused_name(folder))
    home = named_home(name)
    changes = {
        field: value for field in ("check", "review") if (value := getattr(arguments, field)) is not None
    }
    binding = (before or Binding(folder, name))._replace(network=name, **changes)
    save_binding(folder, binding)
    lines = [f"{folder} is bound to the network {name}, whose home is {home.folder}."]
    if not home.is_owned():
        lines.append(
            f"Next, in this folder: `{program()} start --detach`, with --bootstrap TICKET to join a team."
        )
    return Result(_view(binding), lines)


def _view(binding: Binding) -> dict[str, object]:
    return {**binding._asdict(), "folder": str(binding.folder), "home": str(binding.home.folder)}


@command(
    option(
        "name", nargs="?", default="", metavar="NAME", help="who will hold the key; without it, list them"
    ),
    option("--host", default="", help="the name or address at which the holder reaches this machine"),
    switch("--remove", "withdraw the key"),
)
def access(arguments: Arguments) -> Result:
    """Issue a key with which a client on another machine, such as a CI job, uses this node."""
    answer = Client(arguments.home).access(arguments.name, arguments.host, arguments.remove)
    if "key" in answer:
        return Result(
            answer,
            ["On the other machine, keep this as a secret:\n", f"  export FEDKE_ACCESS={answer['key']}"],
        )
    return Result(answer, answer["names"] or ["No access keys."])
