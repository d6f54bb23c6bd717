"""What a replay found, as figures and as text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...knowledge.reading.words import shorten
from .replay import Repeat, Replayed

_COSTLIEST = 8
_ERROR_CHARS = 80


def summary(replayed: Replayed) -> dict[str, Any]:
    by_error = defaultdict(list)
    for repeat in replayed.repeats:
        by_error[repeat.error].append(repeat)
    errors = [{"error": error, **_figures(repeats)} for error, repeats in by_error.items()]
    warnings = [said for said in replayed.guidance if said.foresight]
    return {
        "runs": replayed.runs,
        "steps": replayed.steps,
        "errors": replayed.errors,
        "lessons": replayed.lessons,
        "unwritten": replayed.unwritten,
        "repeats": _figures(replayed.repeats),
        "overcome_before": _figures([repeat for repeat in replayed.repeats if repeat.known]),
        "warnings": {"count": len(warnings), "failed": sum(bool(said.error) for said in warnings)},
        "repeated_errors": sorted(errors, key=lambda error: -error["steps"]),
        "guidance": [asdict(said) for said in replayed.guidance],
    }


def _figures(repeats: Sequence[Repeat]) -> dict[str, int]:
    return {
        "count": len(repeats),
        "steps": len({(repeat.run, step) for repeat in repeats for step in repeat.steps}),
        "answered": sum(repeat.answered for repeat in repeats),
        "foreseen": sum(repeat.foreseen for repeat in repeats),
        "either": sum(repeat.answered or repeat.foreseen for repeat in repeats),
    }


def report(found: dict[str, Any], has_writer: bool) -> list[str]:
    repeats, known, warnings = found["repeats"], found["overcome_before"], found["warnings"]
    played = f"Replayed {_some(found['runs'], 'run')} ({_some(found['steps'], 'step')})"
    lines = [f"{played} and learned {_some(found['lessons'], 'lesson')}."]
    if found["unwritten"]:
        lines.append(f"The model failed on {_some(found['unwritten'], 'run')}, which taught nothing.")
    if not repeats["count"]:
        met = f"The agents met {_some(found['errors'], 'error')}, and none had come up in an earlier run."
        return [*lines, f"{met} A longer history may show more."]
    lines += [
        f"The agents met {_some(found['errors'], 'error')}, counting each once in a run. "
        f"An earlier run had met {_share(repeats['count'], found['errors'])} of them.",
        f"Those repeats cost {_some(repeats['steps'], 'step')}, "
        f"{repeats['steps'] / found['steps']:.0%} of all the work.",
        "",
        f"{'':32}{'All repeats':>14}{'Overcome before':>18}",
        f"{'Errors':32}{repeats['count']:>14,}{known['count']:>18,}",
    ]
    for label, name in (
        ("fedke would have given a fix", "answered"),
        ("fedke would have warned first", "foreseen"),
        ("One or the other", "either"),
    ):
        shares = _share(repeats[name], repeats["count"]), _share(known[name], known["count"])
        lines.append(f"{label:32}{shares[0]:>14}{shares[1]:>18}")
    lines += ["", "The costliest repeats:", "  Steps  Repeats  Fix  Warned  Error"]
    for error in found["repeated_errors"][:_COSTLIEST]:
        counts = f"{error['steps']:7,}{error['count']:9,}{error['answered']:5,}{error['foreseen']:8,}"
        lines.append(f"{counts}  {shorten(error['error'], _ERROR_CHARS)}")
    lines.append("")
    if warnings["count"]:
        right = _share(warnings["failed"], warnings["count"])
        lines.append(
            f"Of {_some(warnings['count'], 'warning')}, {right} came before a command that did fail."
        )
    lines.append("Nothing was published or kept. `--json` lists all that fedke would have said.")
    if not has_writer:
        lines.append("No model wrote these lessons, so only the plainest fixes count. Try `--llm MODEL`.")
    return lines


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.0%})" if whole else "0"
