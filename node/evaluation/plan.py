"""Which trials an experiment consists of, and which tasks each client gets."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, NamedTuple, get_args

from ..errors import FedkeError
from .interfaces import Benchmark

Arm = Literal["none", "own", "plain", "full"]
ARMS: tuple[Arm, ...] = get_args(Arm)
CONSTANTS = ("similarity", "rate", "utility_weight", "k")  # δ, η, λ1 and k. λ2 is 1 − λ1.


@dataclass(frozen=True, slots=True)
class Trial:
    """One arm, from empty memories to its last score."""

    arm: Arm = "full"
    seed: int = 0
    clients: int = 8
    rounds: int = 2
    demonstrations: int = 0  # For each client, before the first round.
    tasks: int = 3  # For each client in each round.
    tests: int = 28
    split: Literal["dev", "test"] = "test"
    harmful: float = 0  # The share of the seeded units that are spoilt copies.
    constants: Mapping[str, float] = field(default_factory=dict)  # Those that differ from the node's own.


@dataclass(frozen=True, slots=True)
class Plan:
    """Every arm runs as `base` says. Each further trial changes one thing."""

    base: Trial
    arms: Sequence[Arm] = ARMS
    seeds: int = 1
    fewer_clients: Sequence[int] = ()
    harmful: float = 0
    sweep: Sequence[tuple[str, float]] = ()

    def conditions(self) -> list[Trial]:
        """The trials of the first seed."""
        base, full = self.base, replace(self.base, arm="full")
        shared = [arm for arm in self.arms if arm in ("plain", "full")]
        return [
            *(replace(base, arm=arm) for arm in self.arms),
            *(replace(full, clients=clients) for clients in self.fewer_clients),
            *(replace(base, arm=arm, harmful=self.harmful) for arm in shared if self.harmful),
            # The constants matter when there is something to sort out, so a sweep keeps the harmful units.
            *(replace(full, harmful=self.harmful, constants={name: value}) for name, value in self.sweep),
        ]


class Hand(NamedTuple):
    demonstrations: Sequence[str]
    rounds: Sequence[Sequence[str]]


def deal(benchmark: Benchmark, trial: Trial, seats: int) -> tuple[list[Hand], list[str]]:
    """Each client's tasks, and the held-out ones. No task is dealt twice.

    Dealing is always to `seats` clients, so that a trial with fewer has the same ones, less the last.
    """
    sizes = [trial.demonstrations, *[trial.tasks] * trial.rounds]
    deck = iter(_draw(benchmark.tasks("train"), seats * sum(sizes), trial.seed, "training"))
    stages = [[[next(deck) for _ in range(size)] for _ in range(seats)] for size in sizes]
    hands = [Hand(seeded, rounds) for seeded, *rounds in zip(*stages, strict=True)]
    return hands[: trial.clients], _draw(benchmark.tasks(trial.split), trial.tests, trial.seed, trial.split)


def _draw(kinds: Mapping[str, Sequence[str]], wanted: int, seed: int, purpose: str) -> list[str]:
    """One of each kind, in a new order each time, until there are enough."""
    if wanted > (available := sum(map(len, kinds.values()))):
        raise FedkeError(
            f"The experiment needs {wanted:,} {purpose} tasks, and there are {available:,}. "
            "Lower --clients, --rounds, --tasks or --tests."
        )
    chance = random.Random(f"{seed} {purpose}")
    piles = [chance.sample(tasks, len(tasks)) for tasks in kinds.values()]
    drawn: list[str] = []
    for depth in count():
        if len(drawn) >= wanted:
            break
        piles = [pile for pile in piles if depth < len(pile)]
        drawn += [pile[depth] for pile in chance.sample(piles, len(piles))]
    return drawn[:wanted]
