"""Verdicts on runs: stated in the log, or written beside it by a benchmark's harness."""

import logging
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..model.trajectory import Outcome
from .documents import read_document
from .json_object import Fault, JsonObject, UnreadableRun

_log = logging.getLogger(__name__)
_VERDICT_FIELDS = ("resolved", "is_resolved", "is_correct", "success", "reward")
_LOG_FOLDERS = ("agent", "agent-logs")
_TRIAL_FILES = ("verifier/reward.txt", "verifier/reward.json", "result.json", "results.json")
# Fields of Terminal-Bench's and Harbor's trials and jobs, and of SWE-bench's reports.
_ABOUT_RUNS = re.compile(
    rb'"(?:is_resolved|n_resolved|trial_name|n_total_trials|resolved_ids|patch_successfully_applied)"\s*:'
)
_UNREADABLE = (OSError, Fault, UnreadableRun)


def judged(passed: bool) -> Outcome:
    return "success" if passed else "failure"


def stated_verdict(*records: JsonObject) -> Outcome:
    """The first grader's flag or reward in these records. Short of the full reward of 1, a run has failed."""
    for record in records:
        if record.get("outcome") in ("success", "failure"):
            return judged(record.get("outcome") == "success")
        for value in map(record.get, _VERDICT_FIELDS):
            if isinstance(value, int | float):
                return judged(value >= 1 - 1e-6)  # tau-bench's own tolerance.
    return "unknown"


def trial_verdict(log: Path) -> Outcome | None:
    """Harbor's or Terminal-Bench's verdict, which lies beside the folder that holds a trial's logs.

    None if the log is not from such a trial.
    """
    trials = [log.parent, *(folder.parent for folder in log.parents if folder.name in _LOG_FOLDERS)][:2]
    outcome: Outcome | None = None
    names = (f"{trial}/{name}" for trial in trials for name in _TRIAL_FILES)
    for file in map(Path, filter(os.path.isfile, names)):
        if file == log:
            continue
        try:
            found = _reward(file)
        except _UNREADABLE as error:
            _log.warning("No verdict from %s: %s", file, error)
            continue
        if found != "unknown":
            return found
        if is_verdict_file(file):
            outcome = found
    return outcome


def is_verdict_file(file: Path) -> bool:
    """Whether a file is a harness's word on runs, and so no log to be read or complained of."""
    if file.name == "reward.json" and file.parent.name == "verifier":
        return True
    if not (file.name == "result.json" or _is_named_like_a_report(file)):
        return False
    try:
        with file.open("rb") as stream:
            opening = stream.read(1 << 16)
    except OSError:
        return False  # Reading it as a log then says why.
    return bool(_ABOUT_RUNS.search(opening)) and not re.search(rb'"(?:messages|history|steps)"\s*:', opening)


def report_verdict(log: Path, instance: str) -> Outcome:
    """SWE-bench's verdict, from reports in the log's folder or else the one above. They must agree."""
    for folder in log.parents[:2]:
        found = {report[instance] for report in _reports(folder) if instance in report}
        if found:
            return judged(found.pop()) if len(found) == 1 else "unknown"
    return "unknown"


def _reward(file: Path) -> Outcome:
    if file.name == "results.json" and not is_verdict_file(file):  # Any program may write one.
        return "unknown"
    content = read_document(file)
    record = JsonObject.of({"reward": content} if file.suffix == ".txt" else content, "")
    if file.name == "result.json":
        record = record.child("verifier_result").child("rewards")
    elif file.name == "results.json":
        record = JsonObject({"is_resolved": record.get("is_resolved")})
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
    named = filter(_is_named_like_a_report, folder.glob("*.json"))
    return [file for file in named if file.is_file() and _mentions_resolved(file)]


def _is_named_like_a_report(file: Path) -> bool:
    """The harness writes `report.json` for one task, and `MODEL.RUN.json` or `results.json` for them all."""
    is_of_a_model = "." in file.stem and ".traj" not in file.stem
    return file.suffix == ".json" and (file.stem in ("report", "results") or is_of_a_model)


def _mentions_resolved(file: Path) -> bool:
    with file.open("rb") as stream:
        return b'"resolved' in stream.read(1 << 16)


@lru_cache(maxsize=16)
def _report(file: Path, _version: tuple[int, int]) -> dict[str, bool]:
    try:
        report = JsonObject.of(read_document(file), "")
        flags: dict[str, Any] = {
            name: entry.get("resolved") for name, entry in report.data.items() if isinstance(entry, dict)
        }
        flags |= dict.fromkeys(report.texts("unresolved_ids") + report.texts("empty_patch_ids"), False)
        flags |= dict.fromkeys(report.texts("resolved_ids"), True)
    except _UNREADABLE as error:
        _log.warning("No verdict from %s: %s", file, error)
        return {}
    return {name: flag for name, flag in flags.items() if isinstance(flag, bool)}
