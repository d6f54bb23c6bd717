"""Plays a history on a node of its own, to see what fedke would have said had it been there.

Each run is shown to the node step by step, as hooks would show it, and is only then learned from. So nothing
that is said in a run can come from that run, or from a later one. The agent in the log never heard the
guidance: a replay shows what would have been offered, and not what would have come of it.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from ...knowledge.formats import to_json
from ...knowledge.model.trajectory import Trajectory
from ...knowledge.reading.actions import actions_of
from ..client import Client
from ..daemon.temporary import start_node
from ..errors import FedkeError
from ..home.paths import Home
from ..remote.inputs import with_repository
from .replay_history import Encounter, encounters_in

_MAX_CHARS = 50_000  # From each end of a longer text.
_WRITER_SECONDS = 600
_WRITER_FAILURES = 3


@dataclass(frozen=True, slots=True)
class Repeat:
    """A run met an error that an earlier run had met."""

    run: int
    error: str
    steps: frozenset[int]
    known: bool  # An earlier run had overcome it.
    answered: bool
    foreseen: bool


@dataclass(frozen=True, slots=True)
class Said:
    """One piece of guidance, with all that it takes to judge whether it was relevant."""

    run: str
    moment: str
    text: str
    units: list[str]
    foresight: str
    task: str = ""
    command: str = ""
    error: str = ""  # At the moment `action`, the one that came next.
    step: int | None = None


@dataclass(slots=True)
class Replayed:
    runs: int = 0
    steps: int = 0
    errors: int = 0  # Each counts once in a run.
    lessons: int = 0
    unwritten: int = 0  # Runs on which the writer failed.
    repeats: list[Repeat] = field(default_factory=list)
    guidance: list[Said] = field(default_factory=list)


def replay(
    runs: Iterable[Trajectory], llm: str | None, api_base: str | None, progress: Callable[[str], None]
) -> Replayed:
    """Lessons are published unreviewed, on a node that has no peers and is erased afterwards."""
    with ExitStack() as running:
        home = Home(running.enter_context(tempfile.TemporaryDirectory(prefix="fedke-replay-")))
        settings = {"review": False, "llm": llm, "llm_api_base": api_base}
        lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items() if value is not None)
        home.config.write_text("".join(lines))
        player = _Player(start_node(home.folder, None, running))
        for run in runs:
            player.play(run)
            progress(f"Runs played: {player.result.runs:,}")
        return player.result


class _Player:
    def __init__(self, node: Client) -> None:
        self._node, self.result = node, Replayed()
        self._played: set[str] = set()
        self._overcome: dict[str, bool] = {}  # Every error so far.

    def play(self, run: Trajectory) -> None:
        if run.run_id in self._played:  # A resumed session's log repeats the tasks before it.
            return
        self._played.add(run.run_id)
        run, encounters = with_repository(run), encounters_in(run)
        answered, warned = self._follow(run, encounters)
        for error, met in encounters.items():
            if error in self._overcome:
                outcome = bool(met.failed_at & answered), bool(met.failed_at & warned)
                repeat = Repeat(
                    self.result.runs, error, frozenset(met.spent), self._overcome[error], *outcome
                )
                self.result.repeats.append(repeat)
            self._overcome[error] = self._overcome.get(error, False) or met.overcome
        self.result.runs += 1
        self.result.steps += len(run.attempts)
        self.result.errors += len(encounters)
        self._learn(run)

    def _follow(self, run: Trajectory, encounters: dict[str, Encounter]) -> tuple[set[int], set[int]]:
        """The steps whose error had an answer, and those that had a warning."""
        error_at = {step: error for error, met in encounters.items() for step in met.failed_at}
        in_a_shell = {action.step for action in actions_of(run.attempts, finished=True) if action.command}
        place, heard = {"repository": list(run.repository)}, set[str]()

        def ask(moment: str, about: dict[str, Any], **given: Any) -> Any:
            name = str(self.result.runs)
            said = self._node.call("guide", moment=moment, conversation=name, place=place, wait=0, **given)
            if said["text"]:
                heard.update(said["units"])
                piece = Said(run.run_id, moment, said["text"], said["units"], said["foresight"], **about)
                self.result.guidance.append(piece)
            return said

        ask("start", {})
        if run.task.strip():
            ask("request", {"task": run.task[:2_000]}, text=_clipped(run.task))
        answered, warned = set(), set()
        for index, step in enumerate(run.attempts):
            command = _clipped(step.action) if index in in_a_shell else ""
            about = {"command": command[:500] or step.tool, "error": error_at.get(index, ""), "step": index}
            if step.refused or not (command or step.failed or index in error_at):
                continue
            if command and ask("action", about, command=command)["foresight"]:
                warned.add(index)
            result = {"text": _clipped(step.observation), "failed": step.failed, "command": command}
            if ask("error", about, **result)["units"]:
                answered.add(index)
            elif heard and index in error_at:
                # A lesson is said once in a conversation, so the answer may be one that it has heard already.
                again = self._node.call("guide", moment="error", place=place, **result)
                if heard.intersection(again["units"]):
                    answered.add(index)
        return answered, warned

    def _learn(self, run: Trajectory) -> None:
        self._node.call("learn", runs=[to_json(run)], trusted=True)
        deadline = time.monotonic() + _WRITER_SECONDS
        while (writer := (status := self._node.status())["llm"])["queued"] and time.monotonic() < deadline:
            time.sleep(0.05)
        if writer["queued"] or (writer["failed"] >= _WRITER_FAILURES and not writer["reply_tokens"]):
            cause = writer["errors"][-1] if writer["errors"] else "It did not answer."
            raise FedkeError(f"The replay stopped, as {writer['model']} wrote nothing. {cause}")
        self.result.lessons, self.result.unwritten = status["units"], writer["failed"]


def _clipped(text: str) -> str:
    return text if len(text) <= 2 * _MAX_CHARS else f"{text[:_MAX_CHARS]}\n{text[-_MAX_CHARS:]}"
