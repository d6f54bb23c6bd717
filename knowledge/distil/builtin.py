"""The distiller that needs no model. It is deterministic, and writes only what a run gives evidence for."""

from dataclasses import replace

from ..model.draft import Draft
from ..model.lesson import InvalidLesson, Lesson, check_limits
from ..model.trajectory import Trajectory
from ..privacy.redaction import redact
from ..reading.actions import actions_of
from ..reading.errors import failure_of_program
from .keyless.fixes import fix_lessons
from .keyless.workflows import workflow_lesson
from .slots import Slots, without_places
from .tasks import is_idle
from .text_games.episodes import episode_lesson
from .text_games.moves import is_episode

MAX_FIXES = 20


def distil(run: Trajectory) -> list[Lesson]:
    """The lessons that this run is evidence enough for."""
    return [draft.lesson for draft in drafts_of(run) if not (draft.agreement or draft.doubt)]


def drafts_of(run: Trajectory) -> list[Draft]:
    """All that the run may teach. A draft with an `agreement` waits for another run to give the same key."""
    return [Draft(lesson) for lesson in _lessons(run)]


def _lessons(trajectory: Trajectory) -> list[Lesson]:
    """The run's error-and-fix lessons and then, if it succeeded, its workflow. All are redacted."""
    if is_idle(trajectory):
        return []
    succeeded = trajectory.outcome == "success"
    lessons: list[Lesson | None]
    if is_episode(trajectory):
        lessons = [episode_lesson(trajectory)] if succeeded else []
    else:
        actions = actions_of(
            trajectory.attempts, finished=bool(trajectory.answer and not trajectory.follow_ups)
        )
        slots = Slots(trajectory, actions)
        # If an error came back, the later fix is the one that held.
        latest = {fix.task: fix for fix in fix_lessons(trajectory, actions, slots)}
        fixes = list(latest.values())[-MAX_FIXES:]
        lessons = [*fixes, workflow_lesson(trajectory, actions, slots, fixes) if succeeded else None]
    finished = (
        replace(lesson, framework=trajectory.framework).map_text(redact) for lesson in lessons if lesson
    )
    return list(filter(_fits, finished))


def signature_in(output: str) -> str | None:
    """The task that a fix for this output's error would have. None if the text shows no error."""
    failure = failure_of_program(output, flagged=None)
    return without_places(failure.signature) if failure and failure.signature else None


def _fits(lesson: Lesson) -> bool:
    """Cutting a procedure short would make it wrong, so one that is too long is not written."""
    try:
        check_limits(lesson)
    except InvalidLesson:
        return False
    return True
