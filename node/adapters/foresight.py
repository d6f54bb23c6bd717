"""The planning loop around any agent's policy: draft, predict, show if confident, decide, act and learn."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from ..client import Client
from .containing import contained

History = dict[str, Any]  # {task, initial_observation, steps: [(action, observation)]}

_TIMEOUT_SECONDS = 10


class WorldModel(Protocol):
    def predict(self, environment: str, history: History, action: str, /) -> Any: ...
    def observe(self, environment: str, history: History, action: str, observation: str, /) -> Any: ...


def run_episode(
    environment: str,
    policy: Callable[[History, Mapping[str, str]], str | None],
    execute: Callable[[str], tuple[str, bool]],
    *,
    task: str = "",
    initial_observation: str = "",
    max_steps: int = 50,
    second_thoughts: int = 1,
    node: WorldModel | None = None,
) -> History:
    """Runs until `execute` returns (observation, True), the policy returns None, or the steps are used up.

    The policy gets the history and what was foreseen for its drafts of this step, by action: nothing at
    first. Shown a prediction, it returns the same action to go ahead, or another. It is shown at most
    `second_thoughts` predictions a step. If the node fails, the episode goes on without it.
    """
    history: History = {"task": task, "initial_observation": initial_observation, "steps": []}
    working = True

    def ask(verb: str, *step: str) -> Any:
        nonlocal node, working
        if working:
            with contained("the episode goes on without foresight"):
                node = node or Client(timeout=_TIMEOUT_SECONDS)
                return getattr(node, verb)(environment, history, *step)
        working = False
        return None

    for _ in range(max_steps):
        foreseen: dict[str, str] = {}
        action = policy(history, {})
        while action is not None and action not in foreseen:
            prediction = ask("predict", action)  # For the final action too, so that it can be scored.
            if not (prediction and prediction["shown"]) or len(foreseen) == second_thoughts:
                break
            foreseen[action] = prediction["observation"]
            action = policy(history, dict(foreseen))
        if action is None:
            break
        observation, done = execute(action)
        ask("observe", action, observation)
        history = {**history, "steps": [*history["steps"], (action, observation)]}
        if done:
            break
    return history
