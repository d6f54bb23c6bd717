"""Lets an agent that has a framework adapter take part: the adapter asks the experiment, and not a node."""

from collections.abc import Mapping
from typing import Any

from ...knowledge.matching.errors import read_error
from ..adapters.session import Guide, Session
from ..errors import FedkeError
from .interfaces import Ask


class TrialGuide(Guide):
    def __init__(self, ask: Ask) -> None:
        super().__init__()
        self._ask = ask
        self._run: Mapping[str, Any] | None = None
        self._fault: Exception | None = None
        self._errors: set[str] = set()

    def ask(self, text: str, **options: Any) -> Mapping[str, Any] | None:
        """Every arm's memory is asked alike: about the task, and once about each error."""
        is_error = options["moment"] == "error"
        if is_error and (seen := read_error(text, options["failed"])) and seen.signature not in self._errors:
            self._errors.add(seen.signature)
        elif options["moment"] != "request":
            return None
        try:
            return self._ask(text, 1 if is_error else None, options["tools"])._asdict() | {"held_out": False}
        except Exception as error:
            self._fault = error
            raise

    def hand_over(self, runs: list[Any], outcome: str | float | None, session: Session) -> str:
        self._run = runs[-1]
        return ""

    def run(self) -> Mapping[str, Any]:
        """An adapter carries on past a node's fault. An experiment must not, or it would score the fault."""
        if self._fault:
            raise self._fault
        if self._run is None:
            raise FedkeError("The agent's run could not be recorded.")
        return self._run
