"""Lessons that wait for review, in an index of their own, so that each serves the client it came from."""

import shutil
from hashlib import sha256
from pathlib import Path
from threading import Lock

from ....knowledge.embedding.embedder import Embedder
from ....knowledge.index.catalogue import Catalogue
from ....knowledge.index.tables import Entry, Signed
from ....knowledge.model.unit import Unit
from ....knowledge.pool.settings import Settings
from ...storage.drafts import Drafts

_PADDING = bytes(16)  # Makes a draft's id as long as a unit's.
_MOST = 2000  # The newest.


def is_waiting(unit: bytes) -> bool:
    return unit.endswith(_PADDING)


def waiting_id(fingerprint: bytes) -> bytes:
    return fingerprint + _PADDING


def shown_id(unit: bytes) -> str:
    return unit.removesuffix(_PADDING).hex()


def is_from(entry: Entry, client: str) -> bool:
    return entry.author == _author(client)


class Waiting:
    """It follows the review queue, and is derived afresh at each start."""

    def __init__(self, folder: Path, drafts: Drafts, embedder: Embedder, dimensions: int) -> None:
        self._folder, self._drafts, self._embedder, self._dimensions = folder, drafts, embedder, dimensions
        self._catalogue: Catalogue | None = None
        self._indexed: set[bytes] = set()
        self._updating = Lock()
        self.version = -1
        shutil.rmtree(folder, ignore_errors=True)

    @property
    def catalogue(self) -> Catalogue | None:
        return self._catalogue if self._indexed else None

    def follow(self) -> None:
        with self._updating:
            if (version := self._drafts.version) != self.version:
                self._update()
                self.version = version

    def close(self) -> None:
        with self._updating:
            if self._catalogue:
                self._catalogue.discard()

    def _update(self) -> None:
        pending = [p for p in self._drafts.pending() if not p.draft.doubt and p.draft.relation != "confirms"]
        wanted = {waiting_id(item.id): item for item in pending[-_MOST:]}
        if wanted.keys() == self._indexed:
            return
        new = [(id_, item) for id_, item in wanted.items() if id_ not in self._indexed]
        vectors = self._embedder.embed_lessons([item.lesson for _, item in new]) if new else []
        self._catalogue = self._catalogue or Catalogue(self._folder, self._dimensions)
        with self._catalogue.update(Settings(), {}) as update:
            update.remove(self._indexed - wanted.keys())
            for (id_, item), embedded in zip(new, vectors, strict=True):
                update.add_unit(
                    Signed(id_, _author(item.client), None, 0, item.time), Unit(item.lesson, embedded)
                )
        self._catalogue.forget_history()  # A rejected lesson may have held a secret.
        self._indexed = set(wanted)


def _author(client: str) -> bytes:
    return sha256(client.encode()).digest()
