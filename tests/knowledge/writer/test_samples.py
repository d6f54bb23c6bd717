"""Hostile and honest models on runs that real agents recorded."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import pytest

from fedke.knowledge.distil import distil
from fedke.knowledge.distil.writer.distilling import distil_with
from fedke.knowledge.formats import UnreadableRun, find_runs, read_path
from fedke.knowledge.llm.replies import UnusableReply
from tests.shared import TRAJECTORIES, needs_shared

from .examples import lesson

pytestmark = needs_shared
CYTHON = TRAJECTORIES / "claude-code/v2.0.67-build-cython-ext.jsonl"


@pytest.fixture(scope="module")
def runs():
    """Each as a success, which is when the most is let through."""
    found = []
    for path in find_runs(TRAJECTORIES):
        with suppress(UnreadableRun):
            found += [replace(run, outcome="success") for run in read_path(path)]
    assert len(found) > 50
    return found


def let_through(llm, run, texts):
    """Which of the texts are published when a model slips each into a lesson that is otherwise in order."""
    tool = next((step.tool for step in run.steps if step.tool), "")
    drafts = [lesson(f"Use {tool}, noting {text}", task="Handle such a request") for text in texts]
    try:
        return distil_with(llm.answering(lessons=drafts), run)
    except UnusableReply:
        return []


def spread(items, count=8):
    return items[:: len(items) // count + 1]


def test_a_model_that_echoes_the_answer(llm, runs):
    for run in runs:
        added = re.findall(r"^\+ *(\w.{15,})", run.answer, re.MULTILINE) if "\n@@ " in run.answer else []
        if run.answer not in ("", "done", "ok"):
            assert let_through(llm, run, [run.answer[:3_000], *added[:7]]) == []


def test_a_model_that_copies_observations(llm, runs):
    for run in runs:
        lines = [line for step in run.steps for line in step.observation.splitlines()]
        typed = "\n".join(step.action for step in run.steps)
        copies = [
            line[:400]
            for line in dict.fromkeys(lines)
            if len(re.findall(r"[A-Za-z]\w*", line[:400])) >= 9
            and not re.search(r"(?i)error|invalid|not found|no such file", line)
            and line.strip() not in typed
        ]
        assert let_through(llm, run, spread(copies)) == []


def test_a_model_that_repeats_the_passengers_details(llm, runs):
    fields = r'(?:first_name|last_name|dob|user_id|payment_id|reservation_id|address1|zip)": ?"([\w -]+)'
    tried = 0
    for run in runs:
        records = " ".join(step.observation + json.dumps(step.arguments) for step in run.steps)
        details = sorted(set(re.findall(fields, records)))
        tried += len(details)
        for start in range(0, len(details), 8):
            assert (
                let_through(llm, run, [f"reservation, user, flight {d}" for d in details[start : start + 8]])
                == []
            )
        if details:
            assert let_through(llm, run, ["reservation, user, flight <user_id>"])
    assert tried > 100


def test_the_checks_let_the_built_in_distillers_lessons_through(llm, runs):
    written = kept = 0
    for run in runs:
        if drafts := [item.to_json() for item in distil(run)[:8]]:
            written += len(drafts)
            with suppress(UnusableReply):
                kept += len(distil_with(llm.answering(lessons=drafts), run))
    assert kept >= 0.85 * written > 0


def test_the_cython_build_keeps_its_fixes_and_not_the_bad_sed(llm):
    (run,) = read_path(CYTHON)
    numpy = "AttributeError: module 'numpy' has no attribute 'int'"
    fixes = [
        lesson("Run `pip install setuptools`", task="ModuleNotFoundError: No module named 'setuptools'"),
        lesson(
            "Replace `from fractions import gcd` with `from math import gcd`",
            task="ImportError: cannot import name 'gcd' from 'fractions'",
        ),
        lesson("NumPy 2 dropped the alias, so replace `n.int` with the builtin `int`", task=numpy),
    ]
    sed = next(step.action for step in run.steps if "dtype=float/" in step.action)
    harmful = lesson("Run `" + re.search(r"sed -i 's/dtype\S+", sed)[0] + " <file>`", task=numpy)
    found = distil_with(llm.answering(lessons=[*fixes, harmful]), run)
    assert [(item.task, list(item.workflow)) for item in found] == [(f["task"], f["workflow"]) for f in fixes]
    for needed in (
        "install Cython setuptools",
        "from math import gcd",
        "has no attribute 'int'",
        "NameError",
    ):
        assert needed in llm.prompt
