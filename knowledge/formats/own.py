"""fedke's own format: a trajectory as plain JSON, short enough to write by hand."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, cast, get_args

from ..model.trajectory import Outcome, Prelude, Step, Trajectory, Turn
from .builder import content_id
from .json_object import Fault, JsonObject

_TEXT_FIELDS = ("framework", "answer", "folder", "instance", "initial_observation")


def to_json(trajectory: Trajectory) -> dict[str, Any]:
    """The trajectory in fedke's own format. Reading that gives back an equal one."""
    optional = {name: getattr(trajectory, name) for name in _TEXT_FIELDS} | {
        "follow_ups": [asdict(turn) for turn in trajectory.turns],
        "repository": list(trajectory.repository),
        "teammate": trajectory.teammate,
        "prelude": trajectory.prelude and _prelude_json(trajectory.prelude),
        "visited": list(trajectory.visited),
        "unlisted": [{"before": index, **_step_json(step)} for index, step in trajectory.unlisted],
    }
    return {
        "format": trajectory.format,
        "run_id": trajectory.run_id,
        "task": trajectory.task,
        "steps": [_step_json(step) for step in trajectory.steps],
        "outcome": trajectory.outcome,
        **{name: value for name, value in optional.items() if value},
    }


def recognises(record: JsonObject) -> bool:
    return record.has("task", "steps")


def missing_field(record: JsonObject) -> Fault | None:
    """The fault in a record that is of no known format, if it looks like half of one of ours."""
    if record.has("task") == record.has("steps"):
        return None
    missing = "steps" if record.has("task") else "task"
    return Fault(f'{record.path}unknown format: "{missing}" is missing; a run needs "task" and "steps"')


def read(record: JsonObject) -> Iterator[Trajectory]:
    task, steps = record.text("task"), [read_step(step) for step in record.children("steps")]
    outcome = record.text("outcome") or "unknown"
    if outcome not in get_args(Outcome):
        raise Fault(f'{record.path}outcome must be "success", "failure" or "unknown", not {outcome[:40]!a}')
    yield Trajectory(
        format=record.text("format") or "fedke",
        task=task,
        steps=tuple(steps),
        outcome=cast(Outcome, outcome),
        turns=_turns(record, len(steps)),
        repository=tuple(record.texts("repository")),
        teammate=bool(record.flag("teammate")),
        prelude=_prelude(record.child("prelude")) if record.get("prelude") else None,
        visited=tuple(record.texts("visited")),
        run_id=record.label("run_id") if record.has("run_id") else content_id(task, steps),
        unlisted=tuple((_position(step), read_step(step)) for step in record.children("unlisted")),
        **{name: record.text(name) for name in _TEXT_FIELDS},
    )


def read_step(step: JsonObject) -> Step:
    if not (step.has("action") or step.has("tool")):
        raise Fault(f'{step.path}action is missing; give each step an "action" or a "tool"')
    return Step(
        tool=step.text("tool"),
        arguments=step.child("arguments").data,
        action=step.text("action"),
        observation=step.text("observation"),
        failed=step.flag("failed"),
        thought=step.text("thought"),
        refused=bool(step.flag("refused")),
    )


def _turns(record: JsonObject, steps: int) -> tuple[Turn, ...]:
    """Plain texts are taken to come after the last step."""
    given = record.get("follow_ups")
    if isinstance(given, list) and given and all(isinstance(turn, dict) for turn in given):
        return tuple(
            Turn(turn.text("text"), _position(turn), turn.text("answers"))
            for turn in record.children("follow_ups")
        )
    return tuple(Turn(text, steps) for text in record.texts("follow_ups"))


def _prelude(record: JsonObject) -> Prelude:
    return Prelude(
        record.text("task"), tuple(map(read_step, record.children("steps"))), record.text("answer")
    )


def _prelude_json(prelude: Prelude) -> dict[str, Any]:
    return {"task": prelude.task, "steps": list(map(_step_json, prelude.steps)), "answer": prelude.answer}


def _position(step: JsonObject) -> int:
    position = step.get("before")
    if type(position) is not int:
        raise Fault(f"{step.path}before must be the index of a step, as a whole number")
    return position


def _step_json(step: Step) -> dict[str, Any]:
    fields = {
        "tool": step.tool or None,
        "arguments": dict(step.arguments) or None,
        "action": step.action or (None if step.tool else ""),
        "observation": step.observation,
        "failed": step.failed,
        "thought": step.thought or None,
        "refused": step.refused or None,
    }
    return {name: value for name, value in fields.items() if value is not None}
