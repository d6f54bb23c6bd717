"""The verb with which a person searches: query."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.distil import signature_in
from ....knowledge.index.search import Match
from ....knowledge.index.tables import Entry
from ....knowledge.model.lesson import MAX_NAME_CHARS
from ....knowledge.model.vectors import task_signs
from ....knowledge.safety.risks import risks_in
from ...errors import FedkeError
from ...storage.receipts import Receipt, Receipts, new_receipt
from ...storage.replica import Replica
from ..caller import Folder, GivenPlace, locate
from ..feedback.audit import Audit
from ..views import Found, UnitView, unit_view
from .choosing import REACH, Choosing
from .library import Library
from .waiting import is_waiting, shown_id

Text = Annotated[str, Field(max_length=1_000_000, description="A task, or an error's output.")]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS)]

_SEARCHED_CHARS = 4000  # From each end of a longer text.


class Withdrawn(UnitView):
    reason: str


class Results(TypedDict):
    receipt: str
    results: list[Found]
    withdrawn: list[Withdrawn]  # They match too.


class Querying:
    def __init__(self, replica: Replica, library: Library, receipts: Receipts, audit: Audit) -> None:
        self._replica, self._library, self._receipts, self._audit = replica, library, receipts, audit

    def query(
        self,
        text: Text,
        k: Annotated[int, Field(ge=1, le=100)] = 5,
        framework: Name = "",
        folder: Folder = "",
        place: GivenPlace = None,
    ) -> Results:
        """The units that bear on a task or an error, best first, and then those that are only `near` it."""
        text = searchable(text)
        here = locate(folder, place).place.hashed(self._replica.membership.id)
        # Lessons are keyed by an error's signature, which the rest of a long output would drown.
        found: dict[bytes, Match] = {}
        refused: list[Entry] = []
        matches = self._library.search(text, k + REACH, here, refused=refused)
        signature, by_signature = signature_in(text), []
        if signature and signature != text:
            by_signature = self._library.search(signature, k, here, refused=refused)
        for match in matches + by_signature:
            if match.entry.id not in found or match.merit > found[match.entry.id].merit:
                found[match.entry.id] = match
        if here.everywhere:  # Cues are filed by repository, so ask as if in each one that has a candidate.
            names = {name for match in found.values() for name in match.entry.lesson.scope.repo_ids}
            here = replace(here, repository=tuple(sorted(names)))
        chosen = Choosing(self._library, here).for_text(text, k, matches)
        answers = [entry for entry in chosen[: 2 * k] if entry.id in found or self._library.stand_in(entry)]
        entries = {entry.parent or entry.id: entry for entry in answers}
        answering = set(entries)
        for match in sorted(found.values(), key=lambda match: -match.merit):
            entries.setdefault(match.entry.parent or match.entry.id, match.entry)
        local = self._library.preferences()
        refused += [entries.pop(group) for group, entry in list(entries.items()) if local.finds_harm(entry)]
        withdrawn: list[Withdrawn] = [
            {**unit_view(entry), "reason": local.why_not_served(entry)}
            for entry in list({entry.id: entry for entry in refused}.values())[:k]
        ]
        results: list[Found] = [
            {
                **unit_view(
                    replace(entry, author=self._replica.identity.key) if is_waiting(entry.id) else entry
                ),
                "id": shown_id(entry.id),
                "relevance": round(found[entry.id].relevance, 3) if entry.id in found else 1.0,
                "near": group not in answering,
                "challenger": entry.parent is not None,
                "waiting": is_waiting(entry.id),
                "risks": list(risks_in(entry.lesson)) if self._library.is_held(entry) else [],
            }
            for group, entry in list(entries.items())[:k]
        ]
        receipt, units = new_receipt(), tuple(entry.id for entry in entries.values())[:k]
        self._receipts.keep(receipt, Receipt(task_signs(self._library.embed(text)), framework, units))
        self._audit.note_served(units)
        return {"receipt": receipt, "results": results, "withdrawn": withdrawn}


def searchable(text: str) -> str:
    if not (text := text.strip()):
        raise FedkeError("The text is empty. Describe the task, or paste the error.")
    return (
        text if len(text) <= 2 * _SEARCHED_CHARS else f"{text[:_SEARCHED_CHARS]}\n{text[-_SEARCHED_CHARS:]}"
    )
