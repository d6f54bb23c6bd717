"""Turns an agent's log into the run that the node is given."""

import io
import json
from dataclasses import replace
from typing import Any

from ...knowledge.formats import UnreadableRun, read_stream
from ...knowledge.model.trajectory import Prelude, Step, Trajectory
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

    def marked(step: Step) -> Step:
        # smolagents gives parallel calls one result, which the last of them carries.
        lost_its_result = not step.observation and (step.tool, step.arguments) in stopped
        if STOPPED in step.observation or (lost_its_result and step.failed is None):
            return replace(step, observation=STOPPED, failed=True, refused=True)
        return step

    unlisted = tuple((place, marked(step)) for place, step in run.unlisted)
    return replace(run, steps=tuple(map(marked, run.steps)), unlisted=unlisted)


def ending_of(run: Trajectory) -> Prelude:
    return Prelude(run.task, run.steps[-_PRELUDE_STEPS:], run.answer)
