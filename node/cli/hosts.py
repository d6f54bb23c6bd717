"""Commands that connect assistants, such as Claude Code, to a node."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import FedkeError
from .command import Arguments, Result, command, option, program, switch, tell

_HOSTS = ("claude-code", "codex", "cursor", "claude-desktop", "json")
_NEEDS_EXTRA = "needs mcp 2 and tomlkit. Install them with `{} -m pip install 'fedke[mcp]'`."


@command(
    option("--folder", help="use the network that this folder is bound to (default: the working folder)"),
    option("--framework", default="", metavar="NAME", help="the assistant, whose standard tools are assumed"),
)
def mcp(arguments: Arguments) -> None:
    """Serve guidance, lessons and feedback to an assistant, by the Model Context Protocol over stdio."""
    from ..assistants.mcp.project import Project

    project = Project(_folder(arguments.folder or "."), arguments.home)
    with _extra("`fedke mcp`"):
        from ..assistants.mcp.server import serve
    serve(project, arguments.framework)


@command()
def hook(arguments: Arguments) -> None:
    """Answer one Claude Code hook event, read from standard input. It acts only in a bound folder."""
    try:
        from ..assistants.hooks import answer

        sys.stdout.write(answer(sys.stdin.buffer.read()))
    except Exception as error:  # Any status but 0 would put an error in front of the user, at every prompt.
        tell(f"fedke ignored this event. {type(error).__name__}: {error}")


@command(
    option("host", choices=_HOSTS, metavar="HOST", help=f"one of {', '.join(_HOSTS)}"),
    switch("--install", "merge it into the assistant's settings"),
    switch("--remove", "take it out of them again"),
    option("--file", metavar="PATH", help="edit this file, such as one project's, in place of the user's"),
    option("--folder", help="always use the network that this folder is bound to"),
)
def connect(arguments: Arguments) -> Result:
    """Print the settings that connect an assistant to fedke, or install them."""
    from importlib.util import find_spec

    from ..assistants.installer.config_file import edited, planned, save
    from ..assistants.installer.hosts import settings_of
    from ..home.paths import Home

    if arguments.install and arguments.remove:
        raise FedkeError("Give --install or --remove, not both.")
    choice = ["--folder", str(_folder(arguments.folder))] if arguments.folder else []
    choice += ["--home", str(Home(arguments.home).folder)] if arguments.home else []
    file = Path(arguments.file).expanduser().absolute() if arguments.file else None
    settings = settings_of(arguments.host, file, choice)
    with _extra("Codex's file"):
        if not (arguments.install or arguments.remove):
            texts = [(str(s.path or ""), edited("", s.add, s.toml)) for s in settings]
            lines = [f"# {path}\n{text}" if len(texts) > 1 else text.rstrip() for path, text in texts]
            return Result({"files": [{"path": path or None, "text": text} for path, text in texts]}, lines)
        # Every file is read before any is written, so that a bad one leaves no half of an installation.
        plans = {
            s.path: planned(s.path, s.add if arguments.install else s.remove, s.toml)
            for s in settings
            if s.path
        }
    if not plans:
        raise FedkeError("Say which file to edit, with --file.")
    for path, content in plans.items():
        if content is not None:
            save(path, content)
    changed = {str(path): content is not None for path, content in plans.items()}
    lines = [f"{'Updated' if did else 'Nothing to change in'} {path}" for path, did in changed.items()]
    if arguments.install:
        lines.append(_next_step(arguments.host, fixed=bool(choice)))
        if not find_spec("mcp"):
            tell(f"The server that it starts {_NEEDS_EXTRA.format(sys.executable)}")
    return Result({"files": [{"path": path, "changed": did} for path, did in changed.items()]}, lines)


def _next_step(host: str, fixed: bool) -> str:
    if fixed:
        return (
            "Restart the assistant. Wherever these settings apply, its tools use the one network you chose."
        )
    if host == "claude-desktop":
        return "Restart it. It has no working folder, so if you bind projects, choose one here with --folder."
    return f"Restart the assistant, and run `{program()} init` in each project that should use fedke."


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
        raise FedkeError(f"{what} {_NEEDS_EXTRA.format(sys.executable)}") from error
