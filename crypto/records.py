"""Signed, immutable records: a header that peers keep for good, and a payload that can be erased."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from hashlib import sha256
from typing import Any

from .identity import KEY_BYTES, SIGNATURE_BYTES, Identity, is_signed_by
from .packing import Malformed, pack, unpack

FORMAT = 1
MAX_HEADER_BYTES = 1024
MAX_PAYLOAD_BYTES = 256 * 1024
MAX_KIND_CHARS = 32
MAX_INTEGER = 2**63 - 1  # What SQLite, and most languages, can hold.
ID_BYTES = 32

_DOMAIN = b"fedke/record/1\0"
_SALT_BYTES = 16  # Without a salt, the hash in a header would confirm a guess at an erased payload.


class Kind(StrEnum):
    NETWORK = "network"
    SETTINGS = "settings"
    INVITE = "invite"
    JOIN = "join"
    VOUCH = "vouch"
    GRANT = "grant"
    REVOKE = "revoke"
    RETRACT = "retract"
    RULE = "rule"
    UNIT = "unit"
    SCOPED_UNIT = "scoped unit"
    FEEDBACK = "feedback"
    JUDGEMENT = "judgement"
    MARKER = "marker"
    FAREWELL = "farewell"


# Format 1's first release knows none of these, and would compute another pool without them.
CRITICAL_KINDS = frozenset({Kind.SCOPED_UNIT, Kind.JUDGEMENT, Kind.MARKER})

# These decide which other records count, so peers exchange them first, and none can be retracted.
MEMBERSHIP_KINDS = frozenset(
    {Kind.NETWORK, Kind.SETTINGS, Kind.INVITE, Kind.JOIN, Kind.VOUCH, Kind.GRANT, Kind.REVOKE, Kind.RETRACT}
)


class InvalidRecord(ValueError):
    """The bytes are not a record that its author signed."""


@dataclass(frozen=True, slots=True)
class Record:
    id: bytes
    format: int
    kind: str
    critical: bool  # A node that does not understand this record would compute a different pool.
    network: bytes  # Empty in the network record, whose own id names the network.
    author: bytes
    sequence: int
    previous: bytes  # Empty in an author's first record.
    time: int  # Milliseconds by the author's clock: for display, never for deciding what counts.
    payload_hash: bytes
    header: bytes
    signature: bytes
    payload: bytes | None

    @property
    def network_id(self) -> bytes:
        return self.network or self.id

    def body(self) -> Mapping[str, Any] | None:
        """The payload's fields, or None if it is absent, malformed or of a later format."""
        if self.payload is None or self.format != FORMAT:
            return None
        try:
            parts = unpack(self.payload)
        except Malformed:
            return None
        match parts:
            case [bytes(), dict(body)]:
                return body
        return None

    def body_if(self, kind: Kind) -> Mapping[str, Any] | None:
        return self.body() if self.kind == kind else None

    def without_payload(self) -> "Record":
        return replace(self, payload=None)

    def encode(self) -> bytes:
        return encode_parts(self.header, self.signature, self.payload)


def encode_parts(header: bytes, signature: bytes, payload: bytes | None) -> bytes:
    return pack([header, signature, payload])


def sign(
    author: Identity,
    kind: str,
    body: Mapping[str, Any],
    *,
    network: bytes,
    after: Record | None,
    time: int,
    critical: bool = False,
) -> Record:
    """The author's next record after `after`."""
    payload = pack([os.urandom(_SALT_BYTES), body])
    sequence, previous = (after.sequence + 1, after.id) if after else (0, b"")
    digest = sha256(payload).digest()
    header = pack([FORMAT, str(kind), critical, network, author.key, sequence, previous, time, digest])
    return from_parts(header, author.sign(_DOMAIN + header), payload)


def verify(data: bytes) -> Record:
    """Decodes a record from anywhere, and checks its signature and its payload's hash."""
    if len(data) > MAX_HEADER_BYTES + MAX_PAYLOAD_BYTES + 128:
        raise InvalidRecord("the record is over the size limit")
    match _unpack(data):
        case [bytes(header), bytes(signature), bytes() | None as payload]:
            record = from_parts(header, signature, payload)
        case _:
            raise InvalidRecord("a record is a header, a signature and a payload")
    if payload is not None and sha256(payload).digest() != record.payload_hash:
        raise InvalidRecord("the payload is not the one that was signed")
    if not is_signed_by(record.author, _DOMAIN + header, signature):
        raise InvalidRecord("the signature is not its author's")
    return record


def from_parts(header: bytes, signature: bytes, payload: bytes | None) -> Record:
    """Parses without checking the signature: for records that this node has already verified."""
    if len(header) > MAX_HEADER_BYTES or len(payload or b"") > MAX_PAYLOAD_BYTES:
        raise InvalidRecord("the record is over the size limit")
    fields = _unpack(header)
    # Later formats may append fields, but keep these nine, so that every node can relay their records.
    if type(fields) is not list or tuple(map(type, fields[:9])) != _HEADER_TYPES:
        raise InvalidRecord("the header lacks its nine fields")
    version, kind, critical, network, author, sequence, previous, time, digest = fields[:9]
    if not (
        (version > FORMAT or (version == FORMAT and len(fields) == 9))
        and 0 < len(kind) <= MAX_KIND_CHARS
        and len(network) == (0 if kind == Kind.NETWORK else ID_BYTES)
        and len(author) == KEY_BYTES
        and 0 <= sequence <= MAX_INTEGER
        and len(previous) == (ID_BYTES if sequence else 0)
        and 0 <= time <= MAX_INTEGER
        and len(digest) == ID_BYTES
        and len(signature) == SIGNATURE_BYTES
    ):
        raise InvalidRecord("a field of the header is out of range")
    return Record(
        sha256(header).digest(), version, kind, critical, network, author, sequence, previous, time,
        digest, header, signature, payload,
    )  # fmt: skip


_HEADER_TYPES = (int, str, bool, bytes, bytes, int, bytes, int, bytes)


def _unpack(data: bytes) -> Any:
    try:
        return unpack(data)
    except Malformed as error:
        raise InvalidRecord(str(error)) from error
