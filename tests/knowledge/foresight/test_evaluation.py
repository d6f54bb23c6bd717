import json

import pytest

from fedke.knowledge.foresight import ForesightError, History, evaluate
from tests.shared import CORPORA, needs_shared

from . import depot


def write(path, episodes):
    with path.open("w") as file:
        for episode in episodes:
            steps = [{"action": action, "observation": seen} for action, seen in episode.steps]
            line = {"task": episode.task, "initial_observation": episode.initial_observation, "steps": steps}
            print(json.dumps(line), file=file)
    return path


def test_scores_are_percentages_and_a_step_is_predicted_before_it_is_learned():
    test = [
        History(steps=[("ask", "a b")]),
        History(steps=[("ask", "A  b")]),
        History(steps=[("ask", "a c")]),
    ]
    assert evaluate([], test, mode="copy") == {
        "exact_match": 33.3,
        "token_f1": 50.0,
        "coverage": 0,
        "gated_exact_match": None,
        "steps": 3,
    }
    assert evaluate([], test, learn=False)["exact_match"] == 0


def test_memory_beats_copying_which_beats_nothing(tmp_path):
    train = write(tmp_path / "train.jsonl", map(depot.episode, range(40)))
    test = write(tmp_path / "test.jsonl", map(depot.episode, range(40, 50)))
    full, copy, none = (
        evaluate(train, test, mode=mode)["exact_match"] for mode in ("full", "copy", "zero-shot")
    )
    assert full > copy > none


@pytest.mark.parametrize(
    "content", [None, "", "{broken\n", '{"task": "t", "initial_observation": "", "steps": [{"action": 1}]}\n']
)
def test_a_bad_file_is_named(tmp_path, content):
    path = tmp_path / "episodes.jsonl"
    if content is not None:
        path.write_text(content)
    with pytest.raises(ForesightError, match=r"episodes\.jsonl"):
        evaluate([], path)


@needs_shared
def test_alfworld(tmp_path):
    lines = (CORPORA / "alfworld-episodes.jsonl").read_text().splitlines(keepends=True)
    for split in ("train", "test"):
        chosen = [line for line in lines if json.loads(line)["split"] == split]
        (tmp_path / split).write_text("".join(chosen[-266:]))  # Part of the training split, to be quick.
    scores = evaluate(tmp_path / "train", tmp_path / "test")
    assert scores["exact_match"] >= 75 and scores["coverage"] >= 50 and scores["gated_exact_match"] >= 95
