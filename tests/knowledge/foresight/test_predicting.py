import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedke.knowledge.foresight import ForesightError, History, Prediction
from fedke.knowledge.foresight.predictors.gate import Gate
from fedke.knowledge.foresight.rules.templates import Tokenised, fill, induce, match

from . import depot

START = History()


@pytest.mark.parametrize(
    ("action", "observation", "unseen", "expected"),
    [
        ("get mug 1 from desk 2", "A mug 1 from a desk 2.", "get red pen from bed", "A red pen from a bed."),
        ("cat a/b.txt", "cat: a/b.txt: No such file", "cat C.md", "cat: C.md: No such file"),
        ("открыть ящик", "Теперь ящик открыт.", "открыть шкаф", "Теперь шкаф открыт."),
        ("打开箱子", "箱子已经开了。", "打开窗户", "窗户已经开了。"),
        ("खोलो दरवाज़ा", "दरवाज़ा खुल गया", "खोलो डिब्बा", "डिब्बा खुल गया"),
        ("箱をあける", "箱がひらいた。", "窓をあける", "窓がひらいた。"),
    ],
)
def test_one_transition_gives_a_template_in_any_script(node, action, observation, unseen, expected):
    node.observe("e", START, action, observation)
    assert node.predict("e", START, unseen).observation == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab 1.箱/", max_size=20), st.text("ab 1.箱/", max_size=30), st.integers(0, 1))
def test_a_template_has_no_slot_that_its_pattern_lacks(action, observation, fixed):
    pattern, template = induce(Tokenised(action), observation, fixed=fixed)
    assert {part for part in template if isinstance(part, int)} <= set(pattern)
    if (values := match(pattern, Tokenised(action))) is not None:
        assert isinstance(fill(template, values), str)


def test_it_learns_what_is_held_from_the_history(node):
    depot.train(node, range(80))
    assert depot.accuracy(node, range(100, 120)) > 0.97
    holding = History(steps=[("lift oar", "You now carry the oar.")])
    assert node.predict("depot", holding, "drop oar").observation == "The oar is down."
    assert node.predict("depot", holding, "drop net").observation == "No."


def test_it_continues_a_series(node):
    for first, step in [(3, 2), (50, -7), (10, 5), (400, 11)]:
        steps = []
        for value in range(first, first + 8 * step, step):
            foreseen = node.observe("e", History(steps=steps), "read gauge", f"It reads {value} bar.")
            steps.append(("read gauge", f"It reads {value} bar."))
    assert foreseen


def test_the_gate_shows_what_is_sure_and_hides_chance(node):
    assert node.predict("depot", START, "walk to dock") == Prediction()
    depot.train(node, range(60))
    assert node.predict("depot", START, "walk to attic").shown
    assert not node.predict("depot", START, "roll dice").shown
    statistics = node.statistics("depot")
    assert statistics.coverage > 40 and statistics.gated_accuracy >= 95


@pytest.mark.parametrize("precision", [0.8, 0.95])
def test_the_gate_reaches_the_precision_with_an_overconfident_predictor(precision):
    chance, gate, shown = random.Random(0), Gate(), []
    for _ in range(3000):
        confidence = 1 - chance.random() ** 2 / 2
        right = chance.random() < confidence**4
        if gate.passes(confidence, precision):
            shown.append(right)
        gate.note(confidence, right)
    assert len(shown) > 300 and sum(shown) / len(shown) >= precision


def test_the_gate_stays_shut_for_a_predictor_that_is_always_certain_and_often_wrong():
    gate = Gate((1.0, number % 4 > 0) for number in range(400))
    assert not gate.passes(1.0, 0.95)


def test_an_outdated_rule_loses_its_evidence_and_is_replaced(node):
    depot.train(node, range(60))
    stale = []
    for history, action, observation in depot.steps(range(60, 90), walked="A cart takes you to the {}."):
        prediction = node.predict("depot", history, action)
        if action.startswith("walk"):
            stale.append(prediction.shown and prediction.observation.startswith("You arrive"))
        node.observe("depot", history, action, observation)
    assert stale[0] and sum(stale) <= 5 and not any(stale[10:])
    assert {
        it.evidence for it in node.rules("depot") if it.text.startswith("walk") and "arrive" in it.text
    } == {0}
    latest = node.predict("depot", START, "walk to attic")
    assert (latest.observation, latest.shown) == ("A cart takes you to the attic.", True)


@pytest.mark.parametrize("text", ["", " ", "\x00", "\ud83d", "x " * 100_000, "9" * 5_000, "\u0301" * 9_000])
def test_odd_text_is_learned_without_error(node, text):
    history = History(text, text, [(text, text + "1"), (text, text + "2")])
    for _ in range(2):
        node.observe("e", history, text, text)
    assert not node.predict("e", history, text).shown
    assert node.statistics("e").transitions == 2


@pytest.mark.parametrize("precision", [0, 1, 95, float("nan")])
def test_a_precision_out_of_range_is_refused(node, precision):
    with pytest.raises(ForesightError, match="Precision"):
        node.predict("e", START, "look", precision=precision)
