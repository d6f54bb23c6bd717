"""Commands that put lessons in, and take them back."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...knowledge.trajectory import Outcome, Trajectory
from ..client import Client
from ..errors import FedkeError
from ..home import Home, replacing
from ..inputs import files_of, runs_in
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch, tell
from .printing import Json, headline, lesson, lessons, one_line, short

_CHANGES = (
    option("--task", help="the new task"),
    option("--step", action="append", metavar="TEXT", help="a step of the new workflow; repeat it for each"),
    option("--correction", action="append", metavar="TEXT", help="a new correction; repeat it for each"),
)


def _changes(arguments: Arguments) -> dict[str, Any]:
    given = {"task": arguments.task, "workflow": arguments.step, "corrections": arguments.correction}
    return {name: value for name, value in given.items() if value is not None}


class _Reading:
    """The runs under some paths. A bad file is named, and the rest go on."""

    def __init__(self, paths: list[str], outcome: Outcome | None) -> None:
        self._paths, self._outcome = paths, outcome
        self.errors: list[str] = []
        self.failed = (
            False  # A folder may hold other files than logs, but a file that the user named may not.
        )

    def __iter__(self) -> Iterator[Trajectory]:
        for path in self._paths:
            try:
                files = files_of(path)
            except FedkeError as error:
                self._note(error, named=True)
                continue
            for number, file in enumerate(files, 1):
                if len(files) > 1 and sys.stderr.isatty():
                    print(f"\rReading {number} of {len(files)} ", end="\r", file=sys.stderr)
                try:
                    yield from (replace(run, outcome=self._outcome or run.outcome) for run in runs_in(file))
                except FedkeError as error:
                    self._note(error, named=file == path)

    def _note(self, error: FedkeError, named: bool) -> None:
        self.failed |= named
        if str(error) not in self.errors:
            self.errors.append(str(error))
            tell(str(error))


@command(
    option("paths", nargs="+", metavar="PATH", help="a log, a folder of logs, or - for standard input"),
    option("--outcome", choices=["success", "failure"], help="the verdict on every run, if you know it"),
    option("--receipt", action="append", default=[], help="of guidance that the run used, to report on it"),
    switch("--dry-run", "show what would be published; needs no node"),
    YES,
)
def learn(arguments: Arguments) -> Result:
    """Distil agents' logs into lessons, and publish those. The logs stay on this machine."""
    reading, client = _Reading(arguments.paths, arguments.outcome), Client(arguments.home)
    if not arguments.dry_run:
        client.status()  # Fails before any work if the node is down.
    asks = not arguments.yes and any(Path(path).is_dir() for path in arguments.paths)
    if asks and "-" in arguments.paths:
        raise FedkeError("Standard input cannot be read twice, for a preview and again. Add --yes.")
    runs: list[Any] = []
    if arguments.dry_run or asks:
        from ..reports import preview
        from ..scrubbing import Scrubber

        scrub = Scrubber(client.home)
        runs = [preview(run, scrub) for run in reading]
    if not arguments.dry_run:
        if count := sum(len(run["units"]) for run in runs):
            confirm(f"Publish {counted(count, 'lesson')} to the network?", _runs(runs))
        runs = client.learn(iter(reading), receipts=arguments.receipt)["trajectories"]
    if not runs:
        sys.exit(1)  # Each file's fault has been named.
    lines = [*_runs(runs), _summary(runs, arguments.dry_run)]
    return Result({"trajectories": runs, "errors": reading.errors}, lines, ok=not reading.failed)


def _runs(runs: list[Json]) -> Iterator[str]:
    for run in runs:
        if run["units"] or len(runs) <= 20:
            yield one_line(run["task"]) or "(no task)"
            actions = counted(run["actions"], "action")
            yield f"  {run['format']}, {actions}, outcome {run['outcome']}, run {one_line(run['run_id'])}"
            for unit in run["units"]:
                yield from lesson(unit, indent="  ")
            yield "" if run["units"] else "  Nothing to learn.\n"


def _summary(runs: list[Json], dry_run: bool) -> str:
    states = Counter(unit["state"] for run in runs for unit in run["units"])
    done = f"would publish {counted(states['preview'], 'lesson')}" if dry_run else _fates(states)
    unjudged = any(run["outcome"] == "unknown" and run["actions"] for run in runs)
    hint = "\nA workflow is learned only from a run that succeeded: if you know so, add --outcome success."
    return f"Read {counted(len(runs), 'run')}; {done}.{hint if unjudged else ''}"


def _fates(states: Counter[str]) -> str:
    others = {
        "known": "already published",
        "pending": f"waiting for `{program()} review`",
        "withheld": "withheld, as retracted or rejected before",
    }
    said = [f"{states[state]:,} {words}" for state, words in others.items() if states[state]]
    return ", ".join([f"published {counted(states['published'], 'lesson')}", *said])


def _added(answer: Json) -> Result:
    states = Counter(
        published=answer["new"],
        known=len(answer["ids"]) - answer["new"],
        pending=len(answer["pending"]),
        withheld=answer["withheld"],
    )
    said = _fates(states)
    return Result(
        answer, [*(answer["ids"] if len(answer["ids"]) <= 10 else ()), f"{said[0].upper()}{said[1:]}."]
    )


@command(
    option(
        "file", metavar="FILE", help='JSON Lines of {"task", "workflow", "corrections"}; - for standard input'
    )
)
def add(arguments: Arguments) -> Result:
    """Publish lessons that you wrote."""
    return _added(Client(arguments.home).add(arguments.file))


@command(
    option("action", nargs="?", choices=["approve", "reject"], help="without it, list what waits"),
    option("ids", nargs="*", metavar="ID", help="of waiting lessons"),
    switch("--all", "every lesson that waits"),
    *_CHANGES,
)
def review(arguments: Arguments) -> Result:
    """List, approve or reject the lessons that wait to be signed."""
    client = Client(arguments.home)
    if not arguments.action:
        waiting = client.pending()
        advice = f"`{program()} review approve ID` publishes one, and `reject` drops it."
        return Result(waiting, [*lessons(waiting), advice] if waiting else ["Nothing waits for review."])
    if bool(arguments.ids) == arguments.all:
        raise FedkeError(f"Give the ids to {arguments.action}, or --all.")
    ids = arguments.ids or [unit["id"] for unit in client.pending()]
    if arguments.action == "approve":
        return _added(client.approve(*ids, **_changes(arguments)))
    answer = client.reject(*ids)
    return Result(answer, [f"Rejected {counted(len(answer['ids']), 'lesson')}."])


@command(option("id", metavar="ID", help="the unit to replace"), *_CHANGES)
def edit(arguments: Arguments) -> Result:
    """Publish a new version of a unit. With no change given, it opens in $EDITOR."""
    client = Client(arguments.home)
    answer = client.edit(arguments.id, **(_changes(arguments) or _in_editor(client.show(arguments.id))))
    old = "retracted" if answer["retracted"] else "another member's, so it is flagged and not retracted"
    return Result(answer, [f"Published {answer['id']}. The old version is {old}."])


def _in_editor(unit: Json) -> dict[str, Any]:
    import json
    import shlex
    import subprocess
    import tempfile

    from ..inputs import checked_lessons

    editor, fields = os.environ.get("VISUAL") or os.environ.get("EDITOR"), ("task", "workflow", "corrections")
    if not editor:
        raise FedkeError("Give --task, --step or --correction, or set EDITOR.")
    # Kept if it does not parse, so that the user's work is not lost. The error names it.
    file = Path(tempfile.mkdtemp(prefix="fedke-"), f"{short(unit['id'])}.json")
    file.write_text(json.dumps({name: unit[name] for name in fields}, indent=2, ensure_ascii=False), "utf-8")
    subprocess.run([*shlex.split(editor), file], check=False)
    edited = checked_lessons(file)[0]
    file.unlink()
    file.parent.rmdir()
    return {name: edited[name] for name in fields}


@command(
    option("ids", nargs="*", metavar="ID", help="of units"),
    option("--run", help="those learned from this run, by the id that learn printed"),
    option("--author", metavar="MEMBER", help="those by this member"),
    option("--matching", metavar="TEXT", help="those that contain this text"),
    switch("--dry-run", "only list what would go"),
    YES,
)
def retract(arguments: Arguments) -> Result:
    """Erase units on every peer. When more would go than you named, it lists them and asks."""
    client = Client(arguments.home)
    conditions = {"run": arguments.run, "author": arguments.author, "matching": arguments.matching}
    plan = client.retract(*arguments.ids, **conditions, dry_run=True)
    doomed = plan["units"]
    spared = [f"Only its author or an admin can retract {headline(unit)}" for unit in plan["not_permitted"]]
    if arguments.dry_run or not doomed:
        return Result(
            plan, [*map(headline, doomed), *spared, f"{counted(len(doomed), 'unit')} would be erased."]
        )
    if len(doomed) > len(arguments.ids) and not arguments.yes:
        confirm(
            f"Erase {counted(len(doomed), 'unit')} on every peer, for good?",
            [*map(headline, doomed), *spared],
        )
    answer = {**plan, "units": client.retract(*(unit["id"] for unit in doomed))["units"]}
    return Result(answer, [*spared, f"Retracted {counted(len(answer['units']), 'unit')}."])


@command(
    option("terms", nargs="*", metavar="TERM", help="without any, list them"),
    switch("--remove", "take these off the list"),
)
def private(arguments: Arguments) -> Result:
    """Keep terms, such as a client's name, out of everything that this node publishes."""
    from ..scrubbing import read_private_terms

    home = Home(arguments.home)
    given = [term for typed in arguments.terms if (term := " ".join(typed.split()))]
    terms = list(read_private_terms(home.private_terms))
    terms = (
        [t for t in terms if t not in given] if arguments.remove else list(dict.fromkeys([*terms, *given]))
    )
    if given:
        home.folder.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(home.private_terms) as file:
            file.write("".join(f"{term}\n" for term in terms).encode())
    advice = (
        [f"For units already published, see `{program()} retract --matching`."]
        if given and not arguments.remove
        else []
    )
    return Result(terms, [*terms, *advice] or ["No private terms."])
