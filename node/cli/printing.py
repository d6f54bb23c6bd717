"""Units and status as lines for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .command import Result, capitalised, counted, program

Json = Mapping[str, Any]
_ID_CHARS = 12
_MARKS = {
    "pinned": "pinned",
    "challenger": "on trial",
    "waiting": "waits for review",
    "near": "only a near match",
    "replaced_by": "replaced",
}


def short(id_: str) -> str:
    return id_[:_ID_CHARS]


def one_line(text: str, width: int = 100) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= width else flat[: width - 1] + "…"


def headline(unit: Json) -> str:
    folded = f"  (+{counted(unit['variants'], 'variant')})" if unit.get("variants") else ""
    confirmed = f"  (confirmed {counted(unit['confirmations'], 'time')})" if unit["confirmations"] else ""
    where = f"  [{one_line(unit['scope']['repo'], 60)}]" if "repo" in unit["scope"] else ""
    return f"{short(unit['id'])}  {unit['score']:+.2f}  {one_line(unit['task'])}{where}{confirmed}{folded}"


def lesson(unit: Json, indent: str = "") -> Iterator[str]:
    tags = [
        *([unit["kind"]] if unit["kind"] else []),
        *([unit["state"]] if unit.get("state", "preview") != "preview" else []),
        *([f"score {unit['score']:+.2f}"] if "state" not in unit else []),
        *([counted(unit["variants"], "variant")] if unit.get("variants") else []),
        *([f"confirmed {counted(unit['confirmations'], 'time')}"] if unit.get("confirmations") else []),
        *(words for name, words in _MARKS.items() if unit.get(name)),
    ]
    label = f"{short(unit['id'])}  " if unit["id"] else "- "
    lines = [
        f"{label}{unit['task']}" + (f"  ({', '.join(tags)})" if tags else ""),
        *(f"    {number}. {step}" for number, step in enumerate(unit["workflow"], 1)),
        *(f"    ! {correction}" for correction in unit["corrections"]),
        *(f"    {name}: {value}" for name, value in _particulars(unit).items() if value),
    ]
    # Indented, a line of a peer's text cannot pose as one of ours.
    return (indent + line.replace("\n", f"\n{indent}       ") for line in lines)


def _particulars(unit: Json) -> dict[str, str]:
    when, scope = unit["when"], unit["scope"]
    actions = [*(f"`{words}`" for words in when.get("commands", ())), *when.get("paths", ())]
    packages = [
        f"{name} {versions}".removesuffix(" *") for name, versions in scope.get("packages", {}).items()
    ]
    return {
        "Why": unit["why"],
        "Forbids" if when.get("forbids") else "On": ", ".join(actions),
        "After": "; ".join(error for error in when.get("errors", ()) if error != unit["task"]),
        "Only for": ", ".join(filter(None, [scope.get("repo"), *packages, scope.get("os")])),
        "Doubt": unit.get("doubt", ""),
        "Looks risky": "; ".join(unit.get("risks", ())),
    }


def lessons(units: Iterable[Json]) -> Iterator[str]:
    for unit in units:
        yield from lesson(unit)
        yield ""


def table(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    cells = [[one_line(str(cell), 200) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def fates(states: Counter[str]) -> str:
    others = {
        "known": "already published",
        "confirmed": "confirmed, as the pool had them",
        "pending": f"waiting for `{program()} review`",
        "withheld": "withheld, as retracted or rejected before",
    }
    said = [f"{states[state]:,} {words}" for state, words in others.items() if states[state]]
    return ", ".join([f"published {counted(states['published'], 'lesson')}", *said])


def added(answer: Json) -> Result:
    states = Counter(
        published=answer["new"],
        known=len(answer["ids"]) - answer["new"],
        pending=len(answer["pending"]),
        withheld=answer["withheld"],
    )
    listed = answer["ids"] if len(answer["ids"]) <= 10 else ()
    return Result(answer, [*listed, f"{capitalised(fates(states))}."])


def how_to_join(ticket: str, terms: str, addresses: Iterable[str], by_setup: bool) -> list[str]:
    """`addresses` are those of the node that made the ticket. It is printed once, as scripts pick it out."""
    setup, start = f"{program()} setup", f"{program()} start --detach --bootstrap"
    if by_setup:
        lines = [
            f"To join and connect their assistants, a teammate runs this in a repository ({terms}):\n",
            f"  {setup} {ticket}\n",
            f"On a server, or with no assistant: `{start} TICKET`.",
        ]
    else:
        lines = [
            f"To join, another node runs this ({terms}):\n",
            f"  {start} {ticket}\n",
            f"Or, to connect a repository's assistants too, `{setup} TICKET` in that repository.",
        ]
    lines.append("For a second node on this machine, add: --home FOLDER --listen 127.0.0.1:0")
    if all(address.startswith(("/ip4/127.", "/ip6/::1/")) for address in addresses):
        lines.append("No other machine can reach this node: its only address is loopback. See --listen.")
    return lines
