"""Scores foresight for commands on folders of real runs, against a simple counter.

Each run is foreseen command by command, and then learned from. A failure is repeated if an earlier run met
its error. The counter gets its best settings and threshold in hindsight; the node's gate gets no such help.
"""

import argparse
import itertools
import re
import statistics
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from fedke.knowledge.foresight.commands.conversation import Conversation
from fedke.knowledge.foresight.commands.forecaster import Forecaster
from fedke.knowledge.foresight.commands.remedies import PATIENCE, Result
from fedke.knowledge.foresight.commands.runs import commands_of
from fedke.knowledge.foresight.commands.shapes import read_line
from fedke.knowledge.formats import UnreadableRun, find_runs, read_path

PRECISION = 0.85


def history(folder):
    """Each run's commands, as (command, error, whether an earlier run met that error)."""
    runs, met = [], set()
    for path in find_runs(folder):
        with suppress(UnreadableRun):
            for run in read_path(path):
                errors = [(step.action, result.error) for step, result in commands_of(run)]
                runs.append([(command, error, error in met) for command, error in errors])
                met.update(error for _, error, _ in runs[-1] if error)
    return runs


def counter(runs, words, least):
    """The share of failures among commands with the same first words that had fared alike in their run."""
    counts = defaultdict(lambda: [0, 0])
    for run in runs:
        fared = {}
        for command, error, _ in run:
            start = tuple(re.sub(r"^cd \S+ && ", "", command).split()[:words])
            count = counts[start, fared.get(start)]
            yield count[0] / count[1] if count[1] >= least else 0
            count[0] += bool(error)
            count[1] += 1
            fared[start] = bool(error)


def forecasts(runs, seconds):
    forecaster = Forecaster()
    for run in runs:
        conversation, results = Conversation(), []
        for command, error, _ in run:
            started = time.process_time()
            line = read_line(command)
            forecast = forecaster.forecast("", conversation, line)
            seconds.append(time.process_time() - started)
            yield forecast
            conversation.note(line, error)
            results.append(Result(line, error))
        conversation = Conversation()
        for index, result in enumerate(results):
            forecaster.learn("", conversation, results[index : index + 1 + PATIENCE], str)
            conversation.note(result.line, result.error)


def foreseen_in_hindsight(chances, commands):
    """The most repeated failures that any threshold warns of at that precision."""
    ranked = sorted(zip(chances, commands, strict=True), key=lambda pair: -pair[0])
    warned = failed = repeated = best = 0
    for _, equals in itertools.groupby(ranked, key=lambda pair: pair[0]):
        for _, (_, error, is_repeat) in equals:
            warned, failed, repeated = warned + 1, failed + bool(error), repeated + is_repeat
        if failed >= PRECISION * warned:
            best = repeated
    return best


def score(folder, examples):
    runs, seconds = history(folder), []
    commands = [command for run in runs for command in run]
    made = list(forecasts(runs, seconds))
    settings = itertools.product((1, 2, 3), (1, 2, 3, 4))
    simple = max(foreseen_in_hindsight(counter(runs, *setting), commands) for setting in settings)
    shown = [(forecast, *command) for forecast, command in zip(made, commands, strict=True) if forecast.shown]
    for name, value in {
        "Commands": len(commands),
        "Repeated failures": sum(is_repeat for _, _, is_repeat in commands),
        "Foreseen by the counter, in hindsight": simple,
        "Foreseen by the model, in hindsight": foreseen_in_hindsight([f.chance for f in made], commands),
        "Foreseen through the gate": sum(is_repeat for *_, is_repeat in shown),
        "Warnings": len(shown),
        "  the command failed": sum(bool(error) for _, _, error, _ in shown),
        "  with the error named": sum(forecast.error == error for forecast, _, error, _ in shown),
        "  with a remedy": sum(bool(forecast.remedy) for forecast, *_ in shown),
        "Median microseconds": round(statistics.median(seconds or [0]) * 1e6),
    }.items():
        print(f"{folder.name:16} {name:40} {value:6}")
    for forecast, command, error, _ in shown[:: max(1, len(shown) // examples)] if examples else ():
        print(f"\n$ {command[:100]!r}\n{forecast}\n-> {error or 'worked'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--examples", type=int, default=0, help="also print this many warnings")
    arguments = parser.parse_args()
    for given in arguments.folders:
        score(given, arguments.examples)
