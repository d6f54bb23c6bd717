"""Verbs for what waits for a person: this node's unsigned lessons, and members' advice that looks risky."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from ....knowledge.index.tables import Entry, Filter
from ....knowledge.model.draft import Relation
from ....knowledge.pool.judgements import Judgement
from ....knowledge.safety.risks import risks_in
from ...errors import FedkeError, NotFound
from ...storage.conversations import Conversation
from ...storage.drafts import Pending
from ...storage.replica import Replica
from ..caller import Folder, client_name, locate
from ..guide.library import Library
from ..learn.adding import Added, LessonJson, added, amended
from ..learn.reports import LessonView, lesson_view
from ..publish.judging import Judging
from ..publish.publisher import Published, Publisher
from ..views import UnitView, find_unit, timestamp, unit_view
from .forgetting import Forgetting

_SCANNED = 1000  # The newest units, which are checked for risk before any agent has asked for them.


class PendingView(LessonView):
    run_id: str
    created: str
    framework: str
    tools: list[str]
    relation: Relation
    other: UnitView | None  # The unit that it confirms, refines or supersedes.
    risks: list[str]


class RiskyView(UnitView):
    risks: list[str]


class Reviewing:
    def __init__(
        self,
        replica: Replica,
        publisher: Publisher,
        judging: Judging,
        library: Library,
        forgetting: Forgetting,
    ) -> None:
        self._replica, self._publisher, self._judging, self._library = replica, publisher, judging, library
        self._drafts, self._forgetting = publisher.drafts, forgetting

    def pending(self, limit: Annotated[int | None, Field(ge=0, le=2**31)] = None) -> list[PendingView]:
        """The lessons that wait for approval, oldest first."""
        return [self._view(item) for item in self._drafts.pending(-1 if limit is None else limit)]

    def risky(self) -> list[RiskyView]:
        """Published advice that no agent gets from this node until it is approved."""
        for entry in self._replica.catalogue.browse(Filter(newest_first=True), _SCANNED, 0):
            self._library.may_reach_agents(entry)
        return [{**unit_view(entry), "risks": list(risks_in(entry.lesson))} for entry in self._held()]

    def approve(self, ids: list[str], lesson: LessonJson = None, folder: Folder = "") -> Added:
        """Publishes waiting lessons, and releases risky ones. With one id, `lesson` changes its fields."""
        waiting, risky = self._find(ids)
        if lesson is not None and (len(waiting) != 1 or risky):
            raise FedkeError("To change a lesson while approving it, give exactly one waiting lesson's id.")
        results = []
        for item in waiting:
            draft = replace(item.draft, lesson=replace(item.lesson, approved=True), doubt="")
            if lesson is not None:
                changed = amended(item.lesson, lesson, locate(folder, None).place)
                relation: Relation = "refines" if draft.relation == "confirms" else draft.relation
                draft = replace(draft, lesson=changed, relation=relation)
            result = self._judging.publish(draft, item.run, hold=False)
            if result.fate == "withheld" and lesson is not None:
                raise FedkeError(
                    "That text was rejected or retracted before. The lesson still waits as it was."
                )
            if result.id:
                self._drafts.note_approved({item.id: result.id})
            if lesson is None or result.lesson.fingerprint == item.id:
                self._drafts.drop([item.id])
            else:
                self._drafts.dismiss([item.id], with_workflow=False)
            results.append(result)
        self._library.clearances.set((entry.id for entry in risky), "cleared")
        if self._replica.identity.key in self._replica.membership.admins:
            # An admin has now read these, so no teammate has to.
            signed = self._replica.catalogue.get(r.id for r in results if r.id and r.fate == "published")
            approved = [entry for entry in (*risky, *signed) if risks_in(entry.lesson)]
            self._judging.sign([Judgement("approves", entry.id) for entry in approved])
        return added(results + [Published(entry.lesson, "known", entry.id) for entry in risky])

    def reject(self, ids: list[str]) -> dict[str, list[str]]:
        """Drops waiting lessons, which this node will not offer again. A risky one stays held for good."""
        waiting, risky = self._find(ids)
        self._drafts.drop([item.id for item in waiting if item.draft.relation == "confirms"])
        self._drafts.dismiss([item.id for item in waiting])
        self._forgetting.forget([item.lesson for item in waiting])
        self._library.clearances.set((entry.id for entry in risky), "refused")
        return {"ids": [item.id.hex() for item in waiting] + [entry.id.hex() for entry in risky]}

    def notice(self, conversation: Conversation) -> str:
        """For the person at an assistant, when more waits than they were last told."""
        is_local = not client_name.get()
        own = self._drafts.count_pending(client_name.get())
        count = own + (len(self._held()) if is_local else 0)
        is_news, conversation.noticed = count > conversation.noticed, count
        if not is_news:
            return ""
        waits = "1 lesson waits" if count == 1 else f"{count:,} lessons wait"
        return f"fedke: {waits} for review. Run `fedke review`{'' if is_local else ' on the team node'}."

    def _held(self) -> list[Entry]:
        entries = self._replica.catalogue.get(self._library.clearances.held())
        return [entry for entry in entries if self._library.is_held(entry)]

    def _view(self, item: Pending) -> PendingView:
        others = self._replica.catalogue.get(filter(None, [item.draft.other]))
        return {
            **lesson_view(item.lesson, "pending", item.id.hex()),
            "run_id": item.run,
            "created": timestamp(item.time),
            "framework": item.lesson.framework,
            "tools": list(item.lesson.tools),
            "relation": item.draft.relation,
            "risks": list(risks_in(item.lesson)),
            "doubt": item.draft.doubt,
            "other": unit_view(others[0]) if others else None,
        }

    def _find(self, typed: list[str]) -> tuple[list[Pending], list[Entry]]:
        queue = {item.id.hex(): item for item in self._drafts.pending()}
        waiting, risky = {}, {}
        for prefix in typed:
            matches = [prefix] if prefix in queue else [id_ for id_ in queue if id_.startswith(prefix)]
            if len(matches) == 1 and prefix:
                waiting[matches[0]] = queue[matches[0]]
            elif not matches and (entry := self._risky_unit(prefix)):
                risky[entry.id] = entry
            else:
                raise NotFound(
                    f"{prefix[:40]!r} is not the id of one waiting lesson. `fedke review` lists them."
                )
        return list(waiting.values()), list(risky.values())

    def _risky_unit(self, typed: str) -> Entry | None:
        try:
            entry = find_unit(self._replica, typed)
        except FedkeError:
            return None
        return entry if risks_in(entry.lesson) else None
