"""SWE-bench instances, worked on by mini-swe-agent as its own batch runner would set it up."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..adapters.mini_swe_agent import attach
from ..errors import FedkeError
from .adapted import TrialGuide
from .interfaces import Agent, Ask, Attempt, Benchmark, Split, optional
from .journal import fingerprint
from .task_file import TaskFile


class SweBench(Benchmark):
    """It is its own only agent. Without a `grader`, runs have no outcome, and teach only their fixes."""

    name = "mini-swe-agent"

    def __init__(
        self, path: Path, llm: str, api_base: str | None, configs: Sequence[str], grader: Sequence[str]
    ) -> None:
        self._file = TaskFile(path, ("instance_id", "problem_statement"), kind="repo")
        self._llm, self._grader = llm, grader
        self._runner = runner = optional("minisweagent.run.benchmarks.swebench", "mini-swe-agent")
        model = {"model_name": llm, "model_kwargs": {"api_base": api_base} if api_base else {}}
        layers = [runner.get_config_from_spec(spec) for spec in (runner.DEFAULT_CONFIG_FILE, *configs)]
        self._config = runner.recursive_merge(*layers, {"model": model})

    @property
    def identity(self) -> str:
        return fingerprint("swe-bench", self._llm, self._config["agent"], self._grader, self._file.records)

    @property
    def agents(self) -> Sequence[Agent]:
        return [self]

    def tasks(self, split: Split) -> Mapping[str, Sequence[str]]:
        return self._file.tasks(split)

    def prediction(self, task: str, answer: str) -> dict[str, Any]:
        return {"instance_id": task, "model_name_or_path": self._llm, "model_patch": answer}

    def attempt(self, task: str, ask: Ask) -> Attempt:
        guide = TrialGuide(ask)
        try:
            patch = self._patch(self._file.records[task], guide)
        except Exception as error:  # Of the model or the container, and so no verdict on the agent.
            cause = " ".join(str(error).split())
            raise FedkeError(f"mini-swe-agent failed on {task}. Run again to resume. {cause:.300}") from error
        grade = float(self._resolves(task, patch)) if self._grader else None
        return Attempt(guide.run(), None if grade is None else 100 * grade, grade, patch)

    def _patch(self, instance: Mapping[str, Any], guide: TrialGuide) -> str:
        model = self._runner.get_model(config=self._config["model"])
        environment = self._runner.get_sb_environment(self._config, instance)
        try:
            agents = optional("minisweagent.agents.default", "mini-swe-agent")
            agent = agents.DefaultAgent(model, environment, **self._config["agent"])
            attach(agent, guide)
            return agent.run(instance["problem_statement"]).get("submission") or ""
        finally:
            if hasattr(environment, "cleanup"):
                environment.cleanup()

    def _resolves(self, task: str, patch: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "prediction.jsonl")
            path.write_text(json.dumps(self.prediction(task, patch)) + "\n", "utf-8")
            status = subprocess.run([*self._grader, path], stdout=sys.stderr, check=False).returncode
        if status not in (0, 1):
            raise FedkeError(f"The grader ended with status {status} on {task}. 0 is resolved, and 1 is not.")
        return status == 0
