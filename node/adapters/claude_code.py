"""Claude Code's hooks: guidance on each prompt and each failed tool, and the run handed over at the end.

Each event is a process of its own that the user waits for. So imports are put off until they are needed, what
a session has seen is kept in a file, and reading the transcript and running the check go to the background.
"""

import fcntl
import json
import os
import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..projects import Binding, binding_of, bound_elsewhere, run_check

if TYPE_CHECKING:
    from ...knowledge.trajectory import Trajectory

Json = dict[str, Any]

EVENTS = ("UserPromptSubmit", "PostToolUseFailure", "Stop", "SessionEnd")

_FRAMEWORK = "claude-code"
_TIMEOUT_SECONDS = 2
_REST_SECONDS = 60  # After a time-out, so that a hung node does not slow every event.
_LAG_SECONDS = 3  # How long the transcript may take to show the last reply.
_KEPT_SECONDS = 30 * 86_400  # As long as the node keeps a receipt.


def answer(raw: bytes) -> str:
    """What the hook prints."""
    event = json.loads(raw)
    name, folder = event["hook_event_name"], event["cwd"]
    binding = binding_of(folder) if name in EVENTS and Path(folder).is_absolute() else None
    # A session that began in one client's project gets nothing from another's by changing its folder.
    if not binding or bound_elsewhere(os.environ.get("CLAUDE_PROJECT_DIR", ""), binding.home):
        return ""
    notes = _Notes(binding, event["session_id"])
    if name in ("UserPromptSubmit", "PostToolUseFailure"):
        with notes.opened() as state:
            output = _advise(event, binding, state)
        return json.dumps(output) if output else ""
    if name == "Stop":
        with notes.opened() as state:
            state["reply"] = event.get("last_assistant_message") or ""
    transcript = Path(event["transcript_path"]).expanduser()
    if os.fork() == 0:
        try:
            _leave_assistant(notes.log)
            _hand_over(transcript, binding, notes, ended=name == "SessionEnd")
            notes.expire_others()
        except Exception as error:
            os.write(2, f"{time.ctime()}: {type(error).__name__}: {error}\n".encode(errors="replace"))
        finally:
            os._exit(0)
    return ""


class _Notes:
    """What the hooks of one session tell each other.

    turns   Each prompt's id, its opening words, and the guidance shown until the next prompt.
    reply   The assistant's last words, or None while it is at work or was interrupted.
    handed  For each task that was handed over, how many steps it had then.
    """

    def __init__(self, binding: Binding, session: str) -> None:
        self._folder = binding.home.folder / _FRAMEWORK
        self._file = self._folder / f"{re.sub(r'[^A-Za-z0-9-]', '_', session)[:100]}.json"
        self.log = self._file.with_suffix(".log")
        binding.home.folder.mkdir(0o700, parents=True, exist_ok=True)
        self._folder.mkdir(0o700, exist_ok=True)

    @contextmanager
    def opened(self) -> Iterator[Json]:
        with self._file.open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # Tools run, and fail, in parallel.
            file.seek(0)
            state: Json = {"turns": [], "reply": None, "handed": {}, "warned": False, "rest_until": 0}
            with suppress(ValueError, TypeError):  # New, or cut short. The node ignores a run that it has.
                state |= json.load(file)
            yield state
            file.truncate(0)
            file.write(json.dumps(state))

    def expire_others(self) -> None:
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
                    file.with_suffix(".log").unlink()


def _advise(event: Json, binding: Binding, state: Json) -> Json:
    import logging

    from .session import Guide, Shown

    name, prompt = event["hook_event_name"], event.get("prompt", "")
    if name == "UserPromptSubmit" or not state["turns"]:
        state["turns"].append({"id": event.get("prompt_id", ""), "prompt": _opening(prompt), "shown": {}})
        state["reply"] = None
    if event.get("is_interrupt") or event.get("source") == "system" or time.time() < state["rest_until"]:
        return {}
    # The adapters' core turns each error into a line in the log, which the user would never see.
    warnings: list[str] = []
    logging.getLogger("fedke").addFilter(lambda record: bool(warnings.append(record.getMessage())))  # type: ignore[func-returns-value]
    guide, turn, began = (
        Guide(timeout=_TIMEOUT_SECONDS, home=binding.home.folder),
        state["turns"][-1],
        time.time(),
    )
    if name == "UserPromptSubmit":
        session = guide.session(prompt, _FRAMEWORK)
        text = session.guidance
    else:
        session = guide.session("", _FRAMEWORK, shown=Shown(**turn["shown"]))
        text = session.advise(re.sub(r"\AExit code \d+", "", event["error"]))
    turn["shown"] = vars(session.shown)
    if time.time() - began >= _TIMEOUT_SECONDS:
        state["rest_until"] = time.time() + _REST_SECONDS
    output: Json = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}} if text else {}
    if warnings and not state["warned"]:
        output["systemMessage"], state["warned"] = warnings[0], True
    return output


def _opening(prompt: str) -> str:
    return " ".join(prompt.split())[:200]


def _leave_assistant(log: Path) -> None:
    """Claude Code waits for a hook's pipes to close, and ends its hooks when it exits."""
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), stream)


class _Task(NamedTuple):
    run: "Trajectory"
    prompt_ids: set[str]
    turns: list[Json]


def _hand_over(transcript: Path, binding: Binding, notes: _Notes, ended: bool) -> None:
    """Every task that is over and has steps that the node has not seen."""
    from dataclasses import replace

    from ..client import Client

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
    from ...knowledge.formats import UnreadableRun, read_documents, read_stream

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
            by_words[_opening(prompt)].append(task)
    for turn in turns:
        same_words = by_words[turn["prompt"]]
        if owner := by_id.get(turn["id"]) or (same_words.popleft() if same_words else None):
            owner.turns.append(turn)
    return list(tasks.values())
