"""The distiller on runs that real agents recorded."""

import json
import re
from dataclasses import replace

import pytest

from fedke.knowledge.distil import distil
from fedke.knowledge.formats import find_runs, read_path
from tests.shared import CORPORA, TRAJECTORIES, needs_shared

from .runs import text_of

pytestmark = needs_shared
FOLDERS = sorted(path.name for path in TRAJECTORIES.glob("*") if path.is_dir())
CYTHON = TRAJECTORIES / "claude-code/v2.0.67-build-cython-ext.jsonl"


def runs_in(folder):
    paths = [path for path in find_runs(TRAJECTORIES / folder) if "warmup" not in path.name]  # It has no run.
    return [run for path in paths for run in read_path(path)]


def as_success(run):
    return distil(replace(run, outcome="success"))


def test_passengers_stay_private():
    for path in (TRAJECTORIES / "openai-messages").glob("tau-*"):
        fields = r'(?:first_name|last_name|dob|user_id|payment_id|reservation_id)\\?": ?\\?"([\w-]+)'
        private = {value.lower() for value in re.findall(fields, path.read_text())}
        assert private
        for run in read_path(path):
            assert private.isdisjoint(re.findall(r"[\w-]+", text_of(as_success(run)).lower()))
            assert run.outcome != "success" or len(distil(run)[-1].workflow) > 1


def test_giving_up_is_not_taught():
    for run in read_path(TRAJECTORIES / "smolagents/code__simpleqa.jsonl"):
        assert "answer" not in text_of(as_success(run)).lower()


def test_the_interpreter_s_limits_become_warnings():
    warnings = text_of(lesson for run in runs_in("smolagents") for lesson in distil(run))
    assert "Do not import `sympy`" in warnings
    assert "Do not call `wikipedia_search`" in warnings


def test_the_cython_build():
    (run,) = read_path(CYTHON)
    fixes = {lesson.task.partition(": ")[2]: lesson.workflow for lesson in distil(run)}
    assert "No module named 'setuptools'" not in fixes, "the error says it already"
    assert "with `from math import gcd`" in fixes["cannot import name 'gcd' from 'fractions'"][0]
    assert not re.search(r"\bsed\b|dtype=|NameError", text_of(as_success(run)))


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_answer_is_given_away(folder):
    for run in runs_in(folder):
        is_patch = run.answer.lstrip().startswith("diff --git")
        answers = re.findall(r"^\+\s*(\w.{15,})", run.answer, re.MULTILINE) if is_patch else [run.answer]
        text = text_of(as_success(run))
        if is_patch:
            assert not [new for new in re.findall(r"(?:with|Add) `(.+?)`", text) if new in run.answer]
        assert not [
            answer for answer in answers if answer and re.search(rf"\b{re.escape(answer)}(?!\w)", text)
        ]


def test_household_episodes_give_few_texts_and_lose_no_kind():
    path = CORPORA / "alfworld-episodes.jsonl"
    kinds = [json.loads(line)["game"].partition("-")[0] for line in path.read_text().splitlines()]
    learned = [
        (lesson, kind) for run, kind in zip(read_path(path), kinds, strict=True) for lesson in distil(run)
    ]
    texts = {lesson for lesson, _ in learned}
    assert len(learned) == 263
    assert len(texts) <= 40
    assert len(set(learned)) == len(texts), "two kinds of task share a text"


def test_every_gold_path_gives_a_workflow():
    runs = [run for run in read_path(CORPORA / "scienceworld-episodes.jsonl") if run.outcome == "success"]
    assert runs
    assert all(map(distil, runs))
