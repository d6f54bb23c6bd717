"""Strict msgpack: every value has one encoding, so equal bytes mean equal values on every peer."""

from typing import Any

import msgpack

MAX_DEPTH = 8
MAX_ITEMS = 16_384  # In one array or map. The decoder allocates what a length announces.

_SCALARS = frozenset({bytes, str, int, bool, type(None)})


class Malformed(ValueError):
    """The bytes are not what the protocol allows."""


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value)
    return packed


def unpack(data: bytes) -> Any:
    """Decodes nil, booleans, integers, bytes, text, arrays and maps with text keys, and nothing else."""
    try:
        value = msgpack.unpackb(data, max_array_len=MAX_ITEMS, max_map_len=MAX_ITEMS)
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
        raise Malformed("not msgpack, or over its limits") from error
    _check_types([value], MAX_DEPTH)
    # A duplicate key or a padded integer does not survive the round trip.
    if pack(value) != data:
        raise Malformed("not in msgpack's shortest form, or a key is repeated")
    return value


def _check_types(values: Any, depth_left: int) -> None:
    for value in values:
        kind = type(value)
        if kind in _SCALARS:
            continue
        if depth_left == 0:
            raise Malformed(f"nested more than {MAX_DEPTH} deep")
        if kind is list:
            _check_types(value, depth_left - 1)
        elif kind is dict and all(type(key) is str for key in value):
            _check_types(value.values(), depth_left - 1)
        else:
            raise Malformed("holds a float, an extension or a key that is not text")
