"""The shell commands of a run, each with its error."""

from collections.abc import Iterator

from ...model.trajectory import Step, Trajectory
from ...reading.actions import actions_of


def commands_of(run: Trajectory) -> Iterator[tuple[Step, str]]:
    """The error is empty if the command worked, or failed without saying why, as a test or `grep` does."""
    for step in run.steps:
        actions = actions_of((step,), finished=True) if step.action and not step.refused else []
        has_result = bool(step.observation) or step.failed is not None or step is not run.steps[-1]
        if has_result and any(action.command for action in actions):
            yield step, next((action.failure.signature for action in actions if action.failure), "")
