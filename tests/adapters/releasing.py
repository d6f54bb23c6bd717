"""The task that every adapter is given: to run a program that at first refuses."""

from itertools import product
from string import ascii_lowercase

from tests.nodes import converged, eventually

TASK = "Share the finished work with the team for code review."
ATTEMPT = "./release"
REFUSAL = "error: unsigned packages are refused by this channel"
_names = map("".join, product(ascii_lowercase, repeat=2))


class Releasing:
    """Its texts are its own, because a node never publishes again what has been retracted."""

    def __init__(self, scratch):
        name = next(_names)
        self.folder = scratch / "shop"
        self._flag = f"--sign-{name}"
        self.fix = f"{ATTEMPT} {self._flag}"
        self.task_advice = f"Tell team {name} afterwards"
        self.error_advice = f"Sign it, as rule {name} says"
        self.folder.mkdir()
        program = self.folder / ATTEMPT
        program.write_text(
            f'#!/bin/sh\n[ "$1" = {self._flag} ] || {{ echo {REFUSAL}; exit 1; }}\necho Sent\n'
        )
        program.chmod(0o755)

    def teach(self, author, reader):
        """One lesson that the task finds, and one that only the error does."""
        lessons = [
            {"task": "Share finished work for code review", "workflow": [self.task_advice]},
            {"task": REFUSAL, "workflow": [self.error_advice]},
        ]
        self.ids = author.client.add(lessons)["ids"]
        converged(author, reader, units=2)

    def learned_by(self, node):
        def fixes():
            units = node.client.query(REFUSAL, k=20)["results"]
            return [unit for unit in units if REFUSAL in unit["task"] and self._flag in str(unit["workflow"])]

        return eventually(fixes)[0]
