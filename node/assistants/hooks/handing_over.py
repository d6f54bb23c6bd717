"""In the background: finds the new tasks in a transcript, judges the last, and hands them over."""

import fcntl
import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ....knowledge.formats import UnreadableRun
from ....knowledge.formats.tail import read_tail
from ....knowledge.model.trajectory import Trajectory
from ...client import Client
from ...errors import Unavailable
from ...home.projects import Binding, binding_of, bound_elsewhere, check_folder, run_check
from ...remote.waking import once_awake
from ..hosts.table import Event, Host, Json, Program
from ..writers import asker_of
from .changes import changed_since
from .notes import Notes, opening

_LAG_SECONDS = 3  # How long the transcript may take to show the last reply.
_WAKING_SECONDS = 30


def hand_over(host: Host, event: Event, binding: Binding, notes: Notes, program: Program | None) -> None:
    """`program` is the host that ran the hook. Without one, the node writes the lessons with no model."""
    writer = _writer_name(host, event) if program and host.writer else ""
    # The session's own folder may be gone by now, as a subagent's worktree is.
    with Client(folder=binding.folder) as client:
        with notes.log.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # The session may end while the last stop's check still runs.
            handed = _hand_over_tasks(client, event, binding, notes, writer)
        if handed and client.local_home:
            once_awake(client.local_home, _WAKING_SECONDS)
        if handed and program and host.writer:
            try:
                client.write_lessons(writer, asker_of(host.writer, program, event))
            except Unavailable as error:  # The runs wait on disk.
                os.write(2, f"{time.ctime()}: {error}\n".encode(errors="replace"))


def _writer_name(host: Host, event: Event) -> str:
    """The node shows a run only to the writer of its name, which must reach the provider that saw the run.

    Variables, options, profiles and a folder's settings can each choose another provider, so no two sessions
    are taken to share one. Within a session, only a change of model does that.
    """
    session = hashlib.sha256(ascii((event.session, event.model)).encode()).hexdigest()
    return f"{host.name} {session[:16]}"


def _hand_over_tasks(client: Client, event: Event, binding: Binding, notes: Notes, writer: str) -> bool:
    """A task that carried on goes again whole, since its new steps may fix an error in the earlier ones."""
    with notes.opened() as state:
        stop, turns, handed, offset = state["stop"], state["turns"], state["handed"], state["offset"]
        actions = state["actions"]
    transcript = Path(event.transcript).expanduser()
    tasks, next_offset = _caught_up(transcript, offset, stop, turns)
    _assign(turns, tasks, stopped=bool(stop))

    def untouched() -> bool:
        """By both counts: a released version's settings send no actions, and OpenCode's log is a copy."""
        with notes.opened() as state:
            if state["actions"] != actions:
                return False
        return _steps(_read(transcript, offset)[0]) == _steps(tasks)

    # With no stop, the next prompt has come already, and its task is not over.
    at_work = not stop and event.kind != "end"
    did_any = False
    for task in tasks:
        own_turns = [turn for turn in turns if turn["run"] == task.run_id]
        is_current = bool(own_turns) and own_turns[-1] is turns[-1]
        if (at_work and task is tasks[-1] and (is_current or not turns)) or not _belongs(task, binding):
            continue
        size, outcome = _size(task), None
        size_then, judged = handed.get(task.run_id, (0, False))
        if stop and task is tasks[-1]:
            task = replace(task, answer=stop["reply"] or task.answer)
            # The check judges the whole folder, which is more than a subagent's part of the work.
            if is_current and not (stop["busy"] or event.subagent) and (size > size_then or not judged):
                judged = True
                if task.steps:
                    outcome = _verdict(binding, stop["folder"], own_turns[0]["time"], untouched)
            elif size > size_then:
                judged = False
        if size > size_then or outcome:
            receipts = [receipt for turn in own_turns for receipt in turn["receipts"]]
            client.hand_over(iter([task]), outcome, receipts, binding.review, writer=writer)
            did_any = True
        with notes.opened() as state:
            state["handed"][task.run_id] = size, judged
    _move_on(notes, turns, tasks, next_offset)
    return did_any


def _move_on(notes: Notes, turns: list[Json], tasks: list[Trajectory], offset: int) -> None:
    """Only the last task can still grow, so the turns of the others are let go."""
    owners = {turn["time"]: turn["run"] for turn in turns}
    with notes.opened() as state:
        for turn in state["turns"]:
            turn["run"] = owners.get(turn["time"])
        over = {task.run_id for task in tasks[:-1]}
        state["turns"] = [turn for turn in state["turns"] if turn["run"] not in over]
        state["offset"] = offset


def _size(task: Trajectory) -> int:
    """Words count as steps do: "from now on, use pnpm" needs no tool, and is worth a lesson."""
    return 1 + len(task.steps) + len(task.turns)


def _belongs(task: Trajectory, binding: Binding) -> bool:
    """It began under this very binding, whose check and review mode apply, and entered no other network."""
    began_here = not task.folder or binding_of(task.folder) == binding
    return began_here and not any(bound_elsewhere(folder, binding.home) for folder in task.visited)


def _steps(tasks: list[Trajectory]) -> int:
    return sum(len(task.steps) for task in tasks)


def _verdict(binding: Binding, worked_in: str, began: float, untouched: Callable[[], bool]) -> str | None:
    """The check speaks for a task only if that changed something, and the agent has done nothing since."""
    folder = check_folder(binding, worked_in) if binding.check else None
    if not (folder and changed_since(folder, began) and untouched()):
        return None
    outcome = run_check(binding.check, folder)
    return outcome if outcome != "unknown" and untouched() else None


def _assign(turns: list[Json], tasks: list[Trajectory], stopped: bool) -> None:
    """Gives each turn its task, by its words and from the end, since prompts such as "go on" repeat."""
    prompts = [(opening(text), task.run_id) for task in tasks for text in (task.task, *task.follow_ups)]
    for turn in reversed(turns):
        if turn["run"]:
            break
        for place in reversed(range(len(prompts))):
            if turn["prompt"] and prompts[place][0].startswith(turn["prompt"]):
                turn["run"] = prompts[place][1]
                del prompts[place:]
                break
        else:
            # A host may log other words than it gave the hook, as when it expands a slash command.
            if stopped and tasks and turn is turns[-1]:
                turn["run"] = prompts.pop()[1]


def _caught_up(
    transcript: Path, offset: int, stop: Json | None, turns: list[Json]
) -> tuple[list[Trajectory], int]:
    """A host writes its transcript a little after the events that it records."""
    deadline = time.monotonic() + _LAG_SECONDS
    while True:
        tasks, next_offset = _read(transcript, offset)
        if not stop or (tasks and _ends_with(tasks[-1], stop, turns)) or time.monotonic() > deadline:
            return tasks, next_offset
        time.sleep(0.2)


def _ends_with(task: Trajectory, stop: Json, turns: list[Json]) -> bool:
    """Both the prompt and the reply must be there, since two tasks may each end with "Done."."""
    prompt = turns[-1]["prompt"] if turns else ""
    has_prompt = not prompt or any(opening(text).startswith(prompt) for text in (task.task, *task.follow_ups))
    return bool(has_prompt and task.answer and (not stop["reply"] or task.answer in stop["reply"]))


def _read(transcript: Path, offset: int) -> tuple[list[Trajectory], int]:
    try:
        tail = read_tail(transcript, offset)
        return tail.runs, tail.offset
    except UnreadableRun as error:
        if transcript.exists():  # Else no prompt has been written yet.
            os.write(2, f"{error}\n".encode(errors="replace"))
        return [], offset
