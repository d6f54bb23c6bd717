import itertools
import json

import numpy as np
import pytest

from fedke.knowledge.model.lesson_json import read_lesson
from fedke.knowledge.model.unit import Unit
from fedke.knowledge.pool.redundancy import might_be_redundant, outline, profile, redundant
from fedke.knowledge.pool.settings import Settings
from tests.knowledge.lesson_pairs import DIFFERENT, SAME
from tests.shared import CORPORA, needs_shared


def profiles(embedder, lessons):
    return [profile(Unit(*pair)) for pair in zip(lessons, embedder.embed_lessons(lessons), strict=True)]


def folds(embedder, a, b):
    one, other = profiles(embedder, [a, b])
    assert redundant(one, other, Settings()) == redundant(other, one, Settings())
    return redundant(one, other, Settings())


@pytest.mark.parametrize("pair", DIFFERENT, ids=lambda pair: pair[1].lines[-1][-40:])
def test_lessons_that_differ_stay_apart(embedder, pair):
    assert not folds(embedder, *pair)


def test_most_rewordings_fold(embedder):
    assert sum(folds(embedder, *pair) for pair in SAME) >= 2 / 3 * len(SAME)


def test_a_lesson_folds_with_itself_however_it_is_written(embedder):
    assert all(folds(embedder, lesson, lesson) for pair in DIFFERENT for lesson in pair)


@needs_shared
def test_the_labelled_pairs_come_out_right(embedder):
    pairs = [json.loads(line) for line in (CORPORA / "unit-pairs.jsonl").read_text().splitlines()]
    got = [folds(embedder, read_lesson(pair["a"]), read_lesson(pair["b"])) for pair in pairs]
    assert got == [pair["same"] for pair in pairs]


def test_the_quick_screen_never_drops_a_redundant_pair(embedder):
    seen = profiles(embedder, [lesson for pair in (*SAME, *DIFFERENT) for lesson in pair])
    dropped = 0
    for a, b in itertools.permutations(seen, 2):
        if a.family == b.family and not len(
            might_be_redundant(outline(a), outline(b)[..., None], np.array([True]))
        ):
            assert not redundant(a, b, Settings(similarity=0))
            dropped += 1
    assert dropped > 100
