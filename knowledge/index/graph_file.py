"""A section's graph, kept in step with the catalogue's tables and saved beside them.

Saving takes time in proportion to the graph, so it waits until a share of it is new. A vector that must
go at once is overwritten where it lies in the file.
"""

import struct
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from ..database import Database
from . import tables
from .graph import CHUNK, Graph, noise

_PAGE = 1024
_SPARE_SLOTS = 256
_BLOCK = 1 << 16

# hnswlib's file is a header of 96 bytes, and then a slot for each vector: its links, the vector, its label.
_HEADER = struct.Struct("=16x4Q48x")  # How many slots, their size, and where the label and the vector start.
_LABEL = struct.Struct("=Q")
_DELETED_AT = 2  # The byte of a slot that marks it as deleted.


class GraphFile:
    """`graph` is for any thread, and the methods for the catalogue's writer."""

    def __init__(self, db: Database, file: Path, dimensions: int, in_repository: bool) -> None:
        self._db, self._file, self._dimensions, self._in_repository = db, file, dimensions, in_repository
        with db.read() as connection:
            noted = connection.execute("SELECT value FROM notes WHERE name = ?", (file.name,)).fetchone()
            query = "SELECT count(*) FROM contents WHERE in_repository = ?"
            (live,) = connection.execute(query, (in_repository,)).fetchone()
        self._checksum = checksum(file) if file.exists() else None
        try:
            self.graph = Graph(dimensions, file if noted == (self._checksum,) else None)
        except RuntimeError:  # On a full disk, hnswlib saves a short file without saying so.
            self.graph = Graph(dimensions)
        # A file that is not loaded is not kept up either, and would keep vectors that are later erased.
        file.with_suffix(".new").unlink(missing_ok=True)
        if not len(self.graph):
            file.unlink(missing_ok=True)
        self._saved_size, self._saved_label = len(self.graph), self.graph.last_label
        self._is_patched = False
        self._extend(self.graph)
        self._dead = len(self.graph) - live  # hnswlib keeps a slot for everything that it ever held.

    def extend(self) -> None:
        """Adds the new units. This alone may run beside a transaction."""
        self._extend(self.graph)

    def tidy(self, removed: Sequence[int]) -> None:
        """Leaves no vector of these units, whose text may have been retracted, and saves if it is time."""
        self._dead += sum(map(self.graph.remove, removed))
        if 2 * self._dead > len(self.graph) + _SPARE_SLOTS:
            self.graph, self._dead = self._extend(Graph(self._dimensions)), 0
            self._save()
        elif len(self.graph) - self._saved_size > max(4096, self._saved_size // 2):
            self._save()
        elif saved := [label for label in removed if label <= self._saved_label]:
            self._overwrite(saved)

    def close(self) -> None:
        if len(self.graph) > self._saved_size or self._is_patched:
            self._save()

    def _extend(self, graph: Graph) -> Graph:
        """Each read is short, since SQLite's log only grows while one is open."""
        query = """SELECT label, vectors FROM contents WHERE in_repository = ? AND label > ? AND label <= ?
                   ORDER BY label LIMIT ?"""
        with self._db.read() as db:
            (last,) = db.execute("SELECT max(label) FROM contents").fetchone()
        while True:
            with self._db.read() as db:
                page = db.execute(query, (self._in_repository, graph.last_label, last, _PAGE)).fetchall()
            if not page:
                return graph
            labels, stored = zip(*page, strict=True)
            graph.add(labels, tables.search_vectors(stored, self._dimensions)[1])

    def _overwrite(self, labels: Sequence[int]) -> None:
        try:
            with self._file.open("r+b") as file:
                change = sum(_overwrite_slot(file, label, self._dimensions) for label in labels)
        except (FileNotFoundError, struct.error, LookupError):  # It was deleted or damaged meanwhile.
            self._save()
            return
        self._is_patched = True
        self._note(((self._checksum or 0) + change) % 2**32)

    def _save(self) -> None:
        fresh = self._file.with_suffix(".new")
        self.graph.save(fresh)
        self._note(checksum(fresh))
        fresh.replace(self._file)
        self._saved_size, self._saved_label = len(self.graph), self.graph.last_label
        self._is_patched = False

    def _note(self, value: int) -> None:
        with self._db.write() as db:
            db.execute("REPLACE INTO notes VALUES (?, ?)", (self._file.name, value))
        self._checksum = value


def checksum(path: Path) -> int:
    """hnswlib trusts the file that it loads, and a damaged one can crash the process.

    It is a sum over blocks, so that a small write needs no pass over the file.
    """
    with path.open("rb") as file:
        return _sum_of_blocks(file, 0, path.stat().st_size) % 2**32


def _sum_of_blocks(file: BinaryIO, start: int, end: int) -> int:
    total = 0
    for block in range(start // _BLOCK, (end + _BLOCK - 1) // _BLOCK):
        file.seek(block * _BLOCK)
        total += zlib.crc32(file.read(_BLOCK), block)
    return total


def _overwrite_slot(file: BinaryIO, label: int, dimensions: int) -> int:
    """Returns by how much the file's checksum changed."""
    file.seek(0)
    count, size, label_at, vector_at = _HEADER.unpack(file.read(_HEADER.size))
    if label_at - vector_at != 4 * dimensions or size != label_at + _LABEL.size or max(count, size) >= 2**31:
        raise LookupError("not the layout that this code knows")

    def label_in(slot: int) -> int:
        file.seek(_HEADER.size + slot * size + label_at)
        return int(_LABEL.unpack(file.read(_LABEL.size))[0])

    # Labels rise with the slots, except within a chunk, which several threads add at once.
    near = bisect_left(range(count), label, key=label_in)
    slots = {label_in(slot): slot for slot in range(max(near - CHUNK, 0), min(near + CHUNK, count))}
    start = _HEADER.size + slots[label] * size
    before = _sum_of_blocks(file, start, start + size)
    for at, data in ((_DELETED_AT, b"\1"), (vector_at, noise(label, dimensions).tobytes())):
        file.seek(start + at)
        file.write(data)
    return _sum_of_blocks(file, start, start + size) - before
