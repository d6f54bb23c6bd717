"""Commands that keep a node's data safe."""

from pathlib import Path

from ...knowledge.guidance.markdown import markdown
from ..client import Client
from ..errors import FedkeError
from ..home import replacing
from ..projects import home_of
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch
from .printing import table


@command(
    option("--wait", nargs="?", type=float, const=60, default=0, metavar="SECONDS",
           help="fail unless a peer has stored this node's records in this time (default: 60)")
)  # fmt: skip
def sync(arguments: Arguments) -> Result:
    """Reconcile with the connected peers now."""
    answer = Client(arguments.home, timeout=None).sync(arguments.wait)
    return Result(
        answer, [f"This node's records are stored by {counted(answer['stored_by'], 'connected peer')}."]
    )


@command(switch("--rebuild", "rebuild the index even if it looks sound"))
def doctor(arguments: Arguments) -> Result:
    """Check the store, signatures, index, model and connections, and repair what is only a cache."""
    checks = Client(arguments.home, timeout=None).doctor(arguments.rebuild)
    rows = (("ok" if check["ok"] else "FAULT", check["name"], check["detail"]) for check in checks)
    return Result(checks, table(rows), ok=all(check["ok"] for check in checks))


@command(
    option("file", metavar="FILE", help="to write"),
    switch("--markdown", "write the pool's lessons for people and agents to read, and not the records"),
    option("--limit", type=int, metavar="N", help="with --markdown: only the best N"),
    YES,
)
def export(arguments: Arguments) -> Result:
    """Write every signed record to a file, as a backup or to carry by hand."""
    if arguments.limit is not None and not arguments.markdown:
        raise FedkeError("--limit goes with --markdown. An export of records holds them all.")
    if arguments.markdown:
        target = _target(arguments, "a Markdown export", mark=next(iter(markdown([]))).encode())
        units = [unit for unit in Client(arguments.home).list(arguments.limit) if unit["score"] >= 0]
        with replacing(target) as file:
            file.writelines(f"{line}\n".encode() for line in markdown(units))
        return Result({"units": len(units)}, [f"Wrote {counted(len(units), 'lesson')} to {arguments.file}."])
    answer = Client(arguments.home).export(_target(arguments, "an export", mark=b"fedke records"))
    return Result(answer, [f"Wrote {counted(answer['records'], 'record')} to {arguments.file}."])


def _target(arguments: Arguments, kind: str, mark: bytes) -> Path:
    """The file to write. One of the same kind, which has `mark` near its start, is replaced unasked."""
    path = Path(arguments.file)
    if not path.parent.is_dir():
        raise FedkeError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists():
        if not path.is_file():
            raise FedkeError(f"Cannot write {path}: it is a folder or a device. Give a file's name.")
        with path.open("rb") as file:
            start = file.read(256)
        if start and mark not in start and not arguments.yes:
            confirm(f"{path} exists, and is not {kind}. Replace it?")
    return path


@command(option("file", metavar="FILE", help="from export, on a node of the same network"))
def import_(arguments: Arguments) -> Result:
    """Store the records of an export, checked as a peer's would be."""
    answer = Client(arguments.home).import_(arguments.file)
    lines = [f"Read {counted(answer['records'], 'record')}; {answer['new']:,} new."]
    if refused := answer["invalid"] + answer["strangers"]:
        lines.append(f"Refused {refused:,}: damaged, of another network, or by a key that has not joined.")
    return Result(answer, lines, ok=not answer["invalid"])


@command(option("file", metavar="FILE", help="to write; whoever reads it can act as this node"), YES)
def backup(arguments: Arguments) -> Result:
    """Save this node's key, with what it needs to find its network again."""
    from ..custody import write_backup

    home = home_of(arguments.home)
    key = home.key.read_bytes().strip() if home.key.exists() else b""
    write_backup(home, _target(arguments, "a backup of this node", mark=key))
    said = f"Wrote {arguments.file}. Keep it as you would a password."
    return Result(
        {"file": arguments.file},
        [said, f"It holds no lessons: `{program(arguments.home)} export` saves those."],
    )


@command(option("file", metavar="FILE", help="from backup"))
def restore(arguments: Arguments) -> Result:
    """Put a backed-up key into a new home folder."""
    from ..custody import restore_backup

    home = home_of(arguments.home)
    restore_backup(home, Path(arguments.file))
    return Result(
        {"home": str(home.folder)},
        [f"Restored. `{program(arguments.home)} start` fetches the lessons from the peers."],
    )
