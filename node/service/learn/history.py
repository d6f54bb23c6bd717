"""What earlier runs and the pool already know, by which a run's moments are told from routine."""

from ....knowledge.distil.moments import Moment, errors_met, find_moments
from ....knowledge.matching.errors import read_error
from ....knowledge.model.scope import Place
from ....knowledge.model.trajectory import Trajectory
from ...storage.sightings import Sightings
from ..guide.choosing import Choosing
from ..guide.library import Library

_TASK_CHARS = 2000


class RunHistory:
    """As one run sees it. `place` is that run's, hashed."""

    def __init__(self, run: Trajectory, place: Place, library: Library, sightings: Sightings) -> None:
        self._run, self._choosing, self._sightings = run, Choosing(library, place), sightings

    def moments(self) -> list[Moment]:
        return find_moments(self._run, self)

    def note(self) -> None:
        self._sightings.note((f"error {error}" for error in errors_met(self._run)), self._run.run_id)

    def runs_that_met(self, signature: str) -> int:
        return len(self._sightings.others(f"error {signature}", self._run.run_id))

    def has_fix(self, signature: str) -> bool:
        seen = read_error(signature, failed=True)
        fixes = self._choosing.for_error(seen) if seen else []
        # One error has many causes, so a fix for any repository does not settle it for this one.
        return any(fix.lesson.scope.repo_ids or not self._run.repository for fix in fixes)

    def has_workflow(self, task: str) -> bool:
        found = self._choosing.for_request(task[:_TASK_CHARS], 3) if task.strip() else []
        return any(entry.lesson.kind in ("workflow", "") and entry.lesson.workflow for entry in found)
