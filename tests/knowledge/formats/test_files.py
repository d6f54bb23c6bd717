"""Paths, folders, and verdicts that lie beside a log."""

import json

import pytest

from fedke.knowledge.formats import UnreadableRun, find_runs, read_path

from .logs import FIRST, LOGS, SDK, SECOND, sdk_step


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def conversation(folder, events, first=0):
    for number, event in enumerate(events, first):
        write(folder / f"event-{number:05}-x.json", event)


def outcome(path):
    (run,) = read_path(path)
    return run.outcome


def test_the_name_of_a_file_does_not_matter(tmp_path):
    assert [run.format for run in read_path(write(tmp_path / "x.traj", LOGS["codex"]))] == ["codex"]


def test_a_missing_file_and_a_plain_folder_are_explained(tmp_path):
    with pytest.raises(UnreadableRun, match=r"gone\.json: no such file"):
        list(read_path(tmp_path / "gone.json"))
    with pytest.raises(UnreadableRun, match="it is a folder"):
        list(read_path(tmp_path))
    with pytest.raises(UnreadableRun, match=r"cannot be read \(Not a directory\)"):
        list(read_path(write(tmp_path / "file", 1) / "below"))


def test_a_conversation_is_found_once_and_read_in_numeric_order(tmp_path):
    conversation(tmp_path / "b/events", SDK, first=99_998)
    write(tmp_path / "b/base_state.json", {"workspace": {"working_dir": "/work"}})
    conversation(tmp_path / "c", SDK)
    for name in ("a/deep/run.jsonl", "z.traj", "notes.md", "node_modules/x/package.json"):
        write(tmp_path / name, {})

    assert find_runs(tmp_path) == [tmp_path / name for name in ("a/deep/run.jsonl", "b", "c", "z.traj")]
    (run,) = read_path(tmp_path / "b")
    assert ([step.action for step in run.steps], run.folder) == ([FIRST, SECOND], "/work")


def test_only_the_live_branch_of_a_conversation_is_read(tmp_path):
    action, observation = sdk_step("c3", "ninja", "built", 0)
    conversation(tmp_path / "events", [*SDK, action | {"parent_id": "c1o"}, observation])

    assert [step.action for step in next(read_path(tmp_path)).steps] == [FIRST, "ninja"]
    write(tmp_path / "base_state.json", {"leaf_event_id": "c2o"})
    assert [step.action for step in next(read_path(tmp_path)).steps] == [FIRST, SECOND]


def test_a_broken_event_is_named(tmp_path):
    conversation(tmp_path, [*SDK, []])

    with pytest.raises(UnreadableRun, match=r"event-00005-x\.json' must be an object"):
        list(read_path(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("verifier/reward.txt", 1, "success"),
        ("verifier/reward.txt", 0.0, "failure"),
        ("verifier/reward.txt", "soon", "unknown"),
        ("verifier/reward.json", {"reward": 1}, "success"),
        ("result.json", {"verifier_result": {"rewards": {"reward": 1.0}}}, "success"),
        ("result.json", {"verifier_result": None, "success": True}, "unknown"),
        ("result.json", {"verifier_result": 3}, "unknown"),
        ("result.json", 1, "unknown"),
    ],
)
def test_harbors_verdict(tmp_path, name, content, expected):
    write(tmp_path / name, content)

    assert outcome(write(tmp_path / "agent/trajectory.json", LOGS["atif"])) == expected
    assert outcome(write(tmp_path / "agent/sessions/projects/-app/s.jsonl", LOGS["claude-code"])) == expected
    assert outcome(write(tmp_path / "elsewhere/trajectory.json", LOGS["atif"])) == "unknown"


def test_a_verdict_in_the_log_comes_first(tmp_path):
    write(tmp_path / "verifier/reward.txt", 1)

    assert outcome(write(tmp_path / "run.json", LOGS["fedke"] | {"outcome": "failure"})) == "failure"


def test_swe_bench_reports(tmp_path):
    write(
        tmp_path / "model.run.json",
        {"resolved_ids": ["a-1"], "unresolved_ids": ["a-2"], "error_ids": ["a-3"]},
    )
    write(tmp_path / "a-4/report.json", {"a-4": {"resolved": True}})
    logs = [write(tmp_path / f"a-{n}/a-{n}.traj", LOGS["swe-agent"]) for n in (1, 2, 3, 4)]
    named_inside = write(tmp_path / "x.json", LOGS["mini-swe-agent 2"] | {"instance_id": "a-1"})

    assert [outcome(log) for log in logs] == ["success", "failure", "unknown", "success"]
    assert outcome(named_inside) == "success"


def test_reports_that_disagree_give_no_verdict(tmp_path):
    write(tmp_path / "one.run.json", {"resolved_ids": ["a-1"]})
    write(tmp_path / "two.run.json", {"resolved_ids": [], "unresolved_ids": ["a-1"]})

    assert outcome(write(tmp_path / "a-1.traj", LOGS["swe-agent"])) == "unknown"
