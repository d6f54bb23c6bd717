"""The shell commands of a run, each with its error."""

from collections.abc import Iterator

from ...distil.keyless.vetoes import subjects_of
from ...model.trajectory import Step, Trajectory
from ...reading.actions import actions_of
from .remedies import Result
from .shapes import read_line


def commands_of(run: Trajectory) -> Iterator[tuple[Step, Result]]:
    """The error is empty if the command worked, or failed without saying why, as a test or `grep` does."""
    refused: set[str] = set()
    for step in run.steps:
        actions = actions_of((step,), finished=True) if step.action or step.refused else []
        subjects = {subject for action in actions for subject in subjects_of(action)}
        has_result = bool(step.observation) or step.failed is not None or step is not run.steps[-1]
        if step.refused:
            refused |= subjects
        elif has_result and any(action.command for action in actions):
            error = next((action.failure.signature for action in actions if action.failure), "")
            yield step, Result(read_line(step.action), error, bool(subjects & refused))
