"""Commands that keep a node's data safe."""

from pathlib import Path

from ...knowledge.guidance.markdown import markdown
from ..client import Client
from ..errors import FedkeError, NodeNotRunning
from ..home.paths import replacing
from ..home.projects import home_of
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch
from .printing import table


@command(
    option("--wait", nargs="?", type=float, const=60, metavar="SECONDS",
           help="fail unless another seat has stored this node's records in this time (default: 60)")
)  # fmt: skip
def sync(arguments: Arguments) -> Result:
    """Reconcile with the connected peers now."""
    answer = Client(arguments.home, timeout=None).sync(arguments.wait)
    return Result(
        answer, [f"This node's records are stored by {counted(answer['stored_by'], 'connected peer')}."]
    )


@command(
    switch("--rebuild", "rebuild the index even if it looks sound"),
    switch("--salvage", "on a stopped node: replace a damaged store with all that can be read from it"),
)
def doctor(arguments: Arguments) -> Result:
    """Check the store, signatures, index, model and connections, and repair what is only a cache."""
    client = Client(arguments.home, timeout=None)
    if arguments.salvage:
        from ..home.repair import salvage_store

        checks = salvage_store(client.home)
    else:
        try:
            checks = client.doctor(arguments.rebuild)
        except NodeNotRunning:
            if not (client.home.store.exists() or client.home.network.exists()):
                raise
            from ..home.repair import check_stopped

            checks = check_stopped(client.home, arguments.rebuild)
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
        target = _target(arguments, "a Markdown export", next(iter(markdown([]))).encode())
        served = Client(arguments.home).list(arguments.limit, served=True)
        units = [unit for unit in served if unit["score"] >= 0]
        with replacing(target) as file:
            file.writelines(f"{line}\n".encode() for line in markdown(units))
        return Result({"units": len(units)}, [f"Wrote {counted(len(units), 'lesson')} to {arguments.file}."])
    client = Client(arguments.home)
    founding = client.call("records")["records"][0].encode()
    answer = client.export(_target(arguments, "an export of this network", founding[:200]))
    return Result(answer, [f"Wrote {counted(answer['records'], 'record')} to {arguments.file}."])


def _target(arguments: Arguments, kind: str, *marks: bytes) -> Path:
    """The file to write. One of the same kind, which has the `marks` near its start, is replaced unasked."""
    path = Path(arguments.file)
    if not path.parent.is_dir():
        raise FedkeError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists():
        if not path.is_file():
            raise FedkeError(f"Cannot write {path}: it is a folder or a device. Give a file's name.")
        with path.open("rb") as file:
            start = file.read(256)
        if start and not all(mark in start for mark in marks) and not arguments.yes:
            confirm(f"{path} exists, and is not {kind}. Replace it?")
    return path


@command(option("file", metavar="FILE", help="from export, on a node of the same network"))
def import_(arguments: Arguments) -> Result:
    """Store the records of an export, checked as a peer's would be."""
    answer = Client(arguments.home).import_(arguments.file)
    lines = [f"Read {counted(answer['records'], 'record')}; {answer['new']:,} new."]
    if refused := answer["invalid"] + answer["strangers"]:
        lines.append(f"Refused {refused:,}: damaged, of another network, or by a key that has not joined.")
    if answer["cut_short"]:
        lines.append("The file ends early, so it lacks some of the records that were exported.")
    return Result(answer, lines, ok=not (answer["invalid"] or answer["cut_short"]))


@command(option("file", metavar="FILE", help="to write; whoever reads it can act as this node"), YES)
def backup(arguments: Arguments) -> Result:
    """Save this node's key, its safeguards, and what it needs to find its network again."""
    from ..home.backup import write_backup

    home = home_of(arguments.home)
    marks = (file.read_bytes().strip() for file in (home.key, home.network) if file.exists())
    write_backup(home, _target(arguments, "a backup of this node in this network", *marks))
    said = f"Wrote {arguments.file}. Keep it as you would a password."
    return Result(
        {"file": arguments.file},
        [said, f"It holds no lessons: `{program(arguments.home)} export` saves those."],
    )


@command(option("file", metavar="FILE", help="from backup"))
def restore(arguments: Arguments) -> Result:
    """Put a backed-up key into a new home folder."""
    from ..home.backup import restore_backup

    home = home_of(arguments.home)
    start = f"{program(arguments.home)} start"
    if restore_backup(home, Path(arguments.file)):
        advice = f"`{start}` fetches the lessons from the peers."
    else:
        advice = f"It knows no peer. If there are any, run `{start} --bootstrap ADDRESS`, with one's address."
    return Result({"home": str(home.folder)}, [f"Restored. {advice}"])
