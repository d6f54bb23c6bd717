"""Questions and answers in GAIA's layout, answered by a smolagents `CodeAgent`."""

import re
import string
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import FedkeError
from .adapted import TrialGuide
from .interfaces import Agent, Ask, Attempt, Benchmark, Split, optional
from .journal import fingerprint
from .task_file import TaskFile

_MAX_STEPS = 20
_ATTACHED_CHARS = 50_000
_FORM = "Give as the final answer only a number without units, a few words, or a list separated by commas."


class Gaia(Benchmark):
    """It is its own only agent."""

    name = "smolagents"

    def __init__(self, path: Path, llm: str, api_base: str | None) -> None:
        self._file = TaskFile(path, ("task_id", "Question", "Final answer"), kind="Level")
        self._folder, self._llm = path.parent, llm
        for task, record in self._file.records.items():
            if (name := record.get("file_name")) and not self._is_beside_it(str(name)):
                raise FedkeError(f"The attachment of task {task!r} is not a file in {self._folder}.")
        self._smolagents = optional("smolagents", "smolagents")
        self._model = self._smolagents.LiteLLMModel(llm, api_base=api_base)

    @property
    def identity(self) -> str:
        return fingerprint("gaia", self._llm, self._file.records)

    @property
    def agents(self) -> Sequence[Agent]:
        return [self]

    def tasks(self, split: Split) -> Mapping[str, Sequence[str]]:
        return self._file.tasks(split)

    def prediction(self, task: str, answer: str) -> dict[str, Any]:
        return {"task_id": task, "model_answer": answer}

    def attempt(self, task: str, ask: Ask) -> Attempt:
        from ..adapters.smolagents import attach

        record, library = self._file.records[task], self._smolagents
        tools = [library.WebSearchTool(), library.VisitWebpageTool()]
        agent = library.CodeAgent(
            tools, self._model, max_steps=_MAX_STEPS, verbosity_level=-1, instructions=_FORM
        )
        guide = TrialGuide(ask)
        attach(agent, guide)
        try:
            answer = str(agent.run(record["Question"], additional_args=self._attachment(record)))
        except library.AgentGenerationError as error:
            cause = " ".join(str(error).split())
            raise FedkeError(f"The model failed. Run again to resume. {cause:.300}") from error
        right = is_right(answer, record["Final answer"])
        return Attempt(guide.run(), score=100 * right, grade=float(right), answer=answer)

    def _is_beside_it(self, name: str) -> bool:
        return Path(name).name == name and (self._folder / name).is_file()

    def _attachment(self, record: Mapping[str, Any]) -> dict[str, str] | None:
        if not (name := record.get("file_name")):
            return None
        with (self._folder / str(name)).open(encoding="utf-8", errors="replace") as file:
            return {"attachment": file.read(_ATTACHED_CHARS)}


def is_right(answer: str, truth: str) -> bool:
    """GAIA's quasi-exact match: numbers by value, lists item by item, and text without case or spacing."""
    if _number(truth) is None and len(items := re.split("[,;]", truth)) > 1:
        given = re.split("[,;]", answer)
        return len(given) == len(items) and all(_same(a, b, "") for a, b in zip(given, items, strict=True))
    return _same(answer, truth, string.punctuation)


def _same(answer: str, truth: str, ignored: str) -> bool:
    if (value := _number(truth)) is not None:
        return _number(re.sub("[$%,]", "", answer)) == value
    drop = str.maketrans("", "", ignored)
    return "".join(answer.lower().split()).translate(drop) == "".join(truth.lower().split()).translate(drop)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
