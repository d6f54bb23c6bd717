import json
import os
import subprocess
import sys

import pytest

from fedke.knowledge.model.trajectory import Step, Trajectory
from fedke.node.evaluation.replay import Repeat, Replayed
from fedke.node.evaluation.replay_history import encounters_in, runs_in_time_order
from fedke.node.evaluation.replay_report import report, summary
from tests.llm_server import llm_server

OLD_PYTHON = "AttributeError: 'module' object has no attribute 'lru_cache'"


def traceback(error):
    return f'Traceback (most recent call last):\n  File "job.py", line 3, in <module>\n{error}'


def step(command, error=""):
    output = traceback(error) if error else "done"
    return {"tool": "bash", "action": command, "observation": output, "failed": bool(error)}


def write_run(folder, number, *steps, **more):
    path = folder / f"{number:03}.json"
    path.write_text(json.dumps({"task": f"Mend report {number}", "steps": steps, **more}))
    os.utime(path, (number, number))


def replay(*words):
    command = [sys.executable, "-m", "fedke.node", "evaluate", "replay", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_history_is_answered_only_from_the_runs_before(tmp_path):
    for number in range(1, 31):
        script = f"job_{number}.py"
        write_run(tmp_path, number, step(f"python {script}", OLD_PYTHON), step(f"python3 {script}"))
    write_run(tmp_path, 31, step("python3 other.py", "KeyError: 'id'"))
    (tmp_path / "package.json").write_text('{"name": "web"}')
    done = replay("--json", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "package.json" in done.stderr
    found = json.loads(done.stdout)
    assert (found["runs"], found["errors"]) == (31, 31)
    assert found["repeats"] == found["overcome_before"]
    assert found["repeats"]["count"] == found["repeats"]["steps"] == 29
    assert found["repeats"]["answered"] >= 27
    assert 0 < found["repeats"]["foreseen"] < 29  # The gate has first to open.
    fixes = [said for said in found["guidance"] if said["moment"] == "error"]
    assert all(said["error"] == OLD_PYTHON and "python3" in said["text"] for said in fixes)
    assert "job_1.py" not in {said["command"].split()[-1] for said in fixes}
    assert OLD_PYTHON in "\n".join(report(found, has_writer=False))


def test_a_writer_that_never_answers_stops_the_replay(tmp_path):
    for number in range(1, 6):
        write_run(tmp_path, number, step("python a.py", OLD_PYTHON), step(f"python3 a.py --day {number}"))
    with llm_server(lambda _: 404) as server:
        done = replay(tmp_path, "--llm", "hosted_vllm/scripted", "--llm-api-base", server.url)
    assert server.requests
    assert done.returncode == 1
    assert "hosted_vllm/scripted wrote nothing" in done.stderr


@pytest.mark.parametrize(
    ("words", "advice"), [((), "Give the logs to replay"), (("absent.json",), "There is no run to replay")]
)
def test_with_no_runs_it_says_what_to_give(words, advice):
    done = replay(*words)
    assert done.returncode == 1 and advice in done.stderr


def test_a_log_is_ordered_by_its_own_time_and_else_by_its_file(tmp_path):
    write_run(tmp_path, 1, step("ls"), timestamp="2025-03-02T10:00:00Z")
    write_run(tmp_path, 2, step("ls"), timestamp="2025-03-01T10:00:00Z")
    write_run(tmp_path, 3, step("ls"))
    runs = runs_in_time_order([str(tmp_path), str(tmp_path / "001.json")], print)
    assert [run.task[-1] for run in runs] == ["3", "2", "1"]


def test_an_error_costs_the_steps_up_to_the_retry_within_a_limit():
    looks = [step(f"cat file_{number}.py") for number in range(20)]
    given = [step("python a.py", "KeyError: 'id'"), *looks, step("python a.py", "KeyError: 'name'")]
    found = encounters_in(Trajectory("fedke", "Mend it", tuple(Step(**each) for each in given)))
    assert found["KeyError: 'id'"].spent <= set(range(5))
    assert found["KeyError: 'name'"].spent == {21}
    assert not found["KeyError: 'name'"].overcome


def test_a_step_that_two_errors_share_is_counted_once():
    repeats = [Repeat(1, error, frozenset({3, 4}), False, False, False) for error in "ab"]
    found = summary(Replayed(runs=2, steps=10, errors=4, repeats=repeats))
    assert "Those repeats cost 2 steps, 20% of all the work." in report(found, has_writer=True)
    assert "none had come up in an earlier run" in report(summary(Replayed(runs=1)), has_writer=True)[-1]
