"""What holds of all formats."""

import copy
import json
import random
import subprocess
import sys

import pytest

from fedke.knowledge.formats import UnreadableRun, read_path, to_json
from tests.shared import CORPORA, TRAJECTORIES, needs_shared

from .logs import ERROR, FIRST, GOLD, LOGS, SECOND, TASK, lines, read, read_bytes

FACTS = json.loads((TRAJECTORIES / "facts.json").read_text()) if TRAJECTORIES.is_dir() else {}
WRONG_VALUES = [None, True, -1, 1.5, 10**400, "", "text", "[1]", '{"a": [', [], [None], ["a"], [[]], [{}], {}]
WRONG_VALUES += [{"type": [], "role": {}}]


@pytest.mark.parametrize("name", LOGS)
def test_the_same_run_reads_alike_in_every_format(name):
    (run,) = read(LOGS[name])

    assert run.format == name.split()[0]
    assert run.task == TASK
    assert [(step.action, step.observation) for step in run.steps] == [(FIRST, ERROR), (SECOND, "built")]
    unflagged = run.format in ("swe-agent", "owl-camel")
    assert [step.failed for step in run.steps] == ([None, None] if unflagged else [True, False])
    assert run.outcome == "unknown"
    assert run.follow_ups == ()
    assert run.run_id
    assert GOLD not in repr(run)


@pytest.mark.parametrize("name", LOGS)
def test_json_lines_and_indented_json_give_the_same_runs(name):
    log = LOGS[name]

    assert read_bytes(lines(log if isinstance(log, list) else [log])) == read(log)
    assert read_bytes(json.dumps(log, indent=2).encode()) == read(log)


@pytest.mark.parametrize("name", LOGS)
def test_our_own_format_keeps_everything(name):
    runs = read(LOGS[name])

    assert read([to_json(run) for run in runs]) == runs


def test_one_file_may_mix_formats():
    assert read_bytes(lines(LOGS.values())) == [run for log in LOGS.values() for run in read(log)]


def places(value):
    """Every container in a JSON value with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def assert_reads_or_is_refused(log):
    try:
        runs = read(log)
    except UnreadableRun as error:
        assert str(error).startswith("log: ")
        assert "\n" not in str(error)
    else:
        assert read([to_json(run) for run in runs]) == runs  # Our own reader checks every field's type.


@pytest.mark.parametrize("name", LOGS)
def test_any_wrong_value_anywhere_is_read_or_refused(name):
    log = copy.deepcopy(LOGS[name])
    for holder, key in list(places(log)):
        right = holder[key]
        for holder[key] in WRONG_VALUES:
            assert_reads_or_is_refused(log)
        holder[key] = right


@needs_shared
@pytest.mark.parametrize("name", [name for name in FACTS if not name.endswith("/")])
def test_a_sample_with_wrong_values_is_read_or_refused(name):
    text = (TRAJECTORIES / name).read_text()
    is_lines = name.endswith(".jsonl")
    log = [json.loads(line) for line in text.split("\n") if line[:1] == "{"] if is_lines else json.loads(text)
    choices, everywhere = random.Random(name), list(places(log))
    for _ in range(5):
        holder, key = choices.choice(everywhere)
        right, holder[key] = holder[key], choices.choice(WRONG_VALUES)
        assert_reads_or_is_refused(log)
        holder[key] = right


# Where the counting script took a template for the task, or missed commands that are not `tool_calls`.
TASKS = {"otel/otlp-openinference-deep-research.json": "what are the AI trends in 2025"}
ACTIONS = {
    "atif/hello-world-context-summarization-linear-history.trajectory.json": 3,
    "atif/hello-world-context-summarization-linear-history.trajectory.cont-1.json": 2,
}
SESSIONS = ("claude-code", "codex", "openhands-legacy", "openhands-sdk")


@needs_shared
@pytest.mark.parametrize("name", FACTS)
def test_a_sample_has_its_task_actions_and_outcome(name):
    facts = FACTS[name]
    if facts["first_task_80"] == "Warmup":
        with pytest.raises(UnreadableRun, match="holds no run"):
            list(read_path(TRAJECTORIES / name))
        return

    runs = list(read_path(TRAJECTORIES / name))

    assert {run.format for run in runs} == {facts["format"]}
    task = TASKS.get(name) or (facts["first_task_80"] or "").removeprefix("Instruction: ")
    assert runs[0].task.startswith(task.splitlines()[0].strip()) if task else runs[0].task == ""
    counts = [len(run.steps) for run in runs]
    expected = [ACTIONS[name]] if name in ACTIONS else facts["actions_per_trajectory"]
    assert ([sum(counts)] if facts["format"] in SESSIONS else counts) == expected
    rewards = facts["outcome"] if isinstance(facts["outcome"], list) else []
    verdicts = ["success" if verdict["reward"] else "failure" for verdict in rewards]
    assert [run.outcome for run in runs] == (verdicts or ["unknown"] * len(runs))
    assert len({run.run_id for run in runs}) == len(runs)
    assert read([to_json(run) for run in runs]) == runs
    assert facts.get("hidden_instruction_80", GOLD) not in repr(runs)
    for boilerplate in ("\r\n", "bash-$", "Now let's retry", "Call id:", "<returncode>", "<system-reminder>"):
        assert not any(boilerplate in step.observation for run in runs for step in run.attempts)


@needs_shared
def test_the_corpora_read_as_episodes():
    alfworld = list(read_path(CORPORA / "alfworld-episodes.jsonl"))
    scienceworld = list(read_path(CORPORA / "scienceworld-episodes.jsonl"))

    assert (len(alfworld), sum(run.outcome == "success" for run in alfworld)) == (961, 263)
    assert len(scienceworld) == 120
    assert all(run.format == "episodes" and run.initial_observation for run in alfworld + scienceworld)


def test_the_readers_import_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import fedke.knowledge.formats; "
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["fedke"]
