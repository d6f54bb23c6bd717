"""The verb that has the language model combine a topic's units: merge."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.distil.writer.merging import merge_with
from ....knowledge.index.tables import Entry
from ....knowledge.llm.provider import LanguageModel, LanguageModelError
from ....knowledge.llm.replies import UnusableReply
from ....knowledge.model.draft import Draft
from ...errors import FedkeError, Unavailable
from ...storage import merge_attempts
from ...storage.replica import Replica
from ..publish.publisher import Publisher
from ..views import UnitId, find_unit

_MOST_PARENTS = 5


class Merged(TypedDict):
    parents: list[str]
    id: str | None
    state: str  # As for a lesson that is added; or why nothing came of it.


class Merging:
    def __init__(self, replica: Replica, publisher: Publisher, model: LanguageModel | None) -> None:
        self._replica, self._publisher, self._model = replica, publisher, model

    def merge(
        self,
        ids: Annotated[list[UnitId], Field(max_length=_MOST_PARENTS)] = [],  # noqa: B006
        limit: Annotated[int, Field(ge=1, le=1000, description="Topics to try, when no ids are given.")] = 10,
    ) -> list[Merged]:
        """Publishes a unit that combines the given ones; or one for each topic that no peer has merged."""
        if self._model is None:
            raise FedkeError("Merging needs a language model. Start the node with --llm MODEL.")
        if not ids:
            return [self._merge(self._model, group) for group in islice(self._unmerged_topics(), limit)]
        group = list({entry.id: entry for entry in (find_unit(self._replica, id_) for id_ in ids)}.values())
        if len(group) < 2:
            raise FedkeError("Give at least two units to merge, or none to merge by topic.")
        wanted = {entry.id for entry in group}
        for child in self._replica.catalogue.children(wanted):
            if wanted <= set(child.lesson.parents):
                return [
                    {"parents": [entry.id.hex() for entry in group], "id": child.id.hex(), "state": "known"}
                ]
        return [self._merge(self._model, group)]

    def _unmerged_topics(self) -> Iterator[list[Entry]]:
        """A unit is merged once. Two peers' merges of the same units bring nothing new, so they end there."""
        catalogue = self._replica.catalogue
        for topic in catalogue.topics():
            group = [entry for entry in topic if entry.score >= 0 and not catalogue.children([entry.id])]
            group = group[:_MOST_PARENTS]
            is_new = any(len(catalogue.get(entry.lesson.parents)) < 2 for entry in group)
            ids = [entry.id for entry in group]
            if len(group) >= 2 and is_new and not merge_attempts.was_made(self._replica.store.database, ids):
                yield group

    def _merge(self, model: LanguageModel, group: list[Entry]) -> Merged:
        result: Merged = {"parents": [entry.id.hex() for entry in group], "id": None, "state": "incompatible"}
        try:
            if lesson := merge_with(model, {entry.id: entry.lesson for entry in group}):
                [published] = self._publisher.publish([Draft(lesson)])
                result["id"], result["state"] = published.id.hex() if published.id else None, published.fate
        except UnusableReply as error:
            result["state"] = f"refused: {error}"
        except LanguageModelError as error:
            raise Unavailable(str(error)) from error
        merge_attempts.note(self._replica.store.database, (entry.id for entry in group))
        return result
