"""Verbs that take lessons as they were written: add, and rules_file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.formats import UnreadableRun
from ....knowledge.formats.rules_files import lessons_in
from ....knowledge.index.tables import Entry, Filter
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.lesson_json import FIELDS, ignored_fields
from ....knowledge.model.scope import THIS_REPOSITORY, Place
from ....knowledge.safety.values import doubt_about
from ...errors import FedkeError
from ...remote.inputs import parse_lesson
from ...storage.replica import Replica
from ..caller import Folder, GivenPlace, locate
from ..curate.retracting import Retracting
from ..feedback.feedback import Feedback
from ..publish.publisher import Published, Publisher
from .reports import LessonView, lesson_view

LessonJson = Annotated[
    Any,
    Field(
        description='{"task", "workflow", "corrections", "kind", "why", "when", "scope"}',
        json_schema_extra={"type": "object"},
    ),
]


class Added(TypedDict):
    ids: list[str]  # In the order given, whether new or known.
    new: int
    pending: list[str]
    withheld: int
    ignored: NotRequired[list[str]]  # Fields that a lesson does not have.


class FileLearned(TypedDict):
    units: list[LessonView]
    retired: list[LessonView]  # What the file said before, and says no longer.


class Adding:
    def __init__(
        self, replica: Replica, publisher: Publisher, feedback: Feedback, retracting: Retracting
    ) -> None:
        self._replica, self._publisher, self._feedback, self._retracting = (
            replica,
            publisher,
            feedback,
            retracting,
        )

    def add(
        self,
        lessons: list[LessonJson],
        review: bool = False,
        origin: Annotated[Literal["person", "model"], Field(description="Who wrote them.")] = "person",
        folder: Folder = "",
        place: GivenPlace = None,
    ) -> Added:
        """Publishes lessons, redacted. One bad lesson refuses them all. `review` holds them for approval."""
        parsed = [parse_lesson(value, f"Lesson {number}") for number, value in enumerate(lessons, 1)]
        here = locate(folder, place).place if any(lesson.scope.repo for lesson in parsed) else Place()
        written = [replace(placed(each, here), origin=origin, approved=origin == "person") for each in parsed]
        answer = added(self._publisher.publish(self._drafts(written), hold=review or None))
        if ignored := {name for value in lessons for name in ignored_fields(value)}:
            answer["ignored"] = sorted(ignored)
        return answer

    def rules_file(
        self,
        text: Annotated[str, Field(max_length=5_000_000)],
        source: Annotated[
            str, Field(min_length=1, max_length=500, description="Its path in the repository.")
        ],
        folder: Folder = "",
        place: GivenPlace = None,
        review: bool = False,
        dry_run: bool = False,
    ) -> FileLearned:
        """Publishes a rules file or runbook as its repository's lessons, in place of what it said before."""
        here = locate(folder, place).place
        try:
            read = lessons_in(text, source)
        except UnreadableRun as error:
            raise FedkeError(str(error)) from error
        lessons = self._publisher.as_signed(
            [replace(each.for_repository(here.repository), approved=True) for each in read]
        )
        before = self._read_before(source, here)
        # A teammate may have learned the same file, from a clone with other remotes.
        known = {_wording(entry.lesson): entry for entry in before}
        new = [lesson for lesson in lessons if _wording(lesson) not in known]
        said = set(map(_wording, lessons))
        gone = [entry for entry in before if _wording(entry.lesson) not in said]
        retired = [lesson_view(entry.lesson, "withheld", entry.id.hex()) for entry in gone]
        units = [
            lesson_view(known[w].lesson, "known", known[w].id.hex())
            for w in map(_wording, lessons)
            if w in known
        ]
        if dry_run:
            return {"units": units + [lesson_view(lesson, "preview") for lesson in new], "retired": retired}
        run = f"{source} in {min(here.hashed(self._replica.membership.id).repository, default='')}"
        drafts = self._publisher.drafts
        drafts.drop([p.id for p in drafts.pending() if p.run == run and _wording(p.lesson) not in said])
        results = self._publisher.publish(self._drafts(new), run, hold=review or None, again=True)
        for entry in gone:
            if self._retracting.may_retract(entry.author):
                self._retracting.erase([entry.id])
            else:
                self._feedback.flag(entry.id.hex(), f"{source} no longer says this")
        drafts.allow_again([entry.lesson.fingerprint for entry in gone])  # The file may change back.
        units += [lesson_view(each.lesson, each.fate, each.id.hex() if each.id else None) for each in results]
        return {"units": units, "retired": retired}

    def _read_before(self, source: str, here: Place) -> list[Entry]:
        repository = here.hashed(self._replica.membership.id).repository
        if not repository:
            return []
        [as_signed] = self._publisher.as_signed([Lesson("-", ("-",), source=source)])
        found = self._replica.catalogue.browse(Filter(folded=True, repository=repository), -1, 0)
        return [entry for entry in found if entry.lesson.source == as_signed.source]

    def _drafts(self, lessons: Sequence[Lesson]) -> list[Draft]:
        """A name that the private terms take out is no reason to hold a lesson."""
        doubts = map(doubt_about, self._publisher.as_signed(lessons))
        return [Draft(lesson, doubt=doubt) for lesson, doubt in zip(lessons, doubts, strict=True)]


def placed(lesson: Lesson, here: Place) -> Lesson:
    """A lesson for the caller's own repository gets all its names, so that it outlives a renaming."""
    ids = lesson.scope.repo_ids
    if ids == (THIS_REPOSITORY,) and not here.repository:
        raise FedkeError(
            '`scope.repo` is ".", but no folder was given. Name the repository, or give `folder`.'
        )
    return lesson.for_repository(here.repository) if ids else lesson


def amended(lesson: Lesson, changes: Any, here: Place) -> Lesson:
    """A person's change, which is also their approval."""
    if isinstance(changes, dict) and (unknown := changes.keys() - FIELDS):
        raise FedkeError(f"A lesson has no field {min(unknown)[:20]!r}. It has: {', '.join(FIELDS)}.")
    fields = lesson.to_json() | changes if isinstance(changes, dict) else changes
    changed = parse_lesson(fields, "The changed lesson")
    given = fields.get("scope") or {}
    if lesson.scope.repo_ids and given.get("repo") == lesson.scope.repo:  # A label cannot give all its names.
        scope = replace(changed.scope, repo=lesson.scope.repo, repo_ids=lesson.scope.repo_ids)
        changed = replace(changed, scope=scope)
    return replace(placed(changed, here), origin=lesson.origin, source=lesson.source, approved=True)


def added(results: list[Published]) -> Added:
    return {
        "ids": [r.id.hex() for r in results if r.id and r.fate != "pending"],
        "new": len({r.id for r in results if r.fate == "published"}),
        "pending": [r.id.hex() for r in results if r.id and r.fate == "pending"],
        "withheld": sum(r.fate == "withheld" for r in results),
    }


def _wording(lesson: Lesson) -> bytes:
    return replace(lesson, scope=replace(lesson.scope, repo_ids=())).fingerprint
