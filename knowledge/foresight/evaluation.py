"""Scores predictions on recorded episodes. Each step is predicted before its observation is seen."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock

from ..formats import UnreadableRun, read_path
from ..llm.provider import LanguageModel
from ..model.trajectory import Step
from . import episodic
from .environments import DEFAULT_MAX_BYTES, ForesightError, check_batch, check_precision, percent
from .history import MAX_STEPS, History, Situation, read_turn
from .memory import Memory
from .predictors.gate import DEFAULT_PRECISION
from .rules.peers import PeerRules
from .text import normal, token_f1
from .world_model import Method, Prediction, WorldModel

# With a language model, the paper's four use it alone, and "node" chooses between predictors as a node does.
ABLATIONS = {
    "node": Method(),
    "full": Method(llm_only=True),
    "rules": Method(llm_only=True, episodes=False),
    "episodic": Method(llm_only=True, rules=False),
    "zero-shot": Method(llm_only=True, episodes=False, rules=False),
}
MODES = (*ABLATIONS, "copy")


@dataclass(slots=True)
class Scores:
    steps: int = 0
    right: int = 0
    f1: float = 0
    shown: int = 0
    shown_right: int = 0

    def add(self, prediction: Prediction, observation: str) -> None:
        guessed = prediction.source != "none"
        right = guessed and normal(prediction.observation) == normal(observation)
        self.steps += 1
        self.right += right
        self.f1 += guessed * token_f1(prediction.observation, observation)
        self.shown += prediction.shown
        self.shown_right += prediction.shown and right

    def report(self) -> dict[str, float | None]:
        """In percent, but for `steps`. `gated_exact_match` is None when nothing was shown."""
        return {
            "exact_match": percent(self.right, self.steps),
            "token_f1": percent(self.f1, self.steps),
            "coverage": percent(self.shown, self.steps),
            "gated_exact_match": percent(self.shown_right, self.shown),
            "steps": self.steps,
        }


def read_episodes(path: Path) -> list[History]:
    """Episodes of a text environment, or the runs in any log that fedke reads."""
    try:
        runs = list(read_path(path))
    except UnreadableRun as error:
        raise ForesightError(str(error)) from None
    if not any(run.steps for run in runs):
        raise ForesightError(f"{path}: it holds no steps; give episodes with an action and an observation.")
    return [
        History(run.task, run.initial_observation, [(_typed(step), step.observation) for step in run.steps])
        for run in runs
    ]


def evaluate(
    train: Path | Iterable[History],
    test: Path | Iterable[History],
    *,
    mode: str = "node",
    llm: LanguageModel | None = None,
    precision: float = DEFAULT_PRECISION,
    learn: bool = True,
    batch: int = 1,
) -> dict[str, float | None]:
    """With `learn`, each test step is learned from once it is scored. Training makes no call to the model."""
    if mode not in MODES:
        raise ForesightError(f"There is no mode {mode!r}; choose from {', '.join(MODES)}.")
    check_precision(precision)
    check_batch(batch)
    train, test = (read_episodes(source) if isinstance(source, Path) else source for source in (train, test))
    scores = Scores()
    with TemporaryDirectory(prefix="fedke-foresight-") as folder:
        memory = Memory(Path(folder, "memory.sqlite"), DEFAULT_MAX_BYTES)
        with closing(memory.database):
            model = _Copier(memory) if mode == "copy" else _world(memory, mode, llm, batch)
            for history, action, observation in each_step(train if mode != "zero-shot" else ()):
                model.observe(Situation.of(history, action), observation, precision)
            for history, action, observation in each_step(test):
                situation = Situation.of(history, action)
                scores.add(model.predict(situation, precision), observation)
                if learn and (llm or mode != "zero-shot"):  # Zero-shot, only the model's gate can learn.
                    model.observe(situation, observation, precision)
    return scores.report()


def each_step(episodes: Iterable[History]) -> Iterator[tuple[History, str, str]]:
    """Each action and observation, with the history before it."""
    for episode in episodes:
        for number, (action, observation) in enumerate(episode.steps):
            yield (
                replace(episode, steps=episode.steps[max(0, number - MAX_STEPS) : number]),
                action,
                observation,
            )


def _world(memory: Memory, mode: str, llm: LanguageModel | None, batch: int) -> WorldModel:
    method = ABLATIONS[mode]
    method = replace(method, llm=llm, batch=batch, llm_only=method.llm_only and llm is not None)
    return WorldModel(memory, PeerRules(), method, RLock())


class _Copier:
    """The baseline: the latest observation of the most similar action. It has no gate, and shows nothing."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def predict(self, situation: Situation, precision: float) -> Prediction:
        with self._memory.database.read() as connection:
            found = episodic.similar(connection, situation.next, 1)
        return Prediction(found[0].observation, source="copy") if found else Prediction()

    def observe(self, situation: Situation, observation: str, precision: float) -> None:
        self._memory.store(situation, read_turn(situation.next.action, observation))


def _typed(step: Step) -> str:
    return step.action or f"{step.tool} {json.dumps(dict(step.arguments), ensure_ascii=False)}"
