"""Ed25519 keys. Every peer verifies with `cryptography`, because libraries disagree on edge cases."""

from functools import lru_cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

KEY_BYTES = 32
SIGNATURE_BYTES = 64


class Identity:
    """A node's key pair, or a seat's."""

    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        self.key = self._private.public_key().public_bytes_raw()

    @classmethod
    def generate(cls) -> "Identity":
        return cls(Ed25519PrivateKey.generate().private_bytes_raw())

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)


_public_key = lru_cache(maxsize=4096)(Ed25519PublicKey.from_public_bytes)


def is_signed_by(key: bytes, message: bytes, signature: bytes) -> bool:
    try:
        _public_key(key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True
