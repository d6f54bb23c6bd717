"""Teammate B's side: one task in one arm, with a shell for its only tool."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from .nodes import fire
from .tasks import Task, run

ARMS = ("none", "fedke", "store", "handed")
_OUTPUT_CHARS = 12_000


class Attempt:
    """Its state is on disk, so that each step may be a process of its own."""

    def __init__(self, trial: Path, arm: str, task: Task) -> None:
        self._trial, self._arm, self._task = trial, arm, task
        self._folder = trial / "work" / arm / task.id / "repo"
        self._log = trial / "attempts" / f"{arm}-{task.id}.jsonl"

    def begin(self) -> str:
        """What the agent is told first."""
        if self._log.exists():
            raise SystemExit(
                "That attempt has begun already. Every attempt counts, so it cannot be repeated."
            )
        self._log.parent.mkdir(exist_ok=True)
        self._task.repository.check_out(self._folder)
        brief, memory = "", ""
        if self._arm == "fedke":
            brief = self._fire("SessionStart", source="startup").get("additionalContext", "")
            memory = self._fire("UserPromptSubmit", prompt=self._task.request).get("additionalContext", "")
        elif self._arm == "store":
            nearest = json.loads((self._trial / "store.json").read_text())[self._task.id]
            memory = "\n".join(["Lessons from your team's memory:", *(f"- {text}" for text in nearest)])
        elif self._arm == "handed" and self._task.lesson:
            memory = f"A teammate says: {self._task.lesson}"
        self._note(request=self._task.request, brief=brief, memory=memory)
        return "\n\n".join(filter(None, [brief, f"The user's request:\n{self._task.request}", memory]))

    def step(self, command: str) -> str:
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
        before = self._fire("PreToolUse", **call)
        if before.get("permissionDecision") == "deny":
            self._note(command=command, output="", memory=before["permissionDecisionReason"], stopped=True)
            return str(before["permissionDecisionReason"])
        status, output = run(command, self._folder)
        output = f"Exit code {status}\n{output[:_OUTPUT_CHARS]}" if status else output[:_OUTPUT_CHARS]
        if status:
            after = self._fire("PostToolUseFailure", **call, error=output)
        else:
            after = self._fire("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        # As in Claude Code, what a hook adds before a call is seen only with the call's result.
        memory = "\n\n".join(filter(None, (said.get("additionalContext") for said in (before, after))))
        self._note(command=command, output=output, memory=memory)
        return "\n\n".join(filter(None, [output, memory]))

    def result(self) -> dict[str, Any] | None:
        """Tokens are a quarter of the characters that went in and out."""
        if not self._log.exists():
            return None
        events = [json.loads(line) for line in self._log.read_text().splitlines()]

        def tokens(*names: str) -> int:
            return sum(len(event.get(name, "")) for event in events for name in names) // 4

        copy = shutil.copytree(self._folder, self._folder.with_name("checked"), symlinks=True)
        status, _ = run([sys.executable, "-c", self._task.check], copy)
        shutil.rmtree(copy)
        return {
            "task": self._task.id,
            "arm": self._arm,
            "has_lesson": bool(self._task.lesson),
            "passed": status == 0,
            "steps": len(events) - 1,
            "stops": sum("stopped" in event for event in events),
            "tokens": tokens("request", "command", "output", "brief", "memory"),
            "brief_tokens": tokens("brief"),
            "memory_tokens": tokens("memory"),
        }

    def _fire(self, event: str, **fields: Any) -> dict[str, Any]:
        return fire(self._trial, self._folder, event, **fields) if self._arm == "fedke" else {}

    def _note(self, **event: Any) -> None:
        with self._log.open("a") as log:
            log.write(json.dumps(event) + "\n")
