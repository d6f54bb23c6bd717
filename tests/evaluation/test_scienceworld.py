import shutil
from contextlib import closing
from importlib.util import find_spec

import pytest

from fedke.knowledge.guidance.render import Advice, render
from fedke.knowledge.model.lesson import Lesson
from fedke.node.errors import FedkeError
from fedke.node.evaluation.interfaces import Served, optional
from fedke.node.evaluation.plain_store import lessons_of
from fedke.node.evaluation.scienceworld.benchmark import ScienceWorld
from fedke.node.evaluation.scienceworld.reading import read_guidance


def guidance(*lessons):
    return render([Advice(b"", lesson, 0) for lesson in lessons], "receipt", 1000).text


def test_slots_and_differing_words_are_filled_from_the_task():
    steps = ("go to <room>", "repeat 2 times: water oak <object>; wait (2 times)", "point at <choice>")
    text = guidance(Lesson("bake a cake", ("stir",)), Lesson("tend the oak <object> in the <room>", steps))
    cake, oak = read_guidance(text, "Your task is to tend the elm sapling in the walled garden.")
    assert cake.fit == 0 and oak.fit == pytest.approx(11 / 15)
    assert oak.steps == (
        "go to walled garden",
        *("water elm sapling", "wait", "wait") * 2,
        "point at <choice>",
    )


def test_a_missing_package_is_named():
    with pytest.raises(FedkeError, match="pip install some-package"):
        optional("a_module_that_is_not_installed", "some-package")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    if not (find_spec("scienceworld") and shutil.which("java")):
        pytest.skip("needs scienceworld and Java")
    with closing(ScienceWorld(tmp_path_factory.mktemp("world"))) as benchmark:
        yield benchmark


@pytest.mark.parametrize("which", [0, 1], ids=["careful", "bold"])
def test_an_agent_is_as_good_as_its_guidance(world, which):
    def attempt(*lessons):
        return world.agents[which].attempt("power-component/10", lambda _: Served(guidance(*lessons)))

    (lesson,) = lessons_of(world.demonstration("power-component/0"))
    unguided, guided, misled = attempt(), attempt(lesson), attempt(world.spoil(lesson))
    assert unguided.score < 20
    assert (guided.score, guided.grade) == (100, 1)
    assert (misled.score, misled.grade) == (0, 0)
    assert attempt(Lesson("bake a cake", ("focus on air",)), lesson).score == 100
