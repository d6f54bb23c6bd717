"""Runs one trial: rounds of guide, act, learn, feedback and sync, each followed by the held-out tasks."""

import random
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...knowledge.model.lesson import Lesson
from ..errors import FedkeError
from .interfaces import Attempt, Benchmark, Served
from .journal import Journal, fingerprint
from .memories import Memory, Nodes
from .plain_store import PlainStore, lessons_of
from .plan import Hand, Trial, deal

Progress = Callable[[str], None]


class Answer(NamedTuple):
    task: str
    score: float | None
    answer: str


class Round(NamedTuple):
    """The held-out tasks after a round. Round 0 comes before any, with only the demonstrations learned."""

    units: int
    answers: list[Answer]


def run_trial(benchmark: Benchmark, trial: Trial, seats: int, folder: Path, say: Progress) -> list[Round]:
    """Takes up where an earlier call with the same arguments stopped."""
    name = fingerprint(benchmark.identity, asdict(trial), seats)
    hands, tests = deal(benchmark, trial, seats)
    scratch = folder / "trials" / name

    def run() -> list[Round]:
        scratch.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as running:
            journal = running.enter_context(closing(Journal(scratch / "progress.sqlite")))
            memory = _memory(trial, scratch, running)
            return _Rounds(benchmark, trial, memory, journal, say).play(hands, tests)

    with closing(Journal(folder / "trials.sqlite")) as finished:
        rounds = finished.once(name, run)
    shutil.rmtree(scratch, ignore_errors=True)
    return [Round(units, [Answer(*answer) for answer in answers]) for units, answers in rounds]


def _memory(trial: Trial, folder: Path, running: ExitStack) -> Memory:
    if trial.arm == "none":
        return Memory()
    return PlainStore(folder) if trial.arm == "plain" else Nodes(folder, trial, running)


class _Rounds:
    def __init__(
        self, benchmark: Benchmark, trial: Trial, memory: Memory, journal: Journal, say: Progress
    ) -> None:
        self._benchmark, self._trial, self._memory = benchmark, trial, memory
        self._journal, self._say = journal, say

    def play(self, hands: Sequence[Hand], tests: Sequence[str]) -> list[Round]:
        if self._trial.arm == "none":  # With nothing remembered, every round would be the first again.
            return [self._test(0, tests)] * (self._trial.rounds + 1)
        self._journal.once("seeded", partial(self._seed, hands))
        rounds = [self._test(0, tests)]
        for number, dealt in enumerate(zip(*(hand.rounds for hand in hands), strict=True), 1):
            turns = [turn for tasks in zip(*dealt, strict=True) for turn in enumerate(tasks)]
            for done, (client, task) in enumerate(turns):
                self._say(f"round {number}, task {done + 1} of {len(turns)}")
                self._journal.once(("train", task), partial(self._train, client, task))
            rounds.append(self._test(number, tests))
        return rounds

    def _seed(self, hands: Sequence[Hand]) -> None:
        seeds: list[tuple[int, Lesson]] = []
        for client, hand in enumerate(hands):
            self._say(f"demonstrations for client {client + 1} of {len(hands)}")
            runs = filter(None, map(self._benchmark.demonstration, hand.demonstrations))
            seeds += dict.fromkeys((client, lesson) for run in runs for lesson in lessons_of(run))
        if share := self._trial.harmful:
            if not seeds:
                raise FedkeError("Harmful units are spoilt demonstrations, and this trial has none.")
            # They come from any client and make the same claims, so only their effect gives them away.
            chance = random.Random(self._trial.seed)
            originals = chance.sample(seeds, round(len(seeds) * share / (1 - share)))
            seeds += [(chance.randrange(len(hands)), self._benchmark.spoil(each)) for _, each in originals]
        for client in range(len(hands)):
            self._memory.seed(client, [lesson for author, lesson in seeds if author == client])

    def _train(self, client: int, task: str) -> None:
        self._attempt(client, task, learn=True)

    def _test(self, number: int, tests: Sequence[str]) -> Round:
        def answer(index: int) -> Answer:
            self._say(f"round {number}, held-out task {index + 1} of {len(tests)}")
            attempt = self._attempt(index % self._trial.clients, tests[index], learn=False)
            return Answer(tests[index], attempt.score, attempt.answer)

        units = self._journal.once(("settled", number), self._memory.settle)
        once = self._journal.once
        return Round(units, [once(("test", number, n), partial(answer, n)) for n in range(len(tests))])

    def _attempt(self, client: int, task: str, learn: bool) -> Attempt:
        agents = self._benchmark.agents
        agent = agents[client % len(agents)]
        served: list[Served] = []

        def ask(text: str, k: int | None = None, tools: Sequence[str] | None = None) -> Served:
            served.append(self._memory.guide(client, agent.name, text, k, tools))
            return served[-1]

        attempt = agent.attempt(task, ask)
        if learn:
            self._memory.learn(client, served, attempt)
        return attempt
