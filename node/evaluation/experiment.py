"""Runs a plan's trials, and writes their results into a folder."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from .interfaces import Benchmark
from .plan import Plan
from .protocol import Progress, Round, run_trial
from .results import Condition, Json, label, summarise, table


def run_experiment(benchmark: Benchmark, plan: Plan, folder: Path, say: Progress) -> Json:
    """Work already done in `folder` is not done again."""
    conditions = plan.conditions()
    results: list[list[list[Round]]] = [[] for _ in conditions]
    for seed in range(plan.seeds):
        for number, condition in enumerate(conditions):
            trial = replace(condition, seed=condition.seed + seed)
            place = f"Trial {seed * len(conditions) + number + 1} of {plan.seeds * len(conditions)}"
            heading = f"{place} ({label(asdict(trial))}, seed {trial.seed})"

            def step(text: str, heading: str = heading) -> None:
                say(f"{heading}: {text}")

            rounds = run_trial(benchmark, trial, plan.base.clients, folder, step)
            results[number].append(rounds)
            _write_answers(
                benchmark, folder / "answers", f"{label(asdict(trial))}, seed {trial.seed}", rounds
            )
    done: list[Condition] = list(zip(conditions, results, strict=True))
    summary = summarise(plan, done)
    (folder / "results.json").write_text(json.dumps(summary, indent=2), "utf-8")
    (folder / "results.md").write_text("\n".join(table(summary)) + "\n", "utf-8")
    return summary


def _write_answers(benchmark: Benchmark, folder: Path, name: str, rounds: list[Round]) -> None:
    folder.mkdir(exist_ok=True)
    stem = "-".join(name.replace(",", "").replace("%", "").split())
    for number, round_ in enumerate(rounds):
        lines = (benchmark.prediction(a.task, a.answer) | {"score": a.score} for a in round_.answers)
        text = "".join(json.dumps(line) + "\n" for line in lines)
        (folder / f"{stem}-round-{number}.jsonl").write_text(text, "utf-8")
