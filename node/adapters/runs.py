"""Turns an agent's log into the run that the node is given."""

import io
import json
from dataclasses import replace
from typing import Any

from ...knowledge.formats import UnreadableRun, read_stream
from ...knowledge.model.trajectory import Prelude, Trajectory
from ..errors import FedkeError

# Opens the result of a call that a rule stopped. Each framework wraps a result in its own way, and these
# words survive all of that, as well as a pause that another process resumes.
STOPPED = "fedke stopped this call, so it did not run."

_PRELUDE_STEPS = 6


def as_plain_json(value: Any) -> Any:
    """Frameworks' own dumps hold objects, such as images, that JSON lacks and no lesson needs."""
    return json.loads(json.dumps(value, default=str))


def read_log(log: Any) -> list[Trajectory]:
    try:
        return list(read_stream(io.BytesIO(json.dumps(log, default=str).encode()), "The run"))
    except UnreadableRun as error:
        raise FedkeError(str(error)) from None


def with_stops_marked(run: Trajectory, stopped: list[tuple[str, Any]]) -> Trajectory:
    """Our own stop is no error to learn a fix for. `stopped` holds the tool and arguments of each."""
    steps, in_batch = [], False
    for step in reversed(run.steps):
        # smolagents gives parallel calls one result, which the last of them carries.
        has_result = bool(step.observation) or step.failed is not None
        in_batch = STOPPED in step.observation if has_result else in_batch
        is_stop = in_batch and (has_result or (step.tool, step.arguments) in stopped)
        steps.append(replace(step, observation=STOPPED, failed=True, refused=True) if is_stop else step)
    return replace(run, steps=tuple(reversed(steps)))


def without_echoes(run: Trajectory, said: list[str]) -> Trajectory:
    """An agent that repeats its guidance has not found it out."""

    def cut(text: str) -> str:
        for guidance in said:
            text = text.replace(guidance, "")
        return text

    steps = (
        replace(step, thought=cut(step.thought), observation=cut(step.observation)) for step in run.steps
    )
    return replace(run, steps=tuple(steps), answer=cut(run.answer))


def ending_of(run: Trajectory) -> Prelude:
    return Prelude(run.task, run.steps[-_PRELUDE_STEPS:], run.answer)
