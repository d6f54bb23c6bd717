"""Commands that read the pool, and say how its advice did."""

import sys
from collections.abc import Iterator
from typing import Any

from ..client import Client
from .command import BASELINE, Arguments, Result, command, counted, option, program, switch, tell
from .printing import Json, headline, lesson, lessons, one_line, short, table

_TEXT = option("text", nargs="+", metavar="TEXT", help="a task or an error; - reads standard input")
_ID = option("id", metavar="ID", help="a unit's id, or its first 6 or more characters")
_WHERE = (
    option("--folder", help="whose repository and versions apply (default: the working folder)"),
    option("--repo", metavar="NAME", help="a repository by its remote, in place of a folder"),
)
_ORIGINS = {
    "person": "a person's own words",
    "correction": "a model's wording of a person's correction",
    "model": "written by a model",
    "log": "inferred from a run",
}


def _text(arguments: Arguments) -> str:
    return (
        sys.stdin.buffer.read().decode(errors="replace")
        if arguments.text == ["-"]
        else " ".join(arguments.text)
    )


def _where(arguments: Arguments) -> dict[str, Any]:
    return {"place": {"repository": [arguments.repo]}} if arguments.repo else {"folder": arguments.folder}


@command(
    _TEXT,
    option("-k", type=int, default=5, metavar="N", help="at most this many results (default: 5)"),
    *_WHERE,
    switch("--everywhere", "search every repository's lessons, for every version"),
)
def query(arguments: Arguments) -> Result:
    """Search the local replica for the lessons that apply in this folder."""
    client, text = Client(arguments.home, folder=arguments.folder), _text(arguments)
    everywhere: dict[str, Any] = {"place": {"everywhere": True}}
    answer = client.query(text, arguments.k, **(everywhere if arguments.everywhere else _where(arguments)))
    fedke = program(arguments.home)
    withdrawn = [
        line
        for unit in answer["withdrawn"]
        for line in (headline(unit), f"    Matches, but is withdrawn: {one_line(unit['reason'], 600)}.")
    ]
    if answer["results"]:
        helped = f"If it helped: {fedke} feedback {answer['receipt']} --outcome success"
        return Result(
            answer, [*lessons(answer["results"]), *withdrawn, f"Receipt: {answer['receipt']}", helped]
        )
    if withdrawn:
        return Result(answer, withdrawn)
    if not (arguments.json or arguments.everywhere) and client.query(text, 1, **everywhere)["results"]:
        return Result(answer, ["No lesson matches here. One for another scope does: add --everywhere."])
    return Result(answer, ["No lesson matches."])


@command(
    option("text", nargs="*", metavar="TEXT", help="a task or an error; - reads standard input"),
    option(
        "--moment",
        choices=["start", "request", "action", "error"],
        help="start gives the repository's brief (default: told from the other arguments)",
    ),
    option(
        "--command", dest="line", metavar="LINE", help="a command that is about to run, or that gave TEXT"
    ),
    option("--path", action="append", metavar="FILE", help="a file that is about to be written; repeat it"),
    option("--conversation", metavar="ID", help="say each lesson only once under this id"),
    *_WHERE,
    option(
        "--framework",
        default="",
        metavar="NAME",
        help="the agent's framework, whose standard tools are assumed",
    ),
    option("--tools", metavar="A,B", help="the agent's tools; guidance then names no others"),
    option("-k", type=int, metavar="N", help="at most this many lessons (default: 3)"),
    option("--plan", metavar="TEXT", help="a draft plan, for the node's language model to refine"),
    option("--budget", type=int, metavar="TOKENS", help="at most this long (default: 1000)"),
)
def guide(arguments: Arguments) -> Result:
    """Print guidance, ready for a prompt. With no arguments, this repository's brief."""
    tools = None if arguments.tools is None else arguments.tools.replace(",", " ").split()
    if arguments.path or (arguments.line and not arguments.text):
        implied = "action"
    else:
        implied = "error" if arguments.line else "" if arguments.text else "start"
    answer = Client(arguments.home, folder=arguments.folder).guide(
        _text(arguments),
        arguments.framework,
        tools,
        k=arguments.k,
        budget=arguments.budget,
        plan=arguments.plan,
        moment=arguments.moment or implied or None,
        command=arguments.line,
        paths=arguments.path,
        conversation=arguments.conversation,
        **_where(arguments),
    )
    if answer["notice"]:
        tell(answer["notice"])
    if not answer["text"] and not arguments.json:
        why = "This task is held out" if answer["held_out"] else "No lesson matches"
        tell(f"{why}. Receipt: {answer['receipt']}")
    return Result(answer, [answer["text"]] if answer["text"] else [])


@command(
    option("receipt", metavar="RECEIPT", help="from query or guide"),
    option("--outcome", required=True, help="success, failure, unknown, or a grade from 0 to 1"),
    BASELINE,
    option("--unit", action="append", metavar="ID", help="report only on this unit; may be repeated"),
)
def feedback(arguments: Arguments) -> Result:
    """Report how a task went, for the units behind a receipt."""
    answer = Client(arguments.home).feedback(
        arguments.receipt, arguments.outcome, arguments.baseline, arguments.unit
    )
    if answer["delta"] is None:
        said = "That receipt was reported on before." if answer["repeated"] else "The outcome is unknown."
        return Result(answer, [f"{said} Nothing changed."])
    if not answer["units"]:
        gone = "Noted. Its units are people's rules, or were retracted or flagged, so none got a report."
        return Result(answer, [gone if answer["guided"] else "Noted as a run without guidance."])
    units = counted(len(answer["units"]), "unit")
    return Result(
        answer,
        [f"Reported {answer['delta']:+.2f} on {units}, against a baseline of {answer['baseline']:.2f}."],
    )


@command(
    _ID,
    option("--reason", default="", help="shown to every member"),
    switch("--remove", "take this node's flag back"),
)
def flag(arguments: Arguments) -> Result:
    """Mark a unit as wrong or stale."""
    answer = Client(arguments.home).flag(arguments.id, arguments.reason, arguments.remove)
    if arguments.remove:
        return Result(answer, ["This node's opinion of it is now neutral."])
    copies = f", and {len(answer['copies'])} more with the same advice" if answer["copies"] else ""
    if answer["withdrawn"]:
        return Result(answer, [f"Flagged{copies}. No node serves it now."])
    said = "This node no longer serves it, and no node will once its author or a second member agrees."
    return Result(answer, [f"Flagged{copies}. {said}"])


@command(
    option("--limit", type=int, metavar="N", help="at most this many (default: all)"),
    option("--offset", type=int, default=0, metavar="N", help="skip this many"),
    option("--words", help="only units that hold all of these"),
    option("--author", metavar="MEMBER", help="only this member's"),
    option("--framework", metavar="NAME", help="only those learned in this framework"),
    option("--rating", choices=["helpful", "unrated", "harmful"], help="only those rated so"),
    option("--order", choices=["score", "newest"], help="best first, or newest first"),
    switch("--folded", "also the units that are folded under another"),
    option("--kind", choices=["fix", "rule", "workflow"], help="only those of this kind"),
    option("--repo", metavar="NAME", help="only this repository's; `.` is the one that you are in"),
)
def list_(arguments: Arguments) -> Result:
    """List the pool, best first."""
    names = ("limit", "offset", "words", "author", "framework", "rating", "order", "folded", "kind", "repo")
    client = Client(arguments.home)
    if units := client.list(**{name: getattr(arguments, name) for name in names}):
        return Result(units, map(headline, units))
    if client.status()["units"]:
        return Result(units, ["No unit passes these filters."])
    return Result(units, [f"No units. `{program()} learn` and `add` publish some."])


@command(_ID)
def show(arguments: Arguments) -> Result:
    """Show one unit, and the evidence behind its score."""
    client = Client(arguments.home)
    unit = client.show(arguments.id)
    return Result(unit, _evidence(unit, client))


def _evidence(unit: Json, client: Client) -> Iterator[str]:
    names = {member["id"]: "this node" if member["you"] else member["name"] for member in client.members()}

    def named(member: str) -> str:
        return f"{member} ({names[member]})" if names.get(member) else member

    yield from lesson(unit)
    yield ""
    yield one_line(unit["explanation"], 800)
    yield ""
    own = unit["own"]
    facts = {
        "id": unit["id"],
        "author": named(unit["author"]),
        "created": unit["created"],
        "origin": ", ".join(
            filter(None, [_ORIGINS.get(unit["origin"]), unit["source"], "approved" * unit["approved"]])
        ),
        "framework": unit["framework"],
        "looks risky": "; ".join(unit["concerns"]),
        "replaced by": unit["replaced_by"],
        "score": f"{unit['score']:+.3f}",
        "utility": f"{unit['utility']:+.3f}",
        "transferability": f"{unit['transferability']:+.3f}",
        "here": own and f"used {counted(own['uses'], 'time')}, average {own['average']:+.2f}",
        "folded under": unit["folded_under"],
        "parents": ", ".join(map(short, unit["parents"])),
    }
    yield from table((name, value) for name, value in facts.items() if value)
    yield "\nReports:" if unit["reports"] else "\nNo other member has reported on it."
    rows = (
        (
            named(r["member"]),
            "flagged" if r["flag"] else f"{r['average']:+.2f}",
            f"weight {r['weight']:.2f}",
            r["framework"],
            r["time"],
            one_line(r["note"]),
        )
        for r in unit["reports"]
    )
    yield from (f"  {row}" for row in table(rows))
    if unit["judgements"]:
        yield "\nJudgements:"
    for each in unit["judgements"]:
        claim = f"{short(each['by'] or '')} {each['claim']} {short(each['unit'])}".strip()
        yield f"  {short(each['id'])}  {each['time']}  {named(each['member'])}: {claim}"
    for title, others in (("Cluster", unit["cluster"]), ("Related", unit["related"])):
        if others:
            yield f"\n{title}:"
            yield from (f"  {headline(other)}" for other in others)


@command(option("--limit", type=int, default=20, metavar="N", help="at most this many (default: 20)"))
def topics(arguments: Arguments) -> Result:
    """Group related units, each group led by its best."""
    groups = Client(arguments.home).topics(arguments.limit)
    lines = (
        line
        for g in groups
        for line in (headline(g["leader"]), *(f"  {headline(unit)}" for unit in g["others"]))
    )
    return Result(groups, lines if groups else ["No units."])
