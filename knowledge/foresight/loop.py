"""The planning loop around any agent's policy. It takes callables, so it works through a client too."""

from collections.abc import Callable, Mapping
from typing import Protocol

from .history import History


class Foreseen(Protocol):
    @property
    def observation(self) -> str: ...
    @property
    def shown(self) -> bool: ...


def run_episode(
    history: History,
    *,
    policy: Callable[[History, Mapping[str, str]], str | None],
    execute: Callable[[str], tuple[str, bool]],
    predict: Callable[[History, str], Foreseen],
    observe: Callable[[History, str, str], object],
    max_steps: int,
    second_thoughts: int = 1,
) -> History:
    """Runs until `execute` returns (observation, True), the policy returns None, or the steps are used up.

    The policy gets the history and what was foreseen for its drafts of this step, by action: nothing at
    first. Shown a prediction, it returns the same action to go ahead, or another. It is shown at most
    `second_thoughts` predictions a step.
    """
    for _ in range(max_steps):
        foreseen: dict[str, str] = {}
        action = policy(history, {})
        while action is not None and action not in foreseen:
            prediction = predict(history, action)  # For the final action too, so that it can be scored.
            if not prediction.shown or len(foreseen) == second_thoughts:
                break
            foreseen[action] = prediction.observation
            action = policy(history, dict(foreseen))
        if action is None:
            break
        observation, done = execute(action)
        observe(history, action, observation)
        history = history.then(action, observation)
        if done:
            break
    return history
