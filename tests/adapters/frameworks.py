"""The frameworks, each a process in its own environment; scripts/setup-frameworks makes those."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.adapters.offline_settings import offline_settings
from tests.adapters.scripting import calling, scripted_model

CHECKOUT = Path(__file__).parents[2]
ANSWER = "It is done."

# For each: its environment, its shell tool, and the reply with which it ends a task.
FRAMEWORKS = {
    "smolagents": ("agents", "run_shell", lambda: calling("final_answer", answer=ANSWER)),
    "mini_swe_agent": (
        "agents",
        "bash",
        lambda: calling("bash", command=f"echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; printf '{ANSWER}'"),
    ),
    "camel": ("agents", "shell_exec", lambda: ANSWER),
    "openhands": ("openhands", "terminal", lambda: calling("finish", message=ANSWER)),
    "langgraph": ("sdks", "run_shell", lambda: ANSWER),
    "openai_agents": ("sdks", "run_shell", lambda: ANSWER),
    "pydantic_ai": ("sdks", "run_shell", lambda: ANSWER),
    "swe_agent": ("swe-agent", "bash", lambda: calling("bash", command="exit")),
}


class Framework:
    def __init__(self, name, scratch):
        environment, self._shell, self.finishing = FRAMEWORKS[name]
        folder = CHECKOUT / f".venv-{environment}"
        if name == "swe_agent" and not os.environ.get("SWE_AGENT_CHECKOUT"):
            pytest.skip("SWE-agent is not on PyPI: set SWE_AGENT_CHECKOUT to a checkout of it")
        if not (folder / "ready").exists():
            failed = folder / "failed"
            pytest.skip(failed.read_text() if failed.exists() else "run scripts/setup-frameworks first")
        self._log = scratch / "log"
        # No more than this, so that the keys and proxies of whoever runs the tests stay out of them.
        kept = {key: os.environ[key] for key in ("PATH", "OWL_CHECKOUT") if key in os.environ}
        with self._log.open("w") as log:
            self._child = subprocess.Popen(
                [folder / "bin/python", "-m", "tests.adapters.drivers.serve", name],
                env=kept | offline_settings(scratch) | {"PYTHONPATH": str(CHECKOUT)},
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def close(self):
        self._child.kill()
        self._child.communicate()

    def running(self, command):
        return calling(self._shell, command=command)

    def run(self, function, home, folder, tasks, replies, write=None, **options):
        """Calls a function of the driver. Gives what it `raised`, and each of the model's `prompts`.

        `write` answers the node's prompts for lessons. The options are `teammate` and `stopping`.
        """
        with scripted_model(*replies, write=write) as model:
            job = {"function": function, "home": str(home), "folder": str(folder), "tasks": tasks}
            print(json.dumps(job | options | {"url": model.url}), file=self._child.stdin, flush=True)
            answer = self._child.stdout.readline()
        assert answer, self._log.read_text()
        messages = [request["messages"] for request in model.requests]
        prompts = [json.dumps(each, ensure_ascii=False) for each in messages]
        return SimpleNamespace(**json.loads(answer), messages=messages, prompts=prompts, model=model)
