"""Writes an excerpt out for a prompt. Steps are whole if they fit; else all shrink, and then some go."""

import json
from collections.abc import Iterator
from difflib import unified_diff

from ...reading.actions import without_guidance
from ...reading.edits import Edit
from ..moments.trail import Attempt, Message, messages_of
from .excerpt import Excerpt

# The room for one step, in characters. Below the last, a step says too little to be worth its place.
_STEP_SIZES = (6_000, 3_000, 1_800, 1_200, 800, 560, 400)
_FAIR_STEP_SIZE = 800
_MAX_STEPS = 200
_AFTERMATH_STEPS = 3
_REPEATED_LINE_CHARS = 25
_BANNER_LINES = 12
_OUTCOMES = {"success": "the task passed its check", "failure": "the task failed its check"}


def transcript(excerpt: Excerpt, budget: int) -> str:
    """About `budget` characters at most."""
    if not (excerpt.is_about_trouble or excerpt.spoken):  # A verdict alone seldom teaches much.
        budget = max(budget // 2, min(budget, 3_000))
    head, tail = _opening(excerpt, budget), _closing(excerpt, budget)
    said = _messages(excerpt, budget)
    room = budget - len(head) - len(tail) - sum(len(text) for _, text in said)
    core, ranked = _by_importance(excerpt)
    sizes = _STEP_SIZES if excerpt.is_about_trouble else _STEP_SIZES[-2:]
    for size in sizes:
        # The turning points keep a fair size even if that costs the steps between them their place.
        needed = ranked if size > _FAIR_STEP_SIZE else core
        if sum(map(len, _steps(needed, size, excerpt.run.folder).values())) <= room:
            break
    steps = _steps(ranked, size, excerpt.run.folder)
    while ranked and (excess := sum(map(len, steps.values())) - room) > 0:
        while ranked and excess > 0:
            excess -= len(steps[ranked.pop().index])
        steps = _steps(ranked, size, excerpt.run.folder)  # What they showed first, another now shows.

    # A message sorts before the step at its position.
    placed = [(before, 0, text) for before, text in said] + [(at, 1, text) for at, text in steps.items()]
    body = [text for *_, text in sorted(placed, key=lambda item: item[:2])]
    return "\n".join(filter(None, [head, *body, tail]))


def clip(text: str, size: int) -> str:
    """Keeps both ends. Indented, a line of the run cannot pose as a label of ours."""
    text = "\n ".join(line.rstrip() for line in text.strip().splitlines() if line.strip())
    start = max(0, size * 2 // 5)
    return text if len(text) <= size else f"{text[:start]}…{text[len(text) - max(0, size - start - 1) :]}"


def _opening(excerpt: Excerpt, budget: int) -> str:
    run = excerpt.run
    lines = [f"Repository: {clip(run.repository[0].removeprefix('name:'), 100)}"] if run.repository else []
    if run.prelude and excerpt.spoken and excerpt.spoken[0].number == 0:
        lines.append(f"Earlier request: {clip(without_guidance(run.prelude.task), budget // 30)}")
        for attempt in excerpt.prelude[-3:]:
            lines.append(
                _step("Earlier step", attempt, min(_STEP_SIZES[-1], budget // 12), set(), run.folder)
            )
    if not excerpt.spoken or excerpt.spoken[0].number:
        lines.append(f"REQUEST: {clip(without_guidance(run.task), budget // 20)}")
    if run.initial_observation:
        lines.append(f"Saw: {clip(run.initial_observation, budget // 20)}")
    return "\n".join(lines)


def _messages(excerpt: Excerpt, budget: int) -> list[tuple[int, str]]:
    share = budget // (3 if excerpt.is_about_steps else 2) // max(1, len(excerpt.spoken))
    placed = [(message.before, _spoken(message, share)) for message in excerpt.spoken]
    if not excerpt.run.teammate:  # A service agent's steps make no sense without the start of the dialogue.
        for message in messages_of(excerpt.run)[1:4]:
            placed.append((message.before, f"REQUEST: {clip(message.text, budget // 45)}"))
    return placed


def _spoken(message: Message, size: int) -> str:
    answers = f"Agent: {clip(message.answers, min(400, size // 4))}\n" if message.answers else ""
    return f"{answers}TEAMMATE: {clip(message.text, size - len(answers))}"


def _closing(excerpt: Excerpt, budget: int) -> str:
    run, lines = excerpt.run, []
    if run.answer and not run.answer.lstrip().startswith(("diff --git", "--- ")):
        lines.append(f"Closing message: {clip(run.answer, budget // (12 if excerpt.is_about_steps else 30))}")
    if run.outcome in _OUTCOMES:
        lines.append(f"Outcome: {_OUTCOMES[run.outcome]}")
    # A moment's own texts stay out: it may have been found before the run was redacted.
    recurring = {moment.query for moment in excerpt.moments if moment.kind == "recurring"}
    for error in sorted(recurring & {attempt.error for attempt in excerpt.trail}):
        lines.append(f"Earlier runs also met this, and no lesson answers it yet: {clip(error, budget // 60)}")
    if any(moment.kind == "first_success" for moment in excerpt.moments):
        lines.append("No lesson covers this kind of task yet.")
    return "\n".join(lines)


def _by_importance(excerpt: Excerpt) -> tuple[list[Attempt], list[Attempt]]:
    """The turning points; and those followed by what else ran, what was edited and what was looked at."""
    shown = [attempt for attempt in excerpt.trail if not attempt.evades]
    groups = [shown] if not excerpt.moments else []
    for moment in excerpt.moments:
        wanted = set(moment.steps)
        groups.append([attempt for attempt in shown if attempt.index in wanted])
    core = {attempt.index: attempt for group in groups for attempt in _turning_points(group)}
    rest = {attempt.index: attempt for group in groups for attempt in reversed(group)}
    others = [attempt for attempt in rest.values() if attempt.index not in core]
    if excerpt.moments:
        # Far from any error, what the agent reads and edits is the task itself, and teaches nothing.
        failed = {attempt.index for attempt in rest.values() if attempt.failure and attempt.runs}
        near = {index + distance for index in failed for distance in range(1, _AFTERMATH_STEPS + 1)}
        asked = {index for m in excerpt.moments if m.kind == "correction" for index in m.steps}
        others = [a for a in others if a.index in near or a.index in asked or _is_plain_command(a)]
    others.sort(key=lambda attempt: not _is_plain_command(attempt))
    return list(core.values())[:_MAX_STEPS], [*core.values(), *others][:_MAX_STEPS]


def _is_plain_command(attempt: Attempt) -> bool:
    """Or a tool's call. It is no experiment of the agent's, such as `python -c ...` or `python try.py`."""
    experiments = (
        c.script or (c.interprets and not c.is_test and len(c.operands) == 1) for c in attempt.commands
    )
    return attempt.runs and not any(experiments)


def _turning_points(group: list[Attempt]) -> Iterator[Attempt]:
    """Where each error first showed, and what followed its last showing until something worked."""
    acts = [attempt for attempt in group if not attempt.only_looks]
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    for position, attempt in enumerate(acts):
        if attempt.failure or attempt.step.refused:
            first.setdefault(attempt.error, position)
            last[attempt.error] = position
    for error, position in first.items():
        yield acts[position]
        for later in acts[last[error] + 1 : last[error] + 4]:
            yield later
            if later.runs and not later.failure and not any(command.sets_up for command in later.commands):
                break
    yield from [attempt for attempt in acts if attempt.runs and not attempt.failure][-1:]


def _steps(attempts: list[Attempt], size: int, folder: str) -> dict[int, str]:
    seen: set[str] = set()
    ordered = sorted(attempts, key=lambda attempt: attempt.index)
    return {a.index: _step(f"Step {a.index + 1}", a, size, seen, folder) for a in ordered}


def _step(label: str, attempt: Attempt, size: int, seen: set[str], folder: str) -> str:
    """A failure and an edit get all the room. What merely worked gets less, and a look least."""

    def shortened(text: str, limit: int) -> str:
        return clip(text.replace(f"{folder.rstrip('/')}/", "") if len(folder) > 1 else text, limit)

    step = attempt.step
    if step.refused:
        return f"[{label} REFUSED] {shortened(_did(attempt, size), size // 2)}"
    state = " FAILED" if attempt.failure else ""
    writes_a_script = any(e.whole_file and not e.old for action in attempt.actions for e in action.edits)
    room = min(size, _FAIR_STEP_SIZE) // 2 if writes_a_script else size * 2 // 3
    lines = [f"[{label}{state}] {shortened(_did(attempt, size), room)}"]
    if attempt.error:
        lines.append(f"Error: {attempt.error}")
    if attempt.failure or not attempt.only_edits:
        room = size * 2 // 3 if attempt.failure and not attempt.only_looks else min(size // 3, 400)
        if output := _new_lines(without_guidance(step.observation), room, seen, attempt.error):
            lines.append(f"Saw: {shortened(output, room)}")
    if step.thought.strip() and size > _STEP_SIZES[-1]:
        lines.insert(0, f"Agent: {shortened(step.thought, min(size // 5, 300))}")
    return "\n".join(lines)


def _did(attempt: Attempt, size: int) -> str:
    step = attempt.step
    if step.action:
        return step.action
    edits = [edit for action in attempt.actions for edit in action.edits if edit.path]
    if edits:
        return "\n".join(f"{step.tool} {edit.path}\n{_difference(edit)}" for edit in edits)
    arguments = []
    for name, value in step.arguments.items():
        text = json.dumps(value, ensure_ascii=False, default=str)
        arguments.append(f"{name}={clip(text, max(40, size // 2 // len(step.arguments)))}")
    return f"{step.tool}({', '.join(arguments)})"


def _difference(edit: Edit) -> str:
    old, new = edit.old.splitlines()[:400], edit.new.splitlines()[:400]
    if not old:
        return "\n".join(new)
    return "\n".join(line for line in list(unified_diff(old, new, n=1, lineterm=""))[2:] if line[:2] != "@@")


def _new_lines(output: str, room: int, seen: set[str], error: str) -> str:
    """Without the lines that an earlier step showed, such as a warning that every command prints."""
    lines = output.splitlines()
    if len(lines) > 400:
        lines = lines[:150] + lines[-250:]
    kept: list[str] = []
    for line in lines:
        is_after_gap = kept[-1:] == ["…"]
        if line.strip() in seen and (is_after_gap or len(line) > _REPEATED_LINE_CHARS):
            kept += [] if is_after_gap else ["…"]
        elif line.strip() and line.strip() != error:
            kept.append(line)
    text = "\n".join(kept)
    seen.update(line.strip() for line in (*lines[:_BANNER_LINES], *clip(text, room).splitlines()))
    return "(as before)" if text == "…" else text
