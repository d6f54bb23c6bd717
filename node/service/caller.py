"""Who is calling a verb, and from where."""

import os
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ...knowledge.model.scope import Place, is_hashed, package_name, repository_name
from ..errors import FedkeError
from ..remote.surroundings import Surroundings, surroundings

# The name of the caller's access key. It is empty for a caller on this machine.
client_name: ContextVar[str] = ContextVar("client_name", default="")

Short = Annotated[str, Field(max_length=500)]


class PlaceJson(TypedDict, total=False):
    repository: Annotated[list[Short], Field(max_length=32, description="Its remotes, or `commit:<first>`.")]
    packages: Annotated[dict[Short, str], Field(max_length=20_000, description="Names and versions.")]
    os: Short
    everywhere: bool


Folder = Annotated[
    str, Field(max_length=4096, description="The caller's working folder, which gives the scope.")
]
GivenPlace = Annotated[
    PlaceJson | None,
    Field(description="In place of looking at the folder. That, and any paths, then count from the root."),
]


def callers_key(repository: tuple[str, ...]) -> str:
    """For what a node remembers of raw commands, which no other client of a team's node may be told."""
    return " ".join(filter(None, (client_name.get(), *repository[:1])))


def locate(folder: str, given: PlaceJson | None) -> Surroundings:
    """With neither, only lessons for any repository apply. No access key makes the node read its own disk."""
    if given is None and folder and not client_name.get():
        if not os.path.isabs(folder):  # noqa: PTH117
            raise FedkeError("`folder` must be an absolute path.")
        return surroundings(folder)
    given = given or {}
    names = [
        n if n.startswith(("name:", "commit:")) or is_hashed(n) else repository_name(n)
        for n in given.get("repository", [])
    ]
    packages = {package_name(name): versions for name, versions in given.get("packages", {}).items()}
    place = Place(tuple(names), packages, given.get("os", ""), given.get("everywhere", False))
    return Surroundings(Path(folder), None, place)
