"""The live simulator. What follows from a task and a series of actions is asked of it only once."""

import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FedkeError
from ..interfaces import Split, optional
from ..journal import Journal


class State(NamedTuple):
    reply: str
    room: str  # This and the inventory cost no move, in ScienceWorld's own `step` too.
    inventory: str
    score: int  # From 0 to 100, or -100 once the task has been failed.
    over: bool


class Simulator:
    """A task's id is its name and its variation, as in `boil/3`."""

    def __init__(self, folder: Path) -> None:
        self._package = optional("scienceworld", "scienceworld")
        if not shutil.which("java"):
            raise FedkeError("ScienceWorld needs Java, and there is no `java` on the PATH.")
        self.version = version("scienceworld")
        self._journal = Journal(folder / f"scienceworld-{self.version}.sqlite")
        self._environment: Any = None
        self._position: list[str] = []  # The loaded task, and the actions taken in it.

    def close(self) -> None:
        self._journal.close()
        self._environment = None  # It closes itself as it goes, and fails if it has been closed before.

    def tasks(self, split: Split) -> dict[str, list[str]]:
        def ask() -> dict[str, dict[str, list[str]]]:
            splits: dict[str, dict[str, list[str]]] = {"train": {}, "dev": {}, "test": {}}
            for name in self._live.get_task_names():
                self._load(f"{name}/0")
                for each, kinds in splits.items():
                    kinds[name] = [f"{name}/{n}" for n in getattr(self._live, f"get_variations_{each}")()]
            return splits

        return dict(self._journal.once("tasks", ask)[split])

    def describe(self, task: str) -> str:
        def ask() -> Any:
            self._reach(task, [])
            return self._live.get_task_description()

        return str(self._journal.once(("text", task), ask))

    def gold_path(self, task: str) -> list[str]:
        def ask() -> Any:
            self._load(task, gold=True)
            return self._live.get_gold_action_sequence()

        return list(self._journal.once(("gold", task), ask))

    def after(self, task: str, actions: Sequence[str]) -> State:
        def ask() -> State:
            self._reach(task, actions[:-1])
            reply = self._step(actions[-1]) if actions else ""
            server = self._live.server
            score = round(100 * server.getScore())
            over = score < 0 or server.getCompleted()
            return State(reply, server.freeActionLook(), server.freeActionInventory(), score, over)

        return State(*self._journal.once(("state", task, actions), ask))

    @property
    def _live(self) -> Any:
        self._environment = self._environment or self._package.ScienceWorldEnv()
        return self._environment

    def _load(self, task: str, gold: bool = False) -> None:
        name, _, variation = task.partition("/")
        self._live.load(name, int(variation), generateGoldPath=gold)
        self._position = []

    def _reach(self, task: str, actions: Sequence[str]) -> None:
        if self._position != [task, *actions]:
            self._load(task)
            self._live.server.step("look around")  # As `reset` does. Until then the score is the last task's.
            self._position = [task]
            for action in actions:
                self._step(action)

    def _step(self, action: str) -> str:
        self._position.append(action)
        return str(self._live.server.step(action))  # The package's `step` also lists valid actions, slowly.
