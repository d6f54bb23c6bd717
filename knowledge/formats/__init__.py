"""Reads agents' logs, whatever wrote them, into trajectories. Imports only the standard library."""

from .documents import read_documents
from .files import find_runs, read_path
from .own import to_json
from .reader import read_stream
from .record import UnreadableRun

__all__ = ["UnreadableRun", "find_runs", "read_documents", "read_path", "read_stream", "to_json"]
