"""Puts the figures of `effect` into the words and tables that the dashboard and the command both show."""

from collections.abc import Callable, Mapping
from datetime import date

from typing_extensions import TypedDict

from ...storage.ledger import Group
from .figures import (
    LEAST_ERRORS,
    LEAST_TASKS,
    SHARES,
    Comparison,
    Costly,
    GroupFigures,
    Measure,
    Saving,
    Span,
)
from .statistics import Estimate, is_clear

_TOO_FEW = "too few to tell"
_GROUPS: dict[Group, str] = {
    "guided": "Guided",
    "held_out": "Held out",
    "unmatched": "Matched nothing",
    "imported": "Imported logs",
}
_MEASURES: dict[Measure, str] = {
    "success": "Succeeded",
    "repeated_errors": "Repeated an error",
    "repeated_corrections": "Needed a correction again",
    "steps": "Steps a task",
    "tokens": "Tokens a task",
}


class Spent(TypedDict):
    guidance: int
    writing: int  # By agents' own models.
    nodes_model: int  # Since the home was made, as it is not counted by day.


class RepeatedRule(TypedDict):
    lesson: str
    tasks: int


class Measured(TypedDict):
    first_day: str
    last_day: str
    zone: str
    groups: dict[Group, GroupFigures]
    comparisons: list[Comparison]
    by_chance: bool  # If so, the comparisons cover only the tasks from while some share was held out.
    spans: list[Span]
    steps_saved: Estimate | None
    tokens_saved: Estimate | None
    tokens_spent: Spent
    savings: list[Saving]
    repeated_rules: list[RepeatedRule]
    unanswered: list[Costly]


class Headline(TypedDict):
    name: str
    value: str
    detail: str


class Section(TypedDict):
    name: str
    title: str
    headings: list[str]
    rows: list[list[str]]
    lessons: list[str | None]  # For each row, if its first cell names a live unit.
    note: str


class Words(TypedDict):
    period: str
    headlines: list[Headline]
    sections: list[Section]


def in_words(measured: Measured, titles: Mapping[str, str]) -> Words:
    """`titles` are those of the lessons that are still live."""
    days = " to ".join(dict.fromkeys((measured["first_day"], measured["last_day"])))
    sections = [
        _over_time(measured["spans"]),
        _savings(measured["savings"], titles),
        _unanswered(measured["unanswered"]),
        *([_rules(measured["repeated_rules"], titles)] if measured["repeated_rules"] else []),
        _compared(measured["comparisons"], measured["by_chance"]),
        _tasks(measured["groups"]),
    ]
    return {
        "period": f"This node's tasks, {days}, time zone {measured['zone']}. Ranges are 95% intervals.",
        "headlines": _headlines(measured),
        "sections": sections,
    }


def _headlines(measured: Measured) -> list[Headline]:
    spans, spent = measured["spans"], measured["tokens_spent"]
    tasks = sum(span["tasks"] for span in spans)
    lost = _counted(sum(span["steps_lost"] for span in spans), "step")
    corrected = _counted(sum(span["corrections"] for span in spans), "task")
    spending = f"{spent['guidance']:,} on guidance, {spent['writing']:,} on writing lessons"
    if spent["nodes_model"]:
        spending += f"; the node's model has also spent {spent['nodes_model']:,} in all"
    return [
        {
            "name": "Repeated errors",
            "value": f"{sum(span['repeated_errors'] for span in spans):,} of {_counted(tasks, 'task')}",
            "detail": f"{lost} lost to them",
        },
        {
            "name": "Repeated corrections",
            "value": f"{sum(span['repeated_corrections'] for span in spans):,} of {_counted(tasks, 'task')}",
            "detail": f"a person stated a rule in {corrected}",
        },
        _saved("Steps saved", measured["steps_saved"]),
        _saved("Tokens saved", measured["tokens_saved"]),
        {"name": "Tokens spent", "value": f"{spent['guidance'] + spent['writing']:,}", "detail": spending},
    ]


def _saved(name: str, saved: Estimate | None) -> Headline:
    if saved is None:
        detail = f"no error has {LEAST_ERRORS} tasks with a lesson and {LEAST_ERRORS} without"
        return {"name": name, "value": _TOO_FEW, "detail": detail}
    if not is_clear(saved):
        return {"name": name, "value": "none shown", "detail": f"{_range(saved, _whole)}, which includes 0"}
    return {"name": name, "value": _whole(saved["value"]), "detail": f"estimated, {_range(saved, _whole)}"}


def _over_time(spans: list[Span]) -> Section:
    rows = []
    for span in spans:
        tasks = span["tasks"]
        errors, corrections = (
            _part(span["repeated_errors"], tasks),
            _part(span["repeated_corrections"], tasks),
        )
        days = _days(span["first_day"], span["last_day"])
        rows.append([days, f"{tasks:,}", errors, f"{span['steps_lost']:,}", corrections])
    note = (
        "An error is repeated if an earlier task met it, and a correction if a lesson had said it already. "
        "Imported logs count only as earlier tasks."
    )
    if not rows:
        note = (
            "No agent that asks this node for guidance has handed over a task. `fedke connect` sets one up."
        )
    headings = ["Days", "Tasks", "Repeated an error", "Steps lost", "Repeated a correction"]
    return _section("over_time", "Repeats over time", headings, rows, note)


def _savings(savings: list[Saving], titles: Mapping[str, str]) -> Section:
    rows = []
    for saving in savings:
        (helped, alone), (with_it, without) = saving["tasks"], saving["mean_steps"]
        steps, tokens = saving["steps"], saving["tokens"]
        rows.append(
            [
                saving["signature"],
                f"{with_it:.1f} in {_counted(helped, 'task')}",
                "never met" if without is None else f"{without:.1f} in {_counted(alone, 'task')}",
                _verdict(steps, _whole, "none shown"),
                _verdict(tokens, _whole, "none shown"),
            ]
        )
    note = (
        "An error costs the steps from the one that failed up to its retry, and their text in tokens. Each "
        "task that got a lesson saved the error's mean cost without one, less its own cost. A saving needs "
        f"{LEAST_ERRORS} tasks of each sort, and an interval that leaves out 0. Those tasks may differ in "
        "other ways, and an error that a rule prevented leaves no trace: only held-out tasks show that."
    )
    if not rows:
        note = "No task has been given a lesson for an error."
    headings = ["Lesson for", "Steps with it", "Steps without", "Steps saved", "Tokens saved"]
    lessons = [saving["lesson"] if saving["lesson"] in titles else None for saving in savings]
    return _section("savings", "Which lessons saved steps", headings, rows, note, lessons)


def _unanswered(errors: list[Costly]) -> Section:
    rows = [
        [
            e["signature"],
            e["repository"] or "unknown",
            f"{e['tasks']:,}",
            f"{e['steps']:,}",
            f"{e['tokens']:,}",
        ]
        for e in errors
    ]
    note = "Two or more tasks met each, and an agent that met it now would be told nothing."
    if not rows:
        note = "No error that two tasks met lacks a lesson."
    headings = ["Error", "Repository", "Tasks", "Steps", "Tokens"]
    return _section("unanswered", "Costly errors with no lesson", headings, rows, note)


def _rules(rules: list[RepeatedRule], titles: Mapping[str, str]) -> Section:
    rows = [
        [titles.get(rule["lesson"], "A rule that is not in the pool"), f"{rule['tasks']:,}"] for rule in rules
    ]
    lessons = [rule["lesson"] if rule["lesson"] in titles else None for rule in rules]
    note = (
        "The agent was not told, or did not listen. Pinning a rule, or giving it a cue, brings it up sooner."
    )
    return _section("rules", "Rules that a person had to repeat", ["Rule", "Tasks"], rows, note, lessons)


def _compared(comparisons: list[Comparison], by_chance: bool) -> Section:
    rows = []
    for each in comparisons:
        is_share = each["measure"] in SHARES
        level = _percent if is_share else _tenths if each["measure"] == "steps" else _whole
        sides = [
            "none" if value is None else f"{level(value)} of {count:,}" if is_share else level(value)
            for value, count in zip((each["guided"], each["held_out"]), each["tasks"], strict=True)
        ]
        change = _verdict(each["difference"], _signed(_points if is_share else level), "no clear difference")
        rows.append([_MEASURES[each["measure"]], *sides, change])
    split = (
        "chance decided which were told. Tasks from while none was held out are left aside"
        if by_chance
        else "they were held out by period and not by chance, so they may differ in other ways"
    )
    note = (
        f"A lesson matched every one of these tasks, and {split}. Shares differ by "
        f"percentage points. A comparison needs {LEAST_TASKS} tasks on each side."
    )
    if not any(each["tasks"][1] for each in comparisons):
        rows = []
        note = "No task was held out. For a fair trial, hold some out at random: `fedke start --holdout 0.1`."
    return _section(
        "compared", "Guided against held out", ["", "Guided", "Held out", "Difference"], rows, note
    )


def _tasks(groups: Mapping[Group, GroupFigures]) -> Section:
    rows = []
    for group, figures in groups.items():
        success, said = figures["success"], "unknown"
        if success:
            said = f"{_percent(success['value'])} ({_range(success, _percent)})"
            said += f", {_TOO_FEW}" if figures["judged"] < LEAST_TASKS else ""
        rows.append([_GROUPS[group], f"{figures['tasks']:,}", f"{figures['judged']:,}", said])
    note = (
        "A task counts once, when its run is learned or `fedke feedback` reports on it. Tasks that matched "
        "nothing and imported logs are other work, and no baseline."
    )
    return _section("tasks", "Tasks", ["", "Tasks", "With an outcome", "Succeeded"], rows, note)


def _section(
    name: str,
    title: str,
    headings: list[str],
    rows: list[list[str]],
    note: str,
    lessons: list[str | None] | None = None,
) -> Section:
    lessons = lessons or [None] * len(rows)
    return {
        "name": name,
        "title": title,
        "headings": headings,
        "rows": rows,
        "lessons": lessons,
        "note": note,
    }


def _verdict(estimate: Estimate | None, show: Callable[[float], str], unclear: str) -> str:
    if estimate is None:
        return _TOO_FEW
    return f"{show(estimate['value']) if is_clear(estimate) else unclear} ({_range(estimate, show)})"


def _range(estimate: Estimate, show: Callable[[float], str]) -> str:
    return f"{show(estimate['low'])} to {show(estimate['high'])}"


def _signed(show: Callable[[float], str]) -> Callable[[float], str]:
    return lambda value: f"+{show(value)}" if value > 0 else show(value)


def _days(first: str, last: str) -> str:
    days = dict.fromkeys(map(date.fromisoformat, (first, last)))
    return " to ".join(f"{day.day} {day:%b}" for day in days)


def _part(count: int, of: int) -> str:
    return f"{count:,} ({_percent(count / of)})" if of else "0"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(share: float) -> str:
    return f"{share:.0%}"


def _points(share: float) -> str:
    return _whole(100 * share)


def _whole(value: float) -> str:
    return f"{round(value):,}"


def _tenths(value: float) -> str:
    return f"{value:,.1f}"
