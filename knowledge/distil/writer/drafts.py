"""Turns a model's reply into drafts. A guard passes a lesson whole, holds it for a person, or drops it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from ...llm.phrases import content_words, shared_phrases, text_of, tools_named, words
from ...llm.provider import Reply
from ...llm.replies import UnusableReply, clean, lesson_in, list_in, object_in, within_limits
from ...matching.errors import read_error
from ...model.draft import Draft, Relation
from ...model.lesson import MAX_CUES, MAX_NAME_CHARS, MAX_TASK_CHARS, Lesson, LessonKind
from ...model.scope import Scope
from ...model.trajectory import Trajectory
from ..moments import Moment
from .cues import cues_in, scope_in
from .excerpt import Excerpt
from .grounds import Grounds
from .instructions import ALL_WORDING, MAX_LESSONS
from .leaks import Leaks
from .prompt import labels_of

_MAX_READ = 3 * MAX_LESSONS  # A person may list more rules than the model was told to write.
_COPIED_WORDS = 9


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of one lesson in a reply."""

    written: Any  # As the model gave it.
    draft: Draft | None
    dropped: str = ""  # Why there is no draft.
    for_further_errors: Draft | None = None  # The fix that it confirms, with the errors that it lacked.


def drafts_in(
    reply: Reply, run: Trajectory, moments: Sequence[Moment], nearest: Mapping[bytes, Lesson]
) -> list[Draft]:
    """Takes what `prompt_for` took. Raises UnusableReply only if the reply cannot be read."""
    drafts: dict[bytes, Draft] = {}
    for verdict in verdicts_on(reply, run, moments, nearest):
        for draft in filter(None, (verdict.draft, verdict.for_further_errors)):
            drafts.setdefault(draft.lesson.fingerprint, draft)
    return list(drafts.values())


def verdicts_on(
    reply: Reply, run: Trajectory, moments: Sequence[Moment], nearest: Mapping[bytes, Lesson]
) -> list[Verdict]:
    written = list_in(object_in(reply, "lessons"), "lessons")[:_MAX_READ]
    if not written:
        return []
    checker = _Checker(Excerpt.of(run, moments), nearest)
    verdicts = []
    for item in written:
        try:
            draft = checker.draft_of(item)
            verdicts.append(Verdict(item, draft, for_further_errors=checker.for_further_errors(item, draft)))
        except UnusableReply as fault:
            verdicts.append(Verdict(item, None, str(fault)))
    return verdicts


class _Checker:
    def __init__(self, excerpt: Excerpt, nearest: Mapping[bytes, Lesson]) -> None:
        self._excerpt, self._run, self._nearest = excerpt, excerpt.run, nearest
        self._grounds, self._leaks = Grounds(excerpt), Leaks(excerpt)

    def draft_of(self, item: Any) -> Draft:
        """Raises UnusableReply for one that is dropped."""
        if not isinstance(item, dict):
            raise UnusableReply("It is not an object.")
        other = labels_of(self._nearest).get(str(item.get("other")).strip().upper())
        relation: Relation = (
            item["relation"] if other and item.get("relation") in get_args(Relation) else "new"
        )
        if other is None or relation == "new":
            lesson = self._lesson_in(item)
            return self._checked(Draft(lesson), "")
        known = self._nearest[other]
        if relation == "confirms":
            return Draft(self._confirmed(known, item), relation, other)
        lesson = self._lesson_in(item)
        if relation == "refines":  # It still answers the errors that this run did not happen to meet.
            errors = tuple(dict.fromkeys((*known.when.errors, *lesson.when.errors)))[-MAX_CUES:]
            lesson = replace(lesson, when=replace(lesson.when, errors=errors))
        draft = self._checked(Draft(lesson, relation, other), known.text)
        if known.is_from_a_person and not draft.lesson.is_from_a_person and not draft.doubt:
            return replace(draft, doubt="It changes a person's rule, and no person said so.")
        return draft

    def for_further_errors(self, item: dict[str, Any], draft: Draft) -> Draft | None:
        if draft.relation != "confirms" or draft.other is None:
            return None
        known = self._nearest[draft.other]
        if known.kind != "fix" or known.is_from_a_person or not draft.lesson.verified:
            return None
        met = cues_in(item.get("when"), known, self._grounds, self._run.folder).errors
        if not (errors := tuple(error for error in met if not _answers(known, error))):
            return None
        lesson = replace(draft.lesson, when=replace(known.when, errors=errors), parents=(draft.other,))
        return Draft(lesson, doubt=self._leaks.doubt_about(lesson))

    def _lesson_in(self, item: dict[str, Any]) -> Lesson:
        lesson = lesson_in(item)
        _check_is_no_junk(lesson)
        why = item.get("why")
        lesson = replace(
            lesson,
            why=clean(why) if isinstance(why, str) and len(why) <= MAX_TASK_CHARS else "",
            framework=self._run.framework[:MAX_NAME_CHARS],
            tools=tools_named(lesson, self._grounds.tools),
        )
        # A person's words must not slip past review as the model's own finding.
        if self._is_the_persons(item) or self._grounds.quotes_the_person(lesson):
            lesson = replace(lesson, kind="rule", origin="correction")
        else:
            lesson = replace(lesson, origin="model")
        lesson = replace(lesson, when=cues_in(item.get("when"), lesson, self._grounds, self._run.folder))
        lesson = replace(lesson, kind=lesson.kind or _kind_in(item, lesson))
        scope = scope_in(item, lesson, self._grounds, self._run.repository)
        return within_limits(replace(lesson, scope=scope))

    def _is_the_persons(self, item: dict[str, Any]) -> bool:
        claimed = str(item.get("from")).lower() == "teammate"
        if claimed and not self._excerpt.spoken:
            raise UnusableReply("It words a rule, and no teammate gave one.")
        is_unattributed_rule = item.get("kind") == "rule" and item.get("from") != "steps"
        return (
            claimed or not self._excerpt.is_about_steps or bool(self._excerpt.spoken and is_unattributed_rule)
        )

    def _checked(self, draft: Draft, known: str) -> Draft:
        lesson, grounds = draft.lesson, self._grounds
        if harm := grounds.harm_in(lesson):
            raise UnusableReply(harm)
        if lesson.kind == "rule" and not self._run.teammate and not grounds.is_more_than_hearsay(lesson):
            raise UnusableReply("It words a rule, and no teammate gave one.")
        doubt = self._leaks.doubt_about(lesson) or grounds.doubt_about(lesson, known)
        verified = not doubt and grounds.shows(lesson)
        return replace(draft, lesson=replace(lesson, verified=verified), doubt=doubt)

    def _confirmed(self, known: Lesson, item: dict[str, Any]) -> Lesson:
        """The known lesson as this run saw it: a fix that a second repository confirms may then widen."""
        is_the_persons = self._is_the_persons(item)
        if not is_the_persons and not self._grounds.bears_on(known):
            raise UnusableReply("It confirms a lesson that the run does not show.")
        here = Scope.of_repository(self._run.repository if known.scope.repo_ids or is_the_persons else ())
        lesson = replace(
            known,
            scope=replace(here, packages=known.scope.packages, os=known.scope.os),
            origin="correction" if is_the_persons else "model",
            verified=self._grounds.shows(known),
            approved=False,
            parents=(),
            source="",
        )
        if harm := self._grounds.harm_in(lesson):
            raise UnusableReply(harm)
        return lesson


def _answers(lesson: Lesson, error: str) -> bool:
    seen = read_error(error, failed=True)
    return error in lesson.when.errors or bool(seen and seen.fit(lesson))


def _kind_in(item: dict[str, Any], lesson: Lesson) -> LessonKind:
    kind: Any = str(item.get("kind")).lower()
    return kind if kind and kind in get_args(LessonKind) else "fix" if lesson.when.errors else "workflow"


def _check_is_no_junk(lesson: Lesson) -> None:
    advice = words("\n".join(lesson.lines))
    if shared_phrases(advice, [words(ALL_WORDING)], _COPIED_WORDS) or "[Step " in text_of(lesson):
        raise UnusableReply("It copies the prompt.")
    # A workflow may well do the same things twice, as for two objects.
    repeats = len(set(lesson.lines)) < len(lesson.lines) / 2 or set(lesson.workflow) & set(lesson.corrections)
    if repeats or not content_words(lesson.task) or advice == words(lesson.task) or len(advice) < 2:
        raise UnusableReply("It says nothing, or repeats itself.")
