"""The command that measures whether sharing helps."""

import argparse
import shlex
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import Any

from ..errors import FedkeError
from ..evaluation.interfaces import Benchmark
from ..evaluation.plan import ARMS, CONSTANTS, Plan, Trial
from .command import Arguments, Result, command, option, tell

_SECONDS_BETWEEN_LINES = 5
_DEMONSTRATIONS = 4
_DEFAULT = Trial()


def _within(kind: type[int] | type[float], least: float, most: float = 10_000) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least:g} to {most:g}")
        return value

    return number


def _values(text: str) -> list[tuple[str, float]]:
    name, _, values = text.partition("=")
    if name not in CONSTANTS or not values:
        raise argparse.ArgumentTypeError(f"write NAME=X,Y, where NAME is one of {', '.join(CONSTANTS)}")
    number = _within(int, 1, 20) if name == "k" else _within(float, 0, 1)
    return [(name, number(value)) for value in values.split(",")]


class _Paths(argparse.Action):
    """Optional. With nargs="*", argparse would settle for none if an option came first, as `--json logs`."""

    def __init__(self, *names: Any, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.required = False

    def __call__(self, _: Any, arguments: Arguments, values: Any, __: str | None = None) -> None:
        setattr(arguments, self.dest, values)


@command(
    option(
        "benchmark",
        choices=["replay", "scienceworld", "gaia", "swe-bench"],
        help="what to measure on; `replay` is your own agents' logs",
    ),
    option("paths", nargs="+", action=_Paths, metavar="PATH", help="replay: a log, or a folder of logs"),
    option(
        "--out",
        type=Path,
        default="fedke-evaluation",
        metavar="FOLDER",
        help="for results, and to resume from",
    ),
    option("--arms", nargs="+", choices=ARMS, default=ARMS, help="which to run (default: all)"),
    option(
        "--clients",
        nargs="+",
        type=_within(int, 1, 64),
        default=[_DEFAULT.clients],
        metavar="N",
        help="every arm runs with the most, and `full` with each (default: 8)",
    ),
    option(
        "--rounds", type=_within(int, 0), default=_DEFAULT.rounds, metavar="N", help="default: %(default)s"
    ),
    option(
        "--tasks",
        type=_within(int, 1),
        default=_DEFAULT.tasks,
        metavar="N",
        help="for each client in a round (default: %(default)s)",
    ),
    option(
        "--tests",
        type=_within(int, 1),
        default=_DEFAULT.tests,
        metavar="N",
        help="held-out tasks (default: %(default)s)",
    ),
    option("--seeds", type=_within(int, 1), default=1, metavar="N", help="repeats; intervals need 2 or more"),
    option("--first-seed", type=int, default=0, metavar="N", help="default: %(default)s"),
    option("--split", choices=["dev", "test"], default="test", help="where held-out tasks come from"),
    option(
        "--harmful",
        type=_within(float, 0, 0.5),
        default=0,
        metavar="SHARE",
        help="also run with this share of harmful units",
    ),
    option(
        "--sweep",
        nargs="+",
        type=_values,
        default=[],
        metavar="NAME=X,Y",
        help=f"also run `full` with each value of {', '.join(CONSTANTS)}",
    ),
    option(
        "--demonstrations",
        type=_within(int, 0),
        default=_DEMONSTRATIONS,
        metavar="N",
        help="scienceworld: gold paths for each client (default: %(default)s)",
    ),
    option("--kinds", nargs="+", default=[], metavar="TASK", help="scienceworld: only these tasks"),
    option("--data", type=Path, metavar="FILE", help="gaia, swe-bench: the tasks, as JSON Lines"),
    option(
        "--llm",
        metavar="MODEL",
        help="a litellm model: the agent's, or for replay one that reads runs, redacted, to write lessons",
    ),
    option("--llm-api-base", metavar="URL", help="where that model is served, for a local server"),
    option(
        "--agent-config",
        nargs="+",
        default=[],
        metavar="SPEC",
        help="swe-bench: mini-swe-agent's files or KEY=VALUE settings",
    ),
    option(
        "--grader",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="swe-bench: gets a file of one prediction, and exits 0 if it resolves",
    ),
)
def evaluate(arguments: Arguments) -> Result:
    """Measure whether sharing lessons helps, on nodes of its own."""
    if arguments.paths and arguments.benchmark != "replay":
        raise FedkeError(
            f"{arguments.benchmark} takes no PATH. To play your own logs, use `evaluate replay`."
        )
    with ExitStack() as running:
        # Ended by a signal, it must still stop its nodes.
        for ending in (signal.SIGTERM, signal.SIGHUP):
            running.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        return _replay(arguments) if arguments.benchmark == "replay" else _experiment(arguments)


def _replay(arguments: Arguments) -> Result:
    from ..evaluation.replay import replay
    from ..evaluation.replay_history import runs_in_time_order
    from ..evaluation.replay_report import report, summary

    if not arguments.paths:
        raise FedkeError("Give the logs to replay, as in `evaluate replay ~/.claude/projects`.")
    runs = runs_in_time_order(arguments.paths, tell)
    found = summary(replay(runs, arguments.llm, arguments.llm_api_base, _progress()))
    return Result(found, report(found, has_writer=bool(arguments.llm)))


def _experiment(arguments: Arguments) -> Result:
    from filelock import FileLock, Timeout

    from ..evaluation.experiment import run_experiment
    from ..evaluation.plots import draw
    from ..evaluation.results import table

    plan, folder = _plan(arguments), arguments.out.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as running:
        try:
            running.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout as error:
            raise FedkeError(f"Another experiment is running in {folder}. Give --out another.") from error
        running.enter_context(redirect_stdout(sys.stderr))  # Agent frameworks print.
        summary = run_experiment(_benchmark(arguments, folder, running), plan, folder, _progress())
    try:
        draw(summary, folder)
    except FedkeError as error:
        tell(f"No plots were drawn. {error}")
    return Result(summary, [*table(summary), "", f"The results are in {folder}."])


def _plan(arguments: Arguments) -> Plan:
    *fewer, most = sorted(set(arguments.clients))
    base = Trial(
        seed=arguments.first_seed,
        clients=most,
        rounds=arguments.rounds,
        demonstrations=arguments.demonstrations if arguments.benchmark == "scienceworld" else 0,
        tasks=arguments.tasks,
        tests=arguments.tests,
        split=arguments.split,
    )
    if arguments.harmful and not base.demonstrations:
        raise FedkeError(
            "--harmful spoils demonstrations, so it needs scienceworld and at least one of them."
        )
    if arguments.sweep and base.split == "test":
        raise FedkeError("Constants chosen on test tasks would flatter the test score. Add --split dev.")
    arms = [arm for arm in ARMS if arm in arguments.arms]
    sweep = [pair for values in arguments.sweep for pair in values]
    return Plan(base, arms, arguments.seeds, fewer, arguments.harmful, sweep)


def _benchmark(arguments: Arguments, folder: Path, running: ExitStack) -> Benchmark:
    if arguments.benchmark == "scienceworld":
        from ..evaluation.scienceworld.benchmark import ScienceWorld

        return running.enter_context(closing(ScienceWorld(folder, arguments.kinds)))
    if not (arguments.data and arguments.llm):
        raise FedkeError(f"{arguments.benchmark} needs your tasks and your model: give --data and --llm.")
    given = arguments.data, arguments.llm, arguments.llm_api_base
    if arguments.benchmark == "gaia":
        from ..evaluation.gaia import Gaia

        return Gaia(*given)
    from ..evaluation.swe_bench import SweBench

    return SweBench(*given, arguments.agent_config, arguments.grader)


def _progress() -> Callable[[str], None]:
    due = 0.0

    def say(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            tell(line)

    return say
