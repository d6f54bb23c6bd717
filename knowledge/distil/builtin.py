"""The distiller that needs no model. It is deterministic, and writes only what a run gives evidence for."""

from dataclasses import replace

from ..model.draft import Draft
from ..model.lesson import InvalidLesson, Lesson, check_limits
from ..model.trajectory import Trajectory
from ..privacy.redaction import redact
from ..reading.actions import actions_of
from ..reading.errors import failure_of_program
from .keyless.fixes import fix_drafts
from .keyless.rules.stated import stated_rules
from .keyless.workflows import workflow_lesson
from .slots import Slots, without_places
from .tasks import is_idle
from .text_games.episodes import episode_lesson
from .text_games.moves import is_episode


def distil(run: Trajectory) -> list[Lesson]:
    """The lessons that this run is evidence enough for."""
    return [draft.lesson for draft in drafts_of(run) if not (draft.agreement or draft.doubt)]


def drafts_of(run: Trajectory) -> list[Draft]:
    """All that the run may teach. A draft with an `agreement` waits for another run to give the same key."""
    if is_idle(run):
        return []
    drafts = []
    for draft in [*stated_rules(run), *_inferred(run)]:
        lesson = replace(draft.lesson, framework=run.framework).map_text(redact)
        if _fits(lesson):
            drafts.append(replace(draft, lesson=lesson))
    return drafts


def _inferred(run: Trajectory) -> list[Draft]:
    """The run's fixes and then, if it succeeded, its workflow."""
    succeeded = run.outcome == "success"
    if is_episode(run):
        episode = episode_lesson(run) if succeeded else None
        return [Draft(replace(episode, kind="workflow", origin="log"))] if episode else []
    actions = actions_of(run.attempts, finished=bool(run.answer and not run.follow_ups))
    slots = Slots(run, actions)
    drafts = list(fix_drafts(run, actions, slots))
    certain = [draft.lesson for draft in drafts if not draft.agreement]
    if succeeded and (workflow := workflow_lesson(run, actions, slots, certain)):
        drafts.append(Draft(workflow))
    return drafts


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
