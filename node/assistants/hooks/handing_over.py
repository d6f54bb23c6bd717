"""In the background: finds the tasks in a session's transcript, judges the last, and hands them over."""

import fcntl
import os
import time
from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ....knowledge.formats import UnreadableRun, read_documents, read_stream
from ....knowledge.model.trajectory import Trajectory
from ...client import Client
from ...home.projects import Binding, binding_of, bound_elsewhere, run_check
from .notes import Json, Notes, opening

_LAG_SECONDS = 3  # How long the transcript may take to show the last reply.


class _Task(NamedTuple):
    run: Trajectory
    prompt_ids: set[str]
    turns: list[Json]


def hand_over(transcript: Path, binding: Binding, notes: Notes, ended: bool) -> None:
    """Every task that is over and has steps that the node has not seen.

    A task that carried on goes whole, since its new steps may fix an error in the earlier ones.
    """
    with notes.opened() as state:
        turns, reply = state["turns"], state["reply"]
    tasks = _caught_up(transcript, turns, reply)
    steps = [len(task.run.steps) for task in tasks]
    with notes.log.open() as lock, Client(binding.home.folder) as client:
        fcntl.flock(lock, fcntl.LOCK_EX)  # SessionEnd comes while Stop's check still runs.
        with notes.opened() as state:
            handed = state["handed"]
        # With no reply, the next prompt has come already, and its task is not over.
        for task in tasks if ended or reply is not None else tasks[:-1]:
            run, outcome = task.run, None
            if len(run.steps) <= handed.get(run.run_id, 0) or not _belongs(task, binding):
                continue
            if task is tasks[-1] and reply is not None and _is_latest(task, turns):
                run = replace(run, answer=reply or run.answer)
                outcome = _verdict(binding, transcript, steps)
            receipts = [receipt for turn in task.turns for receipt in turn["shown"].get("receipts", ())]
            client.hand_over(iter([run]), outcome, receipts, binding.review)
            with notes.opened() as state:
                state["handed"][run.run_id] = len(run.steps)


def _belongs(task: _Task, binding: Binding) -> bool:
    """It began under this very binding, whose check and review mode apply, and entered no other network."""
    began_here = not task.run.folder or binding_of(task.run.folder) == binding
    return began_here and not any(bound_elsewhere(folder, binding.home) for folder in task.run.visited)


def _verdict(binding: Binding, transcript: Path, steps: list[int]) -> str | None:
    """The check speaks for a task only if the assistant has not touched the folder since."""

    def untouched() -> bool:
        return sum(len(task.run.steps) for task in _tasks(transcript, [])) == sum(steps)

    outcome = run_check(binding.check, binding.folder) if binding.check and untouched() else None
    return outcome if outcome and untouched() else None


def _is_latest(task: _Task, turns: list[Json]) -> bool:
    return not (turns and turns[-1]["prompt"]) or any(turn is turns[-1] for turn in task.turns)


def _caught_up(transcript: Path, turns: list[Json], reply: str | None) -> list[_Task]:
    """Claude Code writes its transcript a little after the events that it records."""
    deadline = time.monotonic() + _LAG_SECONDS
    while True:
        tasks = _tasks(transcript, turns)
        said = tasks[-1].run.answer if tasks and _is_latest(tasks[-1], turns) else ""
        if reply is None or (said and (not reply or said in reply)) or time.monotonic() > deadline:
            return tasks
        time.sleep(0.2)


def _tasks(transcript: Path, turns: list[Json]) -> list[_Task]:
    """The transcript's tasks, each with the turns that belong to it."""
    tasks: dict[str, _Task] = {}
    try:
        with transcript.open("rb") as stream:
            tasks = {run.run_id: _Task(run, set(), []) for run in read_stream(stream, str(transcript))}
        with transcript.open("rb") as stream:
            task = next(iter(tasks.values()))
            for record in read_documents(stream, str(transcript)):
                task = tasks.get(record.get("uuid"), task)  # A task's id is that of its opening record.
                task.prompt_ids.add(record.get("promptId") or "")
    except (FileNotFoundError, UnreadableRun) as error:  # As when no prompt has been written yet.
        os.write(2, f"{error}\n".encode(errors="replace"))
        return []
    by_id = {id_: task for task in tasks.values() for id_ in task.prompt_ids if id_}
    by_words: dict[str, deque[_Task]] = defaultdict(deque)  # For versions that give prompts no id.
    for task in tasks.values():
        for prompt in (task.run.task, *task.run.follow_ups):
            by_words[opening(prompt)].append(task)
    for turn in turns:
        same_words = by_words[turn["prompt"]]
        if owner := by_id.get(turn["id"]) or (same_words.popleft() if same_words else None):
            owner.turns.append(turn)
    return list(tasks.values())
