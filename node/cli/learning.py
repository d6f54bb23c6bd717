"""Commands that learn from runs."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...knowledge.formats import to_json
from ..client import Client
from ..errors import FedkeError
from ..home.projects import binding_of, check_folder, run_check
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
from .reading import Reading, show_progress
from .rules_files import learn_rules, rules_and_logs, rules_lines

_MOST_LISTED = 20  # With more runs than this, those that teach nothing are not listed.


@command(
    option(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a log, a rules file or runbook, a folder of either, or - for standard input",
    ),
    option("--outcome", choices=["success", "failure"], help="the verdict on every run, if you know it"),
    option(
        "--check",
        nargs="?",
        const="",
        metavar="COMMAND",
        help="take the verdict from this command (default: init's)",
    ),
    option("--receipt", action="append", default=[], help="of guidance that the run used, to report on it"),
    option("--writer", metavar="HOST", help="have this assistant's model write, after showing the cost"),
    switch("--teammate", "the user in these logs is no customer, so their words may give rules"),
    switch("--no-review", "publish the rules that people stated without waiting for approval"),
    switch("--dry-run", "show what would be published with no model; needs no node"),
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
    """Learn from agents' logs and from rules files, and publish the lessons. Logs stay on this machine."""
    client = Client(arguments.home)
    model = None if arguments.dry_run else client.status()["llm"]["model"]  # Fails early if the node is down.
    asks = not arguments.yes and any(Path(path).is_dir() for path in arguments.paths)
    if "-" in arguments.paths and (asks or arguments.watch or arguments.writer):
        raise FedkeError("Standard input can be read only once. Give it alone, without --watch or --writer.")
    if arguments.watch and (arguments.dry_run or arguments.writer or arguments.check is not None):
        raise FedkeError("--watch goes with none of --dry-run, --writer and --check.")
    if model and arguments.writer:
        raise FedkeError(f"This node has {model} write every lesson. Leave out --writer.")
    reading = Reading(client.local_home, arguments.outcome or _checked(arguments.check), arguments.teammate)
    rules, logs = rules_and_logs(arguments.paths)
    files = learn_rules(client, rules, reading, arguments.dry_run, asks)
    if arguments.watch:
        if asks:
            _ask(_previews(client, reading, logs), model, watch=True)
        _watch(client, reading, logs, arguments)
        return None
    runs: list[Any] = []
    if logs and arguments.dry_run and not arguments.writer:
        runs = _previews(client, reading, logs, here=True)
    elif logs and arguments.writer:
        return _with_writer(client, reading, logs, arguments)
    elif logs:
        if asks:
            _ask(_previews(client, reading, logs), model, watch=False)
        learned = client.learn(reading.runs(logs), receipts=arguments.receipt, trusted=_is_trusted(arguments))
        runs = learned["trajectories"]
        for receipt in learned["unknown_receipts"]:
            tell(f"This node has no receipt {receipt[:40]!r}, so no feedback was sent on it.")
    if not (runs or files):
        sys.exit(1)  # Each file's fault has been named.
    lines = [*rules_lines(files), *_runs(runs), *([_summary(runs, arguments.dry_run)] if runs else [])]
    answer = {"trajectories": runs, "errors": reading.errors} | ({"files": files} if rules else {})
    return Result(answer, lines, ok=not reading.failed)


def _is_trusted(arguments: Arguments) -> bool:
    binding = None if arguments.home else binding_of()
    return bool(arguments.no_review or (binding and not binding.review))


def _previews(client: Client, reading: Reading, logs: list[str], here: bool = False) -> list[Any]:
    if not (here or client.local_home):  # A client-only install cannot distil, so the team's node does.
        return list(client.learn(reading.runs(logs), dry_run=True)["trajectories"])
    from ..home.scrubbing import Scrubber
    from ..service.learn.reports import Previewing

    return list(map(Previewing(Scrubber(client.home)), reading.runs(logs)))


def _with_writer(client: Client, reading: Reading, logs: list[str], arguments: Arguments) -> Result:
    from ..assistants.writers import asker

    writer = arguments.writer
    ask = asker(writer)
    planned = client.learn(reading.runs(logs), dry_run=True, writer=writer, asked=True)["trajectories"]
    tokens, worth = sum(run["tokens"] for run in planned), sum(run["queued"] for run in planned)
    cost = f"{worth:,} of {len(planned):,} runs would go to {writer}, redacted: about {tokens:,} tokens."
    if arguments.dry_run:
        return Result({"trajectories": planned, "errors": reading.errors}, [cost], ok=not reading.failed)
    tell(cost)
    if worth and not arguments.yes:
        confirm("Spend them, whatever the daily budget, and publish what it learns?")
    runs, written = [], Counter[str]()
    for run in reading.runs(logs):  # One at a time, so that each sees what the earlier ones taught.
        learned = client.learn(iter([run]), writer=writer, asked=True, trusted=_is_trusted(arguments))
        runs += learned["trajectories"]
        done = client.write_lessons(writer, ask, past_budget=True)
        if done["error"]:
            raise FedkeError(f"{writer} failed, so learning ended at run {len(runs):,}. {done['error']}")
        written.update(runs=done["runs"], lessons=done["lessons"])
        show_progress(f"Run {len(runs):,} of {len(planned):,}: {counted(written['lessons'], 'lesson')}")
    summary = f"{writer} read {counted(written['runs'], 'run')}, and wrote or confirmed"
    lines = [f"{summary} {counted(written['lessons'], 'lesson')}. See `{program()} list` and `review`."]
    answer = {"trajectories": runs, "errors": reading.errors, "written": dict(written)}
    return Result(answer, lines, ok=not reading.failed)


def _checked(check: str | None) -> Any:
    if check is None:
        return None
    binding = binding_of()
    if not check and not (binding and binding.check):
        raise FedkeError(f"Give --check a command, or set one with `{program()} init --check COMMAND`.")
    if check or not binding:
        outcome = run_check(check, ".")
    elif folder := check_folder(binding, "."):
        outcome = run_check(binding.check, folder)
    else:
        raise FedkeError(
            f"The check of {binding.folder} would not see this worktree. Give --check a command."
        )
    if outcome == "unknown":
        raise FedkeError("The check could not run, or did not end. Nothing was learned.")
    return outcome


def _ask(runs: list[Json], model: str | None, watch: bool) -> None:
    later = ", and what later runs teach" if watch else ""
    if model:
        confirm(f"Send {counted(len(runs), 'run')}, redacted, to {model}, and publish what it learns{later}?")
    elif (count := sum(len(run["units"]) for run in runs)) or watch:
        confirm(f"Publish {counted(count, 'lesson')}{later}?", _runs(runs))


def _watch(client: Client, reading: Reading, logs: list[str], arguments: Arguments) -> None:
    if missing := [path for path in logs if not Path(path).exists()]:
        raise FedkeError(f"{missing[0]} does not exist, so it cannot be watched.")
    tell("Watching. Ctrl-C ends it.")
    for run in reading.watch(logs or arguments.paths, arguments.quiet_for):
        try:
            answer = client.learn(iter([run]), trusted=_is_trusted(arguments))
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
    lines = [f"Read {counted(len(runs), 'run')}; {done}."]
    if unjudged:
        lines.append(
            "A workflow is learned only from a run that succeeded: if you know so, add --outcome success."
        )
    if any(run["unconfirmed"] for run in runs):
        lines.append("A fix that only one run shows is published once another run finds it too.")
    return "\n".join(lines)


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
    """Try again the runs that could not be learned. With no language model, the keyless writer does."""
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
