"""Where a lesson applies, where its reader is, and whether the one admits the other."""

import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .versions import Overlap, overlap

SYSTEMS = ("linux", "macos", "windows")
THIS_REPOSITORY = "."  # As a lesson's `repo`, it stands for the repository that the caller is in.

_HASHED = re.compile(r"#[0-9a-f]{32}")
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?/+([^?#]*).*", re.IGNORECASE)
_AS_FOR_SCP = re.compile(r"(?:[^/]*@)?([^/:]+):/*(.*)")


@dataclass(frozen=True, slots=True)
class Scope:
    """Every part that is set must hold. An empty scope holds everywhere."""

    repo: str = ""  # For people to read. Private terms may hide it, so it is never matched.
    # All the names of that repository: remotes, `commit:<first>` or, failing both, `name:<folder>`.
    # They are hashed before they are signed.
    repo_ids: tuple[str, ...] = ()
    packages: tuple[tuple[str, str], ...] = ()  # Names in order, each with a range of versions.
    os: str = ""

    def __bool__(self) -> bool:
        return bool(self.repo_ids or self.packages or self.os)

    @classmethod
    def of_repository(cls, names: tuple[str, ...]) -> "Scope":
        """`names` are a repository's, as a run or a place gives them: the readable one first."""
        if not names:
            return cls()
        # Two repositories may share a folder's name, so that counts only where nothing better is known.
        telling = [name for name in names if not name.startswith("name:")]
        return cls(names[0].removeprefix("name:"), tuple(sorted(telling or names)))

    def hashed(self, network: bytes) -> "Scope":
        return replace(self, repo_ids=hashed_names(self.repo_ids, network))

    def to_json(self) -> dict[str, Any]:
        """As people read and write it."""
        given = {"repo": self.repo, "packages": dict(self.packages), "os": self.os}
        return {name: value for name, value in given.items() if value}


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reader is. What could not be told is left empty."""

    repository: tuple[str, ...] = ()  # Its names, the readable one first.
    packages: Mapping[str, str] = field(default_factory=dict)  # A locked version, or a manifest's range.
    os: str = ""
    everywhere: bool = False  # For a person who searches all of the team's repositories.

    def hashed(self, network: bytes) -> "Place":
        return replace(self, repository=hashed_names(self.repository, network))

    def to_json(self) -> dict[str, Any]:
        return {"repository": list(self.repository), "packages": dict(self.packages), "os": self.os}


class Fit(NamedTuple):
    admitted: bool
    conditions: tuple[str, ...] = ()  # What the reader must check, since its place does not tell.


def fit(scope: Scope, place: Place) -> Fit:
    """Both must be hashed, or neither."""
    if place.everywhere:
        return Fit(True)
    if scope.repo_ids and set(scope.repo_ids).isdisjoint(place.repository):
        return Fit(False)
    if scope.os and place.os and scope.os != place.os:
        return Fit(False)
    conditions = [f"on {scope.os}"] if scope.os and not place.os else []
    for name, wanted in scope.packages:
        have = place.packages.get(name)
        relation = Overlap.PARTLY if have is None else overlap(have, wanted)
        if relation is Overlap.OUTSIDE:
            return Fit(False)
        if relation is Overlap.PARTLY:
            conditions.append(f"with {name} {wanted}".removesuffix(" *"))
    return Fit(True, tuple(conditions))


def hashed_names(names: Iterable[str], network: bytes) -> tuple[str, ...]:
    """Keyed by the network, so that one repository cannot be followed from one network to another."""
    hashes = set()
    for name in names:
        digest = hmac.digest(network, name.encode(errors="replace"), "sha256")[:16]
        hashes.add(name if is_hashed(name) else f"#{digest.hex()}")
    return tuple(sorted(hashes))


def is_hashed(name: str) -> bool:
    return bool(_HASHED.fullmatch(name))


def package_name(text: str) -> str:
    """Python treats `-`, `_` and `.` alike, and no registry tells names apart by case."""
    return re.sub(r"[-_.]+", "-", text.strip().lower())


def repository_name(remote: str) -> str:
    """`host/owner/name` from any spelling of a remote, without its user, token or port.

    A bare word is taken as a folder's name, and gives `name:<word>`.
    """
    remote = remote.strip()
    if found := _URL.fullmatch(remote) or _AS_FOR_SCP.fullmatch(remote):
        host, path = found.groups()
    else:
        host, _, path = remote.rpartition("@")[2].partition("/")
    name = f"{host}/{path}".strip("/").lower().removesuffix(".git")
    # Forges that serve SSH from another host name than their pages.
    name = re.sub(r"^(?:www|ssh|altssh)\.(?=[^/]+\.)", "", name)
    name = re.sub(r"^dev\.azure\.com/v3/", "dev.azure.com/", name).replace("/_git/", "/")
    return name if "/" in name else f"name:{name}"
