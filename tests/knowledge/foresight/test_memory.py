import random
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fedke.knowledge.foresight import ForesightError, History, episodic
from fedke.knowledge.foresight.environments import MAX_OPEN
from fedke.knowledge.foresight.history import Situation, read_turn
from fedke.knowledge.foresight.memory import Memory
from fedke.knowledge.foresight.text import words

from . import depot


def test_memory_survives_a_restart(new_node):
    first = new_node("home")
    depot.train(first, range(40))
    before, rules = first.predict("depot", History(), "walk to attic"), first.rules("depot")
    first.close()
    second = new_node("home")
    after = second.predict("depot", History(), "walk to attic")
    assert (after.observation, after.shown) == (before.observation, True)
    assert after.confidence == pytest.approx(before.confidence, abs=0.001)
    assert second.rules("depot") == rules
    assert second.statistics("depot").transitions == 600


def test_environments_are_apart_and_any_name_stays_in_the_folder(node, tmp_path):
    for name in ("../up", "Shell", "shell", "倉庫"):
        node.observe(name, History(), "ask", name)
    assert node.environments() == ["../up", "Shell", "shell", "倉庫"]
    assert node.predict("Shell", History(), "ask").observation == "Shell"
    assert node.statistics("unknown").transitions == 0 and "unknown" not in node.environments()
    assert [path.name for path in tmp_path.iterdir()] == ["node"]


def test_any_number_of_environments_keeps_few_files_open_and_loses_nothing(node, tmp_path):
    def work(name):
        for thing in depot.GOODS[:3]:
            node.observe(name, History(), f"open {thing}", f"The {thing} opens in {name}.")

    names = [f"room{number}" for number in range(2 * MAX_OPEN)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, names))
    for name in names:
        assert node.predict(name, History(), "open safe").observation == f"The safe opens in {name}."
        assert node.statistics(name).observed == 3
    paths = {file.path for file in psutil.Process().open_files() if str(tmp_path) in file.path}
    assert sum(path.endswith(".sqlite") for path in paths) == MAX_OPEN


@pytest.mark.parametrize("name", ["", "a\nb", "x" * 101, "\ud83d"])
def test_a_bad_name_is_refused(node, name):
    with pytest.raises(ForesightError, match="name"):
        node.predict(name, History(), "look")


def test_forgetting_leaves_no_file_and_no_prediction(node, tmp_path):
    node.observe("shell", History(), "cat diary", "my private words")
    assert node.forget("shell") and not node.forget("shell")
    assert not list((tmp_path / "node").iterdir())
    assert node.predict("shell", History(), "cat diary").source == "none"


def test_a_damaged_file_is_named_and_can_be_forgotten(node, tmp_path):
    node.observe("e", History(), "look", "A room.")
    node.close()
    next((tmp_path / "node").glob("*.sqlite")).write_text("not a database" * 99)
    with pytest.raises(ForesightError, match="forget it"):
        node.predict("e", History(), "look")
    node.forget("e")
    assert node.statistics("e").transitions == 0


def test_the_oldest_transitions_go_at_the_size_limit(new_node, tmp_path):
    node, chance = new_node("small", max_bytes=2**20), random.Random(0)
    for number in range(600):
        node.observe("e", History(), f"read page{number}", f"<{number}> {chance.randbytes(2000).hex()}")
    statistics = node.statistics("e")
    assert statistics.bytes <= 2**20 and 100 < statistics.transitions < 300
    assert node.predict("e", History(), "read page599").observation.startswith("<599>")
    node.close()
    assert b"<0> " not in next((tmp_path / "small").iterdir()).read_bytes()


def test_threads_may_predict_observe_and_forget_at_once(node):
    def work(seed):
        for step in depot.steps([seed]):
            node.predict("depot", *step[:2])
            node.observe("depot", *step)
            node.observe("doomed", *step)
        node.forget("doomed")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert node.statistics("depot").transitions == 8 * 15


def test_retrieval_agrees_with_a_scan(tmp_path):
    chance, memory = random.Random(0), Memory(tmp_path / "memory", 2**30)
    vocabulary = [*depot.GOODS, *"箱机鍵扉本棚", "ящик", "шкаф", "صندوق", "डिब्बा", *map(str, range(30))]
    actions = sorted({" ".join(chance.sample(vocabulary, 4)) for _ in range(300)})
    with memory.database.write() as connection:
        for action in actions[:250]:
            episodic.store(connection, Situation.of(History(), action), read_turn(action, "Done."))
        for query in actions[250:]:
            overlap = {
                action: episodic.jaccard(set(words(query)), set(words(action))) for action in actions[:250]
            }
            found = episodic.similar(connection, read_turn(query, ""), 5)
            assert [overlap[it.action] for it in found] == sorted(overlap.values(), reverse=True)[:5]
    memory.database.close()
