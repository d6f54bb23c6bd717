"""Commands that publish lessons as written, and take them back."""

import argparse
from collections import Counter

from ..client import Client
from ..errors import FedkeError
from ..home.paths import replacing
from ..home.projects import home_of
from .changes import CHANGES, changes_given, changes_in_editor
from .command import YES, Arguments, Result, command, confirm, counted, option, program, switch, tell
from .printing import Json, added, headline, one_line, short


@command(
    option("file", metavar="FILE", help='JSON Lines of {"task", "workflow", ...}; - for standard input'),
)
def add(arguments: Arguments) -> Result:
    """Publish lessons that you wrote."""
    client = Client(arguments.home)
    answer = client.add(arguments.file)
    if answer["new"] and client.status().get("unshared"):
        tell("No other member holds these yet. `fedke sync --wait` succeeds once one does.")
    if ignored := answer.get("ignored"):
        tell(f"Left out, as a lesson has no such field: {', '.join(ignored[:10])}.")
    return added(answer)


@command(
    option("id", metavar="ID", help="the unit to replace"),
    *CHANGES,
    option(
        "--same-advice",
        action=argparse.BooleanOptionalAction,
        help="it only rewords, so it keeps its score (default: only if it mends typos)",
    ),
    switch("--dry-run", "only say what would become of the old version"),
)
def edit(arguments: Arguments) -> Result:
    """Publish a new version of a unit. With no change given, it opens in $EDITOR."""
    client = Client(arguments.home)
    unit = client.show(arguments.id)
    changes = changes_given(arguments, lambda: unit) or changes_in_editor(unit)
    answer = client.edit(arguments.id, arguments.dry_run, arguments.same_advice, **changes)
    done = f"Published {answer['id']}." if answer["id"] else "Nothing was published. If you go ahead:"
    return Result(answer, [done, answer["effect"]])


@command(option("id", metavar="ID", help="of a rule"), switch("--remove", "unpin it"))
def pin(arguments: Arguments) -> Result:
    """Put a rule first in the brief that every conversation in its repository starts with."""
    answer = Client(arguments.home).pin(arguments.id, arguments.remove)
    return Result(answer, ["Unpinned." if arguments.remove else "Pinned, for the whole team."])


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
    if any("task" in each for each in plan["not_permitted"]):
        spared.append(f"`{program(arguments.home)} flag ID` stops this node serving one, and tells the team.")
    if arguments.dry_run:
        return Result(plan, [*map(_listed, doomed), *spared, f"{_amount(plan)} would be erased."])
    if len(doomed) > len(set(arguments.ids)) and not arguments.yes:
        confirm(f"Erase {_amount(plan)} on every peer, for good?", [*map(_listed, doomed), *spared])
    done = client.retract(*(each["id"] for each in doomed), copies=False) if doomed else plan
    if arguments.matching and not (arguments.ids or arguments.run or arguments.author):
        client.retract(matching=arguments.matching)  # The node's memory of failed commands may hold it too.
    answer = {**done, "not_permitted": plan["not_permitted"]}
    # A script that retracts by a condition must learn that some of the text remains.
    return Result(answer, [*spared, f"Retracted {_amount(answer)}."], ok=bool(arguments.ids or not spared))


def _listed(item: Json) -> str:
    if "text" in item:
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
