"""Where a caller is. A local node looks for itself, and a client with an access key sends what it sees."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from ...knowledge.model.scope import Place
from .manifests import packages_in
from .repository import repository_of, root_of

_SYSTEM = {"linux": "linux", "darwin": "macos", "win32": "windows"}.get(sys.platform, "")


class Surroundings(NamedTuple):
    folder: Path
    root: Path | None  # Of its repository, or else the folder itself. None if it is on another machine.
    place: Place

    def from_root(self, path: str = "") -> str:
        """A path as a lesson's cues give it. One outside the repository stays absolute."""
        if self.root is None:
            return os.path.normpath(path or self.folder)
        absolute = Path(os.path.realpath(self.folder / path.replace("\0", "")))
        return str(absolute.relative_to(self.root) if absolute.is_relative_to(self.root) else absolute)


def surroundings(folder: str) -> Surroundings:
    here = Path(os.path.realpath(folder.replace("\0", "")))
    root = root_of(here)
    upwards = [path for path in (here, *here.parents) if path.is_relative_to(root or here)]
    return Surroundings(here, root or here, Place(repository_of(here), packages_in(upwards), _SYSTEM))
