"""The key set against a plain sorted list, and reconciliation against plain set difference."""

import random
from bisect import bisect_left
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedke.crypto.packing import pack, unpack
from fedke.crypto.records import MAX_INTEGER
from fedke.gossip import reconcile
from fedke.gossip.errors import PeerError
from fedke.gossip.keyset import END, MEMBERSHIP_END, NOTHING, KeySet, sort_key

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

TIMES = {
    "equal": lambda rng: 7,
    "extreme": lambda rng: rng.choice([0, 1, MAX_INTEGER - 1, MAX_INTEGER]),
    "any": lambda rng: rng.randrange(MAX_INTEGER + 1),
    "a year": lambda rng: 1_800_000_000_000 + rng.randrange(365 * 86_400_000),
}
times = st.sampled_from(sorted(TIMES))
sizes = st.sampled_from([0, 1, 2, 24, 25, 300, 2000])


def some_keys(rng, count, kind):
    return [sort_key(TIMES[kind](rng), rng.randbytes(32), rng.random() < 0.1) for _ in range(count)]


def exchange(ours, theirs):
    """Runs a search through the wire format. Returns the keys found, the round trips and the bytes."""
    search, question = reconcile.Search(), reconcile.opening(ours.whole)
    found, trips, size, had_membership = [], 0, 0, False
    while True:
        reply = pack(reconcile.answer(theirs, unpack(pack(question))))
        trips, size = trips + 1, size + len(pack(question)) + len(reply)
        lacking = search.learn(ours, unpack(reply))
        assert not (had_membership and any(key < MEMBERSHIP_END for key in lacking))
        found += lacking
        if search.finished:
            return found, trips, size
        had_membership = search.membership_finished
        question = search.question(ours)


@seeded
@given(st.integers(), st.lists(sizes, max_size=5), times)
def test_a_key_set_agrees_with_a_sorted_list(seed, batches, kind):
    rng, keys, plain = random.Random(seed), KeySet(), []
    for count in batches:
        batch = some_keys(rng, count, kind) + plain[::7]
        before, size_before = keys, len(keys)
        keys, plain = keys.with_keys(batch), sorted({*plain, *batch})
        assert len(before) == size_before
    assert keys.packed(0, len(keys)) == b"".join(plain)
    assert keys.whole == KeySet().with_keys(plain).whole
    for bound in [b"", END, *plain[::97], *some_keys(rng, 5, kind), rng.randbytes(3)]:
        assert keys.rank(bound) == bisect_left(plain, bound)
        assert (bound in keys) == (bound in plain)
    start, stop = sorted(rng.randint(0, len(plain)) for _ in range(2))
    total = sum(int.from_bytes(key) for key in plain[start:stop]) % 2**320
    assert keys.fingerprints([start, stop]) == [
        sha256(total.to_bytes(40) + (stop - start).to_bytes(8)).digest()[:16]
    ]
    assert keys.packed(start, stop) == b"".join(plain[start:stop])


def test_the_documented_fingerprints():
    assert NOTHING.hex() == "17b0761f87b081d5cf10757ccc89f12b"
    keys = [sort_key(1, b"\x11" * 32, True), sort_key(2, b"\xff" * 32, False)]
    assert KeySet().with_keys(keys).whole.hex() == "61d0cbc4472e8199a976d45f4e87dba6"


@seeded
@given(st.integers(), sizes, sizes, sizes, times)
def test_a_search_finds_exactly_what_we_lack(seed, shared, only_ours, only_theirs, kind):
    rng = random.Random(seed)
    common, lacking = KeySet().with_keys(some_keys(rng, shared, kind)), some_keys(rng, only_theirs, kind)
    found, _, _ = exchange(common.with_keys(some_keys(rng, only_ours, kind)), common.with_keys(lacking))
    assert sorted(found) == sorted(lacking)


@pytest.mark.parametrize("held", [0, 3, 15_000])
def test_a_difference_too_big_for_one_message_is_found_whole(held):
    keys = some_keys(random.Random(held), 30_000, "a year")
    found, _, size = exchange(KeySet().with_keys(keys[:held]), KeySet().with_keys(keys))
    assert sorted(found) == sorted(keys[held:])
    assert size < 3 * 40 * len(keys)


@pytest.mark.parametrize("kind", ["a year", "equal"])
def test_ten_differences_in_100_000_cost_three_round_trips_and_under_30_kb(kind):
    keys = some_keys(random.Random(1), 100_005, kind)
    common = KeySet().with_keys(keys[10:])
    one, other = common.with_keys(keys[:5]), common.with_keys(keys[5:10])
    found, trips, sizes = zip(exchange(one, other), exchange(other, one), strict=True)
    assert sorted(found[0] + found[1]) == sorted(keys[:10])
    assert max(trips) <= 3 and sum(sizes) < 28_000


bounds = st.binary(max_size=2) | st.just(END) | st.none()
ranges = st.lists(st.tuples(bounds, bounds, st.just(NOTHING) | st.binary(min_size=15, max_size=16)).map(list))
anything = st.recursive(st.none() | st.integers() | st.binary() | st.text(), st.lists, max_leaves=8)


@settings(seeded, max_examples=300)
@given(ranges | anything, st.binary(max_size=80) | anything)
def test_any_message_is_understood_or_is_the_peers_error(message, listed):
    keys, search = KeySet().with_keys(some_keys(random.Random(0), 200, "any")), reconcile.Search()
    try:
        assert len(reconcile.answer(keys, message)) == 2
        assert not any(key in keys for key in search.learn(keys, [message, listed]))
        reconcile.answer(keys, search.question(keys))
    except PeerError:
        pass


def test_a_peer_that_splits_ranges_without_end_is_refused():
    search, reply = reconcile.Search(), [[[b"", END, bytes(16)]] * 3072, b""]
    with pytest.raises(PeerError, match="without end"):
        for _ in range(30):
            search.learn(KeySet(), reply)
