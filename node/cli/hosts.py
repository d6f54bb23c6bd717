"""Commands that connect assistants, such as Claude Code, to a node."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..assistants.hosts import NAMES, host_named
from ..errors import FedkeError
from .command import Arguments, Result, command, option, program, switch, tell

_HOSTS = (*NAMES, "cursor", "claude-desktop", "json")
NEEDS_EXTRA = "needs mcp 2 and tomlkit. Install them with `{} -m pip install 'fedke[mcp]'`."


@command(
    option("--folder", help="use the network that this folder is bound to (default: the working folder)"),
    option("--framework", default="", metavar="NAME", help="the assistant, whose standard tools are assumed"),
    switch("--foresight", "offer `predict` and `observe` (default: if the node has an environment)"),
)
def mcp(arguments: Arguments) -> None:
    """Serve guidance, lessons and feedback to an assistant, by the Model Context Protocol over stdio."""
    from ..assistants.mcp.project import Project

    project = Project(_folder(arguments.folder or "."), arguments.home)
    with _extra("`fedke mcp`"):
        from ..assistants.mcp.server import serve
    serve(project, arguments.framework, arguments.foresight)


@command(option("--host", default="claude-code", help="the assistant that sends it (default: claude-code)"))
def hook(arguments: Arguments) -> None:
    """Answer one hook event of an assistant, read from standard input. It acts only in a bound folder."""
    from ..assistants.hooks import run

    run(arguments.host)


@command(
    option("host", choices=_HOSTS, metavar="HOST", help=f"one of {', '.join(_HOSTS)}"),
    switch("--install", "merge it into the assistant's settings"),
    switch("--remove", "take it out of them again"),
    option("--file", metavar="PATH", help="edit this file, such as one project's, in place of the user's"),
    option("--folder", help="always use the network that this folder is bound to"),
    option(
        "--tool-hooks",
        choices=("process", "mcp"),
        help="what answers Claude Code around tool calls; mcp is quicker, but fails while that server is off",
    ),
)
def connect(arguments: Arguments) -> Result:
    """Print the settings that connect an assistant to fedke, or install them."""
    from importlib.util import find_spec

    from ..assistants.installer import apply, plan
    from ..assistants.installer.hosts import settings_of
    from ..home.paths import Home

    if arguments.install and arguments.remove:
        raise FedkeError("Give --install or --remove, not both.")
    if arguments.tool_hooks == "mcp" and arguments.install and not find_spec("mcp"):
        raise FedkeError(f"`--tool-hooks mcp` {NEEDS_EXTRA.format(sys.executable)}")
    choice = ["--folder", str(_folder(arguments.folder))] if arguments.folder else []
    choice += ["--home", str(Home(arguments.home).folder)] if arguments.home else []
    file = Path(arguments.file).expanduser().absolute() if arguments.file else None
    with _extra("Codex's file"):
        if not (arguments.install or arguments.remove):
            settings = settings_of(arguments.host, file, choice, arguments.tool_hooks)
            texts = [(str(s.path or ""), s.add("")) for s in settings]
            lines = [f"# {path}\n{text}" if len(texts) > 1 else text.rstrip() for path, text in texts]
            return Result({"files": [{"path": path or None, "text": text} for path, text in texts]}, lines)
        plans = plan(arguments.host, arguments.remove, file, choice, arguments.tool_hooks)
    apply(plans)
    changed = {str(path): content is not None for path, content in plans.items()}
    lines = [f"{'Updated' if did else 'Nothing to change in'} {path}" for path, did in changed.items()]
    if arguments.install:
        lines += [_next_step(arguments.host, fixed=bool(choice)), *notes_on(arguments.host)]
        if not find_spec("mcp"):
            tell(f"The server that it starts {NEEDS_EXTRA.format(sys.executable)}")
    return Result({"files": [{"path": path, "changed": did} for path, did in changed.items()]}, lines)


def notes_on(*hosts: str) -> Iterator[str]:
    """What a person should know once these are connected."""
    if "codex" in hosts:
        yield "Codex runs new hooks only once you have trusted them: open /hooks in it."
    hooked = [host_named(name) for name in hosts if name in NAMES]
    if programs := " or ".join(f"`{host.program}`" for host in hooked if host.writer):
        yield (
            f"After a task that taught something, {programs} runs in the background to "
            f"write the lesson. That spends your tokens, up to the daily budget that `{program()} status` "
            "shows. `own_model = false` in the node's config.toml turns it off from its next start."
        )


def _next_step(host: str, fixed: bool) -> str:
    if fixed:
        return (
            "Restart the assistant. Wherever these settings apply, its tools use the one network you chose."
        )
    if host == "claude-desktop":
        return "Restart it. It has no working folder, so if you bind projects, choose one here with --folder."
    return f"Restart the assistant, and run `{program()} setup` in each project that should use fedke."


def _folder(typed: str) -> Path:
    folder = Path(typed).expanduser().absolute()
    if not folder.is_dir():
        raise FedkeError(f"{folder} is not a folder. Give --folder the project's folder.")
    return folder


@contextmanager
def _extra(what: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise FedkeError(f"{what} {NEEDS_EXTRA.format(sys.executable)}") from error
