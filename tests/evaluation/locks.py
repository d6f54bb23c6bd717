"""A small benchmark: each kind of lock opens to one tool, which only a lesson can name."""

import re
from dataclasses import replace

from fedke.node.evaluation.interfaces import Attempt, Benchmark

TOOLS = {"rusty padlock": "file", "bank vault": "drill", "garden gate": "crowbar", "jewel casket": "hairpin"}
VARIATIONS = {"train": range(10), "dev": range(10, 12), "test": range(12, 14)}


def run_of(task, tool):
    lock = task.partition("/")[0]
    steps = [{"action": action, "observation": "Done."} for action in (f"take {tool}", f"apply {tool}")]
    return {"task": f"Get past the {lock}", "steps": steps, "initial_observation": "A wall."}


class Locks(Benchmark):
    identity = "locks"
    name = "locksmith"

    def __init__(self, interrupt_at=None):
        self.attempts = []
        self._interrupt_at = interrupt_at

    @property
    def agents(self):
        return [self]

    def tasks(self, split):
        return {lock: [f"{lock}/{n}" for n in VARIATIONS[split]] for lock in TOOLS}

    def demonstration(self, task):
        return run_of(task, TOOLS[task.partition("/")[0]]) | {"success": True}

    def spoil(self, lesson):
        return replace(lesson, workflow=("take dynamite", "apply dynamite"))

    def attempt(self, task, ask):
        if len(self.attempts) == self._interrupt_at:
            raise KeyboardInterrupt
        self.attempts.append(task)
        lock = task.partition("/")[0]
        named = re.search(r"take (\w+)", ask(f"Get past the {lock}").text)
        tool = named[1] if named else "hand"
        grade = 1 if tool == TOOLS[lock] else 0 if tool == "dynamite" else 0.5
        return Attempt(run_of(task, tool), 100 * (grade == 1), grade, tool)
