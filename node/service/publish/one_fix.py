"""Keeps one lesson for a remedy, however many errors it proves to answer."""

from dataclasses import replace

from ....knowledge.index.catalogue import Catalogue
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import MAX_CUES, MAX_PARENTS, Lesson
from ....knowledge.model.scope import Place
from ....knowledge.pool.advice import scope_parts
from ....knowledge.safety.risks import risks_in

_CANDIDATES = 50


def joined(draft: Draft, catalogue: Catalogue, own: bytes, hold: bool) -> Draft:
    """A new fix whose advice is in the pool confirms that, or adds its errors to this node's own lesson."""
    lesson = draft.lesson
    if draft.relation != "new" or draft.doubt or not _is_a_learned_fix(lesson):
        return draft
    found = catalogue.holding(" ".join(lesson.lines), _CANDIDATES, Place(lesson.scope.repo_ids))
    alike = [entry for entry in found if not entry.successor and _advise_the_same(entry.lesson, lesson)]
    alike.sort(key=lambda entry: entry.author != own)
    for entry in alike:
        if set(lesson.when.errors) <= set(entry.lesson.when.errors):
            return replace(draft, relation="confirms", other=entry.id)
    if hold:  # It is joined when it is approved, to the version that there is then.
        return draft
    for entry in alike:
        known = entry.lesson
        errors = tuple(dict.fromkeys((*known.when.errors, *lesson.when.errors)))
        # An approval of risky advice would not follow the new version, and every reader would lose it.
        if entry.author == own and len(errors) <= MAX_CUES and not risks_in(known):
            wider = replace(
                known,
                when=replace(known.when, errors=errors),
                parents=(entry.id, *known.parents)[:MAX_PARENTS],
                approved=known.approved and lesson.approved,
            )
            return Draft(wider, "refines", entry.id)
    return draft


def _is_a_learned_fix(lesson: Lesson) -> bool:
    return lesson.kind == "fix" and bool(lesson.when.errors) and not lesson.is_from_a_person


def _advise_the_same(known: Lesson, new: Lesson) -> bool:
    is_same_scope = scope_parts(known.scope) == scope_parts(new.scope)
    return is_same_scope and _is_a_learned_fix(known) and known.lines == new.lines
