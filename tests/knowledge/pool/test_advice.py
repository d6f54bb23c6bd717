import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedke.knowledge.model.lesson import Cues, Lesson
from fedke.knowledge.model.lesson_json import read_lesson
from fedke.knowledge.model.scope import Scope
from fedke.knowledge.pool.advice import advice_key
from tests import naive
from tests.knowledge.lesson_pairs import DIFFERENT
from tests.knowledge.pool.near_misses import NEAR_MISSES
from tests.shared import CORPORA, needs_shared

LESSON = Lesson(
    "Add a dependency",
    ("Run `pnpm add`", "Commit the lock file"),
    ("Don't use npm",),
    when=Cues(("npm install", "yarn add")),
    scope=Scope("web", ("#a", "#b")),
)


@pytest.mark.parametrize("pairs", [*NEAR_MISSES.values(), DIFFERENT], ids=[*NEAR_MISSES, "lessons"])
def test_no_near_miss_is_the_same_advice(pairs):
    assert len(pairs) > 35
    assert [(a.lines, b.lines) for a, b in pairs if advice_key(a) == advice_key(b)] == []


@pytest.mark.parametrize(
    "change",
    [
        {"task": "add a  Dependency?"},
        {"workflow": ("Run  `pnpm add`.", " Commit the\tlock file. ")},
        {"corrections": ("Don’t use npm.",)},
        {"when": Cues(("yarn add", "npm install"))},
        {"scope": Scope("<term>", ("#b", "#a"))},
        {"why": "CI reads one lock file", "framework": "codex", "verified": True, "kind": "workflow"},
    ],
)
def test_spellings_that_mean_nothing_are_the_same_advice(change):
    assert advice_key(replace(LESSON, **change)) == advice_key(LESSON)


@pytest.mark.parametrize(
    "change",
    [
        {"task": "Add a dev dependency"},
        {"workflow": LESSON.workflow[::-1]},
        {"workflow": LESSON.lines, "corrections": ()},
        {"when": Cues(("npm install",))},
        {"when": replace(LESSON.when, forbids=True)},
        {"when": Cues(paths=LESSON.when.commands)},
        {"scope": Scope("web", ("#a",))},
        {"scope": replace(LESSON.scope, os="linux")},
        {"scope": replace(LESSON.scope, packages=(("vite", ">=5"),))},
        {"kind": "rule"},
        {"workflow": tuple(step[0].lower() + step[1:] for step in LESSON.workflow)},
    ],
)
def test_another_situation_cue_or_scope_is_other_advice(change):
    assert advice_key(replace(LESSON, **change)) != advice_key(LESSON)


_PIECES = [
    "Run",
    "run",
    "it",
    "R",
    " ",
    " ",
    "  ",
    "\t",
    ".",
    ",",
    "`",
    "'",
    '"',
    "’",
    "\\",
    "\n",
    "\r\n",
    "-D",
    "É",
]


@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=7).map("".join), min_size=30, max_size=30))
def test_any_text_is_levelled_as_the_naive_rule_does(texts):
    for text in texts:
        lesson = Lesson(text, (text,))
        assert advice_key(lesson) == naive.advice_key(lesson), text


@needs_shared
def test_no_two_commands_of_tldr_are_the_same_advice():
    commands = {}
    for line in (CORPORA / "tldr-units.jsonl").read_text().splitlines():
        lesson = read_lesson(json.loads(line))
        assert commands.setdefault(advice_key(lesson), lesson.workflow) == lesson.workflow
