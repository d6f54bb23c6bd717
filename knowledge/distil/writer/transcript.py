"""Writes a run out for a prompt, within a budget. The run must already be redacted."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...model.trajectory import Step, Trajectory
from ...reading.actions import actions_of
from ...reading.errors import Failure

_MIN_STEP_CHARS = 450  # With less, a step says too little to be worth its place.
_MAX_STEP_CHARS = 3_000
_GAP_CHARS = 30
_LAST_STEPS = 3
_MAX_FOLLOW_UPS = 12
_OUTCOMES = {"success": "success", "failure": "failure", "unknown": "not judged"}
OWN_LABELS = re.compile(r"^(?:Did|Saw|Thought|Outcome|User later): |\[Step \d|\[Steps left", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Entry:
    step: Step
    failure: Failure | None


def entries_of(run: Trajectory) -> list[Entry]:
    """The run's attempts, without its bookkeeping and its calls to fedke."""
    entries = []
    for step in run.attempts:
        if actions := actions_of((step,)):
            entries.append(Entry(step, next((action.failure for action in actions if action.failure), None)))
        elif step.failed and not (step.tool or step.action):  # As when the agent's reply did not parse.
            entries.append(Entry(step, Failure()))
    return entries


def transcript(run: Trajectory, entries: Sequence[Entry], budget: int) -> str:
    """At most `budget` characters. The task, the errors and the end are the last to go."""
    head = [f"Task: {_clip(run.task, budget // 6)}"]
    follow_ups = run.follow_ups[-min(_MAX_FOLLOW_UPS, budget // 1_000 + 1) :]
    head += [f"User later: {_clip(text, budget // 8 // len(follow_ups))}" for text in follow_ups]
    if run.initial_observation:
        head.append(f"Saw: {_clip(run.initial_observation, budget // 16)}")
    opening, closing = "\n".join(head), f"Outcome: {_OUTCOMES[run.outcome]}"

    room = budget - len(opening) - len(closing) - _GAP_CHARS
    share = min(_MAX_STEP_CHARS, room // min(len(entries), _LAST_STEPS + 2))
    share = min(share, max(_MIN_STEP_CHARS, room // len(entries))) - _GAP_CHARS
    shown: dict[int, str] = {}
    for index in dict.fromkeys(_by_importance(entries)):
        text = _entry(index + 1, entries[index], share)
        room -= len(text) + _GAP_CHARS
        if room < 0:
            break
        shown[index] = text

    parts, expected = [opening], 0
    for index in sorted(shown):
        parts += [f"[Steps left out: {index - expected}]"] * (index > expected) + [shown[index]]
        expected = index + 1
    return "\n\n".join([*parts, closing])


def _by_importance(entries: Sequence[Entry]) -> Iterator[int]:
    backwards = range(len(entries) - 1, -1, -1)
    yield from backwards[:_LAST_STEPS]
    # Of an error that repeats, the last time matters most: what follows it is the fix.
    last_seen = {entry.failure.signature: index for index, entry in enumerate(entries) if entry.failure}
    errors = sorted(last_seen.values(), reverse=True)
    for distance in range(4):
        yield from (index + distance for index in errors if index + distance < len(entries))
    yield from backwards


def _entry(number: int, entry: Entry, size: int) -> str:
    step, failure = entry.step, entry.failure
    lines = [f"[Step {number}{' FAILED' * bool(failure)}] {_clip(step.tool, size // 8)}".rstrip()]
    if failure and failure.signature:
        lines.append(f"Error: {_clip(failure.signature, size // 3)}")

    def room() -> int:
        return size - sum(map(len, lines)) - len(lines) - len("Thought: ")

    # What was done teaches more than what was seen, and either more than what was thought.
    if did := step.action or (step.arguments and _arguments(step, room() * 2 // 3)):
        lines.append(f"Did: {_clip(str(did), room() * 3 // 4)}")
    if step.observation:
        lines.append(f"Saw: {_clip(step.observation, room() * (3 if step.thought else 4) // 4)}")
    if step.thought and room() > _GAP_CHARS:
        lines.append(f"Thought: {_clip(step.thought, room())}")
    return "\n".join(lines)


def _arguments(step: Step, size: int) -> str:
    """Each gets a share, so that an edit's old text cannot crowd out its new text."""
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        for name, value in step.arguments.items()
    }
    parts = []
    for left, name in enumerate(sorted(texts, key=lambda name: len(texts[name])), -len(texts)):
        parts.append(f"{name}={_clip(texts[name], (size - len(name)) // -left)}")
        size -= len(parts[-1]) + 2
    return ", ".join(parts)


def _clip(text: str, size: int) -> str:
    """Keeps both ends. Indented, a line of the run cannot pose as a label of ours."""
    text = text.strip().replace("\n", "\n ")
    half = max(0, (size - 1) // 2)
    return text if len(text) <= size else f"{text[:half]}…{text[len(text) - half :]}"
