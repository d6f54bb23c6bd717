"""Where a caller is. A local node looks for itself, and a client with an access key sends what it sees."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from ...knowledge.model.scope import Place
from .manifests import manifests_in, packages_in
from .repository import changed_at, naming_files, repository_of, root_of

_SYSTEM = {"linux": "linux", "darwin": "macos", "win32": "windows"}.get(sys.platform, "")
_MOST_SEEN = 256
_seen: dict[str, tuple["Surroundings", list[str], list[int]]] = {}


class Surroundings(NamedTuple):
    folder: Path
    root: Path | None  # Of its repository, or else the folder itself. None if it is on another machine.
    place: Place

    def from_root(self, path: str = "") -> str:
        """A path as a lesson's cues give it. One outside the repository stays absolute."""
        if self.root is None:
            return os.path.normpath(path or self.folder)
        if not path and self.folder == self.root:
            return "."
        absolute = Path(os.path.realpath(self.folder / path.replace("\0", "")))
        return str(absolute.relative_to(self.root) if absolute.is_relative_to(self.root) else absolute)


def surroundings(folder: str) -> Surroundings:
    """It is asked before and after every tool call, so it looks again only when something has changed."""
    if kept := _seen.get(folder):
        around, watched, times = kept
        if times == list(map(changed_at, watched)):
            return around
    here = Path(os.path.realpath(folder.replace("\0", "")))
    root = root_of(here)
    upwards = [path for path in (here, *here.parents) if path.is_relative_to(root or here)]
    manifests = manifests_in(upwards)
    # A folder's time tells of a file that came or went. Outside a repository, one may begin anywhere above.
    sources = [*upwards, *manifests, *(naming_files(root) if root else here.parents)]
    watched = [folder.replace("\0", ""), *map(str, sources)]
    times = list(map(changed_at, watched))
    around = Surroundings(here, root or here, Place(repository_of(here), packages_in(manifests), _SYSTEM))
    if len(_seen) >= _MOST_SEEN:
        _seen.clear()
    _seen[folder] = around, watched, times
    return around
