"""Peers exchange a rule's weights by the numbers of its cues, so those numbers can never change."""

import json
import zlib
from pathlib import Path

import pytest

from fedke.knowledge.foresight.history import History, Situation
from fedke.knowledge.foresight.predictors.cues import is_private, read_cues

VECTORS = json.loads((Path(__file__).parents[2] / "fixtures" / "foresight-cues.json").read_text("utf-8"))


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["action"])
def test_a_situation_gives_the_cues_that_released_peers_compute(vector):
    history = History(vector["task"], vector["opening"], [tuple(step) for step in vector["steps"]])
    cues = read_cues(Situation.of(history, vector["action"]), vector["objects"], {})
    assert {cue for cue in cues if not is_private(cue)} == set(vector["cues"].values())
    for wording, number in vector["cues"].items():
        assert zlib.crc32(wording.encode()) & ~1 == number
