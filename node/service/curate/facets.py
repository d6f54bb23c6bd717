"""The verb that says what the pool can be browsed by: facets."""

from typing_extensions import TypedDict

from ...storage.replica import Replica


class RepositoryView(TypedDict):
    name: str
    id: str  # For `list`, as its `repo`.
    units: int


class FacetsView(TypedDict):
    repositories: list[RepositoryView]
    frameworks: list[str]


class Facets:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def facets(self) -> FacetsView:
        """The repositories and frameworks that the pool's units name."""
        repositories, frameworks = self._replica.catalogue.facets()
        return {
            "repositories": [{"name": r.label, "id": r.hashed_name, "units": r.units} for r in repositories],
            "frameworks": frameworks,
        }
