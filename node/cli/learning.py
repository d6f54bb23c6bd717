"""Commands that learn from runs."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...knowledge.formats import to_json
from ..client import Client
from ..errors import FedkeError
from ..home.projects import binding_of, run_check
from .command import (
    BASELINE,
    YES,
    Arguments,
    Result,
    command,
    confirm,
    counted,
    emit,
    option,
    program,
    switch,
    tell,
)
from .printing import Json, added, fates, lesson, one_line, short
from .reading import Reading

_MOST_LISTED = 20  # With more runs than this, those that teach nothing are not listed.


@command(
    option("paths", nargs="+", metavar="PATH", help="a log, a folder of logs, or - for standard input"),
    option("--outcome", choices=["success", "failure"], help="the verdict on every run, if you know it"),
    option(
        "--check",
        nargs="?",
        const="",
        metavar="COMMAND",
        help="take the verdict from this command (default: init's)",
    ),
    option("--receipt", action="append", default=[], help="of guidance that the run used, to report on it"),
    switch("--dry-run", "show what the built-in distiller would publish; needs no node"),
    switch("--watch", "go on, and learn each task as the files grow"),
    option(
        "--quiet-for",
        type=float,
        default=120,
        metavar="SECONDS",
        help="with --watch: when a file counts as finished (default: 120)",
    ),
    YES,
)
def learn(arguments: Arguments) -> Result | None:
    """Distil agents' logs into lessons, and publish those. The logs stay on this machine."""
    client = Client(arguments.home)
    model = None if arguments.dry_run else client.status()["llm"]["model"]  # Fails early if the node is down.
    asks = not arguments.yes and any(Path(path).is_dir() for path in arguments.paths)
    if "-" in arguments.paths and (asks or arguments.watch):
        raise FedkeError("Standard input can be read only once. Give it alone, without --watch.")
    if arguments.watch and (arguments.dry_run or arguments.check is not None):
        raise FedkeError("--watch goes with neither --dry-run nor --check.")
    reading = Reading(client.local_home, arguments.outcome or _checked(arguments.check))
    runs: list[Any] = []
    if arguments.dry_run or (asks and client.local_home):
        from ..home.scrubbing import Scrubber
        from ..service.learn.reports import preview

        scrub = Scrubber(client.home)
        runs = [preview(run, scrub) for run in reading.runs(arguments.paths)]
    elif asks:  # A client-only install cannot distil, so the team's node makes the preview.
        runs = client.learn(reading.runs(arguments.paths), dry_run=True)["trajectories"]
    if not arguments.dry_run:
        if asks:
            _ask(runs, model, arguments.watch)
        if arguments.watch:
            _watch(client, reading, arguments)
            return None
        learned = client.learn(reading.runs(arguments.paths), receipts=arguments.receipt)
        runs = learned["trajectories"]
        for receipt in learned["unknown_receipts"]:
            tell(f"This node has no receipt {receipt[:40]!r}, so no feedback was sent on it.")
    if not runs:
        sys.exit(1)  # Each file's fault has been named.
    lines = [*_runs(runs), _summary(runs, arguments.dry_run)]
    return Result({"trajectories": runs, "errors": reading.errors}, lines, ok=not reading.failed)


def _checked(check: str | None) -> Any:
    if check is None:
        return None
    binding = binding_of()
    if not check and not (binding and binding.check):
        raise FedkeError(f"Give --check a command, or set one with `{program()} init --check COMMAND`.")
    outcome = run_check(check, ".") if check or not binding else run_check(binding.check, binding.folder)
    if outcome == "unknown":
        raise FedkeError("The check could not run, or did not end. Nothing was learned.")
    return outcome


def _ask(runs: list[Json], model: str | None, watch: bool) -> None:
    later = ", and what later runs teach" if watch else ""
    if model:
        confirm(f"Send {counted(len(runs), 'run')}, redacted, to {model}, and publish what it learns{later}?")
    elif (count := sum(len(run["units"]) for run in runs)) or watch:
        confirm(f"Publish {counted(count, 'lesson')}{later}?", _runs(runs))


def _watch(client: Client, reading: Reading, arguments: Arguments) -> None:
    if missing := [path for path in arguments.paths if not Path(path).exists()]:
        raise FedkeError(f"{missing[0]} does not exist, so it cannot be watched.")
    tell("Watching. Ctrl-C ends it.")
    for run in reading.watch(arguments.paths, arguments.quiet_for):
        try:
            answer = client.learn(iter([run]))
        except FedkeError as error:
            client.hand_over(to_json(run))
            tell(f"{error} The run waits for the node.")
        else:
            emit(Result(answer, _runs(answer["trajectories"])), arguments.json)


def _runs(runs: list[Json]) -> Iterator[str]:
    for run in runs:
        if run["units"] or len(runs) <= _MOST_LISTED:
            actions = counted(run["actions"], "action")
            yield one_line(run["task"]) or "(no task)"
            yield f"  {run['format']}, {actions}, outcome {run['outcome']}, run {one_line(run['run_id'])}"
            for unit in run["units"]:
                yield from lesson(unit, indent="  ")
            if not run["units"]:
                yield "  Queued for the language model." if run["queued"] else "  Nothing new to learn."
            yield ""


def _summary(runs: list[Json], dry_run: bool) -> str:
    if queued := sum(run["queued"] for run in runs):
        return f"Queued {counted(queued, 'run')} for the language model. See `{program()} status`."
    states = Counter(unit["state"] for run in runs for unit in run["units"])
    done = f"would publish {counted(states['preview'], 'lesson')}" if dry_run else fates(states)
    unjudged = any(run["outcome"] == "unknown" and run["actions"] for run in runs)
    hint = "\nA workflow is learned only from a run that succeeded: if you know so, add --outcome success."
    return f"Read {counted(len(runs), 'run')}; {done}.{hint if unjudged else ''}"


@command(
    option("run", metavar="RUN", help="the id that learn printed"),
    option("--outcome", required=True, help="success, failure, or a grade from 0 to 1"),
    BASELINE,
)
def report(arguments: Arguments) -> Result:
    """Give the verdict on a run that was learned without one."""
    client = Client(arguments.home)
    answer = client.call(
        "report", run_id=arguments.run, outcome=arguments.outcome, baseline=arguments.baseline
    )
    if any(answer.values()):
        return added(answer)
    undo = f"`{program(arguments.home)} retract --run` takes back what the run has taught so far."
    return Result(answer, [f"Noted. It adds no lesson, and a receipt keeps its first verdict. {undo}"])


@command()
def retry(arguments: Arguments) -> Result:
    """Try again the runs that could not be learned. With no language model, the built-in distiller does."""
    answer = Client(arguments.home).retry()
    return Result(answer, [f"Trying {counted(answer['runs'], 'run')} again."])


@command(
    option("ids", nargs="*", metavar="ID", help="the units to combine; without any, each topic's"),
    option("--limit", type=int, default=10, metavar="N", help="at most this many topics (default: 10)"),
)
def merge(arguments: Arguments) -> Result:
    """Have the language model combine related units into one that names its parents."""
    results = Client(arguments.home, timeout=None).merge(*arguments.ids, limit=arguments.limit)
    lines = [
        f"{' + '.join(map(short, r['parents']))}: {short(r['id']) + ', ' if r['id'] else ''}{r['state']}"
        for r in results
    ]
    return Result(results, lines or ["No topic needs merging."])
