"""ScienceWorld's tasks, with gold paths as seed experience."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ....knowledge.model.lesson import Lesson
from ...errors import FedkeError
from ..interfaces import Agent, Benchmark, Split
from .agents import ScriptedAgent
from .episode import Episode, Over
from .simulator import Simulator

_SLOW = "mendelian"
_FOCUS = "focus on "


class ScienceWorld(Benchmark):
    def __init__(self, folder: Path, kinds: Sequence[str] = ()) -> None:
        """With no `kinds`, it has every task but the two on genetics, which take many times as long."""
        self._simulator, self._kinds = Simulator(folder), sorted(kinds)

    def close(self) -> None:
        self._simulator.close()

    @property
    def identity(self) -> str:
        return f"scienceworld {self._simulator.version} {self._kinds}"

    @property
    def agents(self) -> Sequence[Agent]:
        return ScriptedAgent(self._simulator, bold=False), ScriptedAgent(self._simulator, bold=True)

    def tasks(self, split: Split) -> Mapping[str, Sequence[str]]:
        tasks = self._simulator.tasks(split)
        if unknown := set(self._kinds) - tasks.keys():
            raise FedkeError(f"ScienceWorld has no task {min(unknown)!r}. It has: {', '.join(tasks)}.")
        return {kind: tasks[kind] for kind in self._kinds or tasks if self._kinds or _SLOW not in kind}

    def demonstration(self, task: str) -> Mapping[str, Any]:
        actions = self._simulator.gold_path(task)
        episode = Episode(partial(self._simulator.after, task), len(actions))
        with suppress(Over):
            for action in actions:
                episode.send(action)
        return episode.run(self._simulator.describe(task))

    def spoil(self, lesson: Lesson) -> Lesson:
        """Adds one step: to focus on the surroundings just before the right thing, which fails the task."""
        steps = list(lesson.workflow)
        steps.insert(next((n for n, step in enumerate(steps) if _FOCUS in step), 0), f"{_FOCUS}air")
        return replace(lesson, workflow=tuple(steps))
