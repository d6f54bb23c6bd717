"""Verdicts on runs: stated in the log, or written beside it by a benchmark's harness."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..model.trajectory import Outcome
from .documents import read_document
from .record import Fault, Record, UnreadableRun

_log = logging.getLogger(__name__)
_VERDICT_FIELDS = ("resolved", "is_correct", "success", "reward")
_UNREADABLE = (OSError, Fault, UnreadableRun)


def judged(passed: bool) -> Outcome:
    return "success" if passed else "failure"


def stated_verdict(*records: Record) -> Outcome:
    """The first grader's flag or reward in these records. Short of the full reward of 1, a run has failed."""
    for record in records:
        if record.get("outcome") in ("success", "failure"):
            return judged(record.get("outcome") == "success")
        for value in map(record.get, _VERDICT_FIELDS):
            if isinstance(value, int | float):
                return judged(value >= 1 - 1e-6)  # tau-bench's own tolerance.
    return "unknown"


def trial_verdict(log: Path) -> Outcome:
    """Harbor's verdict. It keeps a trial's logs somewhere below `agent/`, and the reward beside that."""
    trials = [log.parent, *(folder.parent for folder in log.parents if folder.name == "agent")][:2]
    for trial in trials:
        for file in (trial / "verifier/reward.txt", trial / "verifier/reward.json", trial / "result.json"):
            try:
                outcome = _reward(file) if file != log and file.is_file() else "unknown"
            except _UNREADABLE as error:
                _log.warning("No verdict from %s: %s", file, error)
                continue
            if outcome != "unknown":
                return outcome
    return "unknown"


def report_verdict(log: Path, instance: str) -> Outcome:
    """SWE-bench's verdict, from reports in the log's folder or else the one above. They must agree."""
    for folder in log.parents[:2]:
        found = {report[instance] for report in _reports(folder) if instance in report}
        if found:
            return judged(found.pop()) if len(found) == 1 else "unknown"
    return "unknown"


def _reward(file: Path) -> Outcome:
    content = read_document(file)
    record = Record.of({"reward": content} if file.suffix == ".txt" else content, "")
    if file.name == "result.json":
        record = record.child("verifier_result").child("rewards")
    return stated_verdict(record)


def _reports(folder: Path) -> Iterator[dict[str, bool]]:
    # A benchmark's folder has thousands of logs, so it is searched once, and again when it changes.
    try:
        for file in _report_files(folder, folder.stat().st_mtime_ns):
            status = file.stat()
            yield _report(file, (status.st_mtime_ns, status.st_size))
    except OSError as error:
        _log.warning("No verdict from %s: %s", folder, error)


@lru_cache(maxsize=16)
def _report_files(folder: Path, _version: int) -> list[Path]:
    """The harness writes `report.json` for one task, and `MODEL.RUN.json` or `results.json` for them all."""
    named = (
        file
        for file in folder.glob("*.json")
        if file.stem in ("report", "results") or ("." in file.stem and ".traj" not in file.stem)
    )
    return [file for file in named if file.is_file() and _mentions_resolved(file)]


def _mentions_resolved(file: Path) -> bool:
    with file.open("rb") as stream:
        return b'"resolved' in stream.read(1 << 16)


@lru_cache(maxsize=16)
def _report(file: Path, _version: tuple[int, int]) -> dict[str, bool]:
    try:
        report = Record.of(read_document(file), "")
        flags: dict[str, Any] = {
            name: entry.get("resolved") for name, entry in report.data.items() if isinstance(entry, dict)
        }
        flags |= dict.fromkeys(report.texts("unresolved_ids") + report.texts("empty_patch_ids"), False)
        flags |= dict.fromkeys(report.texts("resolved_ids"), True)
    except _UNREADABLE as error:
        _log.warning("No verdict from %s: %s", file, error)
        return {}
    return {name: flag for name, flag in flags.items() if isinstance(flag, bool)}
