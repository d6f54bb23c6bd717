"""Reads agents' logs, whatever wrote them, into trajectories. Loads only the standard library."""

from .documents import Notice, read_documents
from .files import find_runs, read_path
from .json_object import UnreadableRun
from .own import to_json
from .reader import read_stream
from .tail import Tail, read_tail

__all__ = [
    "Notice",
    "Tail",
    "UnreadableRun",
    "find_runs",
    "read_documents",
    "read_path",
    "read_stream",
    "read_tail",
    "to_json",
]
