import itertools
import random

from fedke.gossip import dialling

KEYS = [random.Random(number).randbytes(32) for number in range(300)]


def wanted(own, among, failing=()):
    return dialling.plan(own, [key for key in among if key != own], (), failing)[0]


def test_a_large_network_is_connected_by_few_dials():
    links = {key: set() for key in KEYS}
    for own in KEYS:
        for other in wanted(own, KEYS):
            links[own].add(other)
            links[other].add(own)
    reached = {KEYS[0]}
    for _ in range(6):
        reached = reached.union(*(links[key] for key in reached))
    assert reached == set(KEYS)
    assert max(map(len, links.values())) <= 3 * dialling.NEIGHBOURS


def test_a_node_with_peers_enough_still_tries_the_far_side_of_a_partition():
    own, near, far = KEYS[0], set(KEYS[1:50]), set(KEYS[50:100])
    connected = set(wanted(own, near | far, failing=far)) - far
    assert len(connected) == dialling.NEIGHBOURS
    dial, surplus = dialling.plan(own, near | far, connected, far)
    assert dial and set(dial) <= far and not surplus


def test_both_ends_keep_the_same_of_two_simultaneous_connections():
    for one, other in itertools.permutations(KEYS[:3], 2):
        assert dialling.replaces(one, other, 0.1) != dialling.replaces(other, one, 0.1)
        assert dialling.replaces(one, other, 60) and dialling.replaces(one, one, 0.1)


def test_back_off_grows_to_a_limit():
    waits = [dialling.back_off(failures) for failures in (1, 2, 3, 10, 100, 1_000_000)]
    assert waits == [0.25, 0.5, 1, 8, 60, 60]
