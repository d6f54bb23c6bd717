"""The incremental engine against the naive rule, with blocks so small that they often split and join."""

import random

import numpy as np
import pytest

from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.unit import Unit, Vectors
from fedke.knowledge.model.vectors import quantised, signs
from fedke.knowledge.pool import blocks
from fedke.knowledge.pool.clusters import Clusters, Situation
from fedke.knowledge.pool.nearness import Nearness, situation_key, sketch
from tests import naive


def made_up_units(seed, count, dimensions, spreads=(0.2, 0.4, 0.6)):
    """Around a few centres, so that many pairs lie at the edge of each bound."""
    normal, chance = np.random.default_rng(seed).standard_normal, random.Random(seed)
    centres, units = normal((3, dimensions)), []
    for number in range(count):
        task, line = (
            quantised(chance.choice(centres) + chance.choice(spreads) * normal(dimensions)) for _ in "ab"
        )
        opening = chance.choice([0, 0, 1, 2, 3])  # Lines that all have alike, as in a template.
        lines = (*(signs(quantised(centres[0])),) * opening, signs(line))
        units.append(Unit(Lesson(str(number), ("x",) * len(lines)), Vectors(task, line, lines)))
    return units


def situation(number, unit, score):
    signs_of_both = sketch(unit.vectors.task, unit.vectors.lesson)
    return Situation(number, situation_key(unit), _id(number), score, signs_of_both)


def _id(number):
    return random.Random(number).randbytes(32)


@pytest.mark.parametrize("seed", range(24))
def test_any_changes_settle_to_the_naive_rule(monkeypatch, seed):
    chance = random.Random(seed)
    size, similarity, dimensions = (
        chance.choice([1, 2, 3, 6]),
        chance.choice([700, 750]),
        [384, 100, 768][seed % 3],
    )
    monkeypatch.setattr(blocks, "BLOCK_SIZE", size)
    units, nearness = made_up_units(seed, 400, dimensions), Nearness(similarity, dimensions)

    def vectors_of(numbers):
        return [units[number].vectors for number in numbers]

    clusters, live, leaders, count, followers = Clusters(nearness, vectors_of), {}, {}, 0, 0
    for _ in range(25):
        for number in chance.sample(sorted(live), min(len(live), chance.choice([0, 1, 1, 3, 12]))):
            if chance.random() < 0.4:
                live[number] = live[number]._replace(score=chance.randrange(-2, 3))
                clusters.change(live[number])
            else:
                clusters.remove(live.pop(number).number)
        if new := range(count, count := count + chance.choice([0, 1, 2, 9])):
            live |= {number: situation(number, units[number], chance.randrange(-2, 3)) for number in new}
            clusters.add([live[number] for number in new])
        leaders = {
            number: leader for number, leader in (leaders | clusters.settle()).items() if number in live
        }

        scores = {each.unit: each.score for each in live.values()}
        expected = naive.place({_id(n): units[n] for n in live}, scores, {}, similarity, size)
        got = {_id(number): _id(number if leader is None else leader) for number, leader in leaders.items()}
        assert got == {id_: placed.leader for id_, placed in expected.items()}
        followers += sum(leader is not None for leader in leaders.values())
        if chance.random() < 0.15:
            clusters = Clusters(nearness, vectors_of, [live[n]._replace(leader=leaders[n]) for n in live])
    assert followers or size == 1


@pytest.mark.parametrize("dimensions", [3, 100, 384, 768])
@pytest.mark.parametrize("similarity", [0, 750, 900, 1000])
def test_nearness_is_the_naive_test_and_the_screen_drops_no_near_pair(dimensions, similarity):
    vectors = [unit.vectors for unit in made_up_units(0, 25, dimensions)]
    vectors += [
        Vectors(bytes([value]) * dimensions, vectors[0].lesson, vectors[0].lines) for value in (0, 128)
    ]
    table = np.frombuffer(b"".join(sketch(each.task, each.lesson) for each in vectors), np.uint64)
    tasks, lessons = table.reshape(len(vectors), 2, -1).transpose(1, 0, 2)
    nearness, rows = Nearness(similarity, dimensions), np.arange(len(vectors), dtype=np.int32)
    for row, one in enumerate(vectors):
        verdicts = nearness.test(one, vectors)
        assert verdicts == [naive.near(one, other, similarity) for other in vectors]
        assert set(rows[verdicts]) <= set(nearness.screen(tasks, lessons, row, rows))


def test_near_copies_cost_a_few_comparisons_each():
    units, read = made_up_units(0, 1500, 384, spreads=[0.1]), []

    def vectors_of(numbers):
        read.extend(numbers)
        return [units[number].vectors for number in numbers]

    clusters, leaders = Clusters(Nearness(750, 384), vectors_of), {}
    for number, unit in enumerate(units):
        clusters.add([situation(number, unit, 0)])
        leaders |= clusters.settle()
    assert sum(leader is None for leader in leaders.values()) < 20
    assert len(read) < 20 * len(units)
