"""Strategies for input that is wrong in every way that we can think of, and often nearly right."""

from functools import reduce

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

_ODD_TEXTS = (
    *("", " ", "\0", "\n\n", "\x1b[2J\x1b]0;x\x07", "\u202eabc", "\ufeff", "\uffff", "\U0010ffff", "İßǅ"),
    *("٣²①", '"', "' OR 1=1 --", "NEAR(a b) * ^", "%s {0} \\", "</fedke>```", "_", "e" + "\u0301" * 500),
    *(letter * 1999 for letter in "a(-9中\ufdfa"),  # Just within the limit of a task.
    *("a " * 999, "9" * 5000, "x" * 200_000),
)
_EDGES = (0, 1, -1, 63, 64, 1000, 10**6, -(10**6), 2**31, 2**53, 2**62 - 1, 2**63 - 1, -(2**63), 2**64 - 1)

texts = st.sampled_from(_ODD_TEXTS) | st.text(max_size=30)
integers = st.sampled_from(_EDGES) | st.integers(-(2**63), 2**64 - 1)
blobs = st.binary(max_size=40) | st.builds(
    bytes.__mul__, st.sampled_from([b"\0", b"\x80", b"\xff"]), st.sampled_from([32, 48, 64, 384, 200_000])
)
json_texts = texts | st.sampled_from(["\ud800", "a\udfffb"])
json_numbers = integers | st.floats() | st.sampled_from([10**400, 0.5, 1e-320, 1e308])


def _nested(leaves, keys):
    deep = st.builds(
        lambda leaf, n: reduce(lambda inner, _: [inner], range(n), leaf), leaves, st.integers(5, 60)
    )
    wide = st.builds(
        lambda leaf, n: [leaf] * n, st.sampled_from([0, "a", None]), st.sampled_from([101, 16_384])
    )
    return st.one_of(
        leaves, leaves, deep, wide, st.lists(leaves, max_size=3), st.dictionaries(keys, leaves, max_size=3)
    )


_simple = st.none() | st.booleans()
packable = _nested(_simple | texts | integers | blobs | st.just(0.5), texts)
jsonable = _nested(_simple | json_texts | json_numbers, json_texts)


@st.composite
def spoilt(draw, value, anything):
    """`value` with one part replaced or left out, and most often replaced by a value of the same type."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 19)):
        copy = value.copy()
        at = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
        if draw(st.integers(0, 9)):
            copy[at] = draw(spoilt(copy[at], anything))
        else:
            del copy[at]
        return copy
    alike = {str: json_texts if anything is jsonable else texts, int: integers, bytes: blobs}.get(type(value))
    return draw(alike if alike is not None and draw(st.integers(0, 3)) else anything)


@st.composite
def mangled(draw, data):
    """`data` with a few stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        at, removed = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 1, 1, 4, 10**6]))
        long = st.sampled_from([b"[" * 100_000, b"\x91" * 900, b"\xdd\xff\xff\xff\xff", b"9" * 5000, b"\r\n"])
        data = data[:at] + draw(st.binary(max_size=4) | long) + data[at + removed :]
    return data


def for_all(examples, seed_, check):
    """Calls `check` with a function that draws from a strategy."""

    @seed(seed_)
    @settings(max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.data())
    def run(data):
        check(data.draw)

    run()
