"""What every adapter does around a task, and the way to guide any other Python agent.

>>> with Guide().session(task, tools=["bash"]) as session:  # doctest: +SKIP
...     session.answer = my_agent(f"{task}\\n\\n{session.guidance}")

To the node, each task is one conversation: its guidance is gone from the next task's prompt, so the next
task is told afresh. Nothing here raises into the agent, or keeps it waiting for long.
"""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...knowledge.formats import to_json
from ...knowledge.formats.builder import RunBuilder
from ...knowledge.model.trajectory import Prelude
from ..errors import FedkeError
from ..remote.forecasts import late_forecast
from ..remote.repository import root_of
from ..remote.writing import Ask
from .calls import action_of
from .containing import contained, tell_person
from .link import Link
from .runs import STOPPED, as_plain_json, ending_of, read_log, with_stops_marked, without_echoes
from .writing import Writer, is_writing, lend

Verdict = bool | float | str | None  # A string is "success" or "failure". None is no verdict.

_HEAD_CHARS, _TAIL_CHARS = 16_000, 48_000  # A compiler's first error is at the top, and most others' last.
_SILENCE: Mapping[str, Any] = {"text": "", "units": (), "stop": False}


class Guide:
    """How agents reach their node, and who judges their runs. Any number of agents may share one."""

    def __init__(
        self,
        check: Callable[[str, Any], Verdict] | None = None,
        *,
        review: bool = False,
        teammate: bool = False,
        own_model: bool = True,
        linger: float = 30,
        timeout: float = 3,
        wait: float = 0,
        home: str | Path | None = None,
        folder: str | Path | None = None,
    ) -> None:
        """`check(task, answer)` judges a finished task. `teammate` says that the user is no customer.

        `linger` is the time that a program which is ending waits for a lesson to be written, and `wait`
        the time that the node's LLM may take over guidance.
        """
        self.check, self.review, self.teammate, self.wait = check, review, teammate, wait
        self.own_model, self.linger = own_model, linger
        self.last: Session | None = None  # The session that finished last.
        self._link: Link | None = None
        with contained("no node could be chosen, so nothing is guided or learned"):
            self._link = Link(home, timeout + wait, folder)

    def session(
        self,
        task: str,
        framework: str = "",
        tools: Sequence[str] | None = None,
        *,
        log: Callable[[], Any] | None = None,
        model: Ask | None = None,
        model_name: str = "",
        after: "Session | None" = None,
        workspace: str | Path | None = None,
    ) -> "Session":
        """Starts a task. `log()` gives the run, in any known format. `after` is the task that it follows.

        `model(instructions, prompt)` writes its lessons. `model_name` tells that from any other model.
        A `workspace` in a repository says whose lessons apply, in place of the guide's folder.
        """
        session = Session(self, task, framework, tools, log, workspace)
        session.prelude = after.ending if after else None
        if model:
            # Two lambdas may reach two providers, so a model with no name is shown this run alone.
            session.seen_by(Writer(model_name, "" if model_name else session.conversation, model))
        return session

    def report(self, outcome: Verdict, run_id: str = "") -> None:
        """A verdict that comes after the task. By default it is on the last task to finish."""
        with contained("an outcome was not reported"):
            if not (run_id := run_id or (self.last.run_id if self.last else "")):
                raise FedkeError("No run has been handed over yet.")
            if self._link and (judged := _outcome(outcome)) is not None:
                self._link.client.report(run_id, judged)

    def ask(self, text: str, **options: Any) -> Mapping[str, Any] | None:
        """The node's guidance, or None if it cannot be had now."""
        return self._link.guide(text, **options) if self._link else None

    def hand_over(self, runs: list[Any], outcome: str | float | None, session: "Session") -> str:
        """Returns the last run's id."""
        if not self._link:
            return ""
        writer = session.writer if self.own_model else None
        name = writer.name(session.framework) if writer else ""
        ids = self._link.client.hand_over(
            runs, outcome, session.receipts, self.review, writer=name, teammate=session.teammate
        )
        if ids and writer and not session.interrupted and not self._link.is_frozen():
            with contained("the agent's model wrote no lesson"):
                lend(self._link.patient, name, writer.ask, self.linger)
        return ids[-1] if ids else ""


class Session:
    """One task. Leaving its `with` block hands the run over, even if the agent raised."""

    def __init__(
        self,
        guide: Guide,
        task: str,
        framework: str,
        tools: Sequence[str] | None,
        log: Callable[[], Any] | None,
        workspace: str | Path | None,
    ) -> None:
        self.task, self.framework, self.tools = task, framework, tools
        self.teammate = guide.teammate
        self.conversation = os.urandom(16).hex()
        self.receipts: list[str] = []
        self.answer: Any = None
        self.outcome: Verdict = None
        self.run_id = ""  # Known once the run is handed over.
        self.interrupted = False  # By Ctrl-C, after which nobody wants to wait for a lesson.
        self.prelude: Prelude | None = None  # How the task before this one ended.
        self.ending: Prelude | None = None  # The same, for the task after it.
        self._guide, self._log = guide, log
        self._recorded = RunBuilder("fedke", framework)
        self._stopped: list[tuple[str, Any]] = []
        self._said: list[str] = []
        self._unsaid: list[str] = []  # Guidance on calls that went ahead, which comes with their results.
        self._forecasts: dict[str, str] = {}  # That a command will fail, by command.
        self._writers: dict[str, Writer] = {}  # By provider.
        self._lock = threading.Lock()  # Frameworks run parallel calls in threads.
        self._finished = is_writing.get()
        self.listening = not self._finished  # Whether the model is still there to be told anything.
        self.guidance = ""  # For the prompt: the repository's brief, and lessons on the task.
        self._folder = ""
        with contained():
            self._recorded.user(task)
            if workspace and Path(workspace).is_dir() and root_of(folder := Path(workspace).resolve()):
                self._folder = str(folder)
            self.guidance = self._opening()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self.interrupted = raised is KeyboardInterrupt
        self.finish(completed=raised is None)

    def before(self, tool: str, arguments: Any, can_stop: bool = True) -> str:
        """Ask before each call. Any text is a rule's refusal: skip the call, and give that as its result."""
        with contained():
            command, paths, text = action_of(tool, arguments)
            if not (command or paths):
                return ""
            answer = self._ask("action", text, command=_clipped(command), paths=paths, can_stop=can_stop)
            with self._lock:
                if answer["stop"] and can_stop:
                    self._stopped.append((tool, arguments))
                    return f"{STOPPED}\n{answer['text']}"
                if answer["units"]:
                    self._unsaid.append(answer["text"])
                elif answer["text"]:
                    self._forecasts[command] = late_forecast(answer)
        return ""

    def step(
        self,
        tool: str,
        arguments: Any,
        output: Any,
        failed: bool | None = None,
        *,
        refused: bool = False,
        thought: str = "",
    ) -> str:
        """Records a call, whose arguments are a mapping or a command. Returns any guidance for its result."""
        with contained():
            if isinstance(output, BaseException):
                output, failed = f"{type(output).__name__}: {output}", True
            given = as_plain_json(dict(arguments) if isinstance(arguments, Mapping) else arguments)
            with self._lock:
                self._recorded.think(thought)
                self._recorded.call(tool, given)
                self._recorded.result(str(output), failed, refused=refused)
            return "" if refused else self.advise(str(output), failed, action_of(tool, arguments).command)
        return ""

    def advise(self, output: str, failed: bool | None = True, command: str = "") -> str:
        """Guidance to follow a result. The node looks for an error in it, whatever `failed` says."""
        said = ""
        with contained():
            if (output or command) and STOPPED not in output:
                said = self._ask("error", output, command=_clipped(command), failed=failed)["text"]
        with self._lock:
            unsaid, self._unsaid = self._unsaid, []
            forecast = self._forecasts.pop(command, "")
        return joined(*unsaid, said or (forecast if failed else ""))

    def hear(self, text: str) -> None:
        """Records what the user said while the agent worked."""
        with contained(), self._lock:
            self._recorded.user(text)

    def seen_by(self, writer: Writer) -> None:
        self._writers[writer.provider] = writer

    @property
    def writer(self) -> Writer | None:
        """None if the run was split between providers, since none of them may have seen all of it."""
        return next(iter(self._writers.values())) if len(self._writers) == 1 else None

    def finish(self, completed: bool = True) -> None:
        """Hands the run over, once. Only a completed task is checked: a crash is no verdict on a lesson."""
        if self._finished:
            return
        self._finished, self.listening, outcome = True, False, None
        with contained("a run's outcome is unknown"):
            if self.outcome is None and completed and self._guide.check:
                self.outcome = self._guide.check(self.task, self.answer)
            outcome = _outcome(self.outcome)
        with contained("a run was not handed over"):
            self.run_id = self._guide.hand_over(self._runs(), outcome, self)
        self._guide.last = self

    def _opening(self) -> str:
        brief = self._ask("start", "")["text"]
        lessons = self._ask("request", self.task, wait=self._guide.wait)["text"] if self.task.strip() else ""
        return joined(brief, lessons)

    def _ask(self, moment: str, text: str, wait: float = 0, **options: Any) -> Mapping[str, Any]:
        if not self.listening:
            return _SILENCE
        options |= {"framework": self.framework, "tools": None if self.tools is None else list(self.tools)}
        options |= {"moment": moment, "conversation": self.conversation, "folder": self._folder}
        answer = self._guide.ask(_clipped(text), wait=wait, **options)
        if not answer:
            return _SILENCE
        if answer["text"] or answer["held_out"] or answer.get("compared"):
            self.receipts.append(answer["receipt"])
        if answer["text"]:
            self._said.append(answer["text"])
        if notice := answer.get("notice"):
            tell_person(notice)
        return answer

    def _runs(self) -> list[Any]:
        if self._log:
            runs = read_log(self._log())
        else:
            self._recorded.say("" if self.answer is None else str(self.answer))
            runs = [self._recorded.build()] if self._recorded else []
        # A log's reader may take its user for a teammate. Here only the caller can know that.
        runs = [replace(run, teammate=self.teammate, folder=self._folder or run.folder) for run in runs]
        runs = [without_echoes(with_stops_marked(run, self._stopped), self._said) for run in runs]
        if runs and self.teammate:
            runs[0] = replace(runs[0], prelude=runs[0].prelude or self.prelude)
            self.ending = ending_of(runs[-1])
        return [to_json(run) for run in runs]


def joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _clipped(text: str) -> str:
    if len(text) > _HEAD_CHARS + _TAIL_CHARS:
        text = f"{text[:_HEAD_CHARS]}\n{text[-_TAIL_CHARS:]}"
    return text.encode(errors="replace").decode()  # Half an emoji is no text that the node could take.


def _outcome(verdict: Verdict) -> str | float | None:
    """A wrong one is refused here, since the node would refuse the run along with it."""
    if verdict is None or (isinstance(verdict, str) and verdict in ("success", "failure")):
        return verdict
    if isinstance(verdict, str) or not 0 <= (grade := float(verdict)) <= 1:
        raise FedkeError(
            f'A verdict is True, False, "success", "failure", 0 to 1, or None; not {verdict!r:.40}.'
        )
    return "success" if grade == 1 else grade or "failure"
