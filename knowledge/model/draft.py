"""What a writer makes of a run, before the node decides what to sign."""

from dataclasses import dataclass
from typing import Literal

from .lesson import Lesson

Relation = Literal["new", "confirms", "refines", "supersedes"]


@dataclass(frozen=True, slots=True)
class Draft:
    lesson: Lesson
    relation: Relation = "new"
    other: bytes | None = None  # The unit that it confirms, refines or supersedes.
    doubt: str = ""  # Why a person should read it first. It is then neither published nor served.
    # Set where one run is too little evidence: it is published once independent runs give the same key.
    agreement: str = ""
