"""Draws the score by round and by number of clients."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .interfaces import optional
from .results import Json, label

Series = Sequence[tuple[int, Json]]  # Estimates along the x axis.


def draw(summary: Json, folder: Path) -> None:
    rows = [r for r in summary["conditions"] if not r["constants"] and r["by_round"][-1]["mean"] is not None]
    clients = summary["plan"]["base"]["clients"]
    by_round = {label(r): list(enumerate(r["by_round"])) for r in rows if r["clients"] == clients}
    by_clients: dict[str, list[tuple[int, Json]]] = {}
    for row in sorted(rows, key=lambda row: row["clients"]):
        if not row["harmful"]:
            by_clients.setdefault(row["arm"], []).append((row["clients"], row["by_round"][-1]))
    if rows:
        _plot(by_round, "Round", folder / "by-round.png")
        _plot(by_clients, "Clients", folder / "by-clients.png")


def _plot(lines: Mapping[str, Series], axis: str, path: Path) -> None:
    figure = optional("matplotlib.figure", "matplotlib").Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for order, (name, points) in enumerate(lines.items()):
        nudge = 0.03 * (order - len(lines) / 2)  # So that intervals do not hide each other.
        axes.errorbar(
            [x + nudge for x, _ in points],
            [value["mean"] for _, value in points],
            [value["interval"] or 0 for _, value in points],
            label=name,
            fmt="o--" if "harmful" in name else "o-",
            capsize=3,
        )
    ticks = sorted({x for points in lines.values() for x, _ in points})
    axes.set(xlabel=axis, ylabel="Mean score on held-out tasks (95% interval)", xticks=ticks, ylim=(0, None))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=100)
