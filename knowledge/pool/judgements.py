"""What members have signed about units, and which units that hides.

Free prose cannot be compared safely by code. So a model or a person compares two lessons once, the verdict is
a record that names their ids, and every peer derives the same pool from those records.

A unit is *replaced* by another of the same scope when its own seat, an admin or two seats have signed that.
It is *hidden* when some replacement of it is not itself replaced. So a chain hides nothing beyond one link,
a cycle hides nothing, and one seat cannot bury another's lesson by replacing its replacement.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from ...crypto.identity import SIGNATURE_BYTES
from ...crypto.records import InvalidRecord, from_parts
from ..model.lesson import MAX_NAME_CHARS

# pins: put it first in its repository's brief. approves: an admin lets agents have advice that looks risky.
# rewords: an edit gives the same advice, and so keeps the record of the unit that it was made from.
Claim = Literal["confirms", "refines", "supersedes", "pins", "approves", "rewords"]
REPLACING = ("refines", "supersedes")


@dataclass(frozen=True, slots=True)
class Judgement:
    claim: Claim
    unit: bytes
    by: bytes = b""  # The newer unit, which refines or supersedes it.
    repository: str = ""  # Of a confirmation: one hashed name of the repository where it held.
    framework: str = ""
    header: bytes = b""  # Of a unit that is reworded. It shows whose that was, to a peer that never had it.

    @property
    def unit_author(self) -> bytes | None:
        try:
            record = from_parts(self.header, bytes(SIGNATURE_BYTES), None)
        except InvalidRecord:
            return None
        return record.author if record.id == self.unit else None

    def body(self) -> dict[str, Any]:
        return {
            "claim": self.claim,
            "unit": self.unit,
            "by": self.by,
            "repository": self.repository,
            "framework": self.framework,
            **({"header": self.header} if self.header else {}),
        }


def read_judgement(body: Mapping[str, Any] | None) -> Judgement | None:
    """None for a payload that is void."""
    match body:
        case {
            "claim": claim,
            "unit": bytes(unit),
            "by": bytes(by),
            "repository": str(repo),
            "framework": str(f),
        }:
            if (
                claim in get_args(Claim)
                and len(unit) == 32
                and len(by) == (32 if claim in (*REPLACING, "rewords") else 0)
                and by != unit
                and max(len(repo), len(f)) <= MAX_NAME_CHARS
            ):
                header = (body or {}).get("header") if claim == "rewords" else b""
                return Judgement(claim, unit, by, repo, f, header if type(header) is bytes else b"")
    return None


class Signature(NamedTuple):
    """One seat's word that `by`, which is live and of the same scope, replaces a live unit."""

    by: bytes
    seat: bytes
    is_decisive: bool  # The seat is the unit's own, or the signer is an admin.


def replacements(signatures: Iterable[Signature]) -> list[bytes]:
    seats: defaultdict[bytes, set[bytes]] = defaultdict(set)
    agreed = set()
    for by, seat, is_decisive in signatures:
        seats[by].add(seat)
        if is_decisive or len(seats[by]) >= 2:
            agreed.add(by)
    return sorted(agreed)


def successor(unit: bytes, signatures_on: Callable[[bytes], Iterable[Signature]]) -> bytes | None:
    """The unit that hides this one, if any does."""
    for newer in replacements(signatures_on(unit)):
        if not replacements(signatures_on(newer)):
            return newer
    return None
