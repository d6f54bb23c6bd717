"""The arm that a plain vector store would give: every unit, ranked by cosine, with no folding or feedback."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...knowledge.distil import distil
from ...knowledge.embedding.embedder import load_embedder
from ...knowledge.embedding.model import DEFAULT_MODEL
from ...knowledge.formats.reader import read_values
from ...knowledge.guidance.render import Advice, render
from ...knowledge.model.lesson import Lesson
from ...knowledge.model.lesson_json import pack_lesson, unpack_lesson
from ...knowledge.model.vectors import Floats
from ..home.paths import model_cache
from ..service.feedback.verdicts import outcome_of
from ..service.guide.serving import BUDGET, LESSONS
from .interfaces import Attempt, Served
from .memories import Memory


def lessons_of(run: Mapping[str, Any], grade: float | None = None) -> list[Lesson]:
    """What a node would distil from it."""
    (read,) = read_values(iter([("the run", run)]), "The experiment")
    return distil(read if grade is None else replace(read, outcome=outcome_of(grade)))


class PlainStore(Memory):
    def __init__(self, folder: Path) -> None:
        self._embedder = load_embedder(os.environ.get("FEDKE_MODEL") or DEFAULT_MODEL, model_cache())
        self._folder = folder
        self._units: dict[Path, tuple[Lesson, Floats | None]] = {}
        for path in folder.glob("*.json"):
            self._load(path)

    def seed(self, client: int, lessons: Sequence[Lesson]) -> None:
        for lesson in lessons:  # As on a node, a client publishes a text once.
            draft = self._folder / f"{lesson.fingerprint.hex()}-{client}.part"
            draft.write_text(pack_lesson(lesson), "utf-8")
            self._load(draft.replace(draft.with_suffix(".json")))

    def guide(
        self, client: int, framework: str, text: str, k: int | None, tools: Sequence[str] | None
    ) -> Served:
        query = self._embedder.embed_query(text)
        # A file's name is a hash, so ties fall as if by chance, to neither the older unit nor the newer.
        ranked = sorted(
            (-float(vector @ query), path)
            for path, (_, vector) in self._units.items()
            if vector is not None and query is not None
        )
        best = [self._units[path][0] for _, path in ranked[: k or LESSONS]]
        advice = [Advice(lesson.fingerprint, lesson, age_days=0) for lesson in best]
        guidance = render(advice, "none", BUDGET)
        return Served(guidance.text, units=[unit.hex() for unit in guidance.shown])

    def learn(self, client: int, served: Sequence[Served], attempt: Attempt) -> None:
        self.seed(client, lessons_of(attempt.run, attempt.grade))

    def settle(self) -> int:
        return len(self._units)

    def _load(self, path: Path) -> None:
        lesson = unpack_lesson(path.read_text("utf-8"))
        self._units[path] = lesson, self._embedder.embed_query(lesson.task)
