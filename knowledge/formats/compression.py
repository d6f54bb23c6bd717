"""Opens a compressed log, such as the rollouts that Codex packs once they are old."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import BinaryIO

from .json_object import Fault

_MODULES = {b"\x28\xb5\x2f\xfd": "zstandard", b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}


@contextmanager
def unpacked(file: io.BufferedReader) -> Iterator[BinaryIO]:
    opening = file.peek(8)
    name = next((name for magic, name in _MODULES.items() if opening.startswith(magic)), None)
    if name is None:
        yield file
        return
    try:
        module = import_module(name)
    except ImportError:
        raise Fault(f"it is compressed, and Python's `{name}` module is missing; unpack it") from None
    errors = [getattr(module, each) for each in ("ZstdError", "LZMAError") if hasattr(module, each)]
    try:
        with io.BufferedReader(module.open(file, "rb")) as stream:
            yield stream
    except (EOFError, import_module("zlib").error, *errors) as error:
        raise Fault(f"its compressed data is damaged ({error}); copy the file again") from None
