"""Commands that publish lessons as written, and take them back."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from ..client import Client
from ..errors import FedkeError
from ..home.paths import replacing
from ..home.projects import home_of
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch
from .printing import Json, added, headline, lessons, one_line, short

_CHANGES = (
    option("--task", help="the new task"),
    option("--step", action="append", metavar="TEXT", help="a step of the new workflow; repeat it for each"),
    option("--correction", action="append", metavar="TEXT", help="a new correction; repeat it for each"),
)


def _changes(arguments: Arguments) -> dict[str, Any]:
    given = {"task": arguments.task, "workflow": arguments.step, "corrections": arguments.correction}
    return {name: value for name, value in given.items() if value is not None}


@command(
    option(
        "file", metavar="FILE", help='JSON Lines of {"task", "workflow", "corrections"}; - for standard input'
    )
)
def add(arguments: Arguments) -> Result:
    """Publish lessons that you wrote."""
    return added(Client(arguments.home).add(arguments.file))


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
        return added(client.approve(*ids, **_changes(arguments)))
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

    from ..remote.inputs import checked_lessons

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
    doomed = [*plan["units"], *plan["remarks"]]
    spared = [f"Only its author or an admin can retract {_listed(each)}" for each in plan["not_permitted"]]
    if arguments.dry_run:
        return Result(plan, [*map(_listed, doomed), *spared, f"{_amount(plan)} would be erased."])
    if len(doomed) > len(set(arguments.ids)) and not arguments.yes:
        confirm(f"Erase {_amount(plan)} on every peer, for good?", [*map(_listed, doomed), *spared])
    done = client.retract(*(each["id"] for each in doomed)) if doomed else plan
    answer = {**done, "not_permitted": plan["not_permitted"]}
    # A script that retracts by a condition must learn that some of the text remains.
    return Result(answer, [*spared, f"Retracted {_amount(answer)}."], ok=bool(arguments.ids or not spared))


def _listed(item: Json) -> str:
    if "kind" in item:
        return f"{short(item['id'])}  {item['kind']}: {one_line(item['text'])}"
    return headline(item)


def _amount(plan: Json) -> str:
    kinds = Counter(remark["kind"] for remark in plan["remarks"])
    return " and ".join([counted(len(plan["units"]), "unit"), *(counted(n, k) for k, n in kinds.items())])


@command(
    option("terms", nargs="*", metavar="TERM", help="without any, list them"),
    switch("--remove", "take these off the list"),
)
def private(arguments: Arguments) -> Result:
    """Keep terms, such as a client's name, out of everything that this node publishes."""
    from ..home.scrubbing import read_private_terms

    home = home_of(arguments.home)
    given = [term for typed in arguments.terms if (term := " ".join(typed.split()))]
    terms = list(read_private_terms(home.private_terms))
    listed = {term.casefold(): term for term in terms}
    for term in given:
        if not arguments.remove:
            listed.setdefault(term.casefold(), term)
        elif not listed.pop(term.casefold(), None):
            raise FedkeError(f"{term[:60]!r} is not a private term. Nothing was removed.")
    terms = list(listed.values())
    if given:
        home.folder.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(home.private_terms) as file:
            file.write("".join(f"{term}\n" for term in terms).encode())
    advice = (
        [f"For what is already written, see `{program(arguments.home)} retract --matching TERM`."]
        if given and not arguments.remove
        else []
    )
    return Result(terms, [*terms, *advice] or ["No private terms."])
