"""The HNSW graph that finds the units nearest to a query. It serves search, and never decides the pool."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import hnswlib
import numpy as np

from ..model.vectors import Floats, normalised

_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 16, 100, 96
CHUNK = 32  # hnswlib cannot search while it adds, so a query waits for at most this many additions.
_THREADS = min(os.cpu_count() or 1, 4)


class _FairLock:
    """A plain lock goes straight back to the thread that let it go, so a query waits out a whole batch."""

    def __init__(self) -> None:
        self._next, self._held = Lock(), Lock()

    def __enter__(self) -> None:
        with self._next:
            self._held.acquire()

    def __exit__(self, *_: object) -> None:
        self._held.release()


class Graph:
    """Labels only rise, so a saved graph is brought up to date by adding those past `last_label`."""

    def __init__(self, dimensions: int, saved: Path | None = None) -> None:
        self._lock = _FairLock()
        self._index = hnswlib.Index("ip", dimensions)
        if saved:
            self._index.load_index(str(saved))
        else:
            self._index.init_index(1024, M=_LINKS, ef_construction=_BUILD_BREADTH)
        self.last_label: int = max(self._index.get_ids_list(), default=0)

    def __len__(self) -> int:
        return int(self._index.element_count)

    def add(self, labels: Sequence[int], vectors: Floats) -> None:
        for start in range(0, len(labels), CHUNK):
            chunk = slice(start, start + CHUNK)
            with self._lock:
                if len(self) + CHUNK > self._index.max_elements:
                    self._index.resize_index(len(self) * 3 // 2 + CHUNK)
                self._index.add_items(vectors[chunk], labels[chunk], num_threads=_THREADS)
                self.last_label = labels[chunk][-1]

    def remove(self, label: int) -> bool:
        """hnswlib only marks what it deletes, and a vector says much about its text, so it is overwritten."""
        with self._lock:
            try:
                self._index.get_items([label])
            except RuntimeError:  # It was never added, or is already removed.
                return False
            self._index.add_items(noise(label, self._index.dim), [label], num_threads=1)
            self._index.mark_deleted(label)
        return True

    def nearest(self, vector: Floats, count: int) -> list[tuple[int, float]]:
        """Labels and their cosines, best first."""
        with self._lock:
            self._index.set_ef(_search_breadth(len(self)))
            count = min(count, len(self))
            while count:
                try:
                    labels, distances = self._index.knn_query(vector, count, num_threads=1)
                except RuntimeError:  # Fewer are reachable, as among many equal vectors.
                    count = count * 3 // 4
                else:
                    return list(zip(labels[0].tolist(), (1 - distances[0]).tolist(), strict=True))
        return []

    def save(self, path: Path) -> None:
        """Only the thread that adds may call this. Searches go on meanwhile."""
        self._index.save_index(str(path))


def _search_breadth(size: int) -> int:
    """Where many lessons share a task, recall is 0.92 among 200,000 at the least breadth, and 0.98 at 400."""
    return round(_SEARCH_BREADTH * math.pow(max(size / 10_000, 1), 0.55))


def noise(label: int, dimensions: int) -> Floats:
    return normalised(np.random.default_rng(label).standard_normal((1, dimensions), np.float32))
