import random

import numpy as np
import pytest

from fedke.knowledge.pool.family import Family, Placed

OUTLINE = np.zeros((1, 2), np.uint64)  # Alike, so that the screen passes every pair on to the test.


def naive(scores, edges):
    parents = {}
    for unit in sorted(scores, key=lambda unit: (-scores[unit], unit)):
        heads = (other for other, parent in parents.items() if parent is None)
        parents[unit] = next((head for head in heads if frozenset((head, unit)) in edges), None)
    return parents


@pytest.mark.parametrize("seed", range(60))
def test_any_changes_to_any_graph_settle_to_the_naive_rule(seed):
    chance = random.Random(seed)
    units, density = [bytes([n]) for n in range(24)], chance.choice([0.05, 0.2, 0.6])
    edges = {frozenset((a, b)) for a in units for b in units if a < b and chance.random() < density}

    def redundant(a, b):
        return frozenset((a, b)) in edges

    family, scores, parents = Family(redundant), {}, {}
    for _ in range(60):
        for unit in chance.choices(units, k=chance.choice([1, 1, 3, 10])):
            score = chance.randrange(-2, 3)
            if unit not in scores:
                family.add(unit, score, OUTLINE)
            elif chance.random() < 0.7:
                family.rescore(unit, score)
            else:
                family.remove(unit)
                del scores[unit]
                continue
            scores[unit] = score
        parents = {unit: parent for unit, parent in (parents | family.settle()).items() if unit in scores}
        assert parents == naive(scores, edges)
        if chance.random() < 0.1:
            family = Family(
                redundant, [Placed(unit, scores[unit], OUTLINE, parents[unit]) for unit in scores]
            )


def test_near_copies_cost_a_few_comparisons_each():
    compared = []
    family, chance = Family(lambda a, b: not compared.append(a)), random.Random(0)
    units = [chance.randbytes(8) for _ in range(1000)]
    for unit in units:
        family.add(unit, 0, OUTLINE)
        family.settle()
    family.rescore(max(units), 1)
    assert set(family.settle().values()) == {None, max(units)}
    assert len(compared) < 5 * len(units)
