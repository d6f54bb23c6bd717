"""Teammate A is corrected or meets a trap. Teammate B's agent, on another node, then does a different task.

`all FOLDER --model NAME` does everything with a litellm model. Use a container: it runs commands.
The other steps let any model take a role through files and a shell:

  prepare       starts both nodes, plays A's conversations, and saves the writer's prompts in FOLDER/prompts
  share         takes the ID.reply beside each prompt, approves every lesson unedited, and syncs
  begin         starts an attempt, and prints what its agent is told
  step          runs the command on standard input in that attempt
  report, stop  grades every attempt; stops the nodes
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from . import nodes
from .attempt import ARMS, Attempt
from .tasks import Task, tasks_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["all", "prepare", "share", "begin", "step", "report", "stop"])
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("arm", nargs="?", choices=ARMS)
    parser.add_argument("task", nargs="?")
    parser.add_argument("--tasks", type=Path, default=Path(__file__).with_name("tasks"))
    parser.add_argument("--model")
    parser.add_argument("--api-base")
    given = parser.parse_args()
    trial, tasks = given.folder, tasks_in(given.tasks)
    if given.action in ("begin", "step"):
        attempt = Attempt(trial, given.arm, tasks[given.task])
        print(attempt.begin() if given.action == "begin" else attempt.step(sys.stdin.read().strip()))
    elif given.action == "report":
        _report(trial, list(tasks.values()))
    elif given.action == "stop":
        nodes.stop(trial)
    elif given.action == "all" and not given.model:
        parser.error("`all` needs --model")
    else:
        _teach(given, list(tasks.values()))


def _teach(given: argparse.Namespace, tasks: list[Task]) -> None:
    from fedke.knowledge.llm.provider import LiteLLM
    from fedke.node.client import Client

    from . import model, teaching

    trial = given.folder
    if given.action == "share":
        teaching.take_replies(trial)
        teaching.share(trial, tasks)
        return
    nodes.start(trial)
    teaching.play(trial, [task for task in tasks if task.lesson])
    if given.action == "prepare":
        print(f"{teaching.save_prompts(trial)} prompts wait in {trial / 'prompts'}.")
        return
    try:
        chosen = LiteLLM(given.model, given.api_base)
        Client(trial / "a").write_lessons(teaching.WRITER, partial(model.write, chosen))
        teaching.share(trial, tasks)
        for task in tasks:
            for arm in ARMS if task.lesson else ("none", "fedke"):
                model.act(chosen, Attempt(trial, arm, task))
    finally:
        nodes.stop(trial)
    _report(trial, tasks)


def _report(trial: Path, tasks: list[Task]) -> None:
    from .report import lines

    results = [result for task in tasks for arm in ARMS if (result := Attempt(trial, arm, task).result())]
    (trial / "results.json").write_text(json.dumps(results, indent=1))
    print("\n".join(lines(results)))


main()
