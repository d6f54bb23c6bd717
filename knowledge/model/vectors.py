"""Int8 vectors as units carry them. Comparisons are exact, so they come out alike on every processor."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]


def normalised(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    unit_length: Floats = vectors / np.maximum(lengths, np.float32(1e-12))
    return unit_length


def quantised(vector: Floats) -> bytes:
    """Only the direction matters, so each vector is scaled to use the whole int8 range."""
    scale = 127 / max(float(np.abs(vector).max()), 1e-12)
    return bytes(np.rint(vector * scale).astype(np.int8).data)


def to_floats(data: bytes, dimensions: int) -> Floats:
    """One unit-length row for each int8 vector in `data`."""
    return normalised(np.frombuffer(data, np.int8).reshape(-1, dimensions).astype(np.float32))


def signs(vector: bytes) -> bytes:
    """A bit a dimension. The share of bits in which two vectors differ estimates their angle over pi."""
    return np.packbits(np.frombuffer(vector, np.int8) > 0).tobytes()


def differing_bits(a: bytes, b: bytes) -> int:
    return (int.from_bytes(a) ^ int.from_bytes(b)).bit_count()


def cosine_at_least(a: bytes, b: bytes, thousandths: int) -> bool:
    pair = np.frombuffer(a + b, np.int8).reshape(2, -1).astype(np.int64)
    (aa, ab), (_, bb) = (pair @ pair.T).tolist()
    return bool(ab > 0 and ab * ab * 1_000_000 >= thousandths * thousandths * aa * bb)


def task_signs(vector: Floats | None) -> bytes | None:
    return None if vector is None else np.packbits(vector > 0).tobytes()
