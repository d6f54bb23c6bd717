"""The task that every adapter is given: to run a program that at first refuses."""

import json
import subprocess
from itertools import product

from fedke.node.client import Client
from tests.nodes import converged, eventually

TASK = "Share the finished work with the team for code review."
ATTEMPT = "./release"
BANNED = "touch shipped"
_names = map(
    "".join, product("bcdfgjkqxz", "bcdfghjklmnpqrstvwxz")
)  # No words, which would change the sense.


class Releasing:
    """Its texts are its own. A node never publishes again what was retracted, and tires of a known error."""

    def __init__(self, scratch):
        self._name = name = next(_names)
        self.folder = scratch / "shop"
        self.refusal = f"error: unsigned packages are refused by the channel {name}land"
        self._flag = f"--sign-{name}"
        self.fix = f"{ATTEMPT} {self._flag}"
        self.task_advice = f"Tell team {name} afterwards"
        self.error_advice = f"Sign it, as rule {name} says"
        self.rule_advice = f"Leave marker files to crew {name}"
        self.folder.mkdir()
        for words in (["init", "-q"], ["remote", "add", "origin", f"https://example.org/acme/shop-{name}"]):
            subprocess.run(["git", *words], cwd=self.folder, check=True)
        program = self.folder / ATTEMPT
        program.write_text(
            f'#!/bin/sh\n[ "$1" = {self._flag} ] || {{ echo {self.refusal}; exit 1; }}\necho Sent\n'
        )
        program.chmod(0o755)

    def teach(self, author, reader):
        """One lesson that the task finds, and one that only the error does."""
        lessons = [
            {"task": "Share finished work for code review", "workflow": [self.task_advice]},
            {"task": self.refusal, "workflow": [self.error_advice]},
        ]
        self.ids = author.client.add(lessons)["ids"]
        converged(author, reader, units=2)

    def ban(self, node, **when):
        """A person's rule for this repository, which the brief holds and which stops a call."""
        rule = {
            "kind": "rule",
            "task": "Mark a parcel as sent",
            "corrections": [self.rule_advice],
            "when": {"forbids": True} | (when or {"commands": [BANNED]}),
            "scope": {"repo": f"example.org/acme/shop-{self._name}"},
        }
        Client(node.home, folder=self.folder).add(rule)

    def work(self, session, echoing=""):
        """Fails a few times, and then finds the fix. Returns the guidance on the first error."""
        advice = session.step("bash", {"command": ATTEMPT}, f"{self.refusal}\n{echoing}", failed=True)
        for flag in ("--again", "--now"):
            session.step("bash", f"{ATTEMPT} {flag}", self.refusal, failed=True)
        session.step("bash", self.fix, f"Sent\n{echoing}", failed=False)
        return advice

    def write(self, *_):
        """What a model would reply to the node's prompt."""
        lesson = {
            "kind": "fix",
            "from": "steps",
            "task": f"Releasing to channel {self._name} is refused as unsigned",
            "workflow": [f"Run `{self.fix}`"],
            "why": "The channel takes only signed packages",
            "when": {"errors": [self.refusal]},
            "holds": "repository",
        }
        return json.dumps({"lessons": [lesson]})

    def learned_by(self, node):
        def fixes():
            return [unit for unit in node.client.list() if self._flag in str(unit["workflow"])]

        return eventually(fixes, 20)[0]
